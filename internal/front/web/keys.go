package web

import (
	"strconv"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/fault"
)

const keysPath = "/-/settings/keys"

var keyLives = []choice{{"", "Never"}, {"7", "In 7 days"}, {"30", "In 30 days"}, {"90", "In 90 days"}, {"365", "In a year"}}

// keyList is a user's keys, with the forms that make and revoke them.
type keyList struct {
	Keys           []auth.Key
	Lives          []choice
	Create, Revoke string // paths
}

func (a *App) keysPage(r *request) error {
	keys, err := a.Auth.Keys(r.Context(), r.actor, "")
	if err != nil {
		return err
	}
	return r.render("keys", struct{ Keys keyList }{keyList{keys, keyLives, keysPath, keysPath + "/revoke"}})
}

func (a *App) createKey(r *request) error {
	a.issueKey(r, "", keysPath)
	return a.keysPage(r)
}

// issueKey prepares the page at path to show a new key of user, or why there is none.
func (a *App) issueKey(r *request, user, path string) {
	draft := auth.KeyDraft{User: user, Name: r.value("name"), ReadOnly: r.value("read_only") != ""}
	if text := r.value("expires_at"); text != "" {
		days, err := strconv.ParseUint(text, 10, 16)
		if err != nil {
			r.reject("key", path, fault.Field("expires_at", "Choose an expiry from the list."))
			return
		}
		draft.ExpiresAt = time.Now().AddDate(0, 0, int(days))
	}
	key, err := a.Auth.CreateKey(r.Context(), r.actor, draft)
	if err != nil {
		r.reject("key", path, err)
		return
	}
	r.reveal(path, secret{"The new key", "Copy it now. Only its hash is kept, so it cannot be shown again.", key.Secret})
}

func (a *App) revokeKey(r *request) error { return a.revokeKeyFrom(r, keysPath) }

func (a *App) revokeKeyFrom(r *request, path string) error {
	if err := a.Auth.RevokeKey(r.Context(), r.actor, r.value("id")); err != nil {
		return err
	}
	return r.redirect(path, "The key is revoked.")
}
