package redirect

import (
	"encoding/binary"
	"io"
	"net/http"
	"net/url"

	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/password"
	"github.com/shorthop/shorthop/internal/front/server"
	"github.com/shorthop/shorthop/internal/link/clicklimit"
)

const (
	// maxFormBytes holds a token, and the longest password with every byte escaped.
	maxFormBytes = 4 * password.MaxBytes

	minTokenBytes = 26 // what crypto/rand.Text returns
)

// A form is what the password page and the confirm page post.
type form struct {
	password string
	token    string // random, and new each time that a page is sent
}

// readForm returns the form of a POST and 200, or else the status that refuses it.
// Only a password needs a form, so for other links a script may post anything.
func readForm(v *visit, needed bool) (form, int) {
	unusable := func(status int) (form, int) {
		if !needed {
			status = http.StatusOK
		}
		return form{}, status
	}
	if v.http.Request.Header.ContentLength() > maxFormBytes {
		return unusable(http.StatusRequestEntityTooLarge)
	}
	body, err := io.ReadAll(io.LimitReader(server.Body(v.http), maxFormBytes+1))
	if err != nil {
		return form{}, http.StatusBadRequest
	}
	if len(body) > maxFormBytes {
		return unusable(http.StatusRequestEntityTooLarge)
	}
	fields, err := url.ParseQuery(string(body))
	if err != nil {
		return unusable(http.StatusBadRequest)
	}
	return form{password: fields.Get("password"), token: fields.Get("token")}, http.StatusOK
}

// attempt is the same for each press of one page's button by one visitor, on any node. It differs
// for someone else who got that page from a cache, or saw it as a scanner.
//
// The token is the key of the hash and is never stored, so the store cannot be searched for an address.
func (f form) attempt(v *visit) clicklimit.Attempt {
	if len(f.token) < minTokenBytes {
		return clicklimit.NoAttempt
	}
	sum := digest.Keyed([]byte(f.token), limit.AddrKey(v.Client.Addr)+"\n"+string(v.http.Request.Header.UserAgent()))
	return clicklimit.Attempt(binary.BigEndian.Uint64(sum[:]))
}
