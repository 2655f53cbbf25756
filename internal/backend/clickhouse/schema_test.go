package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/shorthop/shorthop/internal/backend/sqlite/sqlitetest"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/click/clicktest"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/stats"
	"github.com/shorthop/shorthop/internal/stats/statstest"
	"github.com/shorthop/shorthop/internal/testenv"
)

// The test server has no Keeper, so it can parse the replicated schema but not run it.
func TestTheReplicatedSchemaParses(t *testing.T) {
	url := testenv.ClickHouse(t) + "?replicated=true&cluster=main"
	_, l, err := parseURL(url)
	if err != nil {
		t.Fatal(err)
	}
	migrations, err := l.migrations()
	if err != nil {
		t.Fatal(err)
	}
	store, err := NewStore(url, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	for _, statement := range slices.Concat(migrations...) {
		var parsed string
		if err := store.db.conn.QueryRow(t.Context(), `SELECT formatQuerySingleLine(?)`, statement).Scan(&parsed); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(parsed, "ON CLUSTER main") || strings.HasPrefix(parsed, "CREATE TABLE") && !strings.Contains(parsed, "ENGINE = Replicated") {
			t.Errorf("not replicated: %s", parsed)
		}
	}
}

// insertAsVersion1 sends rows as that release does: without the column dimensions, and without naming the others.
func insertAsVersion1(t *testing.T, db database, table, token string, row []any) {
	t.Helper()
	batch, err := db.conn.PrepareBatch(clickhouse.Context(t.Context(), clickhouse.WithSettings(clickhouse.Settings{
		"async_insert": 0, "insert_deduplication_token": token, "deduplicate_blocks_in_dependent_materialized_views": 1,
	})), "INSERT INTO "+table)
	must(t, err)
	must(t, batch.Append(row[:len(row)-1]...))
	must(t, batch.Send())
}

func TestVersion1sDatabaseIsAdoptedWhileItsWorkersGoOn(t *testing.T) {
	ctx := t.Context()
	store, err := NewStore(testenv.ClickHouse(t), sqlitetest.Store(t).Records())
	must(t, err)
	defer store.Close()
	migrations, err := layout{}.migrations()
	must(t, err)
	for _, statement := range append(migrations[0], "INSERT INTO schema_versions SELECT 1") {
		must(t, store.db.conn.Exec(ctx, statement))
	}
	// An old worker has inserted an entry's clicks, and not yet its ledger.
	now := time.Now()
	loadAsVersion1 := func() {
		e := entry{batches: []click.Batch{clicktest.Batch(click.NewBatchID(now), click.Click{At: now, Link: menu, Country: "NP"})}}
		old := *store.journal
		old.db.ready = func(context.Context) error { return nil } // it must not migrate
		last, err := old.head(ctx)
		must(t, err)
		begun, err := old.begin(ctx, last, e)
		must(t, err)
		row := e.clickRows(begun.Value.Position)[0]
		insertAsVersion1(t, store.db, "clicks", begun.Value.Unfinished+"/clicks/0", slices.Concat(row[1:3], row[:1], row[3:]))
	}
	loadAsVersion1()

	must(t, store.Prepare(ctx))
	statstest.Load(t, store, click.Click{At: now, Link: menu, Country: "NP"})
	wantClicks(t, store, 2)

	loadAsVersion1()
	must(t, store.db.conn.Exec(ctx, "DELETE FROM schema_versions WHERE version > 1")) // as if a node had died just before saying so
	must(t, store.db.migrate(ctx, layout{}))
	statstest.Load(t, store, click.Click{At: now, Link: menu, Country: "NP"})
	wantClicks(t, store, 4)

	today := stats.DayOf(now)
	insertAsVersion1(t, store.db, "rollups", "trim", trim{keyOf(menu, 0, today), []stats.Count{{Name: "", Clicks: 1}}}.row().values())

	// The feed skips a later release's dimension.
	later := entry{batches: []click.Batch{clicktest.Batch(click.NewBatchID(now), click.Click{At: now, Link: menu, Country: "NP"})}}.clickRows(1)
	later[0][len(later[0])-1] = []string{"weather=wet"}
	must(t, store.db.insert(ctx, "clicks", "loaded, "+placeColumns+", "+clickColumns, "later", later))
	result, err := store.Read(ctx, stats.Query{Links: []ref.Link{menu}, From: today.Start(), To: (today + 1).Start()})
	must(t, err)
	page, err := store.Feed(ctx, stats.FeedQuery{Limit: 10})
	must(t, err)
	got := fmt.Sprint(result.WholeDays.Of(click.Country).Top(5), result.WholeDays.Of(click.Referrer).Top(5), len(page.Clicks))
	if want := "[{NP 5}] [{ 4} {(other) 1}] 5"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
