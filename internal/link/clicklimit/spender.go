package clicklimit

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const (
	maxSpendQueues = 4096 // links with visits waiting or refunds owed
	maxSpendQueue  = 4096 // visits waiting for one link
	maxSpendBatch  = maxRecentClicks / 2
	maxSpendTries  = 100 // of one batch, while other nodes keep writing first

	firstRefundDelay = 25 * time.Millisecond
	lastRefundDelay  = 2 * time.Second
)

var errCounterBusy = fault.Down(errors.New("other nodes keep changing the link's counter"))

// A spender makes this node's writes to click counters. It has one write under way for each link,
// and the visits that arrive meanwhile share the next, so they do not conflict with each other.
type spender struct {
	records  record.Store
	now      func() time.Time
	refunded func(context.Context, ref.Link) error // called after refunds, until it succeeds

	slots   *semaphore.Weighted // each queue holds one
	closing chan struct{}       // closed when close gives up

	mu     sync.Mutex // guards queues, and the fields of each queue that say so
	queues map[ref.Link]*spendQueue
}

// A spendQueue is the work for one link. It has a goroutine of its own until it is empty.
type spendQueue struct {
	key     ref.Link
	arrived chan struct{}
	waiting []*spendRequest // guarded by spender.mu

	owed []visitID // visits that failed, and whose click may have been written
	// fence is the version that the counter must reach before no failed write can still land,
	// since each is conditional on a lower one.
	fence    int64
	refunded bool // spender.refunded is due
}

type spendRequest struct {
	visit   visitID
	attempt Attempt
	limit   int64

	ctx context.Context
	// reply is unbuffered, so that the queue knows whether the visit got its click or had given up.
	reply chan spendResult
}

type spendResult struct {
	admission Admission
	left      int64     // clicks after this one
	latest    []visitID // if none is left, the visits whose clicks may be in doubt
	err       error
}

func newSpender(records record.Store, now func() time.Time, refunded func(context.Context, ref.Link) error) *spender {
	return &spender{
		records: records, now: now, refunded: refunded,
		slots: semaphore.NewWeighted(maxSpendQueues), closing: make(chan struct{}), queues: map[ref.Link]*spendQueue{},
	}
}

func (s *spender) spend(ctx context.Context, key ref.Link, r *spendRequest) (spendResult, error) {
	r.ctx, r.reply = ctx, make(chan spendResult)
	if !s.enqueue(key, r) {
		return spendResult{}, limit.ErrOverloaded
	}
	select {
	case result := <-r.reply:
		return result, result.err
	case <-ctx.Done():
		return spendResult{}, fault.Down(ctx.Err())
	}
}

func (s *spender) enqueue(key ref.Link, r *spendRequest) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := s.queues[key]
	if q == nil && s.slots.TryAcquire(1) {
		q = &spendQueue{key: key, arrived: make(chan struct{}, 1)}
		s.queues[key] = q
		go s.run(q)
	}
	if q == nil || len(q.waiting) >= maxSpendQueue {
		return false
	}
	q.waiting = append(q.waiting, r)
	select {
	case q.arrived <- struct{}{}:
	default:
	}
	return true
}

// run serves q until no visit waits and nothing is owed. Its writes belong to no one visit, so none can cancel them.
func (s *spender) run(q *spendQueue) {
	ctx := context.Background()
	delay, lastVisit := firstRefundDelay, time.Now()
	for {
		batch, ok := s.take(q)
		if !ok {
			return
		}
		if len(batch) > 0 {
			lastVisit = time.Now()
		}
		if err := s.serve(ctx, q, batch); err == nil {
			delay = firstRefundDelay
		} else if q.owes() && (!s.pause(q, delay) || time.Since(lastVisit) > refundWindow) {
			q.owed, q.refunded = nil, false
		} else {
			delay = min(2*delay, lastRefundDelay)
		}
	}
}

func (q *spendQueue) owes() bool { return len(q.owed) > 0 || q.refunded }

// take returns the next batch, which is empty if there are only refunds to make. With no work left, it removes q.
func (s *spender) take(q *spendQueue) (batch []*spendRequest, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q.waiting = slices.DeleteFunc(q.waiting, func(r *spendRequest) bool { return r.ctx.Err() != nil })
	if len(q.waiting) == 0 && !q.owes() {
		delete(s.queues, q.key)
		s.slots.Release(1)
		return nil, false
	}
	n := min(len(q.waiting), maxSpendBatch)
	batch, q.waiting = q.waiting[:n], q.waiting[n:]
	return batch, true
}

// pause waits for delay or for a visit. It reports false if the spender has given up.
func (s *spender) pause(q *spendQueue, delay time.Duration) bool {
	select {
	case <-s.closing:
		return false
	case <-q.arrived:
	case <-time.After(delay):
	}
	return true
}

// serve answers a batch, and makes the refunds that are owed.
func (s *spender) serve(ctx context.Context, q *spendQueue, batch []*spendRequest) error {
	results, err := s.commit(ctx, q, batch)
	for i, r := range batch {
		result := spendResult{err: err}
		if err == nil {
			result = results[i]
		}
		select {
		case r.reply <- result:
		case <-r.ctx.Done():
			if result.admission != Refused {
				q.owed = append(q.owed, r.visit)
			}
		}
	}
	if err == nil && q.refunded {
		err = s.refunded(ctx, q.key)
		q.refunded = err != nil
	}
	return err
}

// commit makes the refunds and then the spends, in one conditional write.
func (s *spender) commit(ctx context.Context, q *spendQueue, batch []*spendRequest) ([]spendResult, error) {
	for range maxSpendTries {
		counter, err := readCounter(ctx, s.records, q.key)
		if err != nil {
			return nil, err
		}
		for _, visit := range q.owed {
			counter.refund(visit)
		}
		q.refunded = q.refunded || counter.changed()

		now, results := s.now(), make([]spendResult, len(batch))
		var admitted []visitID
		for i, r := range batch {
			admission := counter.spend(r.visit, r.attempt, r.limit, now)
			results[i] = spendResult{admission: admission, left: r.limit - counter.spent()}
			if results[i].left <= 0 {
				results[i].latest = counter.latestVisits(now)
			}
			if admission != Refused {
				admitted = append(admitted, r.visit)
			}
		}
		if counter.stored < q.fence {
			counter.bumpVersion()
		}

		switch err := counter.write(ctx, s.records, now); {
		case err == nil:
			q.owed, q.fence = nil, 0
			return results, nil
		case !errors.Is(err, record.ErrConflict):
			q.oweFor(admitted, counter.stored)
			return nil, err
		}
	}
	return nil, errCounterBusy
}

// oweFor notes the visits of a failed write over a version of the counter. It may have landed, or may land yet.
func (q *spendQueue) oweFor(visits []visitID, over int64) {
	const mostOwed = 16 * maxRecentClicks
	// The oldest are kept: a store that hangs takes the first write late, and never gets the later ones.
	q.owed = append(q.owed, visits[:min(len(visits), max(0, mostOwed-len(q.owed)))]...)
	q.fence = over + 1
}

// close waits until every queue is empty or ctx ends. It asks for all slots, so no further link gets one. It is called once.
func (s *spender) close(ctx context.Context) {
	_ = s.slots.Acquire(ctx, maxSpendQueues) // if ctx ends first, the rest is given up
	close(s.closing)
}
