package server

import (
	"context"
	"sync"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
)

// LongTimeout is for [SetTimeout] on routes whose work grows with the whole store.
const LongTimeout = 6 * time.Hour

const defaultTimeout = time.Minute

// The causes with which a handler's context ends early.
var (
	errTimeout  = fault.New(fault.Unavailable, "timeout", "The request took too long and was stopped. Try again, or ask for less at a time.").After(time.Second)
	errHungUp   = fault.New(fault.Invalid, "connection_closed", "The connection was closed before the answer was ready.")
	errStopping = fault.New(fault.Unavailable, "unavailable", "The server is stopping. Try again in a moment.").After(time.Second)
)

// work tracks a handler that the shedder has admitted. The handler has a slot and a running
// deadline only while the server is at work. Waiting for a slow client uses up neither:
// the connection's own timeouts bound that.
type work struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	shedder *limit.Shedder

	// mu guards the rest. A handler may read the body on a goroutine of its own.
	mu       sync.Mutex
	timeout  time.Duration
	deadline *time.Timer
	waits    int // for the client, under way
}

type workKey struct{}

// startWork takes over a slot that the caller has got from the shedder.
func (s *Server) startWork() *work {
	w := &work{shedder: s.config.Shedder, timeout: defaultTimeout}
	w.ctx, w.cancel = context.WithCancelCause(context.WithValue(s.requests, workKey{}, w))
	w.deadline = time.AfterFunc(w.timeout, func() {
		s.log.Warn("a request ran out of time and was stopped") // at most once a slot and minute
		w.cancel(errTimeout)
	})
	return w
}

// SetTimeout changes how long the handler of a request may go on without reading from its
// client or writing to it. The default is a minute. Outside a [Server] it does nothing.
func SetTimeout(ctx context.Context, timeout time.Duration) {
	w, ok := ctx.Value(workKey{}).(*work)
	if !ok {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timeout = timeout
	if w.waits == 0 {
		w.deadline.Reset(timeout)
	}
}

// suspend gives up the slot and stops the deadline, until resume.
func (w *work) suspend() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waits++; w.waits == 1 {
		w.deadline.Stop()
		w.shedder.Done(limit.Management)
	}
}

// resume takes the slot back, and starts the deadline afresh.
func (w *work) resume() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waits--; w.waits == 0 {
		w.deadline.Reset(w.timeout)
		w.shedder.Readmit(limit.Management)
	}
}

// end is called once the handler has returned.
func (w *work) end() {
	w.suspend() // for good
	w.cancel(nil)
}
