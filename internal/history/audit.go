package history

import (
	"context"
	"fmt"
	"time"

	"github.com/shorthop/shorthop/internal/audit"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/link"
)

// A page reads each of the two logs at most maxReads times, however little of them its filter matches.
const (
	maxReads        = 10
	linkEventsARead = 50 // each takes reads of its own
	entriesARead    = 200
)

// Audit returns a page of the audit log to an admin.
func (s *Service) Audit(ctx context.Context, actor auth.Actor, q Query) (Page, error) {
	if err := actor.MayOversee(); err != nil {
		return Page{}, err
	}
	limit, err := link.PageSize(q.Limit)
	if err != nil {
		return Page{}, err
	}
	f, err := s.filter(ctx, actor, q)
	if err != nil {
		return Page{}, err
	}
	place, key, err := resume(q.Cursor, f.to)
	if err != nil {
		return Page{}, err
	}
	ctx = guard.Background(ctx) // hundreds of reads must not take the slots that visits need
	links := &source{read: s.linkReader(ctx, &f, place), ended: f.kind != "" && f.kind != linkKind}
	entries := &source{read: s.entryReader(ctx, &f, key), ended: f.kind == linkKind}
	return merge(links, entries, Page{Next: q.Cursor}, f.from, limit)
}

// resume returns where to go on in the links' log and in the entries. A cursor is a place in just one
// of them, so the place in the other comes from its time. Where the two have the same time, a link's event comes first.
func resume(cursor string, to time.Time) (place link.Place, key string, err error) {
	start := link.Place{Position: link.Position(to.UnixMicro())}
	if cursor == "" {
		return start, audit.Before(to), nil
	}
	at, isEntry := audit.TimeOf(cursor)
	if isEntry {
		place, key = link.Place{Position: link.Position(at.UnixMicro())}, cursor
	} else if _, err := fmt.Sscanf(cursor, placeFormat, &place.Position, &place.Index); err != nil || cursorOf(place) != cursor {
		return place, "", link.ErrBadCursor
	} else {
		key = audit.Before(timeOf(place).Add(time.Microsecond))
	}
	if place.Position < 1 || place.Position >= start.Position || place.Index < 0 {
		return place, "", link.ErrBadCursor
	}
	return place, key, nil
}

const placeFormat = "%d-%d"

func cursorOf(p link.Place) string  { return fmt.Sprintf(placeFormat, p.Position, p.Index) }
func timeOf(p link.Place) time.Time { return time.UnixMicro(int64(p.Position)).UTC() }

func (s *Service) linkReader(ctx context.Context, f *filter, place link.Place) reader {
	return func() (steps []step, last bool, err error) {
		var events []link.LoggedEvent
		if events, place, err = s.links.EventsBefore(ctx, place, linkEventsARead); err != nil || place == (link.Place{}) {
			return nil, true, err
		}
		for _, e := range events {
			if f.matchesLinkEvent(&e.Event) {
				steps = append(steps, step{timeOf(e.Place), cursorOf(e.Place), func() (Event, error) { return s.Name(ctx, e.Event) }})
			}
		}
		return append(steps, step{at: timeOf(place), cursor: cursorOf(place)}), false, nil
	}
}

func (s *Service) entryReader(ctx context.Context, f *filter, cursor string) reader {
	return func() (steps []step, last bool, _ error) {
		rows, next, err := s.entries.Read(ctx, cursor, entriesARead)
		for _, row := range rows {
			here := step{at: row.Value.At, cursor: row.Key}
			if f.matchesEntry(&row.Value) {
				here.event = func() (Event, error) { return s.nameEntry(ctx, &row.Value) }
			}
			steps = append(steps, here)
		}
		cursor = next
		return steps, next == "", err
	}
}
