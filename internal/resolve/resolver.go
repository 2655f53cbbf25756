// Package resolve finds the link behind a code. It asks, in order, the process's cache, the shared
// cache, a replica and the primary, and takes the first answer that is known to be current, or else the primary's.
//
// An edit reaches every node through the store's change log:
//
//  1. The store logs the link's key and new version, no later than it writes the link.
//  2. The node that made the edit puts the new version in its own cache at once ([Resolver.Stored]).
//  3. Every node reads the log four times a second. For each change it drops its older cached copy,
//     and notes the new version as that link's minimum version (follow.go).
//  4. Every node also applies the log to the shared cache, where a change replaces the older
//     copy with its minimum version (shared.go).
//  5. The next visit misses the process's cache. It takes a copy from the shared cache or the
//     replica only if that copy has the minimum version, and otherwise reads the primary (read.go).
//
// A node remembers minimum versions only for the changes after some position in the log. So in step 5 it
// also requires that the shared cache or the replica has applied the log up to that position. Each
// change is then either in the copy or known to the node, however far the copy lags. A replica
// without a log is an exception: see [Source].
package resolve

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

const (
	defaultCacheBytes = 64 << 20
	unknownBytes      = 4 << 20
)

// Source is one copy of the link store.
type Source struct {
	Links link.Reader
	// Log and Records are read from the same copy as Links. A replica may leave both nil
	// if it is never more than a moment behind, like DynamoDB's eventually consistent reads.
	Log     link.ChangeLog
	Records record.Store // for the alias pointers, and the epoch, which a restore changes
}

func (s Source) epoch(ctx context.Context) (int64, error) { return record.Epoch(s.Records).Value(ctx) }

// Config is what a [Resolver] needs.
type Config struct {
	Primary Source
	// Replica is optional. It is read before the primary, and its log is followed while the
	// primary's cannot be, so a node can start and stay up to date on the replica alone.
	Replica    Source
	Shared     SharedCache // optional
	CacheBytes int64       // 64 MB if zero
	// BatchSize is the most links to ask a tier for in one call. They fail together, so leave
	// it zero for a store whose shards can fail alone: each link is then read by itself.
	BatchSize int
}

// Resolver answers lookups. Its cache follows other nodes' changes while [Resolver.Run] runs,
// and this node's at once, as a [link.Observer].
type Resolver struct {
	config  Config
	log     *slog.Logger
	born    time.Time
	started chan struct{}

	// Unknown codes have a cache of their own, so that a scan cannot push out real links.
	known, unknown *otter.Cache[cacheKey, *Entry]
	// generation goes up whenever the node may have missed changes: the log was trimmed past its
	// position, or the store was restored. That makes every entry of an earlier generation stale.
	generation atomic.Uint32
	fills      chan queuedFill
	count      counters

	logOverdue rate.Sometimes

	// mu guards the fields below, and orders every write to the two caches.
	mu          sync.Mutex
	flights     map[cacheKey]*flight
	open        *batch // the one that new flights join, if any
	minVersions minVersions
	progress    progress // how far this node has read the log
	replica     progress // how far the replica has applied it
}

// cacheKey is a link's exact key, or the folded form of an alias.
type cacheKey struct {
	ref.Link
	folded bool
}

// New returns a resolver with an empty cache.
func New(config Config, log *slog.Logger) *Resolver {
	r := &Resolver{
		config:     config,
		log:        log,
		born:       time.Now(),
		started:    make(chan struct{}),
		logOverdue: rate.Sometimes{Interval: 10 * time.Second},
		known:      newCache(cmp.Or(config.CacheBytes, defaultCacheBytes)),
		unknown:    newCache(unknownBytes),
		flights:    map[cacheKey]*flight{},
	}
	if config.Shared != nil {
		r.fills = make(chan queuedFill, fillQueue)
	}
	return r
}

func newCache(bytes int64) *otter.Cache[cacheKey, *Entry] {
	return otter.Must(&otter.Options[cacheKey, *Entry]{
		MaximumWeight: uint64(bytes),
		Weigher:       func(n cacheKey, e *Entry) uint32 { return uint32(len(n.Code) + e.bytes()) },
		Executor:      func(upkeep func()) { upkeep() }, // the cache's upkeep runs inline, which is cheaper than a goroutine each time
	})
}

