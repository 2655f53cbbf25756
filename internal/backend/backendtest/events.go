package backendtest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
)

// EventStore is an empty store whose events are to be tested.
type EventStore struct {
	Links   link.Store
	Records record.Store
	// UpdateAsVersion1 stores a link's next version with no revision and no entry in the event log.
	// It need not keep up the search index.
	UpdateAsVersion1 func(link.Link) error
	// FailInside makes the steps within a write fail at random, or no longer. It is nil if writes are atomic.
	FailInside func(on bool)
}

// Events tests a [link.History], through the service that derives events from it.
func Events(t *testing.T, open func(*testing.T) EventStore) {
	behaviours[EventStore]{
		"each change has its type, author and fields": eventsTellOfChanges,
		"only what is newly stored is followed":       eventsFollowNewLinksOnly,
		"a purge erases targets":                      eventsAreErasedByAPurge,
		"changes by version 1.0 are summed up":        eventsBridgeGaps,
		"a position from before the log is lost":      eventsReportLoss,
		"the log is read backwards in pages":          eventsAreReadBackwards,
		"what is restored is read and not followed":   eventsAreRestored,
		"events replay whatever fails":                eventsReplay,
	}.run(t, open)
}

func (s EventStore) service(t *testing.T, options ...func(*link.Config)) *linktest.Fixture {
	onStore := func(c *link.Config) { c.Store, c.Records = s.Links, s.Records }
	return linktest.Service(t, append([]func(*link.Config){onStore}, options...)...)
}

// historyOf returns a link's events, oldest first.
func historyOf(t *testing.T, links *linktest.Fixture, key ref.Link) []link.Event {
	t.Helper()
	const limit = 3
	events := allPages(t, "", limit, func(cursor string) ([]link.Event, string, error) {
		page, err := links.Events(t.Context(), linktest.Admin, key, cursor, limit)
		return page.Events, page.Next, err
	})
	slices.Reverse(events)
	return events
}

// eventFollower keeps nothing between calls but a position, as if it were restarted each time.
type eventFollower struct {
	t     *testing.T
	links *linktest.Fixture
	at    link.Position
	seen  []link.Event
}

func followEvents(t *testing.T, links *linktest.Fixture) *eventFollower {
	t.Helper()
	head, err := links.EventHead(t.Context())
	wantNoError(t, err)
	return &eventFollower{t: t, links: links, at: head}
}

func (f *eventFollower) step(limit int) (more bool, err error) {
	batch, err := f.links.EventsSince(f.t.Context(), f.at, limit)
	if err != nil {
		return false, err
	}
	if batch.Lost || batch.Next < f.at {
		f.t.Errorf("EventsSince(%d) = %+v", f.at, batch)
	}
	f.at, f.seen = batch.Next, append(f.seen, batch.Events...)
	return batch.More, nil
}

// finish returns all that was seen, once a link that it makes last has come through.
func (f *eventFollower) finish() []link.Event {
	f.t.Helper()
	last := linktest.Create(f.t, f.links, linktest.To("https://example.com/last")).Key
	isLast := func(e link.Event) bool { return e.Key == last }
	wantEventually(f.t, "the last link was seen", func() bool {
		for more := true; more; {
			var err error
			more, err = f.step(2)
			wantNoError(f.t, err)
		}
		return slices.ContainsFunc(f.seen, isLast)
	}, true)
	f.seen = slices.DeleteFunc(f.seen, isLast)
	return f.seen
}

// outline returns each event's type, author and changed fields.
func outline(events []link.Event) (lines []string) {
	for _, e := range events {
		var fields []string
		for name := range e.Changes {
			fields = append(fields, name)
		}
		slices.Sort(fields)
		lines = append(lines, fmt.Sprint(e.Type, " by ", e.By, ": ", strings.Join(fields, " ")))
	}
	return lines
}

func retarget(url string) link.Patch { return link.Patch{Options: link.Options{URL: url}} }

func editLink(t *testing.T, links *linktest.Fixture, key ref.Link, patch link.Patch) link.Link {
	t.Helper()
	l, err := links.Edit(t.Context(), linktest.Member, key, patch)
	wantNoError(t, err)
	return l
}

