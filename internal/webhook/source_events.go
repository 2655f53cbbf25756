package webhook

import (
	"context"
	"fmt"

	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

const (
	eventsAPage = 200
	eventBytes  = 1000 // beside its changes
)

// eventSource reads the links' event log.
type eventSource struct{ *WorkerConfig }

func (s eventSource) read(ctx context.Context, after position, _ *ref.Team) (page, error) {
	batch, err := s.Links.EventsSince(ctx, link.Position(after.Micros), eventsAPage)
	p := page{from: after, to: position{Micros: int64(batch.Next)}, more: batch.More || batch.Lost}
	switch {
	case batch.Lost:
		p.missed = "Link events may be missing: the log no longer reached to where this webhook had stopped."
	case len(batch.Unreadable) > 0:
		p.missed = "Link events may be missing: a changed link, of this team or another, was damaged or written by a newer Shorthop."
	}
	for i := range batch.Events {
		e := &batch.Events[i]
		for _, team := range e.Teams() {
			p.add(team, item{e.ID, e}, eventBytes+len(fmt.Sprint(e.Changes)))
		}
	}
	return p, err
}

func (s eventSource) compose(ctx context.Context, hook *hookRecord, items []item) (*message, int, error) {
	e := items[0].value.(*link.Event)
	if !hook.wants(Type(e.Type)) {
		return nil, 1, nil
	}
	named, err := s.History.Name(ctx, *e)
	if err != nil {
		return nil, 0, err
	}
	shortURL := s.Domains.ShortURL(e.Key)
	p := payload{Type: Type(e.Type), Timestamp: e.At, Text: eventText(named, shortURL), Data: s.Presenter.Event(named)}
	m, err := newMessage(shortURL, p)
	if err == nil && !m.fits() {
		named.Changes = nil
		p.Data, p.Truncated = s.Presenter.Event(named), true
		m, err = newMessage(shortURL, p)
	}
	return m, 1, err
}
