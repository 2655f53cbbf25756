package resolve

import (
	"context"
	"runtime"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"
)

// A batch is a group of flights that share one call to each tier, and so its round trip, goroutine and timers.
//
// No timer gathers it. It takes the flights that start before its goroutine gets a CPU, so it is large on a busy node,
// and has a single flight on an idle one. Unlike with job.Batcher, each flight ends as soon as any tier has its link.
type batch struct {
	flights []*flight
	overdue chan struct{} // closed once visitors have waited long enough
}

// startFlight starts a read that outlives whoever asked for it. r.mu must be held.
func (r *Resolver) startFlight(ctx context.Context, n cacheKey) *flight {
	// An alias is read by different calls than a code. A traced visit goes alone so that its trace shows its own reads.
	alone := n.folded || trace.SpanFromContext(ctx).IsRecording()
	b := r.open
	if alone || b == nil || len(b.flights) >= r.config.BatchSize {
		b = &batch{overdue: make(chan struct{})}
		if !alone {
			r.open = b
		}
		go r.runBatch(context.WithoutCancel(ctx), b)
	}
	n.Code = strings.Clone(n.Code)
	f := &flight{key: n, started: r.now(), overdue: b.overdue, done: make(chan struct{})}
	b.flights, r.flights[n] = append(b.flights, f), f
	return f
}

func (r *Resolver) runBatch(ctx context.Context, b *batch) {
	timer := time.AfterFunc(WaitTimeout, func() { close(b.overdue) })
	defer timer.Stop()
	ctx, cancel := context.WithTimeout(ctx, flightTimeout)
	defer cancel()

	runtime.Gosched() // on a busy core, visits that are ready to run join first
	r.mu.Lock()
	if r.open == b {
		r.open = nil
	}
	v := r.takeSnapshot()
	for _, f := range b.flights {
		f.minVersion = r.minVersionOf(f.key)
	}
	r.mu.Unlock()

	r.read(ctx, b.flights, v)
}
