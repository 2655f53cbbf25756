package resolve

import (
	"context"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

// replicaLead is how long a read waits for the replica before it also asks the primary.
const replicaLead = 300 * time.Millisecond

// A snapshot is what the node knew when a read began. It decides which tiers the read can trust.
type snapshot struct {
	progress     progress
	completeFrom link.Position
	useReplica   bool
}

func (r *Resolver) takeSnapshot() snapshot {
	v := snapshot{progress: r.progress, completeFrom: r.minVersions.completeFrom}
	switch replica := r.config.Replica; {
	case replica.Links == nil || !r.progress.caughtUp:
	case replica.Log == nil:
		v.useReplica = true
	default:
		v.useReplica = r.replica.known && r.replica.epoch == r.progress.epoch && r.replica.position >= v.completeFrom
	}
	return v
}

// minVersionOf returns the lowest version that a copy may have. An alias has none, since its pointer never changes.
func (r *Resolver) minVersionOf(n cacheKey) int64 {
	if n.folded {
		return 0
	}
	version := r.minVersions.of(n.Link).version
	// The primary may have shown this node a version that the log has not yet.
	if e, ok := r.known.GetIfPresent(n); ok && e.generation.Load() == r.generation.Load() {
		version = max(version, e.version)
	}
	return version
}

// read finishes the flights of a batch. Each tier finishes those that it can, and the next gets the rest.
// A miss or an error in another tier is passed over; only the primary's counts.
func (r *Resolver) read(ctx context.Context, flights []*flight, v snapshot) {
	isAlias := flights[0].key.folded
	if r.config.Shared != nil && v.progress.caughtUp && !isAlias {
		r.readShared(ctx, flights, v)
	}
	replicaDone := make(chan struct{})
	if asked := unfinished(flights); len(asked) > 0 && v.useReplica && (!isAlias || r.config.Replica.Records != nil) {
		go func() {
			defer close(replicaDone)
			r.readReplica(ctx, asked, v)
		}()
		select {
		case <-replicaDone:
		case <-time.After(replicaLead):
		}
	} else {
		close(replicaDone)
	}
	if flights = unfinished(flights); len(flights) == 0 {
		return
	}
	results, err := r.config.Primary.get(ctx, flights)
	if err != nil {
		<-replicaDone // it may yet have an answer
		results = slices.Repeat([]link.Lookup{{Err: err}}, len(flights))
	}
	for i, f := range flights {
		if !isAlias && !link.IsOutage(results[i].Err) {
			r.count.primary.Add(1)
		}
		r.finish(f, &results[i], &v.progress)
	}
}

func (r *Resolver) readShared(ctx context.Context, flights []*flight, v snapshot) {
	copies, err := r.config.Shared.Get(ctx, v.progress.epoch, keysOf(flights))
	if err != nil {
		r.count.sharedErrors.Add(1)
		return
	}
	for i, copied := range copies {
		if f := flights[i]; copied.Link != nil && copied.Watermark >= v.completeFrom && copied.Link.Version >= f.minVersion {
			r.count.shared.Add(1)
			r.finish(f, &link.Lookup{Link: *copied.Link}, nil)
		} else {
			f.minVersion = max(f.minVersion, copied.MinVersion)
		}
	}
}

func (r *Resolver) readReplica(ctx context.Context, flights []*flight, v snapshot) {
	results, _ := r.config.Replica.get(ctx, flights) // none after an error
	for i := range results {
		if f := flights[i]; results[i].Err == nil && results[i].Link.Version >= f.minVersion {
			if !f.key.folded {
				r.count.replica.Add(1)
			}
			r.finish(f, &results[i], &v.progress)
		}
	}
}

// get returns a result for each flight, or the error of an outage.
func (s Source) get(ctx context.Context, flights []*flight) ([]link.Lookup, error) {
	if !flights[0].key.folded {
		return s.Links.GetMany(ctx, keysOf(flights))
	}
	l, err := s.alias(ctx, flights[0].key.Link)
	if link.IsOutage(err) {
		return nil, err
	}
	return []link.Lookup{{Link: l, Err: err}}, nil
}

// alias passes over the claim of a create that has not stored its link, which another spelling may yet take.
func (s Source) alias(ctx context.Context, folded ref.Link) (link.Link, error) {
	key, err := link.NewAliases(s.Records).Lookup(ctx, folded)
	if err != nil {
		return link.Link{}, err
	}
	l, err := s.Links.Get(ctx, key)
	if err == nil && l.Origin != link.Alias {
		err = link.ErrNotFound
	}
	return l, err
}

func unfinished(flights []*flight) []*flight {
	return slices.DeleteFunc(slices.Clone(flights), (*flight).finished)
}

func keysOf(flights []*flight) []ref.Link {
	keys := make([]ref.Link, len(flights))
	for i, f := range flights {
		keys[i] = f.key.Link
	}
	return keys
}
