package guard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/failsafe-go/failsafe-go/bulkhead"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/job"
)

// A lane drives its breaker and bulkhead by hand. failsafe's executor would wait for a driver
// that ignores its context, and would count a caller who hangs up as a success or a failure.
type lane struct {
	timeout  time.Duration
	slots    bulkhead.Bulkhead[any]
	breaker  *breaker
	budget   retryBudget
	failures *failureLog

	capacity int
	inFlight atomic.Int64
	attempts [outcomes]atomic.Uint64
	retries  atomic.Uint64
	busy     atomic.Int64
}

var errNoSlot = errors.New("every slot of the lane is taken by a call that the backend has not answered yet")

func newLane(timeout time.Duration, slots int, log *slog.Logger) *lane {
	return &lane{
		timeout: timeout, capacity: slots, slots: bulkhead.New[any](uint(slots)),
		breaker: newBreaker(log), failures: newFailureLog(log),
	}
}

// run makes up to maxAttempts attempts within the lane's one deadline.
func run[T any](caller context.Context, l *lane, op Op, call func(context.Context) (T, error)) (T, error) {
	var none T
	if caller.Err() != nil {
		return none, abandoned(caller)
	}
	ctx, cancel := context.WithTimeout(caller, l.timeout)
	defer cancel()
	for tries := 1; ; tries++ {
		began := time.Now()
		value, outcome, err := attempt(caller, ctx, l, began, call)
		l.attempts[outcome].Add(1)
		l.breaker.record(outcome, err, began)
		if tries == 1 && outcome <= Failed {
			l.budget.earn()
		}
		switch {
		case outcome == Answered:
			return value, err
		case outcome == Abandoned:
			return none, abandoned(caller)
		case outcome == Failed && (op.Repeatable || errors.Is(err, ErrNotApplied)) &&
			tries < maxAttempts && l.budget.spend() && backOff(ctx, tries):
			l.retries.Add(1)
		default:
			l.failures.add(caller, failureKind{op.Name, outcome}, err)
			return none, fault.Down(fmt.Errorf("%s: %w", op.Name, err))
		}
	}
}

// abandoned returns the error for a caller who stopped waiting. One whose own deadline
// passed still has somebody to answer, and the answer is 503.
func abandoned(caller context.Context) error {
	if errors.Is(caller.Err(), context.DeadlineExceeded) {
		return fault.Down(context.Cause(caller))
	}
	return caller.Err()
}

// gaveUp reports whether the caller has stopped waiting for a reason that says nothing about the backend:
// it was cancelled, its deadline has a cause of its own, or that deadline left the call little time.
// Any other deadline counts as the backend's timeout. If it did not, a backend whose callers all
// have shorter deadlines than their lane could hang without ever opening its breaker.
func gaveUp(caller context.Context, began time.Time) bool {
	if caller.Err() == nil {
		return false
	}
	//nolint:errorlint // a cause that wraps it is the caller's own
	plainDeadline := caller.Err() == context.DeadlineExceeded && context.Cause(caller) == context.DeadlineExceeded
	return !plainDeadline || time.Since(began) < defaultTimeout
}

type result[T any] struct {
	value T
	err   error
}

// attempt makes the call once. ctx is the caller's context under the lane's deadline.
func attempt[T any](caller, ctx context.Context, l *lane, began time.Time, call func(context.Context) (T, error)) (T, Outcome, error) {
	var r result[T]
	if err := l.breaker.admit(); err != nil {
		return r.value, BreakerOpen, err
	}
	// A call that got its slot late would time out in the backend, and blame it for our queue.
	if r.err = l.slots.AcquirePermitWithMaxWait(ctx, l.timeout/4); r.err == nil {
		select {
		case r = <-start(ctx, l, call):
		case <-ctx.Done():
			r.err = ctx.Err()
		}
	}
	switch {
	case isAnswer(r.err):
		return r.value, Answered, r.err
	case gaveUp(caller, began):
		return r.value, Abandoned, r.err
	case errors.Is(r.err, bulkhead.ErrFull):
		return r.value, NoSlot, errNoSlot
	case ctx.Err() != nil:
		return r.value, TimedOut, fmt.Errorf("no answer in %v: %w", time.Since(began).Round(time.Millisecond), r.err)
	}
	return r.value, Failed, r.err
}

// start runs call on a goroutine that keeps its slot until the driver returns, however long
// the caller has been gone. A hung backend can therefore hold only as many goroutines as slots.
func start[T any](ctx context.Context, l *lane, call func(context.Context) (T, error)) <-chan result[T] {
	done := make(chan result[T], 1)
	l.inFlight.Add(1)
	go func() {
		job.GrowStack()
		var r result[T]
		began := time.Now()
		defer func() {
			if p := recover(); p != nil { // out of reach of the server's own recovery
				r.err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
			}
			l.busy.Add(int64(time.Since(began)))
			l.inFlight.Add(-1)
			l.slots.ReleasePermit()
			done <- r
		}()
		r.value, r.err = call(ctx)
	}()
	return done
}
