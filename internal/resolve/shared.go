package resolve

import (
	"context"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

// What a [SharedCache] must keep to.
const (
	// SharedLifetime is the longest that it keeps a link or a minimum version.
	SharedLifetime = 24 * time.Hour
	// SharedMargin is the shortest time for which it keeps one. A link leaves the cache when the link itself
	// expires. If that is sooner than this, only its version is kept, so that an older [Fill] that comes late is still refused.
	SharedMargin = time.Minute
)

const (
	fillQueue  = 4096
	fillBatch  = 256
	maxFillAge = SharedMargin / 6 // well within the margin, so that a newer version is still there to refuse a late fill
)

// SharedCache holds links for all the nodes of a region. It can lose anything at any time, or
// go back to an earlier state, and each of its shards can do so alone. So each shard keeps a
// watermark beside its entries: the position up to which the change log has been applied to them.
// Epochs share nothing.
type SharedCache interface {
	// Get returns what there is for each key, together with its shard's watermark at that instant.
	// It withholds a link that it cannot decode, and one that was read before the shard last started
	// over, which is when the shard lost its watermark and so may have missed changes.
	Get(ctx context.Context, epoch int64, keys []ref.Link) ([]Copy, error)

	// Put stores each link unless a higher version or minimum version is there, or its shard has no watermark.
	Put(ctx context.Context, epoch int64, fills []Fill) error

	// Advance applies a page of the log that starts just after the position from, and returns the lowest
	// watermark. Each change replaces an older link with its minimum version. A shard whose watermark is at least
	// from has now seen every change up to page.Next, and its watermark moves there. A shard with no watermark,
	// or with one that a Lost page has left behind, starts over at page.Next: it withholds each link with an earlier AsOf.
	Advance(ctx context.Context, epoch int64, from link.Position, page link.Changes) (link.Position, error)
}

// Copy is a [SharedCache]'s knowledge of one link.
type Copy struct {
	Link       *link.Link // nil if there is none
	MinVersion int64      // a version that the link has reached or is about to, or 0
	Watermark  link.Position
}

// Fill is a link on its way into a [SharedCache].
type Fill struct {
	Link link.Link
	AsOf link.Position // the link has every change up to here
}

type queuedFill struct {
	Fill
	epoch int64
	read  monotime
}

// queueFill queues a link for the shared cache. read is when it was read from the store. A node that has not read
// the log lately queues nothing: its link may be out of date, and the minimum version by which the cache would refuse it may have expired.
func (r *Resolver) queueFill(l *link.Link, at progress, read monotime) {
	if r.config.Shared == nil || !at.caughtUp || read-at.seenEnd > monotime(maxFillAge) {
		return
	}
	select {
	case r.fills <- queuedFill{Fill{*l, at.position}, at.epoch, read}:
	default: // it is only a cache, and the log carries the changes
		r.count.fillsDropped.Add(1)
	}
}

// writeFills sends queued links to the shared cache, as many at a time as are waiting.
func (r *Resolver) writeFills(ctx context.Context) {
	for {
		var queued []queuedFill
		select {
		case <-ctx.Done():
			return
		case first := <-r.fills:
			queued = append(queued, first)
		}
		for len(queued) < fillBatch && len(r.fills) > 0 {
			queued = append(queued, <-r.fills)
		}
		epoch, now := r.currentProgress().epoch, r.now()
		queued = slices.DeleteFunc(queued, func(q queuedFill) bool { return q.epoch != epoch || now-q.read > monotime(maxFillAge) })
		fills := make([]Fill, len(queued))
		for i, q := range queued {
			fills[i] = q.Fill
		}
		if len(fills) > 0 && r.config.Shared.Put(ctx, epoch, fills) != nil {
			r.count.sharedErrors.Add(1)
		}
	}
}

// advanceShared applies the log to the shared cache, up to this node's own position. It reads the log from the
// cache's own watermark, so the same steps serve a cache that is current, stale or empty.
func (r *Resolver) advanceShared(ctx context.Context) error {
	own := r.currentProgress()
	if !own.caughtUp {
		return nil
	}
	// An empty page gives a watermark to each shard that has none, and finds the lowest.
	lowest, err := r.config.Shared.Advance(ctx, own.epoch, own.position, link.Changes{Next: own.position})
	for err == nil && lowest < own.position {
		from := lowest
		var page link.Changes
		if page, err = since(ctx, r.logFor(own), from); err != nil || page.Next <= from {
			break
		}
		lowest, err = r.config.Shared.Advance(ctx, own.epoch, from, page)
	}
	return err
}

// logFor returns the replica's log if that reaches p, and otherwise the primary's.
func (r *Resolver) logFor(p progress) link.ChangeLog {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.replica.known && r.replica.epoch == p.epoch && r.replica.position >= p.position {
		return r.config.Replica.Log
	}
	return r.config.Primary.Log
}
