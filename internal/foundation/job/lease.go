package job

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/record"
)

const (
	leaseTerm   = 15 * time.Second
	renewEvery  = leaseTerm / 3
	releaseWait = time.Second
)

// LeaseBucket holds who runs which job. It means nothing in a backup.
var LeaseBucket = record.Bucket{Name: "job-leases"}

var errLeaseLost = errors.New("another node took the job over")

// Leases lets the nodes of a fleet take turns at a job. A node that stalls can overlap with
// its successor for a moment, so a job must still be safe to run twice.
type Leases struct {
	holders record.Table[string]
	node    string
}

// NewLeases returns this node's view of the leases in store.
func NewLeases(store record.Store) *Leases {
	return &Leases{holders: record.NewTable[string](store, LeaseBucket), node: rand.Text()}
}

// Alone returns a step that runs step unless another node is running the job of this name.
// The step's context ends if the lease cannot be kept.
func (l *Leases) Alone(name string, step Step) Step {
	return func(ctx context.Context) error {
		if err := l.hold(ctx, name); errors.Is(err, errLeaseLost) {
			return nil
		} else if err != nil {
			return err
		}
		defer l.release(ctx, name)
		return l.renewing(ctx, name, step)
	}
}

// renewing runs step, and renews the lease meanwhile. If that fails, the step's context ends.
func (l *Leases) renewing(ctx context.Context, name string, step Step) error {
	held, end := context.WithCancelCause(ctx)
	renewed := make(chan struct{})
	go func() {
		defer close(renewed)
		for Sleep(held, renewEvery) {
			if err := l.hold(held, name); err != nil {
				end(err)
			}
		}
	}()
	err := step(held)
	if cause := context.Cause(held); err != nil && cause != nil {
		err = cause
	}
	end(nil)
	<-renewed
	return err
}

// hold takes the lease, or extends it if this node has it.
func (l *Leases) hold(ctx context.Context, name string) error {
	row, err := l.holders.GetOrNew(ctx, name)
	switch {
	case err != nil:
		return err
	case row.Version > 0 && row.Value != l.node:
		return errLeaseLost
	}
	row.Value, row.ExpiresAt = l.node, time.Now().Add(leaseTerm)
	if err := l.holders.Put(ctx, row); !errors.Is(err, record.ErrConflict) {
		return err
	}
	return errLeaseLost
}

// release gives the lease up, so that the next node need not wait for it to run out. If that fails, the node only waits.
func (l *Leases) release(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseWait)
	defer cancel()
	if row, err := l.holders.Get(ctx, name); err == nil && row.Value == l.node {
		_ = l.holders.Delete(ctx, name)
	}
}
