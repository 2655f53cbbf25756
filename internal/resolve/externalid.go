package resolve

import (
	"context"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// ExternalID returns a link's team and external ID, as current as a visit would find them. Its errors are those of [Resolver.Load].
func (r *Resolver) ExternalID(_ context.Context, key ref.Link) (_ ref.Team, _ string, err error) {
	e, presence := r.Cached(key, time.Now())
	if presence != Fresh {
		// The caller's context may be marked as background work. Visits can join this read, so it must not go in a bulk lane.
		if e, err = r.Load(context.Background(), key); err != nil {
			return ref.NoTeam, "", err
		}
	}
	return e.Team, e.externalID, nil
}
