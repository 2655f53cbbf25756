package stats_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shorthop/shorthop/internal/backend/sqlite/sqlitetest"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/click/clicktest"
	"github.com/shorthop/shorthop/internal/foundation/metric/metrictest"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/stats"
	"github.com/shorthop/shorthop/internal/stats/statstest"
)

var errDown = errors.New("down")

func newLoader(t *testing.T, stream click.Stream, store stats.Store) *stats.Loader {
	return stats.NewLoader(stats.LoaderConfig{Stream: stream, Store: store}, slog.New(slog.NewTextHandler(t.Output(), nil)))
}

func send(t *testing.T, stream click.Stream, link ref.Link, clicks int) {
	t.Helper()
	batch := clicktest.Batch(click.NewBatchID(time.Now()), slices.Repeat([]click.Click{{At: time.Now(), Link: link}}, clicks)...)
	check(t, stream.Append(t.Context(), batch.Bytes()))
}

func wantCounts(t *testing.T, store stats.Store, link ref.Link, want stats.Counts) {
	t.Helper()
	totals, err := store.Totals(t.Context(), []ref.Link{link})
	if check(t, err); totals[0].Counts != want {
		t.Fatalf("got %+v, want %+v", totals[0].Counts, want)
	}
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func wantWaiting(t *testing.T, stream click.Stream, want int) {
	t.Helper()
	pass(time.Minute) // for leases to end
	waiting, err := stream.Claim(t.Context(), 1<<30, time.Minute)
	if check(t, err); len(waiting) != want {
		t.Fatalf("%d records are waiting, want %d", len(waiting), want)
	}
}

func TestCountsAreTwoSecondsBehindAndAStopDrains(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stream, store := statstest.Stream(t), statstest.Store(t)
		stop := statstest.Run(t, newLoader(t, stream, store).Run)
		synctest.Wait()
		send(t, stream, menu, 3)
		pass(2 * time.Second)
		wantCounts(t, store, menu, stats.Counts{Clicks: 3})

		send(t, stream, menu, 4)
		stop()
		wantCounts(t, store, menu, stats.Counts{Clicks: 7})
		wantWaiting(t, stream, 0)
	})
}

func TestALoaderThatIsBehindDoesNotPause(t *testing.T) {
	stream, store := statstest.Stream(t), statstest.Store(t)
	long := ref.Link{Code: string(bytes.Repeat([]byte{'c'}, 250))}
	for range 24 {
		send(t, stream, long, 1500)
	}
	loader := newLoader(t, stream, store)
	check(t, loader.CatchUp(t.Context()))
	wantCounts(t, store, long, stats.Counts{Clicks: 24 * 1500})
	if loads := metrictest.Value(loader.Collect, "click_folds_total"); loads != 2 {
		t.Errorf("%v loads, want 2", loads)
	}
}

// unsureStore loads, and then says that it failed, some times.
type unsureStore struct {
	stats.Store
	failures int
}

func (s *unsureStore) Load(ctx context.Context, batches []click.Batch) error {
	err := s.Store.Load(ctx, batches)
	if s.failures--; s.failures >= 0 {
		return errDown
	}
	return err
}

// deafStream loses its first acknowledgement.
type deafStream struct {
	click.Stream
	heard bool
}

func (s *deafStream) Ack(ctx context.Context, deliveries []click.Delivery) error {
	if !s.heard {
		s.heard = true
		return errDown
	}
	return s.Stream.Ack(ctx, deliveries)
}

func TestFailuresNeitherLoseNorDoubleAClick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stream, store := statstest.Stream(t), statstest.Store(t)
		loader := newLoader(t, &deafStream{Stream: stream}, &unsureStore{store, 2})
		stop := statstest.Run(t, loader.Run)
		for range 30 {
			send(t, stream, menu, 5)
			pass(2 * time.Second)
		}
		stop()
		wantCounts(t, store, menu, stats.Counts{Clicks: 150})
		wantWaiting(t, stream, 0)
		failures, batches := metrictest.Value(loader.Collect, "click_fold_failures_total"), metrictest.Value(loader.Collect, "click_batches_loaded_total")
		if failures != 3 || batches <= 30 {
			t.Errorf("want three failures and a batch that came again, got %v failures and %v batches", failures, batches)
		}
	})
}