func eventsTellOfChanges(t *testing.T, s EventStore) {
	ctx, links := t.Context(), s.service(t)
	follower := followEvents(t, links)
	made := linktest.Create(t, links, linktest.To("https://example.com/a"))
	first := historyOf(t, links, made.Key)
	edited := editLink(t, links, made.Key, link.Patch{Options: link.Options{URL: "https://example.com/b"}, Password: new("first secret")})
	editLink(t, links, made.Key, link.Patch{Password: new("second secret")})
	for range 2 { // the second changes only the version
		_, err := links.TakeDown(ctx, auth.System, made.Key, "")
		wantNoError(t, err)
	}
	_, err := links.Reinstate(ctx, auth.System, made.Key)
	wantNoError(t, err)
	wantNoError(t, links.Delete(ctx, linktest.Admin, made.Key))
	_, err = links.Undelete(ctx, linktest.Member, made.Key)
	wantNoError(t, err)

	events := historyOf(t, links, made.Key)
	wantSame(t, "events", outline(events), []string{
		"link.created by 2: team url", "link.updated by 2: password url", "link.updated by 2: password",
		"link.taken_down by -1: block", "link.reinstated by -1: block", "link.deleted by 1: deleted_at", "link.undeleted by 2: deleted_at",
	})
	wantSame(t, "the create, before and after other changes", first, events[:1])
	wantSame(t, "times", []time.Time{events[0].At, events[1].At}, []time.Time{made.CreatedAt, edited.UpdatedAt})
	wantSame(t, "the edit", events[1].Changes, map[string]link.FieldChange{
		"url": {From: "https://example.com/a", To: "https://example.com/b"}, "password": {From: false, To: true},
	})
	wantSame(t, "followed events", follower.finish(), events)
	if kept := keptBytes(t, s.Links, made.Key); strings.Contains(kept, "argon2") || !strings.Contains(edited.PasswordHash, "argon2") {
		t.Errorf("the revisions hold a password hash: %q", kept)
	}
}

// keptBytes returns all of a link's revisions as they are stored.
func keptBytes(t *testing.T, s link.Store, key ref.Link) string {
	t.Helper()
	revisions, err := s.History().Revisions(t.Context(), key, math.MaxInt64, 1000)
	wantNoError(t, err)
	var all []byte
	for _, r := range revisions {
		all = append(all, r.Encode()...)
	}
	return string(all)
}

