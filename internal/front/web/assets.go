package web

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"mime"
	"path"
)

//go:embed assets scripts templates
var files embed.FS

// scripts are the parts of app.js, which share one scope and run in this order. The pages work
// without them: they add comforts, each switched on by a data attribute.
var scripts = []string{
	"dom.js", "preferences.js", "forms.js", "navigation.js", "copy.js", "lists.js",
	"live.js", "tags.js", "chart.js", "card.js", "rules.js", "upload.js",
}

type asset struct {
	content []byte
	version string
}

func newAsset(content []byte) asset {
	sum := sha256.Sum256(content)
	return asset{content, hex.EncodeToString(sum[:6])}
}

// assets are the static files by name.
type assets map[string]asset

func loadAssets() assets {
	loaded := assets{}
	entries, _ := files.ReadDir("assets") // reading what is embedded cannot fail
	for _, entry := range entries {
		content, _ := files.ReadFile("assets/" + entry.Name())
		loaded[entry.Name()] = newAsset(content)
	}
	var script []byte
	for _, name := range scripts {
		content, _ := files.ReadFile("scripts/" + name)
		script = append(script, content...)
	}
	loaded["app.js"] = newAsset(script)
	return loaded
}

// address changes with the asset's content, so browsers can keep it for good.
func (all assets) address(name string) (string, error) {
	found, ok := all[name]
	if !ok {
		return "", fmt.Errorf("no asset is named %q", name)
	}
	return address("/-/assets/"+name, "v", found.version), nil
}

func (all assets) serve(r *request) error {
	name := r.PathValue("name")
	found, ok := all[name]
	if !ok {
		return errNoPage
	}
	// During an upgrade, a page from one release can ask a node of the other.
	if r.URL.Query().Get("v") == found.version {
		r.w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	r.w.Header().Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
	_, _ = r.w.Write(found.content)
	return nil
}
