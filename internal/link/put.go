package link

import (
	"context"
	"errors"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/password"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// busyPause is the wait for the lock of a tombstone, between tries.
const busyPause = 100 * time.Millisecond

var (
	errNoAlias      = fault.Field("alias", "Name the link's code.")
	errWasTakenDown = fault.New(fault.Refused, "link_blocked", "An admin took this link down, so its alias cannot be used again.").In("alias")
	errBeingErased  = fault.New(fault.Unavailable, "unavailable", "What is left of the old link is being erased. Try again in a moment.").After(5 * time.Second)
)

// Put makes the link whose code is d.Alias, or gives the one that is there exactly what d says. It also revives
// a link that d's team has deleted. It reports whether it made or revived one. Repeating it writes nothing.
func (s *Service) Put(ctx context.Context, actor auth.Actor, d Draft) (_ Link, made bool, _ error) {
	return s.put(ctx, actor, d, true)
}

// TakeBack is [Service.Put] for an alias that the caller believes to be deleted. It changes no link that is not.
func (s *Service) TakeBack(ctx context.Context, actor auth.Actor, d Draft) (Link, error) {
	l, _, err := s.put(ctx, actor, d, false)
	return l, err
}

func (s *Service) put(ctx context.Context, actor auth.Actor, d Draft, overwrite bool) (l Link, made bool, err error) {
	if err := actor.MayChange(); err != nil {
		return Link{}, false, err
	}
	switch {
	case d.Alias == "":
		return Link{}, false, errNoAlias
	case d.Unguessable:
		return Link{}, false, errAliasAndUnguessable
	case d.Team != nil && actor.MayWrite(*d.Team) != nil:
		return Link{}, false, actor.MayWrite(*d.Team)
	}
	d.IdempotencyKey = ""
	for range maxUpdateTries {
		switch l, made, err = s.putOnce(ctx, actor, &d, overwrite); {
		case errors.Is(err, ErrBusy):
			err = errBeingErased
			if !job.Sleep(ctx, busyPause) {
				return Link{}, false, ctx.Err()
			}
		case !errors.Is(err, ErrChanged):
			return l, made && err == nil, err
		}
	}
	return Link{}, false, err
}

// putOnce returns [ErrChanged] if another writer got in between.
func (s *Service) putOnce(ctx context.Context, actor auth.Actor, d *Draft, overwrite bool) (_ Link, made bool, _ error) {
	holder, err := s.holderOf(ctx, d)
	switch {
	case errors.Is(err, ErrNotFound):
		result, err := s.Create(ctx, actor, *d)
		if errors.Is(err, errAliasTaken) {
			if _, err := s.holderOf(ctx, d); err == nil {
				return Link{}, false, ErrChanged
			}
		}
		return result.Link, true, err
	case err != nil:
		return Link{}, false, err
	case !holder.Deleted() && actor.MayRead(holder.Team) == nil:
		l, err := s.updateAs(ctx, actor, holder.Key, func(l *Link) error {
			if l.Deleted() {
				return ErrChanged
			}
			before := *l
			if err := s.setTo(ctx, actor, l, d); err != nil || overwrite || sameState(&before, l) {
				return err
			}
			return errAliasTaken
		})
		return l, false, err
	}
	// Also for another team's alias, so that this tells no more about codes than a create does.
	if err := s.spendQuota(ctx, actor, 1); err != nil {
		return Link{}, false, err
	}
	l, err := s.revive(ctx, actor, holder, d)
	if errors.Is(err, ErrChanged) || errors.Is(err, ErrBusy) {
		s.refundQuota(ctx, s.quotas(actor), 1)
	}
	return l, true, err
}

// holderOf returns the link that has d's code: as it is typed, which an import may have stored, or as an alias is stored.
func (s *Service) holderOf(ctx context.Context, d *Draft) (Link, error) {
	domain, err := s.domains.FindFresh(ctx, d.Domain)
	if err != nil {
		return Link{}, err
	}
	l, err := s.Lookup(ctx, ref.Link{Domain: domain.ID, Code: d.Alias})
	if alias, invalid := parseAlias(d.Alias); errors.Is(err, ErrNotFound) && invalid == nil && alias != d.Alias {
		return s.Lookup(ctx, ref.Link{Domain: domain.ID, Code: alias})
	}
	return l, err
}

// setTo gives l all of d's options and its password, and its team if it names one.
func (s *Service) setTo(ctx context.Context, actor auth.Actor, l *Link, d *Draft) error {
	patch := Patch{Team: d.Team, Password: &d.Password}
	for _, o := range AllOptions {
		// A draft without an expiry leaves the link's as it is if the server has a default. That counts from
		// now, so applying it again would make every repeat of a Put a change.
		if o.Name != "expires_at" || o.IsSet(&d.Options) || s.config.DefaultExpiry == 0 {
			patch.Take(o, &d.Options)
		}
	}
	// For the same reason an unchanged password keeps its hash, since each new one has a new salt.
	if same, err := password.Check(ctx, l.PasswordHash, d.Password); err != nil {
		return err
	} else if same {
		patch.Password = nil
	}
	return s.edit(ctx, actor, l, &patch)
}