func eventsFollowNewLinksOnly(t *testing.T, s EventStore) {
	links := s.service(t)
	follower := followEvents(t, links)
	restored := nthLink(0)
	stored, err := s.Links.Restore(t.Context(), []link.Link{restored, restored})
	wantNoError(t, err)
	wantSame(t, "restored", stored, []bool{true, false})
	wantLink(t, s.Links, restored)

	rows := []link.Imported{{Key: restored.Key, Options: restored.Options}}
	var want []string
	for i, code := range append(oddKeys()[19:26], strings.Repeat("x", link.MaxCodeBytes)) {
		rows = append(rows, link.Imported{Key: ref.Link{Code: code}, Options: nthLink(i).Options, CreatedAt: linkTime(i)})
	}
	for range 2 {
		results, err := links.Import(t.Context(), linktest.Admin, 1, rows, false)
		wantNoError(t, err)
		for _, result := range results {
			if result.Added {
				want = append(want, fmt.Sprint("link.created ", result.Key))
			}
		}
	}
	var got []string
	for _, e := range follower.finish() {
		got = append(got, fmt.Sprint(e.Type, " ", e.Key))
	}
	wantSame(t, "imported links", len(want), len(rows)-1)
	wantSame(t, "events", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

func eventsAreErasedByAPurge(t *testing.T, s EventStore) {
	ctx, links := t.Context(), s.service(t)
	follower := followEvents(t, links)
	l := linktest.Create(t, links, linktest.To("https://example.com/private"))
	want := []string{"link.created by 2: team"}
	for i := range 4 {
		editLink(t, links, l.Key, retarget(fmt.Sprint("https://example.com/private", i)))
		want = append(want, "link.updated by 2: ")
	}
	wantNoError(t, links.Delete(ctx, linktest.Member, l.Key))
	before := historyOf(t, links, l.Key)
	wantNoError(t, links.Purge(ctx, linktest.Stored(t, links, l)))

	events := historyOf(t, links, l.Key)
	wantSame(t, "events", outline(events), append(want, "link.deleted by 2: deleted_at", "link.purged by -1: purged"))
	wantSame(t, "IDs", eventIDs(events[:len(before)]), eventIDs(before))
	wantSame(t, "targets kept until they are erased", strings.Count(keptBytes(t, s.Links, l.Key), "private"), len(before))
	wantNoError(t, links.Erase(ctx, linktest.Stored(t, links, l)))
	wantSame(t, "targets kept", strings.Count(keptBytes(t, s.Links, l.Key), "private"), 0)
	wantSame(t, "events once erased", historyOf(t, links, l.Key), events)
	wantSame(t, "followed events", follower.finish(), events)
}

func eventIDs(events []link.Event) (ids []string) {
	for _, e := range events {
		ids = append(ids, e.ID)
	}
	return ids
}

func eventsBridgeGaps(t *testing.T, s EventStore) {
	links := s.service(t)
	follower := followEvents(t, links)
	l := nthLink(0)
	l.Version, l.Team = 5, linktest.Member.Team
	_, err := s.Links.Restore(t.Context(), []link.Link{l})
	wantNoError(t, err)
	wantSame(t, "events of a link from before", historyOf(t, links, l.Key), nil)

	l = editLink(t, links, l.Key, link.Patch{Password: new("a secret")})
	l = editLink(t, links, l.Key, link.Patch{Password: new("")})
	for range 2 {
		l.Version, l.MaxClicks = l.Version+1, l.MaxClicks+10
		wantNoError(t, s.UpdateAsVersion1(l))
	}
	gap := historyOf(t, links, l.Key)
	wantSame(t, "the gap's author", gap[len(gap)-1].By, link.UnknownAuthor)
	wantSame(t, "the gap's limit", gap[len(gap)-1].Changes["max_clicks"], link.FieldChange{From: int64(0), To: int64(20)})

	l = editLink(t, links, l.Key, retarget("https://example.com/new"))
	events := historyOf(t, links, l.Key)
	wantSame(t, "earlier events", events[:len(gap)], gap)
	wantSame(t, "the last event", outline(events[len(gap):]), []string{"link.updated by 2: url"})
	recorded := slices.DeleteFunc(events, func(e link.Event) bool { return e.By == link.UnknownAuthor })
	wantSame(t, "followed events", follower.finish(), recorded)
}

func eventsReportLoss(t *testing.T, s EventStore) {
	ctx, now := t.Context(), time.Now()
	links := s.service(t, func(c *link.Config) { c.Now = func() time.Time { return now } })
	early := followEvents(t, links)
	start := early.at
	l := linktest.Create(t, links, linktest.To("https://example.com/a"))
	editLink(t, links, l.Key, retarget("https://example.com/b"))
	trimmed, err := links.TrimEvents(ctx, 100)
	wantNoError(t, err)
	wantSame(t, "trimmed too soon", trimmed, 0)
	wantSame(t, "events", len(early.finish()), 2)

	resumeAfterLoss := func(from link.Position) *eventFollower {
		t.Helper()
		batch, err := links.EventsSince(ctx, from, 100)
		wantNoError(t, err)
		wantSame(t, "the answer", batch, link.EventBatch{Lost: true, Next: batch.Next})
		return &eventFollower{t: t, links: links, at: batch.Next}
	}
	wantSame(t, "the first events that are kept", resumeAfterLoss(1).finish()[:2], early.seen)

	now = now.Add(link.DefaultEventRetention + link.RevisionMargin + time.Hour)
	for total := 0; ; total += trimmed {
		trimmed, err = links.TrimEvents(ctx, 1)
		wantNoError(t, err)
		if trimmed == 0 && total == 0 {
			return // the store trims itself, by its own clock
		} else if trimmed == 0 {
			break
		}
		wantSame(t, "trimmed at once", trimmed, 1)
		resumeAfterLoss(start)
	}
	wantSame(t, "revisions past their retention", keptBytes(t, s.Links, l.Key), "")
	late := resumeAfterLoss(start)
	editLink(t, links, l.Key, retarget("https://example.com/c"))
	wantSame(t, "events after the trim", outline(late.finish()), []string{"link.updated by 2: url"})
	resumeAfterLoss(math.MaxInt64) // as after the store has gone back in time
}
