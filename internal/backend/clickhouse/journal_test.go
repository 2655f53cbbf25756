package clickhouse_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/shorthop/shorthop/internal/backend/clickhouse"
	"github.com/shorthop/shorthop/internal/backend/sqlite/sqlitetest"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/click/clicktest"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/stats"
	"github.com/shorthop/shorthop/internal/stats/statstest"
	"github.com/shorthop/shorthop/internal/testenv"
)

const team ref.Team = 3

// A constraint stops an entry at one table, as the death of its worker would.
func TestAnEntryThatStopsAnywhereCountsOnce(t *testing.T) {
	for table, constraint := range map[string]string{
		"journal":    "id = ''",
		"singles":    "team < 0",
		"clicks":     "row < 10000", // the second insert
		"rollups":    "day < 0",
		"totals":     "clicks < 0",
		"team_links": "day < 0",
		"ledger":     "toYear(loaded) < 2000",
	} {
		t.Run(table, func(t *testing.T) {
			url, records := testenv.ClickHouse(t), sqlitetest.Store(t).Records()
			stopped, admin, b := openStore(t, url, records), connect(t, url), someBatches(4, 4000)
			check(t, stopped.Prepare(t.Context()))
			check(t, admin.Exec(t.Context(), "ALTER TABLE "+table+" ADD CONSTRAINT stop CHECK "+constraint))
			if stopped.Load(t.Context(), b[:3]) == nil {
				t.Fatal("the load was not stopped")
			}
			check(t, admin.Exec(t.Context(), "ALTER TABLE "+table+" DROP CONSTRAINT stop"))
			wantNoSinglesMissed(t, stopped)

			next := openStore(t, url, records)
			check(t, next.Load(t.Context(), []click.Batch{b[3], b[1]}))
			check(t, next.Load(t.Context(), []click.Batch{b[2], b[0], b[3]}))
			wantLoaded(t, next, b)
		})
	}
}

// wantNoSinglesMissed checks that a report in the middle of a load does not say that single clicks are gone.
func wantNoSinglesMissed(t *testing.T, s stats.Store) {
	t.Helper()
	today := stats.DayOf(time.Now())
	summary := stats.NewSummary(stats.Request{
		Range:  stats.Range{From: (today - 3).Start(), To: (today + 1).Start(), Interval: stats.Daily},
		Filter: stats.Filter{click.Browser: "Firefox"},
	})
	check(t, summary.Read(t.Context(), s, team, nil))
	if since := summary.Report().FilteredSince; !since.IsZero() {
		t.Errorf("a filter is complete only since %v", since)
	}
}

// lostReplies stores every record, and reports a failure each time.
type lostReplies struct{ record.Store }

func (l lostReplies) Put(ctx context.Context, r record.Record, over int64) error {
	return errors.Join(l.Store.Put(ctx, r, over), errors.New("the reply was lost"))
}

func TestAnEntryThatWasOnlyRecordedIsFinishedByTheNextWorker(t *testing.T) {
	url, records, b := testenv.ClickHouse(t), sqlitetest.Store(t).Records(), someBatches(2, 50)
	if openStore(t, url, lostReplies{records}).Load(t.Context(), b[:1]) == nil {
		t.Fatal("the load was not stopped")
	}
	next := openStore(t, url, records)
	check(t, next.Load(t.Context(), b[1:]))
	wantLoaded(t, next, b)
}

func TestAHeadThatWentBackInTimeRepeatsNoEntry(t *testing.T) {
	url, records, b := testenv.ClickHouse(t), sqlitetest.Store(t).Records(), someBatches(3, 50)
	if openStore(t, url, lostReplies{records}).Load(t.Context(), b[:1]) == nil {
		t.Fatal("the load was not stopped")
	}
	unfinished, err := records.Get(t.Context(), clickhouse.JournalBucket, "head")
	check(t, err)
	check(t, openStore(t, url, records).Load(t.Context(), b[1:2]))

	restored, admin := sqlitetest.Store(t).Records(), connect(t, url)
	check(t, restored.Put(t.Context(), unfinished, 0))
	for _, table := range []string{"clicks", "rollups", "totals", "team_links"} {
		check(t, admin.Exec(t.Context(), "ALTER TABLE "+table+" MODIFY SETTING non_replicated_deduplication_window = 0"))
	}
	next := openStore(t, url, restored)
	check(t, next.Load(t.Context(), b[2:]))
	wantLoaded(t, next, b)
}

