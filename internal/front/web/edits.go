package web

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"
)

// shownField is the hidden input in which an editor notes what its fields held when it was
// opened. Saving only those that differ keeps what someone else has changed since, and what
// a field cannot show, such as the seconds of an expiry.
const shownField = "shown"

// editable returns the first values of an editor, with that note.
func editable(values url.Values) url.Values {
	shown := url.Values{}
	for name, texts := range values {
		shown.Set(name, digest(texts))
	}
	values.Set(shownField, shown.Encode())
	return values
}

// edited reports whether the user changed any of these fields. Without a note, all count as changed.
func (r *request) edited(names ...string) bool {
	shown, _ := url.ParseQuery(r.value(shownField))
	return len(shown) == 0 || slices.ContainsFunc(names, func(name string) bool {
		return digest(r.PostForm[name]) != shown.Get(name)
	})
}

// sentEdited is [request.edited] for a field that the form may lack, and that is then left as it is.
func (r *request) sentEdited(name string) bool { return r.PostForm.Has(name) && r.edited(name) }

// digest is the same for an empty field and an absent one, such as an unticked box,
// and with or without the blank row that ends a list when scripts are off.
func digest(texts []string) string {
	text := strings.TrimRight(strings.Join(texts, "\n"), "\n")
	if text == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

func when[T any](condition bool, value T) *T {
	if !condition {
		return nil
	}
	return &value
}
