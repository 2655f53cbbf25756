package link

import (
	"context"
	"errors"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// A create claims its alias's pointer first, and stores its link second. If the second step fails,
// another spelling may take the pointer over. But the failed write can still land, so a placeholder
// is first stored under its key, which makes it fail. Once a pointer's link exists, the pointer never changes.

// A create has claimGrace between the two steps before another spelling takes over. That one checks every claimPoll meanwhile.
const (
	claimGrace = time.Second
	claimPoll  = 25 * time.Millisecond
)

// reserveAlias claims the alias of c.
func (s *Service) reserveAlias(ctx context.Context, c *creation) error {
	holder, err := s.store.Get(ctx, c.Link.Key)
	switch {
	case errors.Is(err, ErrNotFound):
	case err != nil:
		return err
	case holder.Origin == Placeholder:
		c.Link.Version, c.Link.CreatedAt = holder.Version+1, holder.CreatedAt
	default:
		// The insert will tell who has the code. It must not be claimed, or a generated code would start to match in any case.
		c.Link.Version = 1
		return nil
	}
	return s.claimAlias(ctx, c.Link.Key, holder.Origin == Placeholder)
}

// claimAlias points all spellings of key at it, or returns errAliasTaken. A create that is to replace
// a placeholder must renew a pointer that is already its own, since whoever stored the
// placeholder may be about to take the pointer.
func (s *Service) claimAlias(ctx context.Context, key ref.Link, renew bool) error {
	mine := record.Row[string]{Key: Folded(key).String(), Value: key.Code}
	for range maxClaimTries {
		pointer, err := s.aliases.pointers.Claim(ctx, mine)
		if err != nil || pointer.Value == key.Code && !renew {
			return err
		}
		if pointer.Value != key.Code {
			if err := s.revokeClaim(ctx, ref.Link{Domain: key.Domain, Code: pointer.Value}); errors.Is(err, ErrChanged) {
				continue
			} else if err != nil {
				return err
			}
		}
		pointer.Value = key.Code
		if err := s.aliases.pointers.Put(ctx, pointer); !errors.Is(err, record.ErrConflict) {
			return err
		}
	}
	return record.ErrConflict
}

// revokeClaim makes sure that no create under way can make key an alias. It returns errAliasTaken
// if key is one, and [ErrChanged] if another writer got in between.
func (s *Service) revokeClaim(ctx context.Context, key ref.Link) error {
	for began := time.Now(); ; {
		l, err := s.store.Get(ctx, key)
		switch absent := errors.Is(err, ErrNotFound); {
		case err != nil && !absent:
			return err
		case l.Origin == Alias:
			return errAliasTaken
		case !absent && l.Origin != Placeholder: // a generated code, which no create can replace
			return nil
		case time.Since(began) < claimGrace:
			if !job.Sleep(ctx, claimPoll) {
				return ctx.Err()
			}
		case absent:
			return s.insertPlaceholder(ctx, key)
		default:
			l.Version++
			return s.store.Update(ctx, l, SystemAuthor)
		}
	}
}

// insertPlaceholder stores what nodes of version 1.0 read as a tombstone.
func (s *Service) insertPlaceholder(ctx context.Context, key ref.Link) error {
	now := s.storedNow()
	stored, err := s.store.Insert(ctx, []Link{{Key: key, Version: 1, Origin: Placeholder, CreatedAt: now, UpdatedAt: now, DeletedAt: now, Purged: true}})
	if err == nil && !stored[0] {
		return ErrChanged
	}
	return err
}

// replacePlaceholder stores the link of c. If the placeholder has changed, c is left to claim its alias again.
func (s *Service) replacePlaceholder(ctx context.Context, c *creation) error {
	err := s.store.Update(ctx, c.Link, c.Link.creator())
	if errors.Is(err, ErrChanged) {
		return nil
	}
	if c.done = err == nil; c.done {
		s.notifyObservers(ctx, []Link{c.Link})
	}
	return err
}

// pointAliases gives stored aliases their pointers, except where another spelling is an alias too.
func (s *Service) pointAliases(ctx context.Context, keys []ref.Link) error {
	pointers := make([]record.Row[string], len(keys))
	for i, key := range keys {
		pointers[i] = record.Row[string]{Key: Folded(key).String(), Value: key.Code}
	}
	if err := s.aliases.pointers.Fill(ctx, pointers); err != nil {
		return err
	}
	// A pointer that was there before may be the claim of a create that failed.
	return job.Each(ctx, concurrency, keys, func(ctx context.Context, key ref.Link) error {
		if holder, err := s.aliases.Lookup(ctx, key); err != nil || holder == key {
			return err
		}
		claim := func() error { return s.claimAlias(ctx, key, false) }
		if err := record.RetryThrottled(ctx, claim); !errors.Is(err, errAliasTaken) {
			return err
		}
		return nil
	})
}
