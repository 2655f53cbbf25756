// Package setup lets a backend be opened while its server is away. What has to happen before
// the first call, such as a migration, is tried again with each call until it has worked.
package setup

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// attemptTimeout keeps a server that hangs from blocking the next attempt for good.
const attemptTimeout = time.Minute

// RefusalError is an answer that shows a setting to be wrong, such as a password. Unlike an outage,
// it will not pass by itself.
type RefusalError struct{ Err error }

func (r RefusalError) Error() string { return r.Err.Error() }
func (r RefusalError) Unwrap() error { return r.Err }

// Refused reports whether err is or wraps a [RefusalError].
func Refused(err error) bool {
	_, refused := errors.AsType[RefusalError](err)
	return refused
}

// ErrNewerSchema marks a database that this release must not use.
var ErrNewerSchema = errors.New("the database was set up by a newer Shorthop")

// NewerSchema returns the refusal of a database whose table of versions is ahead of this release.
func NewerSchema(table string, found, known int64) error {
	return RefusalError{fmt.Errorf("%w (%s is at %d; this release knows up to %d): run that release, "+
		"or restore a backup into an empty store", ErrNewerSchema, table, found, known)}
}

// Gate holds calls back until a backend is prepared.
type Gate struct {
	prepare func(context.Context) error
	open    atomic.Bool

	mu     sync.Mutex
	last   *attempt
	closed bool
}

type attempt struct {
	cancel context.CancelFunc
	done   chan struct{}
	err    error // set before done is closed
}

// NewGate returns a gate that runs prepare when it is first needed.
func NewGate(prepare func(context.Context) error) *Gate { return &Gate{prepare: prepare} }

// Pass returns nil once the backend is prepared. Callers share one attempt, which goes on
// when they give up, so that even calls with short deadlines get it done.
func (g *Gate) Pass(ctx context.Context) error {
	if g.open.Load() {
		return nil
	}
	a, err := g.join(ctx)
	if err != nil {
		return err
	}
	select {
	case <-a.done:
		return a.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g *Gate) join(ctx context.Context) (*attempt, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return nil, errors.New("the backend is closed")
	}
	if g.last != nil && !g.last.failed() {
		return g.last, nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), attemptTimeout)
	a := &attempt{cancel: cancel, done: make(chan struct{})}
	g.last = a
	go func() {
		defer close(a.done)
		defer cancel()
		a.err = g.prepare(ctx)
		g.open.Store(a.err == nil)
	}()
	return a, nil
}

func (a *attempt) failed() bool {
	select {
	case <-a.done:
		return a.err != nil
	default:
		return false
	}
}

// Close calls off the attempt under way, and waits for it.
func (g *Gate) Close() {
	g.mu.Lock()
	g.closed = true
	last := g.last
	g.mu.Unlock()
	if last != nil {
		last.cancel()
		<-last.done
	}
}
