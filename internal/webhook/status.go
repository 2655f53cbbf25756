package webhook

import (
	"context"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const lookupsAtOnce = 4

// Status is a hook and how it is doing. For someone who cannot change the hook, its URL is
// only the origin, and answers lack their bodies, which can repeat the URL.
type Status struct {
	Hook
	FailingSince time.Time  // of the delivery that has been failing for longest; zero if none is
	Missed       Notice     // the last time that something was left out; zero if nothing ever was
	Deliveries   []Delivery // those that wait and the latest others, newest first
}

// Get returns a hook.
func (s *Service) Get(ctx context.Context, actor auth.Actor, id string) (Status, error) {
	hook, err := s.readable(ctx, actor, id)
	if err != nil {
		return Status{}, err
	}
	return s.status(ctx, actor, hook)
}

// List returns the hooks of a team, or of the actor's own if it is nil, oldest first.
func (s *Service) List(ctx context.Context, actor auth.Actor, named *ref.Team) ([]Status, error) {
	team := actor.TeamOrDefault(named)
	if err := actor.MayRead(team); err != nil {
		return nil, err
	}
	held, _, err := s.ofTeam(ctx, team)
	if err != nil {
		return nil, err
	}
	held = slices.DeleteFunc(held, func(hook hookRecord) bool { return hook.mayRead(actor) != nil })
	slices.SortFunc(held, func(a, b hookRecord) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return job.Map(ctx, lookupsAtOnce, held, func(ctx context.Context, hook hookRecord) (Status, error) { return s.status(ctx, actor, hook) })
}

func (s *Service) status(ctx context.Context, actor auth.Actor, hook hookRecord) (Status, error) {
	queues, err := s.queuesOf(ctx, hook)
	return statusOf(actor, hook, queues), err
}

func (s *Service) queuesOf(ctx context.Context, hook hookRecord) (map[topic]queue, error) {
	queues := map[topic]queue{}
	for _, name := range topics {
		if _, subscribed := hook.Starts[name]; subscribed || name == testTopic {
			row, err := s.queues.GetOrNew(ctx, queueKey(hook.ID, name))
			if err != nil {
				return nil, err
			}
			queues[name] = row.Value
		}
	}
	return queues, nil
}

func statusOf(actor auth.Actor, hook hookRecord, queues map[topic]queue) Status {
	status := Status{Hook: hook.Hook}
	for name, q := range queues {
		q.align(hook.Starts[name], hook.Resumes) // the worker may not have seen the hook's last change yet
		status.add(&q)
	}
	slices.SortFunc(status.Deliveries, func(a, b Delivery) int { return b.CreatedAt.Compare(a.CreatedAt) })
	if hook.mayWrite(actor) != nil {
		status.URL = hook.Origin() + "/…"
		for i := range status.Deliveries {
			status.Deliveries[i].Answer.Body = ""
		}
	}
	return status
}

func (s *Status) add(q *queue) {
	s.Deliveries = append(s.Deliveries, q.Recent...)
	for _, m := range q.Waiting {
		d := m.Delivery
		if !s.Enabled() {
			d.RetryAt = time.Time{}
		}
		s.Deliveries = append(s.Deliveries, d)
		if m.Failures > 0 && (s.FailingSince.IsZero() || m.FailingSince.Before(s.FailingSince)) {
			s.FailingSince = m.FailingSince
		}
	}
	if q.Missed.At.After(s.Missed.At) {
		s.Missed = q.Missed
	}
}
