package resolve

import (
	"context"
	"fmt"
	"time"

	"github.com/shorthop/shorthop/internal/link"
)

const (
	pollInterval = 250 * time.Millisecond
	pollTimeout  = time.Second // for each call, so that if the primary hangs the replica's log is soon read instead
	pageSize     = 1000
)

// progress says how far the node has read the change log, or a replica has applied it.
type progress struct {
	known    bool
	epoch    int64 // changes when the store is restored; positions of two epochs cannot be compared
	position link.Position
	// The replica's progress leaves these two unset.
	caughtUp bool     // the node has read to the end of the log at least once in this epoch
	seenEnd  monotime // when it last did
}

// Stored puts links that this node has just written into effect at once. It waits for no backend.
func (r *Resolver) Stored(_ context.Context, links []link.Link) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range links {
		r.stored(&links[i])
	}
}

func (r *Resolver) stored(l *link.Link) {
	n := cacheKey{Link: l.Key}
	now := r.now()
	e, cached := r.known.GetIfPresent(n)
	// Two edits can be reported out of order. A stale entry does not count, since it may be from before a restore.
	if l.Version < r.minVersions.of(l.Key).version || cached && l.Version < e.version && r.fresh(e, now) {
		return
	}
	r.forget(n)
	if l.Origin == link.Alias {
		r.forget(aliasKey(l.Key))
	}
	if l.Version > 1 {
		r.minVersions.raise(link.Change{Key: l.Key, Version: l.Version}, r.progress.position)
	}
	// Most new links are not visited soon, and an import must not flood the cache with them.
	if l.Version > 1 || cached {
		r.keep(n, newEntry(l), usualLifetime(), now)
	}
	r.queueFill(l, r.progress, now)
}

// forget is for a link that has changed. It keeps a read that began earlier from filling the cache,
// and drops a cached "not found".
func (r *Resolver) forget(n cacheKey) {
	delete(r.flights, n)
	r.unknown.Invalidate(n)
}

// follow reads the primary's change log to its end. If that fails, it reads the replica's, unless the replica is behind this node.
func (r *Resolver) follow(ctx context.Context) error {
	err := r.followOn(ctx, r.config.Primary)
	if err == nil {
		return nil
	}
	r.mu.Lock()
	own, replica := r.progress, r.replica
	ahead := !own.known || replica.epoch > own.epoch || replica.epoch == own.epoch && replica.position >= own.position
	r.mu.Unlock()
	if replica.known && ahead {
		if replicaErr := r.followOn(ctx, r.config.Replica); replicaErr == nil {
			return fmt.Errorf("following the replica instead of the primary: %w", err)
		}
	}
	return err
}

func (r *Resolver) followOn(ctx context.Context, source Source) error {
	epoch, err := poll(ctx, source.epoch)
	if err != nil {
		return err
	}
	if own := r.currentProgress(); !own.known || own.epoch != epoch {
		head, err := poll(ctx, source.Log.Head)
		if err != nil {
			return err
		}
		r.begin(epoch, head)
	}
	for more := true; more; {
		from, asked := r.currentProgress().position, r.now()
		page, err := since(ctx, source.Log, from)
		if err != nil {
			return err
		}
		r.apply(page, asked)
		// Read on only from a new position, so that a log that stands still cannot hold this loop.
		more = page.Lost && page.Next != from || page.More && page.Next > from
	}
	return nil
}

// begin chooses where to start reading the log of an epoch: at its head, or at the replica's position
// if that is earlier. (On DynamoDB the head lies a few seconds back, before any entry whose write
// may be under way.) The node then learns of every change that the replica lacks, and so can use it.
func (r *Resolver) begin(epoch int64, head link.Position) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.replica.known && r.replica.epoch == epoch {
		head = min(head, r.replica.position)
	}
	r.restart(epoch, head)
}

// restart goes on reading the log from position, when earlier changes may have been missed. Every cached
// entry becomes stale, and so is read again before it is served, unless the store is down.
func (r *Resolver) restart(epoch int64, position link.Position) {
	if r.progress.known {
		r.count.restarts.Add(1)
		r.log.Info("the store was restored or its change log has moved on; cached links will be loaded again", "epoch", epoch)
	}
	r.progress = progress{known: true, epoch: epoch, position: position}
	r.minVersions = minVersionsFrom(position)
	r.generation.Add(1)
	clear(r.flights)
}

func (r *Resolver) apply(page link.Changes, asked monotime) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if page.Lost {
		r.restart(r.progress.epoch, page.Next)
		return
	}
	r.progress.position = max(r.progress.position, page.Next)
	for _, change := range page.Changes {
		n := cacheKey{Link: change.Key}
		if r.minVersions.raise(change, r.progress.position) {
			r.forget(n)
			r.count.changes.Add(1)
		}
		// The entry is removed rather than marked stale, because stale entries are served during an outage.
		if e, ok := r.known.GetEntryQuietly(n); ok && e.Value.version < change.Version {
			r.known.Invalidate(n)
		}
	}
	if !page.More {
		r.progress.caughtUp, r.progress.seenEnd = true, asked
	}
}

// watchReplica finds the replica's position in the log. While it does not answer, no link is read from it.
func (r *Resolver) watchReplica(ctx context.Context) error {
	var seen progress
	epoch, err := poll(ctx, r.config.Replica.epoch)
	if err == nil {
		seen.epoch = epoch
		seen.position, err = poll(ctx, r.config.Replica.Log.Head)
	}
	seen.known = err == nil
	r.mu.Lock()
	defer r.mu.Unlock()
	r.replica = seen
	return err
}

func (r *Resolver) currentProgress() progress {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.progress
}

func since(ctx context.Context, log link.ChangeLog, from link.Position) (link.Changes, error) {
	return poll(ctx, func(ctx context.Context) (link.Changes, error) { return log.Since(ctx, from, pageSize) })
}

func poll[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	return call(ctx)
}