func TestAnUnreadableBatchWaitsWithoutBlockingOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stream, store := statstest.Stream(t), statstest.Store(t)
		check(t, stream.Append(t.Context(), []byte("\x7f from a later release, in a later format")))
		send(t, stream, menu, 2)
		loader := newLoader(t, stream, store)
		check(t, loader.CatchUp(t.Context()))
		wantCounts(t, store, menu, stats.Counts{Clicks: 2})
		wantWaiting(t, stream, 1)
		if n := metrictest.Value(loader.Collect, "click_batches_unreadable_total"); n != 1 {
			t.Errorf("%v unreadable, want 1", n)
		}
	})
}

func TestTheLedgerOutlastsSingleClicksAndKeepsDerivedIDs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, one := statstest.Store(t), click.Click{At: time.Now(), Link: menu}
		bot := one
		bot.Bot = true
		batches := []click.Batch{clicktest.Batch(click.DeriveBatchID([]byte("log"), 0), one), clicktest.Batch(click.NewBatchID(time.Now()), bot)}
		loadAfter := func(d time.Duration) {
			pass(d)
			check(t, stats.Sweeper(store, time.Hour)(t.Context()))
			if page, err := store.Feed(t.Context(), stats.FeedQuery{Limit: 10}); err != nil || len(page.Clicks) > 0 {
				t.Fatalf("single clicks outlived their retention: %+v, %v", page, err)
			}
			check(t, store.Load(t.Context(), batches))
		}
		loadAfter(0)
		loadAfter(stats.LedgerRetention - time.Hour)
		wantCounts(t, store, menu, stats.Counts{Clicks: 1, Bots: 1})
		loadAfter(2 * time.Hour)
		wantCounts(t, store, menu, stats.Counts{Clicks: 1, Bots: 2})
	})
}

func TestAPreviewStormIsNotClicksAndLeavesNoAddress(t *testing.T) {
	p := statstest.Start(t, sqlitetest.Store(t).Records())
	addr := netip.MustParseAddr("2001:db8:1234:5678:9abc:def0:1357:9bdf")
	for i := range 1005 {
		v := click.Visit{Link: menu, Addr: addr, UserAgent: []byte(statstest.Browser), Referrer: []byte("http://[" + addr.String() + "]/")}
		if i >= 5 {
			v.UserAgent = []byte("http.rb/5.1.1 (Mastodon/4.2.10; +https://social.example/)")
		}
		p.Recorder.Record(v)
	}
	p.Stop()
	wantCounts(t, p.Store, menu, stats.Counts{Clicks: 5, Bots: 1000})

	// All of a test's temporary directories share a parent.
	files, err := filepath.Glob(filepath.Join(t.TempDir(), "..", "*", "*.db*"))
	check(t, err)
	var stored []byte
	for _, file := range files {
		data, err := os.ReadFile(file)
		check(t, err)
		stored = append(stored, data...)
	}
	if !bytes.Contains(stored, []byte("Firefox")) {
		t.Fatalf("the clicks are not in %v", files)
	}
	for _, secret := range [][]byte{addr.AsSlice()[:8], []byte("2001:db8"), []byte(statstest.Browser)} {
		if bytes.Contains(stored, secret) {
			t.Errorf("%q is on disk", secret)
		}
	}
}

type backlogged struct{ click.Stream }

func (backlogged) Behind() time.Duration { return time.Hour }

func TestAShortClaimDoesNotHideABacklog(t *testing.T) {
	stream, store := statstest.Stream(t), statstest.Store(t)
	loader := newLoader(t, backlogged{stream}, store)
	check(t, loader.CatchUp(t.Context()))
	if lag := metrictest.Value(loader.Collect, "clicks_behind_seconds"); lag < time.Hour.Seconds() {
		t.Errorf("the lag is %v", lag)
	}
}
