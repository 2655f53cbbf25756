package app

import (
	"context"
	"sync"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/foundation/job"
)

// A stage is a group of background tasks that stop together. Stages stop in this order,
// once the last request is answered, so that the last clicks are recorded, and then loaded, while the stores are still open.
type stage int

const (
	housekeeping stage = iota // periodic jobs
	recording                 // sends clicks to the stream
	loading                   // moves them to the click store
	support                   // what the others rely on, such as caches
	stages                    // how many there are
)

// tasks is a node's background work. Nothing starts before run.
type tasks [stages][]func(context.Context)

func (t *tasks) add(s stage, task func(context.Context)) { t[s] = append(t[s], task) }

// run starts every task. They outlive ctx, and end when stop is called.
func (t *tasks) run(ctx context.Context) (stop func()) {
	var (
		cancels [stages]context.CancelFunc
		running [stages]sync.WaitGroup
	)
	for s, group := range t {
		stageCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		cancels[s] = cancel
		for _, task := range group {
			running[s].Go(func() { task(stageCtx) })
		}
	}
	return func() {
		for s := range stages {
			cancels[s]()
			running[s].Wait()
		}
	}
}

// every has this node run step at an interval.
func (n *Node) every(interval time.Duration, name string, step job.Step) {
	n.tasks.add(housekeeping, func(ctx context.Context) { job.Every(guard.Background(ctx), n.log, name, interval, step) })
}

// everyAlone is every for a step that only one node of a fleet may run at a time.
func (n *Node) everyAlone(interval time.Duration, name string, step job.Step) {
	n.every(interval, name, n.leases.Alone(name, step))
}

// everyAloneIf asks due each second, and takes the lease only if step has work. So an idle fleet writes no leases for it.
func (n *Node) everyAloneIf(due func(context.Context) (bool, error), name string, step job.Step) {
	n.every(time.Second, name, func(ctx context.Context) error {
		if isDue, err := due(ctx); !isDue {
			return err
		}
		return n.leases.Alone(name, step)(ctx)
	})
}
