package insight

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/codec"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/stats"
)

// ExternalIDFinder returns a link's team and its external ID, also if it is deleted.
type ExternalIDFinder func(context.Context, ref.Link) (ref.Team, string, error)

// UseCache has external IDs found by a cache, in place of a read of the store for each link on each page of clicks.
// Call it before the service is used.
func (s *Service) UseCache(find ExternalIDFinder) { s.findExternalID = find }

func findInStore(links *link.Service) ExternalIDFinder {
	return func(ctx context.Context, key ref.Link) (ref.Team, string, error) {
		l, err := links.Lookup(ctx, key)
		return l.Team, l.ExternalID, err
	}
}

// ExternalIDs returns the external IDs of the clicked links that have one. A link that is gone or unreadable is
// left out, so that it cannot hold up the feed. So is one that the actor cannot read, or that is no longer in team, unless that is nil.
func (s *Service) ExternalIDs(ctx context.Context, actor auth.Actor, team *ref.Team, clicks []stats.FeedClick) (map[ref.Link]string, error) {
	clicked := map[ref.Link]bool{}
	for i := range clicks {
		clicked[clicks[i].Link] = true
	}
	keys := slices.Collect(maps.Keys(clicked))
	found, err := job.Map(ctx, maxFeedLookups, keys, func(ctx context.Context, key ref.Link) (string, error) {
		release, err := s.slots.lookups.Take(ctx, 1)
		if err != nil {
			return "", err
		}
		defer release()
		owner, id, err := s.findExternalID(ctx, key)
		switch {
		case errors.Is(err, link.ErrNotFound), errors.Is(err, codec.ErrUnreadable):
			return "", nil
		case err != nil, actor.MayRead(owner) != nil, team != nil && *team != owner:
			return "", err
		}
		return id, nil
	})
	if err != nil {
		return nil, err
	}
	ids := map[ref.Link]string{}
	for i, id := range found {
		if id != "" {
			ids[keys[i]] = id
		}
	}
	return ids, nil
}