// Run follows the change log and keeps up the shared cache until ctx ends.
func (r *Resolver) Run(ctx context.Context) {
	var jobs sync.WaitGroup
	if r.config.Replica.Log != nil {
		// Reading the log starts from the replica's position, so learn that first. If this fails, the job below logs it.
		_ = r.watchReplica(ctx)
		jobs.Go(func() { job.Every(ctx, r.log, "watch the replica", pollInterval, r.watchReplica) })
	}
	_ = r.follow(ctx) // a failure is logged by the job below, which repeats it
	close(r.started)
	if r.config.Shared != nil {
		jobs.Go(func() { job.Every(ctx, r.log, "apply changes to the shared cache", pollInterval, r.advanceShared) })
		jobs.Go(func() { r.writeFills(ctx) })
	}
	job.Every(ctx, r.log, "follow the change log", pollInterval, r.follow)
	jobs.Wait()
}

// Started is closed once Run has made its first try at the log. Until then
// every lookup goes to the primary, so a node should wait for it before it serves.
func (r *Resolver) Started() <-chan struct{} { return r.started }

// Presence says what the process's cache knows of a code.
type Presence uint8

// The presences.
const (
	Absent     Presence = iota // it knows nothing of the code
	Fresh                      // it has the link, which can be served
	Stale                      // it has the link, which must be loaded again first
	Unknown                    // the code had no link less than a second ago
	WasUnknown                 // the code had no link when it was last read, longer ago
)

// Cached returns the entry for a Fresh or Stale code. It does not wait, and allocates
// only to start reloading an entry that will soon be stale. It keeps no reference to key.
func (r *Resolver) Cached(key ref.Link, now time.Time) (*Entry, Presence) {
	return r.cached(cacheKey{Link: key}, now)
}

// CachedAlias is [Resolver.Cached] for an alias in any spelling. The entry has only a Key,
// which is that of the alias's link.
func (r *Resolver) CachedAlias(spelling ref.Link, now time.Time) (*Entry, Presence) {
	return r.cached(aliasKey(spelling), now)
}

// Load looks up a code that is not Fresh. It returns link.ErrNotFound only if the primary
// has no such link, or only a placeholder. If the store cannot be reached it returns the stale entry, unless
// that is provisional. Every other error is Unavailable: an outage, overload or an unreadable link.
func (r *Resolver) Load(ctx context.Context, key ref.Link) (*Entry, error) {
	return r.load(ctx, cacheKey{Link: key})
}

// LoadAlias is [Resolver.Load] for what [Resolver.CachedAlias] does not have.
func (r *Resolver) LoadAlias(ctx context.Context, spelling ref.Link) (*Entry, error) {
	return r.load(ctx, aliasKey(spelling))
}

func aliasKey(spelling ref.Link) cacheKey {
	return cacheKey{Link: link.Folded(spelling), folded: true}
}

func (r *Resolver) cached(n cacheKey, at time.Time) (*Entry, Presence) {
	now := r.clock(at)
	e, ok := r.known.GetIfPresent(n)
	switch {
	case ok && r.fresh(e, now):
		if e.claimReload(now) {
			r.reload(n)
		}
		r.count.process.Add(1)
		return e, Fresh
	case ok:
		return e, Stale
	}
	switch e, ok = r.unknown.GetIfPresent(n); {
	case !ok:
		return nil, Absent
	case r.fresh(e, now):
		return nil, Unknown
	}
	return nil, WasUnknown
}

func (r *Resolver) fresh(e *Entry, now monotime) bool {
	return now < e.staleAt.Load() && e.generation.Load() == r.generation.Load()
}

// monotime is a reading of the monotonic clock, in nanoseconds since the resolver was made.
type monotime = int64

func (r *Resolver) clock(t time.Time) monotime { return monotime(t.Sub(r.born)) }

func (r *Resolver) now() monotime { return monotime(time.Since(r.born)) }
