package limit

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/semaphore"
)

// Slots bounds how much of some work is under way on a node. Callers wait their turn, but only for a while.
type Slots struct {
	free    *semaphore.Weighted
	maxWait time.Duration
}

// NewSlots returns n slots, for which a caller waits up to maxWait. With 0, it does not wait.
func NewSlots(n int64, maxWait time.Duration) Slots { return Slots{semaphore.NewWeighted(n), maxWait} }

// Take waits for n slots, which the caller must release. It returns [ErrOverloaded] if
// the wait or ctx's deadline runs out, and the cause if ctx is cancelled.
func (s Slots) Take(ctx context.Context, n int64) (release func(), err error) {
	if ctx.Err() != nil || !s.free.TryAcquire(n) {
		ctx, cancel := context.WithTimeout(ctx, s.maxWait)
		defer cancel()
		if err := s.free.Acquire(ctx, n); errors.Is(err, context.DeadlineExceeded) {
			return nil, ErrOverloaded
		} else if err != nil {
			return nil, context.Cause(ctx)
		}
	}
	return func() { s.free.Release(n) }, nil
}
