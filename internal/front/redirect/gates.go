package redirect

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/password"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/clicklimit"
)

// How long a visit waits at each gate, once its form has arrived.
const (
	passwordTimeout = 5 * time.Second
	spendTimeout    = 950 * time.Millisecond
)

// guessRate limits the wrong passwords from one address for one link. There is no limit for the
// link as a whole, with which anyone could lock its visitors out.
var guessRate = limit.Rate{Count: 10, Per: time.Minute}

// gated reports whether l has a gate: a password, a click limit or a confirmation that a visitor may have to pass.
func gated(l *link.Link) bool { return l.Protected() || l.Confirm }

// mayRepeat reports whether a visit to a link that is used up could be a second press of the button that used it up.
func mayRepeat(v *visit, m match) bool {
	return v.http.IsPost() && !m.preview && v.now.Sub(m.entry.Full.UpdatedAt) < clicklimit.RepeatWindow
}

// passGates decides whether the visitor may have the target. If it refuses, it has answered.
func (h *Handler) passGates(ctx context.Context, v *visit, m match) clicklimit.Admission {
	l := m.entry.Full
	var posted form
	if l.Protected() && v.http.IsPost() {
		// The form can be slow to arrive, so it is read before any slot is taken or any deadline starts.
		var status int
		if posted, status = readForm(v, l.PasswordHash != ""); status != http.StatusOK {
			h.pages.notice(v.http, status)
			return clicklimit.Refused
		}
	}
	attempt := posted.attempt(v)
	switch {
	case l.UsedUp && attempt == clicklimit.NoAttempt:
		h.ended(v, m)
		return clicklimit.Refused
	case l.PasswordHash != "" && !h.passPassword(ctx, v, l, posted.password):
		return clicklimit.Refused
	case h.mustConfirm(v, l):
		h.pages.confirm(v.http, l.MaxClicks > 0)
		return clicklimit.Refused
	case l.MaxClicks > 0:
		return h.spendClick(ctx, v, m, attempt)
	}
	return clicklimit.Admitted
}

func (h *Handler) passPassword(ctx context.Context, v *visit, l *link.Link, guess string) bool {
	if !v.http.IsPost() {
		h.pages.password(v.http, http.StatusOK)
		return false
	}
	// The token is taken first, so that racing guesses cannot share one.
	key := "link-password:" + l.Key.String() + "\n" + limit.AddrKey(v.Client.Addr)
	if wait := h.config.Limiter.Take(ctx, key, guessRate, 1); wait > 0 {
		retryAfter(v.http, wait)
		h.pages.password(v.http, http.StatusTooManyRequests)
		return false
	}
	right, err := h.checkPassword(ctx, l, guess)
	if err == nil && !right {
		h.pages.password(v.http, http.StatusForbidden)
		return false
	}
	h.config.Limiter.Refund(ctx, key, guessRate, 1)
	if err != nil {
		h.fail(ctx, v, err)
	}
	return right
}

// checkPassword is shed before any lookup is, since a hash costs as much as hundreds of them.
func (h *Handler) checkPassword(ctx context.Context, l *link.Link, guess string) (bool, error) {
	if !h.config.Shedder.Admit(limit.Management) {
		return false, limit.ErrOverloaded
	}
	defer h.config.Shedder.Done(limit.Management)
	ctx, cancel := context.WithTimeout(ctx, passwordTimeout)
	defer cancel()
	right, err := password.Check(ctx, l.PasswordHash, guess)
	if errors.Is(err, context.DeadlineExceeded) {
		err = limit.ErrOverloaded
	}
	return right, err
}

// mustConfirm reports whether the visitor has to press a button first. Under a click limit,
// whatever may not be a person has to, so that a preview cannot use the link up.
func (h *Handler) mustConfirm(v *visit, l *link.Link) bool {
	if v.http.IsPost() {
		return false
	}
	header := &v.http.Request.Header
	return l.Confirm || l.MaxClicks > 0 && (v.http.IsHead() || isPrefetch(header) || h.config.Classifier.IsBot(header.UserAgent(), v.Client.Addr))
}

func (h *Handler) spendClick(ctx context.Context, v *visit, m match, attempt clicklimit.Attempt) clicklimit.Admission {
	ctx, cancel := context.WithTimeout(ctx, spendTimeout)
	defer cancel()
	admission, err := h.config.Spender.SpendAttempt(ctx, m.entry.Full, attempt)
	if err != nil {
		h.fail(ctx, v, err)
	} else if admission == clicklimit.Refused {
		h.ended(v, m)
	}
	return admission
}
