package postgres_test

import (
	"fmt"
	"testing"

	"github.com/shorthop/shorthop/internal/backend/backendtest"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/testenv"
)

func TestEvents(t *testing.T) {
	backendtest.Events(t, func(t *testing.T) backendtest.EventStore { return openEventStore(t, testenv.Postgres(t)) })
}

func openEventStore(t *testing.T, url string) backendtest.EventStore {
	t.Helper()
	store := openStore(t, url)
	return backendtest.EventStore{Links: store.Links(), Records: store.Records(), UpdateAsVersion1: func(l link.Link) error {
		_, err := connect(t, url).Exec(t.Context(), `UPDATE links SET version = $1, body = $2 WHERE code = $3`, l.Version, l.Encode(), []byte(l.Key.Code))
		return err
	}}
}

func TestACreateWaitsForNoLogAndIsFollowedThoughItCommitsLate(t *testing.T) {
	ctx, url := t.Context(), testenv.Postgres(t)
	store := openStore(t, url)
	history := store.Links().History()
	at, err := history.Head(ctx)
	check(t, err)
	wantNext := func(want string) {
		t.Helper()
		logged, err := history.Since(ctx, at, 100)
		check(t, err)
		if at = logged.Next; fmt.Sprint(logged.Changes) != want {
			t.Errorf("got %v, want %s", logged.Changes, want)
		}
	}

	slow, locks := connect(t, url), connect(t, url)
	_, err = slow.Exec(ctx, `BEGIN; INSERT INTO event_queue (entries) VALUES ('\x00016102')`) // "a" at version 1
	check(t, err)
	_, err = locks.Exec(ctx, `BEGIN; LOCK event_log, event_log_bounds, link_change_bounds`)
	check(t, err)
	check(t, insert(ctx, store, "b"))
	_, err = locks.Exec(ctx, `COMMIT`)
	check(t, err)
	wantNext("[{0/b 1}]")

	_, err = slow.Exec(ctx, `COMMIT`)
	check(t, err)
	wantNext("[{0/a 1}]")
}

func TestALongQueueOfEventsIsFollowedInOrder(t *testing.T) {
	const entries = 2500
	ctx, url := t.Context(), testenv.Postgres(t)
	history := openStore(t, url).Links().History()
	at, err := history.Head(ctx)
	check(t, err)
	// Entries for the codes "0001" and up, at version 1.
	_, err = connect(t, url).Exec(ctx, `
		INSERT INTO event_queue (entries) SELECT '\x0004'::bytea || lpad(n::text, 4, '0')::bytea || '\x02' FROM generate_series(1, $1) AS n`, entries)
	check(t, err)
	seen := 0
	for more := true; more; {
		logged, err := history.Since(ctx, at, 200)
		check(t, err)
		for _, change := range logged.Changes {
			if seen++; change.Key.Code != fmt.Sprintf("%04d", seen) || len(logged.Changes) > 400 {
				t.Fatalf("entry %d is %v, among %d", seen, change, len(logged.Changes))
			}
		}
		at, more = logged.Next, logged.More
	}
	if seen != entries {
		t.Errorf("saw %d of %d entries", seen, entries)
	}
}
