package link

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/password"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// IdleLifetime is how long a link that was made without a key outlives its last click.
const IdleLifetime = 2 * 365 * 24 * time.Hour

var (
	errExpiryPast          = fault.Field("expires_at", "The expiry is in the past. Give a time that is still to come.")
	errAliasAndUnguessable = fault.Field("alias", "An unguessable link gets a random code, so it cannot have an alias. Choose one or the other.")
)

// Draft is a request for a new link. Only URL is required.
type Draft struct {
	Options

	Team        *ref.Team // the actor's default if nil
	Domain      string    // a host; the default domain if empty
	Alias       string
	Unguessable bool
	Password    string

	// Reuse returns the team's live link that behaves the same, if there is one.
	// It has no effect with an alias, on a link that is not plain, or without a key.
	Reuse bool

	// IdempotencyKey makes the same Draft from the same user give the same link for a day.
	IdempotencyKey string
}

// build returns the link that d asks for. Only an alias has its code yet.
func (s *Service) build(ctx context.Context, actor auth.Actor, d *Draft) (Link, error) {
	now := s.nextCreationTime()
	l := Link{
		Version: 1, Nonce: rand.Uint64(),
		Team: actor.TeamOrDefault(d.Team), CreatedBy: actor.User, CreatedAt: now, UpdatedAt: now,
	}
	var err error
	if d.Team != nil || !actor.Anonymous() {
		if err := actor.MayWrite(l.Team); err != nil {
			return l, err
		}
	}
	if l.Options, err = s.checkOptions(d.Options); err != nil {
		return l, err
	}
	if err := s.setKey(ctx, actor, &l, d); err != nil {
		return l, err
	}
	if err := s.setExpiry(&l, actor); err != nil {
		return l, err
	}
	if d.Password != "" {
		if l.PasswordHash, err = password.Hash(ctx, d.Password); err != nil {
			return l, err
		}
	}
	return l, s.domainUsage.Mark(ctx, l.Key.Domain)
}

// setKey sets the link's domain and origin, and its code if that is an alias.
func (s *Service) setKey(ctx context.Context, actor auth.Actor, l *Link, d *Draft) error {
	domain, err := s.domains.ForNewLink(ctx, actor, l.Team, d.Domain)
	if err != nil {
		return err
	}
	l.Key.Domain = domain.ID
	switch {
	case d.Alias != "" && d.Unguessable:
		return errAliasAndUnguessable
	case d.Unguessable:
		l.Origin = Unguessable
	case d.Alias != "":
		l.Origin = Alias
		if l.Key.Code, err = parseAlias(d.Alias); err != nil {
			return err
		}
		// An alias matches in any case, so it is hidden if any spelling is.
		if s.reserved(fold(l.Key.Code)) {
			return errReserved("alias", l.Key.Code)
		}
		return s.checkAliasAbove(ctx, actor, l.Key)
	}
	return nil
}

func (s *Service) setExpiry(l *Link, actor auth.Actor) error {
	from := l.CreatedAt
	if l.StartsAt.After(from) {
		from = l.StartsAt
	}
	named := !l.ExpiresAt.IsZero()
	if named && !l.ExpiresAt.After(l.CreatedAt) {
		return errExpiryPast
	}
	if !named && s.config.DefaultExpiry > 0 {
		l.ExpiresAt = storedTime(from.Add(s.config.DefaultExpiry))
	}
	idleEnd := l.CreatedAt.Add(IdleLifetime)
	switch {
	case !actor.Anonymous(), !l.ExpiresAt.IsZero() && !l.ExpiresAt.After(idleEnd):
	case named || !from.Before(idleEnd):
		return fault.Field("expires_at", "Without a key, a start or an expiry can be 2 years ahead at most. A link with neither lasts for as long as it is used.")
	default:
		l.ExpiresAt, l.ExpiresWhenIdle = idleEnd, true
	}
	return nil
}

// nextCreationTime never repeats on one node, so links are listed in the order they were made.
func (s *Service) nextCreationTime() time.Time {
	for {
		last, next := s.lastCreated.Load(), s.Now().UnixMicro()
		// A clock that was set far back is followed, not outrun.
		if next <= last && last-next < time.Second.Microseconds() {
			next = last + 1
		}
		if s.lastCreated.CompareAndSwap(last, next) {
			return micros(next).time()
		}
	}
}
