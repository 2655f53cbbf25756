package web_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheScriptHoldsEachOfItsPartsOnce(t *testing.T) {
	t.Parallel()
	script := newSite(t, siteOptions{}).signedIn(admin).get("/-/assets/app.js").want(http.StatusOK).body
	for _, part := range must(os.ReadDir("scripts")) {
		if n := strings.Count(script, string(must(os.ReadFile(filepath.Join("scripts", part.Name()))))); n != 1 {
			t.Errorf("app.js holds %s %d times", part.Name(), n)
		}
	}
}
