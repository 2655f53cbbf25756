package link

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/codec"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const (
	maxRevisionsAPage = 100 // each can be as large as a link
	parallelEvents    = 8   // that a follower derives at once
)

// EventPage is part of a link's history. Next is empty on the last page; any other may be short or empty.
type EventPage struct {
	Events []Event
	Next   string

	Link    Link             // as it was when the page was read
	Reverts map[int64]Revert // by an event's version: the way back to before it, if that would change the link
}

// Cursor returns the cursor of the page that starts with e.
func (e Event) Cursor() string { return strconv.FormatInt(e.Version, 10) }

// Events returns a page of a link's events, newest first, also for a link that is deleted or purged.
func (s *Service) Events(ctx context.Context, actor auth.Actor, key ref.Link, cursor string, limit int) (EventPage, error) {
	current, err := s.lookupAs(ctx, actor, key)
	if err != nil {
		return EventPage{}, err
	}
	size, err := PageSize(limit)
	if err != nil {
		return EventPage{}, err
	}
	size, upTo := min(size, maxRevisionsAPage), int64(math.MaxInt64)
	if cursor != "" {
		if upTo, err = strconv.ParseInt(cursor, 10, 64); err != nil || upTo < 1 {
			return EventPage{}, ErrBadCursor
		}
	}
	revisions, err := s.revisionsOf(ctx, current, upTo, size+1)
	if err != nil {
		return EventPage{}, err
	}
	page := EventPage{Link: current, Reverts: map[int64]Revert{}}
	for i := range min(size, len(revisions)) {
		e, ok := eventOf(revisions[i:])
		if !ok {
			continue
		}
		if e.Type != EventCreated && e.At.Before(s.EventsKeptSince()) {
			return page, nil // revisions outlast their events
		}
		page.Events = append(page.Events, e)
		if e.Type != EventCreated && !e.Erased && !current.Deleted() {
			if revert, ok := s.revertOf(&current, &revisions[i], &revisions[i+1]); ok {
				page.Reverts[e.Version] = revert
			}
		}
	}
	if len(revisions) > size {
		page.Next = strconv.FormatInt(revisions[size].Version, 10)
	}
	return page, nil
}

// EventsKeptSince returns the time before which events are forgotten.
func (s *Service) EventsKeptSince() time.Time { return s.storedNow().Add(-s.config.EventRetention) }

// revisionsOf returns about limit revisions of a link, from version upTo down.
func (s *Service) revisionsOf(ctx context.Context, current Link, upTo int64, limit int) (revisions []Revision, err error) {
	upTo = min(upTo, current.Version)
	if current.Version > 1 {
		if revisions, err = s.store.History().Revisions(ctx, current.Key, upTo, limit); err != nil {
			return nil, err
		}
	}
	// The current version has no stored revision if the link was never updated, or if a node of version 1.0 wrote it.
	if upTo == current.Version && (len(revisions) == 0 || revisions[0].Version < upTo) {
		revisions = slices.Insert(revisions, 0, NewRevision(current, UnknownAuthor))
	}
	if current.Purged { // eraseRevisions may not have run yet
		for i := range revisions {
			revisions[i] = revisions[i].erased()
		}
	}
	return revisions, nil
}

// The methods below are for background jobs and other services, so they take no actor.

// EventBatch is what a follower gets in one call.
type EventBatch struct {
	Events []Event
	Next   Position // to save once the events are dealt with
	More   bool     // the limit cut the batch short
	Lost   bool     // the events just after the position asked for are not kept; go on from Next

	// Unreadable names the changes that were skipped since their links or revisions cannot be decoded.
	Unreadable []Change
}

// EventHead returns a position from which [Service.EventsSince] misses no later change.
func (s *Service) EventHead(ctx context.Context) (Position, error) {
	return s.store.History().Head(ctx)
}

// EventsSince returns the events of all links after a position, each once and each link's in order.
// It can pass limit by the links that were made together, which are about [MaxBatch] at most.
func (s *Service) EventsSince(ctx context.Context, after Position, limit int) (EventBatch, error) {
	logged, err := s.store.History().Since(ctx, after, limit)
	if err != nil {
		return EventBatch{}, err
	}
	derived, err := job.Map(ctx, parallelEvents, logged.Changes, s.deriveEvent)
	if err != nil {
		return EventBatch{}, err
	}
	batch := EventBatch{Next: logged.Next, More: logged.More, Lost: logged.Lost}
	for _, part := range derived {
		batch.Events, batch.Unreadable = append(batch.Events, part.Events...), append(batch.Unreadable, part.Unreadable...)
	}
	return batch, nil
}

// LoggedEvent is an event with its place in the log.
type LoggedEvent struct {
	Event
	Place Place
}

// EventsBefore returns the events of up to limit entries of the log before a place, newest first, and
// the place to go on from, which is zero at the end. It skips those of links that cannot be decoded.
func (s *Service) EventsBefore(ctx context.Context, place Place, limit int) (found []LoggedEvent, next Place, err error) {
	page, err := s.store.History().Before(ctx, place, limit)
	if err != nil {
		return nil, Place{}, err
	}
	derived, err := job.Map(ctx, parallelEvents, page.Entries, func(ctx context.Context, entry Logged) (EventBatch, error) {
		return s.deriveEvent(ctx, entry.Change)
	})
	for i, batch := range derived {
		for _, e := range batch.Events {
			found = append(found, LoggedEvent{e, page.Entries[i].Place})
		}
	}
	return found, page.Next, err
}

// deriveEvent returns what a logged version adds to a batch: its event if it has one, or a note that it is unreadable.
func (s *Service) deriveEvent(ctx context.Context, change Change) (batch EventBatch, _ error) {
	var revisions []Revision
	current, err := s.store.Get(ctx, change.Key)
	if err == nil {
		revisions, err = s.revisionsOf(ctx, current, change.Version, 2)
	}
	if errors.Is(err, codec.ErrUnreadable) {
		return EventBatch{Unreadable: []Change{change}}, nil
	}
	if len(revisions) > 0 && revisions[0].Version == change.Version {
		if e, ok := eventOf(revisions); ok {
			batch.Events = []Event{e}
		}
	}
	return batch, err
}

// TrimEvents forgets up to limit rows of each kind that are past their retention, and returns the larger count.
func (s *Service) TrimEvents(ctx context.Context, limit int) (int, error) {
	history, since := s.store.History(), s.EventsKeptSince()
	logged, err := history.TrimLog(ctx, since, limit)
	if err != nil || logged == limit { // revisions must outlast the entries that name them
		return logged, err
	}
	revisions, err := history.TrimRevisions(ctx, since.Add(-RevisionMargin), limit)
	return max(logged, revisions), err
}
