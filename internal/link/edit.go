package link

import (
	"context"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/password"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

var errPurged = fault.New(fault.Gone, "link_purged", "This link was purged and cannot be brought back. Its code goes to no other team.")

// Edit changes a link. Unlike a create, it takes an expiry in the past, which ends the link now.
func (s *Service) Edit(ctx context.Context, actor auth.Actor, key ref.Link, patch Patch) (Link, error) {
	return s.updateAs(ctx, actor, key, func(l *Link) error { return s.edit(ctx, actor, l, &patch) })
}

// EditWith is [Service.Edit] for a patch that depends on the link. It asks for the patch again if another writer gets in between.
func (s *Service) EditWith(ctx context.Context, actor auth.Actor, key ref.Link, patchFor func(current Options) (Patch, error)) (Link, error) {
	return s.updateAs(ctx, actor, key, func(l *Link) error {
		patch, err := patchFor(l.Options)
		if err != nil {
			return err
		}
		return s.edit(ctx, actor, l, &patch)
	})
}

func (s *Service) edit(ctx context.Context, actor auth.Actor, l *Link, patch *Patch) (err error) {
	if l.Deleted() {
		return ErrDeleted
	}
	if patch.ifVersion != 0 && patch.ifVersion != l.Version {
		return errStale
	}
	if patch.Team != nil {
		if err := s.move(actor, l, *patch.Team); err != nil {
			return err
		}
	}
	before := *l
	if l.Options, err = s.patchOptions(l.Options, patch); err != nil {
		return err
	}
	if err := s.checkPathsAbove(ctx, actor, &before, l); err != nil {
		return err
	}
	if patch.changesNamed("expires_at") {
		l.ExpiresWhenIdle = false
	}
	l.Block = s.Verdict(l)
	if patch.changesNamed("max_clicks") {
		if err := s.setUsedUp(ctx, l); err != nil {
			return err
		}
	}
	if patch.Password != nil {
		l.PasswordHash = ""
		if *patch.Password != "" {
			l.PasswordHash, err = password.Hash(ctx, *patch.Password)
		}
	}
	return err
}

// Delete stops a link. Its code never goes to another team.
func (s *Service) Delete(ctx context.Context, actor auth.Actor, key ref.Link) error {
	now := s.storedNow()
	_, err := s.updateAs(ctx, actor, key, func(l *Link) error { return l.delete(now) })
	return err
}

func (l *Link) delete(now time.Time) error {
	// The same time means that this call's own write landed though its answer was lost.
	if l.Deleted() && !l.DeletedAt.Equal(now) {
		return ErrDeleted
	}
	l.DeletedAt = now
	return nil
}

// Undelete brings back a deleted link that has not been purged.
func (s *Service) Undelete(ctx context.Context, actor auth.Actor, key ref.Link) (Link, error) {
	return s.updateAs(ctx, actor, key, s.undelete)
}

func (s *Service) undelete(l *Link) error {
	if l.Purged {
		return errPurged
	}
	if err := s.domains.CheckTeam(l.Key.Domain, l.Team); err != nil && l.Deleted() {
		return err
	}
	l.DeletedAt, l.Block = time.Time{}, s.Verdict(l)
	return nil
}
