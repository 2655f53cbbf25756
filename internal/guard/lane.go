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
	"github.com/failsafe-go/failsafe-go/circuitbreaker"

	"github.com/shorthop/shorthop/internal/fault"
	"github.com/shorthop/shorthop/internal/job"
)

// A breaker opens when breakerFailures of the last breakerWindow attempts have failed. After
// breakerDelay it lets breakerProbes through, and closes if they all succeed.
const (
	breakerFailures = 10
	breakerWindow   = 20
	breakerDelay    = 500 * time.Millisecond
	breakerProbes   = 2
)

// A lane drives its breaker and bulkhead by hand. failsafe's executor would wait for a driver
// that ignores its context, and would count a caller who hangs up as a success or a failure.
type lane struct {
	timeout time.Duration
	slots   bulkhead.Bulkhead[any]
	breaker circuitbreaker.CircuitBreaker[any]
	budget  retryBudget

	capacity int
	inFlight atomic.Int64
	attempts [outcomes]atomic.Uint64
	retries  atomic.Uint64
	busy     atomic.Int64
	last     atomic.Pointer[failure]
}

type failure struct {
	err error
	at  time.Time
}

func newLane(timeout time.Duration, slots int, log *slog.Logger) *lane {
	l := &lane{timeout: timeout, capacity: slots, slots: bulkhead.New[any](uint(slots))}
	l.breaker = circuitbreaker.NewBuilder[any]().
		WithFailureThresholdRatio(breakerFailures, breakerWindow).
		WithDelay(breakerDelay).
		WithSuccessThreshold(breakerProbes).
		OnOpen(func(e circuitbreaker.StateChangedEvent) {
			if e.OldState == circuitbreaker.ClosedState { // once an outage, not once a probe
				log.Error("backend is failing; its breaker is open", "error", l.last.Load().err)
			}
		}).
		OnClose(func(circuitbreaker.StateChangedEvent) { log.Info("backend is back; its breaker is closed") }).
		Build()
	return l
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
		value, outcome, err := attempt(caller, ctx, l, call)
		l.record(outcome, err)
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
			return none, fault.Down(fmt.Errorf("%s: %w", op.Name, err))
		}
	}
}

// abandoned returns the error for a caller who stopped waiting. One whose own deadline
// passed still has somebody to answer, and the answer is 503.
func abandoned(caller context.Context) error {
	if errors.Is(caller.Err(), context.DeadlineExceeded) {
		return fault.Down(caller.Err())
	}
	return caller.Err()
}

type result[T any] struct {
	value T
	err   error
}

// attempt makes the call once. ctx is the caller's context under the lane's deadline.
func attempt[T any](caller, ctx context.Context, l *lane, call func(context.Context) (T, error)) (T, Outcome, error) {
	var r result[T]
	if !l.breaker.TryAcquirePermit() {
		return r.value, BreakerOpen, circuitbreaker.ErrOpen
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
	case caller.Err() != nil:
		return r.value, Abandoned, r.err
	case errors.Is(r.err, bulkhead.ErrFull):
		return r.value, NoSlot, r.err
	case ctx.Err() != nil:
		return r.value, TimedOut, r.err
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

// record tells the metrics and the breaker how an attempt ended.
func (l *lane) record(outcome Outcome, err error) {
	l.attempts[outcome].Add(1)
	if errors.Is(err, ErrNotApplied) {
		outcome = Answered // one hot key is throttled alone, and must not stop the writes to others
	}
	switch outcome {
	case Answered:
		l.breaker.RecordSuccess()
	case Failed, TimedOut:
		l.fail(err)
	case Abandoned, NoSlot:
		// These say nothing of the backend. But only a verdict returns a probe's permit,
		// so a probe without one leaves the breaker open for another delay.
		if l.breaker.IsHalfOpen() {
			l.fail(err)
		}
	}
}

func (l *lane) fail(err error) {
	l.last.Store(&failure{err, time.Now()})
	l.breaker.RecordFailure()
}

// failing reports whether the breaker is open, and has recent cause. Only calls can close it, and a quiet lane gets none.
func (l *lane) failing() bool {
	return !l.breaker.IsClosed() && time.Since(l.last.Load().at) < time.Minute
}
