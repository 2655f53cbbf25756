package link

import (
	"context"
	"errors"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// revive makes d's link in place of a deleted one. Before the purge that is an undelete and an edit in one
// write, so the link keeps its statistics. After the purge it is a new link.
func (s *Service) revive(ctx context.Context, actor auth.Actor, old Link, d *Draft) (Link, error) {
	if err := s.mayRevive(ctx, actor, &old, actor.TeamOrDefault(d.Team)); err != nil {
		return Link{}, err
	}
	unnamed := *d
	unnamed.Alias = "" // an imported code need not be a valid alias
	fresh, err := s.build(ctx, actor, &unnamed)
	if err != nil {
		return Link{}, err
	}
	if err := s.checkPathsAbove(ctx, actor, &old, &fresh); err != nil {
		return Link{}, err
	}
	fresh.Key, fresh.Origin = old.Key, old.Origin
	if old.Purged {
		err := s.replaceTombstone(ctx, &old, &fresh)
		return fresh, err
	}
	return s.update(ctx, authorOf(actor), old.Key, func(l *Link) error {
		if l.Version != old.Version {
			return ErrChanged
		}
		l.Options, l.PasswordHash, l.ExpiresWhenIdle, l.DeletedAt = fresh.Options, fresh.PasswordHash, false, time.Time{}
		l.Block = s.Verdict(l)
		return s.setUsedUp(ctx, l)
	})
}

// mayRevive returns nil if actor can have a link of team in place of l.
func (s *Service) mayRevive(ctx context.Context, actor auth.Actor, l *Link, team ref.Team) error {
	switch {
	case !l.Deleted(), l.Team != team, l.Purged && l.Origin != Alias:
		return errAliasTaken
	case actor.MayWrite(team) != nil:
		return actor.MayWrite(team)
	case l.Block == TakenDown:
		return errWasTakenDown
	case !l.Purged:
		return nil
	}
	// A tombstone from version 1.0 does not say that its link was taken down, but a revision may.
	last, err := s.store.History().Revisions(ctx, l.Key, l.Version-1, 1)
	if err == nil && len(last) > 0 && last[0].Block == TakenDown {
		return errWasTakenDown
	}
	return err
}

// Revivable returns the deleted link that has d's alias in some spelling, if [Service.TakeBack] can revive it for d's team.
func (s *Service) Revivable(ctx context.Context, actor auth.Actor, d Draft) (Link, bool) {
	l, err := s.holderOf(ctx, &d)
	if errors.Is(err, ErrNotFound) {
		l, err = s.otherSpelling(ctx, &d)
	}
	if err != nil || s.mayRevive(ctx, actor, &l, actor.TeamOrDefault(d.Team)) != nil {
		return Link{}, false
	}
	return l, true
}

func (s *Service) otherSpelling(ctx context.Context, d *Draft) (Link, error) {
	alias, err := parseAlias(d.Alias)
	if err != nil {
		return Link{}, err
	}
	key, err := s.domains.Key(d.Domain, alias)
	if err == nil {
		key, err = s.aliases.Lookup(ctx, key)
	}
	if err != nil {
		return Link{}, err
	}
	return s.Lookup(ctx, key)
}

// replaceTombstone stores a new link over the tombstone that the caller saw. It returns [ErrChanged]
// if that is no longer there, and [ErrBusy] while another holds the lock.
func (s *Service) replaceTombstone(ctx context.Context, tombstone, l *Link) error {
	l.Version, l.CreatedAt = tombstone.Version+1, tombstone.CreatedAt
	var raced bool
	// A holder can take its own lock again. So each revival is a holder of its own, or it could
	// overlap with the sweep, or with another revival, on this node.
	err := job.NewLeases(s.records).Lock(ctx, lockName(l.Key), func(ctx context.Context) error {
		current, err := s.store.Get(ctx, l.Key)
		if raced = current.Version != tombstone.Version; err != nil || raced {
			return err
		}
		if err := s.erase(ctx, l.Key); err != nil {
			return err
		}
		if s.config.BeforeRevival != nil {
			if err := s.config.BeforeRevival(ctx, l.Key); err != nil {
				return err
			}
		}
		if err := s.store.Update(ctx, *l, l.creator()); err != nil {
			return err
		}
		s.notifyObservers(ctx, []Link{*l})
		return nil
	})
	if err == nil && raced {
		return ErrChanged
	}
	return err
}
