package webhook

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
)

// Patch changes the fields that are not nil.
type Patch struct {
	URL     *string
	Events  *[]Type
	Enabled *bool // true also has the deliveries that are waiting tried again at once
}

// Edit changes a hook. Its deliveries go on from where they were, also after it was switched off.
func (s *Service) Edit(ctx context.Context, actor auth.Actor, id string, patch Patch) (Status, error) {
	return s.change(ctx, actor, id, func(hook *hookRecord) error { return s.apply(ctx, actor, hook, patch) })
}

// ReplaceSecret gives a hook a new secret. For a day, deliveries are signed with the one before as well.
func (s *Service) ReplaceSecret(ctx context.Context, actor auth.Actor, id string) (issued Issued, err error) {
	issued.Status, err = s.change(ctx, actor, id, func(hook *hookRecord) error {
		hook.Secrets.replace(time.Now().UTC())
		issued.Secret = hook.Secrets.reveal()
		return nil
	})
	if err != nil {
		return Issued{}, err
	}
	return issued, nil
}

func (s *Service) change(ctx context.Context, actor auth.Actor, id string, change func(*hookRecord) error) (Status, error) {
	hook, err := s.writable(ctx, actor, id)
	if err != nil {
		return Status{}, err
	}
	queues, err := s.queuesOf(ctx, hook) // first, so that a change that was made is never answered as a failure
	if err != nil {
		return Status{}, err
	}
	hook, err = s.update(ctx, id, func(hook *hookRecord) error {
		if err := hook.mayWrite(actor); err != nil {
			return err
		}
		return change(hook)
	})
	return statusOf(actor, hook, queues), err
}

// apply changes hook, if the actor may have it that way.
func (s *Service) apply(ctx context.Context, actor auth.Actor, hook *hookRecord, patch Patch) error {
	if err := actor.MayWrite(hook.Team); err != nil {
		return err
	}
	resume := patch.Enabled != nil && *patch.Enabled
	takeOver := resume && !hook.Enabled() // the actor becomes the owner by switching it on, but not by asking for a retry
	if patch.URL != nil {
		url, err := s.config.Allowed.parseURL(*patch.URL)
		if err != nil {
			return err
		}
		hook.URL, takeOver = url, takeOver || url != hook.URL
	}
	if patch.Events != nil {
		takeOver = takeOver || slices.Contains(*patch.Events, ReportCreated) && !hook.wants(ReportCreated)
		if err := s.subscribe(ctx, hook, *patch.Events); err != nil {
			return err
		}
	}
	if takeOver {
		hook.Owner = actor.User
	}
	if takeOver || resume {
		hook.Resumes++
	}
	switch {
	case patch.Enabled == nil:
	case *patch.Enabled:
		hook.Off = Notice{}
	case hook.Enabled():
		hook.Off = Notice{time.Now().UTC(), "It was switched off by hand."}
	}
	return hook.mayWrite(actor)
}

// subscribe sets a hook's events. A topic that is new to it starts now.
func (s *Service) subscribe(ctx context.Context, hook *hookRecord, events []Type) (err error) {
	known := Types()
	if len(events) == 0 || slices.ContainsFunc(events, func(t Type) bool { return !slices.Contains(known, t) }) {
		return fault.Field("events", "Choose one or more of these events: %s.", strings.Join(Names(known), ", "))
	}
	hook.Events = slices.DeleteFunc(known, func(t Type) bool { return !slices.Contains(events, t) })
	starts := map[topic]start{}
	for _, t := range hook.Events {
		name := t.topic()
		if starts[name] = cmp.Or(starts[name], hook.Starts[name]); starts[name].At.IsZero() {
			if starts[name], err = s.startOf(ctx, name); err != nil {
				return err
			}
		}
	}
	hook.Starts = starts
	return nil
}

func (s *Service) startOf(ctx context.Context, name topic) (start, error) {
	now := time.Now().UTC()
	at := positionAt(now)
	switch name {
	case clickTopic:
		at = positionAt(now.Add(-clockSkew))
	case eventTopic:
		head, err := s.config.Links.EventHead(ctx)
		if err != nil {
			return start{}, err
		}
		at = position{Micros: int64(head)}
	}
	epoch, err := record.Epoch(s.config.Records).Value(ctx)
	return start{at, now, epoch}, err
}
