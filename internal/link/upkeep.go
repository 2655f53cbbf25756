package link

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// LatestClick is how long after a visit its click can still reach the click store.
const LatestClick = 7 * 24 * time.Hour

// The methods in this file are for background jobs, so they take no actor.

// Purge replaces the version of a link that the caller saw with a tombstone, which keeps only
// its code, its team and any takedown. If the link has changed since, it returns [ErrChanged].
func (s *Service) Purge(ctx context.Context, seen Link) error {
	_, err := s.update(ctx, SystemAuthor, seen.Key, func(l *Link) error {
		if l.Version != seen.Version {
			return ErrChanged
		}
		block := l.Block
		if block != TakenDown {
			block = NotBlocked
		}
		*l = Link{
			Key: l.Key, Version: l.Version, Nonce: l.Nonce, Origin: l.Origin, Team: l.Team, CreatedAt: l.CreatedAt,
			DeletedAt: cmp.Or(l.DeletedAt, s.storedNow()), Purged: true, Block: block,
		}
		return nil
	})
	return err
}

// Prolong makes a link that expires when idle last for [IdleLifetime] after its last click.
// Once it has been expired for longer than a click can be late, its expiry is final.
func (s *Service) Prolong(ctx context.Context, key ref.Link, lastClick time.Time) error {
	_, err := s.update(ctx, SystemAuthor, key, func(l *Link) error {
		switch end := storedTime(lastClick.Add(IdleLifetime)); {
		case !l.ExpiresWhenIdle:
		case end.After(l.ExpiresAt):
			l.ExpiresAt = end
		case s.Now().Sub(l.ExpiresAt) > LatestClick:
			l.ExpiresWhenIdle = false
		}
		return nil
	})
	return err
}

// Verdict returns the Block that l should have under today's blocklist, which never undoes a takedown.
func (s *Service) Verdict(l *Link) Block {
	switch {
	case l.Block == TakenDown:
		return TakenDown
	case slices.ContainsFunc(l.Targets(), s.blocked):
		return Blocklisted
	}
	return NotBlocked
}

// Rescreen gives a link its [Service.Verdict].
func (s *Service) Rescreen(ctx context.Context, key ref.Link) error {
	_, err := s.update(ctx, SystemAuthor, key, func(l *Link) error {
		l.Block = s.Verdict(l)
		return nil
	})
	return err
}
