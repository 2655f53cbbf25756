package backendtest

import (
	"net/url"
	"testing"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/stats"
)

func readFeed(t *testing.T, s stats.Store, cursor string, limit int) (events []stats.FeedClick, next string) {
	t.Helper()
	return readFilteredFeed(t, s, stats.FeedQuery{Cursor: cursor, Limit: limit})
}

func readFilteredFeed(t *testing.T, s stats.Store, q stats.FeedQuery) (events []stats.FeedClick, next string) {
	t.Helper()
	for range endlessPages {
		page, err := s.Feed(t.Context(), q)
		wantNoError(t, err)
		if len(page.Clicks) > q.Limit || url.QueryEscape(page.Next) != page.Next {
			t.Fatalf("a page has %d of up to %d clicks, and the cursor %q", len(page.Clicks), q.Limit, page.Next)
		}
		if events, q.Cursor = append(events, page.Clicks...), page.Next; !page.More {
			return events, q.Cursor
		}
	}
	t.Fatal("the feed does not end")
	return nil, ""
}

func eventsOf(batches ...click.Batch) (events []stats.FeedClick) {
	for _, batch := range batches {
		for place, c := range batch.All() {
			events = append(events, stats.FeedClick{ID: stats.ClickID(batch.ID(), place), Click: *c})
		}
	}
	return events
}

func clicksComeInFeed(t *testing.T, s stats.Store) {
	events, cursor := readFeed(t, s, "", 10)
	wantSame(t, "an empty feed", events, nil)

	// Later IDs are loaded first, so that their order is no guide.
	b := batchesOf(someClicks(seededRandom(), clickStart(), 120), 3)
	for _, part := range [][]click.Batch{b[38:39], b[39:], b[:1]} {
		loadBatches(t, s, part...)
		events, cursor = readFeed(t, s, cursor, 2)
		wantSame(t, "new clicks", events, eventsOf(part...))
	}
	events, cursor = readFeed(t, s, cursor, 2)
	wantSame(t, "clicks after the last", events, nil)

	loadBatches(t, s, b...)
	events, _ = readFeed(t, s, cursor, 1000)
	wantSame(t, "clicks of one load", len(events), 3*37)
	want := append(eventsOf(b[38], b[39], b[0]), events...)
	for _, limit := range []int{3, 7, 1000} {
		events, _ = readFeed(t, s, "", limit)
		wantSame(t, "the whole feed", events, want)
	}
}

func clicksRefuseBadCursors(t *testing.T, s stats.Store) {
	for _, cursor := range []string{"nonsense!", "-", "'; --", "\x00"} {
		_, err := s.Feed(t.Context(), stats.FeedQuery{Cursor: cursor, Limit: 10})
		wantError(t, "the feed", err, stats.ErrBadCursor)
	}
}
