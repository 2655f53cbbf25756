package link

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const (
	idempotencyTerm        = 24 * time.Hour
	maxIdempotencyKeyBytes = 255

	// A reuse reservation only has to outlast a race, and the lag of the store's index.
	reuseTerm     = 10 * time.Minute
	reusePages    = 5
	reusePageSize = 100
)

var (
	reservationBucket = record.Bucket{Name: "tickets"} // a stored name, which cannot change

	errKeyReused = fault.New(fault.Refused, "idempotency_key_reused", "This idempotency key already came with another request. Use a new key for each new link.")
)

// A reservation makes several creates agree on one link without a transaction. The first to claim it
// writes down a code and a nonce. All of them then insert that link, and whoever finds it
// there with that nonce has succeeded too.
type reservation struct {
	Key     ref.Link `cbor:"1,keyasint"`
	Nonce   uint64   `cbor:"2,keyasint"`
	Request string   `cbor:"3,keyasint,omitempty"` // a digest of the draft, for an idempotency key
}

func (c *creation) reservation(request string) reservation {
	return reservation{c.Link.Key, c.Link.Nonce, request}
}

func (c *creation) reusing() bool {
	return c.draft.Reuse && c.draft.Alias == "" && c.Link.Plain() && c.Link.Team != ref.NoTeam && c.draft.StartsAt.IsZero()
}

// claimReservation claims the named reservation for c. If another create has it, c takes that one's code and nonce,
// so that both insert the same link. c replaces the reservation instead if some other link has got its code,
// or if its link exists but no longer fits.
func (s *Service) claimReservation(ctx context.Context, c *creation, name, request string, term time.Duration, fits func(*Link) bool) error {
	mine := record.Row[reservation]{Key: name, Value: c.reservation(request), ExpiresAt: s.Now().Add(term)}
	for range maxClaimTries {
		mine.Version = 0
		held, err := s.reservations.Claim(ctx, mine)
		switch {
		case err != nil, held.Value == mine.Value:
			return err
		case held.Value.Request != request:
			return errKeyReused
		}
		l, err := s.store.Get(ctx, held.Value.Key)
		if errors.Is(err, ErrNotFound) || err == nil && l.Nonce == held.Value.Nonce && fits(&l) {
			c.Link.Key, c.Link.Nonce = held.Value.Key, held.Value.Nonce
			return nil
		} else if err != nil {
			return err
		}
		mine.Version = held.Version
		if err := s.reservations.Put(ctx, mine); !errors.Is(err, record.ErrConflict) {
			return err
		}
	}
	return record.ErrConflict
}

func (s *Service) reserveIdempotent(ctx context.Context, actor auth.Actor, c *creation) error {
	if len(c.draft.IdempotencyKey) > maxIdempotencyKeyBytes {
		return fault.Field("idempotency_key", "An idempotency key can have at most %d bytes.", maxIdempotencyKeyBytes)
	}
	name, request := idempotencyDigests(actor, c.draft)
	return s.claimReservation(ctx, c, name, request, idempotencyTerm, func(*Link) bool { return true })
}

// replay answers a refused draft with the link that it made before, if it did:
// by now its expiry may have passed, or its target been blocked.
func (s *Service) replay(ctx context.Context, actor auth.Actor, c *creation) {
	if c.draft.IdempotencyKey == "" {
		return
	}
	name, request := idempotencyDigests(actor, c.draft)
	held, err := s.reservations.Get(ctx, name)
	if err != nil || held.Value.Request != request {
		return
	}
	l, err := s.store.Get(ctx, held.Value.Key)
	// Someone who has left the team must not go on reading the link in this way.
	if err == nil && l.Nonce == held.Value.Nonce && (actor.Anonymous() || actor.MayRead(l.Team) == nil) {
		c.Link, c.Err, c.done = l, nil, true
	}
}

// idempotencyDigests returns the name of a draft's reservation, and a digest of what the draft asks for. Both are keyed
// with the idempotency key, which is never stored. So the store cannot be searched for an address or a password.
func idempotencyDigests(actor auth.Actor, d *Draft) (name, request string) {
	scope := fmt.Sprint("user ", actor.User)
	if actor.Anonymous() {
		scope = limit.AddrKey(actor.Addr)
	}
	// The stored form of a link, unlike a Draft, encodes the same in every release.
	asked := Link{Version: 1, Team: actor.TeamOrDefault(d.Team), Options: d.Options}
	options := fmt.Sprintf("%q %q %q %t %t", d.Domain, d.Alias, d.Password, d.Unguessable, d.Reuse)
	return shortDigest(d.IdempotencyKey, scope), shortDigest(d.IdempotencyKey, string(asked.Encode())+options)
}

// reserveReuse points c at the team's link to the same target, or at the one that a racing create is making.
func (s *Service) reserveReuse(ctx context.Context, c *creation) error {
	want, expiry := c.Link, storedTime(c.draft.ExpiresAt)
	fits := func(l *Link) bool {
		sameExpiry := l.ExpiresAt.Equal(expiry) || expiry.IsZero() && s.config.DefaultExpiry > 0
		return l.Team == want.Team && l.URL == want.URL && l.Plain() && l.Status(s.Now()) == Active && sameExpiry &&
			l.RedirectStatus == want.RedirectStatus && (want.Origin != Unguessable || l.Origin == Unguessable)
	}
	filter := Filter{Team: want.Team, Domain: &want.Key.Domain, URL: want.URL}
	var cursor string
	for range reusePages {
		page, err := s.store.List(ctx, filter, cursor, reusePageSize)
		if err != nil {
			return err
		}
		for i := range page.Links {
			if !fits(&page.Links[i]) {
				continue
			}
			// A list can lag behind an edit, a move or a delete.
			if l, err := s.store.Get(ctx, page.Links[i].Key); err != nil {
				return err
			} else if fits(&l) {
				c.Link.Key, c.Link.Nonce = l.Key, l.Nonce
				return nil
			}
		}
		if cursor = page.Next; cursor == "" {
			break
		}
	}
	name := shortDigest("reuse", fmt.Sprintln(want.Team, want.Key.Domain, want.Origin, want.RedirectStatus, toMicros(expiry), want.URL))
	return s.claimReservation(ctx, c, name, "", reuseTerm, fits)
}

func shortDigest(key, text string) string {
	sum := digest.Keyed([]byte(key), text)
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}
