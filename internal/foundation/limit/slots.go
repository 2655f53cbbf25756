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

// Acquire waits for n slots, which the caller must release. It returns [ErrOverloaded] if
// the wait or ctx's deadline runs out, and the cause if ctx is cancelled.
func (s Slots) Acquire(ctx context.Context, n int64) error {
	if ctx.Err() == nil && s.free.TryAcquire(n) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.maxWait)
	defer cancel()
	switch err := s.free.Acquire(ctx, n); {
	case err == nil:
		return nil
	case errors.Is(err, context.DeadlineExceeded):
		return ErrOverloaded
	}
	return context.Cause(ctx)
}

// Release gives back n slots.
func (s Slots) Release(n int64) { s.free.Release(n) }

// Take is [Slots.Acquire] for a caller who releases all its slots at once.
func (s Slots) Take(ctx context.Context, n int64) (release func(), err error) {
	if err := s.Acquire(ctx, n); err != nil {
		return nil, err
	}
	return func() { s.Release(n) }, nil
}
