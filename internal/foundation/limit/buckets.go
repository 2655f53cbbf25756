package limit

import (
	"context"
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/metric"
)

const (
	bucketSets = 1 << 15
	bucketWays = 8
)

// Buckets is a [Limiter] for one process, or after [Buckets.Share] for a fleet. It is a fixed table of
// 262,144 buckets in about 4 MB. A new key replaces the neighbour that is nearest to full, so a flood
// of fresh addresses does not free a client that is over its limit.
type Buckets struct {
	seed    maphash.Seed
	started time.Time
	sets    []bucketSet
	shared  Shared // nil for one process

	refused, fallbacks atomic.Uint64
}

// Shared draws on the buckets of a whole fleet. It returns the wait for n tokens. If there is none and keep
// is set, it takes them, or puts them back if n is negative. The rate is not off, and n is within its count.
type Shared func(ctx context.Context, key string, rate Rate, n int, keep bool) (wait time.Duration, err error)

// A bucketSet holds the buckets whose hashes share their low bits.
type bucketSet struct {
	mu   sync.Mutex
	ways [bucketWays]bucket
}

// A bucket is known by the moment when it will be full again, so nothing has to refill it.
type bucket struct {
	hash   uint64
	fullAt time.Duration // since started
}

// NewBuckets returns a table in which every bucket is full.
func NewBuckets() *Buckets {
	return &Buckets{seed: maphash.MakeSeed(), started: time.Now(), sets: make([]bucketSet, bucketSets)}
}

// Share makes b draw on shared, and on its own table only while that fails. Call it before b is used.
func (b *Buckets) Share(shared Shared) { b.shared = shared }

// Take implements [Limiter].
func (b *Buckets) Take(ctx context.Context, key string, rate Rate, n int) time.Duration {
	return b.draw(ctx, key, rate, n, true)
}

// Peek implements [Limiter].
func (b *Buckets) Peek(ctx context.Context, key string, rate Rate) time.Duration {
	return b.draw(ctx, key, rate, 1, false)
}

// Refund implements [Limiter].
func (b *Buckets) Refund(ctx context.Context, key string, rate Rate, n int) {
	b.draw(ctx, key, rate, -min(n, rate.Count), true)
}

// Collect reports how many calls were told to wait, and how many the shared buckets did not answer.
func (b *Buckets) Collect(report metric.Report) {
	report.Counter("rate_limited_total", "Times that a rate limit made a caller wait.", float64(b.refused.Load()))
	if b.shared != nil {
		report.Counter("limiter_fallbacks_total", "Limits applied per node because the shared limiter failed.", float64(b.fallbacks.Load()))
	}
}

// draw returns the wait for n tokens. If there is none and keep is set, it takes them, or puts them back if n is negative.
func (b *Buckets) draw(ctx context.Context, key string, rate Rate, n int, keep bool) time.Duration {
	if rate.Off() {
		return 0
	}
	if n > rate.Count {
		b.refused.Add(1)
		return rate.Per
	}
	if b.shared != nil {
		// The copy lets a caller keep its key on the stack.
		if wait, err := b.shared(ctx, strings.Clone(key), rate, n, keep); err == nil {
			if wait > 0 {
				b.refused.Add(1)
			}
			return wait
		}
		b.fallbacks.Add(1)
	}
	token := max(rate.Per/time.Duration(rate.Count), 1)
	capacity := token * time.Duration(rate.Count)
	hash := maphash.String(b.seed, key)
	set := &b.sets[hash%bucketSets]

	set.mu.Lock()
	defer set.mu.Unlock()
	now := time.Since(b.started)
	slot := set.slot(hash)
	var owed time.Duration
	if slot.hash == hash {
		slot.fullAt = min(slot.fullAt, now+capacity) // it may have been emptied under a slower rate
		owed = max(slot.fullAt-now, 0)
	}
	owed += token * time.Duration(n)
	if owed > capacity {
		b.refused.Add(1)
		return owed - capacity
	}
	if keep && (owed > 0 || slot.hash == hash) {
		*slot = bucket{hash: hash, fullAt: now + owed}
	}
	return 0
}

// slot returns the bucket with this hash, or else the one that is cheapest to forget.
func (s *bucketSet) slot(hash uint64) *bucket {
	fullest := &s.ways[0]
	for i := range s.ways {
		way := &s.ways[i]
		if way.hash == hash {
			return way
		}
		if way.fullAt < fullest.fullAt {
			fullest = way
		}
	}
	return fullest
}
