package webhook

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/job"
)

// A supervisor starts and stops the dispatchers and tails of one [Worker.Run], as hooks come, change and go.
type supervisor struct {
	*Worker
	hooks map[string]runningHook // by ID
	tails map[topic]runningTail
}

type runningHook struct {
	version     int64
	dispatchers []*dispatcher
	stop        func()
}

type runningTail struct {
	*tail
	stop func()
}

// launch runs tasks until ctx ends or stop is called, which waits for them.
func launch(ctx context.Context, tasks ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, task := range tasks {
		running.Go(func() { task(ctx) })
	}
	return func() { cancel(); running.Wait() }
}

func (s *supervisor) stopAll() {
	for _, hook := range s.hooks {
		hook.stop()
	}
	for _, t := range s.tails {
		t.stop()
	}
}

// reconcile has dispatchers run for the present version of each hook that is on, and tails for their topics.
func (s *supervisor) reconcile(ctx context.Context) {
	inUse := map[topic]bool{}
	for id, hook := range s.hooks {
		row, exists := s.known[id]
		if row.Version == hook.version {
			for _, d := range hook.dispatchers {
				inUse[d.topic] = true
			}
			continue
		}
		hook.stop()
		delete(s.hooks, id)
		if !exists {
			_ = s.dropQueues(ctx, id) // the service has done so, but a dispatcher may have saved since
		}
	}
	fresh := s.prepare(ctx)
	all := slices.Concat(slices.Collect(maps.Values(fresh))...)
	for _, d := range all {
		inUse[d.topic] = true
		if s.tails[d.topic].tail == nil {
			s.startTail(ctx, d.topic, all)
		}
		d.tail = s.tails[d.topic].tail
	}
	for id, dispatchers := range fresh {
		var tasks []func(context.Context)
		for _, d := range dispatchers {
			tasks = append(tasks, d.run)
		}
		s.hooks[id] = runningHook{s.known[id].Version, dispatchers, launch(ctx, tasks...)}
	}
	for name, t := range s.tails {
		if !inUse[name] {
			t.stop()
			delete(s.tails, name)
		}
	}
}

// prepare returns new dispatchers for the hooks that are on and have none, by the hook's ID.
func (s *supervisor) prepare(ctx context.Context) map[string][]*dispatcher {
	fresh := map[string][]*dispatcher{}
	for id, row := range s.known {
		if _, running := s.hooks[id]; running || !row.Value.Enabled() {
			continue
		}
		for name := range row.Value.Starts {
			if s.sources[name] == nil {
				continue // a topic of a later release
			}
			d := &dispatcher{Worker: s.Worker, hook: row.Value, topic: name}
			_ = d.load(ctx) // after a failure it tries again by itself
			fresh[id] = append(fresh[id], d)
		}
	}
	return fresh
}

// startTail starts a topic's tail at the earliest position of the queues that were keeping up, so that all of
// those can use it. Starting at a queue that is far behind would make the others wait, so such a queue reads the source itself.
func (s *supervisor) startTail(ctx context.Context, name topic, dispatchers []*dispatcher) {
	var keepingUp, all []position
	for _, d := range dispatchers {
		if d.topic != name {
			continue
		}
		q := &d.row.Value
		all = append(all, d.hook.Starts[name].Position, q.Cursor.Position)
		if d.loaded && !q.Behind && q.blocker() == nil && time.Since(q.CaughtUpAt) < time.Hour {
			keepingUp = append(keepingUp, q.Cursor.Position)
		}
	}
	from := slices.MaxFunc(all, position.compare)
	if len(keepingUp) > 0 {
		from = slices.MinFunc(keepingUp, position.compare)
	}
	t := newTail(s.sources[name], from)
	s.tails[name] = runningTail{t, launch(ctx, func(ctx context.Context) {
		job.Every(ctx, s.log, "follow "+string(name)+" for webhooks", followEvery, t.follow)
	})}
}
