package auth

import (
	"context"
	"errors"

	"github.com/shorthop/shorthop/internal/foundation/record"
)

// A password link that version 1.0 made has no handout, so nothing says which admin made it. Such untraced links
// cannot be listed or revoked one by one. Instead, whenever any admin loses their rights, the time is stored as
// the cutoff, and every untraced link that was made until then stops working.
const cutoffKey = "password-links"

func (s *Service) cutOffUntracedLinks(ctx context.Context) error {
	row, err := s.cutoffs.GetOrNew(ctx, cutoffKey)
	if err != nil {
		return err
	}
	row.Value = now()
	if err := s.cutoffs.Put(ctx, row); !errors.Is(err, record.ErrConflict) { // a racing cutoff is as good
		return err
	}
	return nil
}

// isCutOff reports whether a password link has no handout, and is older than the cutoff.
func (s *Service) isCutOff(ctx context.Context, link record.Row[grant]) (bool, error) {
	if _, err := s.handouts.Get(ctx, link.Key); !errors.Is(err, record.ErrNotFound) {
		return false, err
	}
	cutoff, err := s.cutoffs.Get(ctx, cutoffKey)
	return !link.ExpiresAt.Add(-passwordLinkLife).After(cutoff.Value), record.IfAbsent(err, nil)
}