func TestWorkersThatStartTogetherCountEachBatchOnce(t *testing.T) {
	url, records, b := testenv.ClickHouse(t), sqlitetest.Store(t).Records(), someBatches(12, 50)
	var workers sync.WaitGroup
	for w := range 4 {
		store := openStore(t, url, records)
		workers.Go(func() {
			for i := w; i < len(b); i += 4 {
				if err := store.Load(t.Context(), []click.Batch{b[i], b[(i+1)%len(b)], b[(i+6)%len(b)]}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	workers.Wait()
	wantLoaded(t, openStore(t, url, records), b)
}

func TestAnEntryOutlastsTheServersDeath(t *testing.T) {
	server, records, b := testenv.ClickHouseServer(t), sqlitetest.Store(t).Records(), someBatches(3, 50)
	_, err := server.Query(t.Context(), "CREATE DATABASE clicks")
	check(t, err)
	store := openStore(t, server.URL("clicks"), records)
	check(t, store.Prepare(t.Context()))
	_, err = server.Query(t.Context(), "ALTER TABLE clicks.ledger ADD CONSTRAINT stop CHECK toYear(loaded) < 2000")
	if check(t, err); store.Load(t.Context(), b[:2]) == nil {
		t.Fatal("the load was not stopped")
	}
	_, err = server.Query(t.Context(), "ALTER TABLE clicks.ledger DROP CONSTRAINT stop")
	check(t, err)

	server.Kill()
	late := openStore(t, server.URL("clicks"), records)
	wantOutage(t, late.Prepare(t.Context()))
	check(t, server.Restart(t.Context()))
	check(t, late.Load(t.Context(), b[1:]))
	wantLoaded(t, late, b)
}

// someBatches returns visits to three links, over two days.
func someBatches(n, size int) (batches []click.Batch) {
	random, now := rand.New(rand.NewPCG(1, 2)), time.Now()
	for range n {
		clicks := make([]click.Click, size)
		for i := range clicks {
			clicks[i] = click.Click{
				At:       now.Add(-time.Duration(random.IntN(24*60)) * time.Minute),
				Link:     someLinks()[random.IntN(3)],
				Team:     team,
				Agent:    click.Agent{Bot: i%10 == 0, Browser: "Firefox"},
				Referrer: fmt.Sprintf("site%d.example", random.IntN(5)),
				Visitor:  random.Uint64(),
			}
		}
		batches = append(batches, clicktest.Batch(click.NewBatchID(now), clicks...))
	}
	return batches
}

func someLinks() []ref.Link { return []ref.Link{{Code: "a"}, {Code: "b"}, {Domain: 1, Code: "a"}} }

// wantLoaded checks every table against a SQLite store that loads the same batches.
func wantLoaded(t *testing.T, got stats.Store, batches []click.Batch) {
	t.Helper()
	want := statstest.Store(t)
	check(t, want.Load(t.Context(), batches))
	wantSameFigures(t, got, want)

	recounted := func(s stats.Store) stats.Timeline {
		today := stats.DayOf(time.Now())
		recount, err := s.Recount(t.Context(), stats.Query{Team: team, From: (today - 3).Start(), To: (today + 1).Start()})
		check(t, err)
		return recount.Kept
	}
	if diff := cmp.Diff(recounted(want), recounted(got)); diff != "" {
		t.Errorf("single clicks (-want +got):\n%s", diff)
	}

	eventIDs := func(s stats.Store) (ids []string) {
		page, err := s.Feed(t.Context(), stats.FeedQuery{Limit: 100_000})
		check(t, err)
		for _, e := range page.Clicks {
			ids = append(ids, e.ID)
		}
		slices.Sort(ids)
		return ids
	}
	if got, want := eventIDs(got), eventIDs(want); !slices.Equal(got, want) {
		t.Errorf("the feed has %d clicks that are not the %d loaded", len(got), len(want))
	}
}

func wantSameFigures(t *testing.T, got, want stats.Store) {
	t.Helper()
	figures := func(s stats.Store) (all []any) {
		totals, err := s.Totals(t.Context(), someLinks())
		check(t, err)
		today := stats.DayOf(time.Now())
		for _, links := range [][]ref.Link{nil, someLinks()[:1]} {
			result, err := s.Read(t.Context(), stats.Query{Links: links, Team: team, From: (today - 3).Start(), To: (today + 1).Start(), Top: 5})
			check(t, err)
			for _, day := range result.Days {
				all = append(all, day.Day, day.Quarters, day.Visitors.Count(), day.Breakdowns.Of(click.Referrer).Top(10))
			}
			all = append(all, result.Top)
		}
		return append(all, totals)
	}
	if diff := cmp.Diff(figures(want), figures(got)); diff != "" {
		t.Errorf("figures (-want +got):\n%s", diff)
	}
}
