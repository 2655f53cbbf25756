package link

import (
	"bytes"
	"context"
	"math"

	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// Statistics and records are filed under a link's key, and a purged alias can be revived as a new link with that key.
// An erasure that came late would then delete the new link's data. So erasing and reviving both take a lock on the key,
// and read the link again once they have it. A revival also erases before it writes, so that after a crash
// the new link cannot inherit the old one's data.

// ErrBusy answers [Service.Erase] while the alias is being revived.
var ErrBusy = job.ErrLocked

// An Eraser removes what a feature keeps about a purged link. It is called until it succeeds, and may be called again.
type Eraser func(context.Context, ref.Link) error

func lockName(key ref.Link) string { return "tombstone " + key.String() }

// Erase removes all that is kept about a purged link, unless it has been revived since.
// It is for the sweep, and can be repeated.
func (s *Service) Erase(ctx context.Context, tombstone Link) error {
	if tombstone.Origin != Alias { // nothing revives it
		return s.erase(ctx, tombstone.Key)
	}
	return s.sweepLeases.Lock(ctx, lockName(tombstone.Key), func(ctx context.Context) error {
		l, err := s.store.Get(ctx, tombstone.Key)
		if err != nil || !l.Purged {
			return err
		}
		return s.erase(ctx, l.Key)
	})
}

// erase removes a purged link's targets from its revisions, and then all that is kept beside it.
func (s *Service) erase(ctx context.Context, key ref.Link) error {
	own := []Eraser{
		s.eraseRevisions,
		s.clickLimits.Erase,
		func(ctx context.Context, key ref.Link) error { return s.provenances.Delete(ctx, key.String()) },
		func(ctx context.Context, key ref.Link) error { return s.takedowns.Delete(ctx, key.String()) },
	}
	for _, erase := range append(own, s.config.Erasers...) {
		if err := erase(ctx, key); err != nil {
			return err
		}
	}
	return nil
}

// eraseRevisions removes the options and the password from the stored revisions of a purged link.
func (s *Service) eraseRevisions(ctx context.Context, key ref.Link) error {
	history := s.store.History()
	for upTo := int64(math.MaxInt64); ; {
		revisions, err := history.Revisions(ctx, key, upTo, maxRevisionsAPage)
		for _, r := range revisions {
			if erased := r.erased(); err == nil && !bytes.Equal(erased.Encode(), r.Encode()) {
				err = history.Overwrite(ctx, erased)
			}
			upTo = r.Version - 1
		}
		if err != nil || len(revisions) < maxRevisionsAPage {
			return err
		}
	}
}
