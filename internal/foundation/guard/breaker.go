package guard

import (
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/failsafe-go/failsafe-go/circuitbreaker"
)

// A breaker opens when breakerFailures of the last breakerWindow attempts have failed. After
// breakerDelay it lets breakerProbes through, and closes if they all succeed.
const (
	breakerFailures = 10
	breakerWindow   = 20
	breakerDelay    = 500 * time.Millisecond
	breakerProbes   = 2
)

// A lone caller with a long deadline would take minutes to fail that often. So a breaker also opens
// once hungTimeouts attempts have timed out with no answer between them, and have waited hungWait in all.
const (
	hungTimeouts = 3
	hungWait     = 10 * time.Second
)

// breaker turns calls away while their backend is failing, and remembers why.
type breaker struct {
	circuit circuitbreaker.CircuitBreaker[any]
	last    atomic.Pointer[failure] // set before the circuit first opens

	// The timeouts since the last answer, and the time that they took.
	timeouts, waited atomic.Int64
}

type failure struct {
	err error
	at  time.Time
}

func newBreaker(log *slog.Logger) *breaker {
	b := new(breaker)
	b.circuit = circuitbreaker.NewBuilder[any]().
		WithFailureThresholdRatio(breakerFailures, breakerWindow).
		WithDelay(breakerDelay).
		WithSuccessThreshold(breakerProbes).
		OnOpen(func(e circuitbreaker.StateChangedEvent) {
			if e.OldState == circuitbreaker.ClosedState { // once an outage, not once a probe
				log.Error("backend is failing; its breaker is open", "error", b.last.Load().err)
			}
		}).
		OnClose(func(circuitbreaker.StateChangedEvent) { log.Info("backend is back; its breaker is closed") }).
		Build()
	return b
}

// admit returns nil if an attempt may be made. Its outcome must then be recorded.
func (b *breaker) admit() error {
	if b.circuit.TryAcquirePermit() {
		return nil
	}
	// The old failure is only quoted: whatever it wraps did not happen to this call.
	return fmt.Errorf("%w, after: %s", circuitbreaker.ErrOpen, b.last.Load().err.Error())
}

// record takes the outcome of an attempt that started at began.
func (b *breaker) record(outcome Outcome, err error, began time.Time) {
	if errors.Is(err, ErrNotApplied) || errors.Is(err, ErrPartialOutage) {
		outcome = Answered // one hot key is throttled alone, or one shard is down, which must not stop the calls to others
	}
	switch outcome {
	case Answered:
		if b.timeouts.Load() != 0 { // reading is cheaper than writing, and this is every call's path
			b.timeouts.Store(0)
			b.waited.Store(0)
		}
		b.circuit.RecordSuccess()
	case Failed:
		b.fail(err)
	case TimedOut:
		b.fail(err)
		timeouts, waited := b.timeouts.Add(1), time.Duration(b.waited.Add(int64(time.Since(began))))
		if timeouts >= hungTimeouts && waited >= hungWait {
			b.circuit.Open()
		}
	case Abandoned, NoSlot:
		// These say nothing of the backend. But a half-open breaker gets a probe's permit back only with
		// a success or a failure. So such a probe counts as failed, and the breaker stays open for another delay.
		if b.circuit.IsHalfOpen() {
			b.fail(b.last.Load().err)
		}
	}
}

func (b *breaker) fail(err error) {
	b.last.Store(&failure{err, time.Now()})
	b.circuit.RecordFailure()
}

// failing reports whether the breaker is open and a call has failed lately. Only calls can close a breaker,
// so that of a lane which gets none would otherwise show as failing for good.
func (b *breaker) failing() bool {
	return !b.circuit.IsClosed() && time.Since(b.last.Load().at) < time.Minute
}
