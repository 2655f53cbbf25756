package resolve

import (
	"context"
	"errors"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/codec"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/link"
)

// WaitTimeout is the longest that a caller waits for a read.
const WaitTimeout = 950 * time.Millisecond

const (
	flightTimeout = 5 * time.Second
	maxFlights    = 4096
	maxReloads    = 128 // no background reload starts while this many flights can be joined
	// DynamoDB logs a change before it writes the link, and a Citus worker that crashes in a commit finishes it after it is back.
	// For this long after it first reads a version older than the log's, a node takes the write to be on its way.
	writeWindow = time.Minute
)

var errOverdue = fault.Down(errors.New("the lookup is taking too long"))

// A flight is one read of a link, shared by all the visits that miss the cache for it meanwhile.
//
// If the link changes during the read, the flight is taken out of the resolver's map, since its answer may be out of date.
// No further visit can then join it, and its answer goes into no cache. The visits that already wait
// still get that answer: they arrived before this node heard of the change.
type flight struct {
	key        cacheKey
	started    monotime
	minVersion int64           // what a copy must have; set when its batch starts to read
	overdue    <-chan struct{} // its batch's

	done  chan struct{} // closed under the resolver's lock
	entry *Entry
	err   error
}

func (r *Resolver) load(ctx context.Context, n cacheKey) (*Entry, error) {
	if !link.Storable(n.Code) {
		return nil, link.ErrNotFound
	}
	r.mu.Lock()
	f, e, err := r.join(ctx, n)
	r.mu.Unlock()
	if f == nil {
		return e, err
	}
	select {
	case <-f.done:
	case <-f.overdue:
	case <-ctx.Done():
		return nil, fault.Down(ctx.Err())
	}
	if f.finished() {
		e, err = f.entry, f.err
	} else {
		err = errOverdue
		r.logOverdue.Do(func() {
			r.log.WarnContext(ctx, "a visit did not wait for its lookup, whose reads together took too long")
		})
		r.mu.Lock()
		r.serveStale(f)
		r.mu.Unlock()
	}
	if link.IsOutage(err) {
		if stale, ok := r.known.GetIfPresent(n); ok && !stale.provisional {
			r.count.stale.Add(1)
			return stale, nil
		}
	}
	return e, err
}

// join returns the flight to wait for, or else the answer. It looks in the caches
// again, since a flight may have finished after the caller missed.
func (r *Resolver) join(ctx context.Context, n cacheKey) (*flight, *Entry, error) {
	now := r.now()
	e, cached := r.known.GetIfPresent(n)
	if cached && r.fresh(e, now) {
		return nil, e, nil
	}
	if absent, ok := r.unknown.GetIfPresent(n); ok && r.fresh(absent, now) {
		return nil, nil, link.ErrNotFound
	}
	if f := r.flights[n]; f != nil {
		r.count.coalesced.Add(1)
		return f, nil, nil
	}
	if len(r.flights) >= maxFlights && !cached {
		return nil, nil, limit.ErrOverloaded
	}
	return r.startFlight(ctx, n), nil, nil
}

func (r *Resolver) reload(n cacheKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.flights[n] == nil && len(r.flights) < maxReloads {
		r.startFlight(context.Background(), n)
	}
}

func (f *flight) finished() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

// finish gives a flight its answer, unless another tier was first, and puts that in the caches.
// If at is not nil, the shared cache gets the link too, as of that place in the log.
func (r *Resolver) finish(f *flight, found *link.Lookup, at *progress) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if f.finished() {
		return
	}
	defer close(f.done)
	f.err = found.Err
	switch {
	case f.err != nil:
	case f.key.folded:
		f.entry = &Entry{Key: found.Link.Key}
	case found.Link.Origin == link.Placeholder:
		f.err = link.ErrNotFound
	default:
		f.entry = newEntry(&found.Link)
	}
	if link.IsOutage(f.err) {
		r.count.failed.Add(1)
		r.serveStale(f)
	}
	if r.flights[f.key] != f {
		return
	}
	delete(r.flights, f.key)
	switch {
	case f.err == nil:
		life := usualLifetime()
		if f.key.folded {
			life = aliasPointer
		} else if r.minVersions.awaits(f.key.Link, f.entry.version, f.started) {
			life, f.entry.provisional = awaitingWrite, true
		}
		r.keep(f.key, f.entry, life, f.started)
		if at != nil && !f.key.folded && f.entry.version >= r.minVersions.of(f.key.Link).version {
			r.queueFill(&found.Link, *at, f.started)
		}
	case errors.Is(f.err, link.ErrNotFound):
		absent := &Entry{}
		absent.setLifetime(unknownCode, f.started, r.generation.Load())
		r.unknown.Set(f.key, absent)
		r.known.Invalidate(f.key) // a restore from a backup can remove a link
	case errors.Is(f.err, codec.ErrUnreadable):
		r.known.Invalidate(f.key)
	}
}

func (r *Resolver) keep(n cacheKey, e *Entry, life lifetime, from monotime) {
	e.setLifetime(life, from, r.generation.Load())
	r.known.Set(n, e)
	r.unknown.Invalidate(n)
}

// serveStale makes the entry that f failed to reload fresh for another moment, so that visits do not wait for
// a store that is down. Each failed reload does so again, until one succeeds.
func (r *Resolver) serveStale(f *flight) {
	e, ok := r.known.GetIfPresent(f.key)
	if now := r.now(); ok && !e.provisional && r.flights[f.key] == f && !r.fresh(e, now+monotime(duringOutage.stale)) {
		e.setLifetime(duringOutage, now, r.generation.Load())
	}
}
