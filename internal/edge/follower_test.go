package edge_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/backend/dynamodb"
	"github.com/shorthop/shorthop/internal/backend/sqlite/sqlitetest"
	"github.com/shorthop/shorthop/internal/edge"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
	"github.com/shorthop/shorthop/internal/stats/statstest"
	"github.com/shorthop/shorthop/internal/testenv"
)

// watchedLog counts the reads of a change log.
type watchedLog struct {
	link.ChangeLog
	reads atomic.Int64
}

func (l *watchedLog) Since(ctx context.Context, after link.Position, limit int) (link.Changes, error) {
	defer l.reads.Add(1)
	return l.ChangeLog.Since(ctx, after, limit)
}

// awaitReads returns once the follower has dealt with all that is in the log, several times over.
func (l *watchedLog) awaitReads(t *testing.T) {
	t.Helper()
	enough := l.reads.Load() + 4
	testenv.Eventually(t, "the log to be read", func() bool { return l.reads.Load() >= enough })
}

// follow runs a follower with no delay, which starts again after a failure as its job does.
func follow(t *testing.T, cdn *edge.CDN, changes link.ChangeLog, records record.Store) *watchedLog {
	log := &watchedLog{ChangeLog: changes}
	follower := edge.NewFollowers(cdn, edge.FollowerConfig{Changes: log, Records: records}, quiet)[0]
	statstest.Run(t, func(ctx context.Context) {
		for ctx.Err() == nil {
			_ = follower.Follow(ctx)
		}
	})
	testenv.Eventually(t, "the follower to start", func() bool { return log.reads.Load() > 0 })
	return log
}

func TestOneEditOnDynamoDBCausesTwoPurges(t *testing.T) {
	url := "dynamodb://links?region=us-east-1&create=true&endpoint=" + testenv.DynamoDB(t)
	local, err := dynamodb.Open(t.Context(), url)
	check(t, err)
	// The emulator has no global tables, but a store takes its table for one until Prepare.
	global, err := dynamodb.NewStore(t.Context(), url)
	check(t, err)

	for name, store := range map[string]*dynamodb.Store{"one region": local, "global table": global} {
		t.Run(name, func(t *testing.T) {
			f, cdn := startFastly(t)
			purger := edge.NewPurger(cdn, quiet)
			statstest.Run(t, purger.Run)
			links := linktest.Service(t, func(c *link.Config) { c.Store, c.Observers = store.Links(), []link.Observer{purger} })
			log := follow(t, cdn, store.Changes(), sqlitetest.Store(t).Records())
			l := linktest.Create(t, links, linktest.To("example.com"))

			check(t, links.Delete(t.Context(), linktest.Member, l.Key))
			testenv.Eventually(t, "both purges", func() bool { return f.timesPurged(l.Key) >= 2 })
			if log.awaitReads(t); f.timesPurged(l.Key) != 2 {
				t.Errorf("the link was purged %d times", f.timesPurged(l.Key))
			}
		})
	}
}

// scriptedLog returns its parts in turn, and then nothing.
type scriptedLog struct {
	link.ChangeLog
	parts []link.Changes
}

func (*scriptedLog) Head(context.Context) (link.Position, error) { return 0, nil }

func (l *scriptedLog) Since(context.Context, link.Position, int) (next link.Changes, _ error) {
	if len(l.parts) > 0 {
		next, l.parts = l.parts[0], l.parts[1:]
	}
	return next, nil
}

func TestEachEntryOfTheLogIsPurgedOnce(t *testing.T) {
	t.Parallel()
	retried, paged := link.Change{Key: ref.Link{Code: "retried"}, Version: 2}, link.Change{Key: ref.Link{Code: "paged"}, Version: 2}
	f, cdn := startFastly(t)
	follow(t, cdn, &scriptedLog{parts: []link.Changes{
		{Changes: []link.Change{retried}, Overlap: 1},                 // The write fails,
		{Changes: []link.Change{retried, retried, paged}, Overlap: 3}, // and its retry logs the same version.
		{Changes: []link.Change{retried}, More: true},
		{Changes: []link.Change{retried, paged}, Overlap: 1},
		{Changes: []link.Change{paged}},
	}}, sqlitetest.Store(t).Records()).awaitReads(t)
	if f.timesPurged(retried.Key) != 2 || f.timesPurged(paged.Key) != 1 {
		t.Errorf("two entries were purged %d times, and one %d times", f.timesPurged(retried.Key), f.timesPurged(paged.Key))
	}
}

func TestAFollowerWaitsOutARateLimitAndGoesOnWhereItStopped(t *testing.T) {
	t.Parallel()
	testenv.SkipIfShort(t, "waits out a rate limit")
	f, cdn := startFastly(t)
	f.perWindow = 300
	var changes []link.Change
	for i := range 600 {
		changes = append(changes, link.Change{Key: ref.Link{Code: fmt.Sprint(i)}, Version: 2})
	}
	follow(t, cdn, &scriptedLog{parts: []link.Changes{{Changes: changes}}}, sqlitetest.Store(t).Records()).awaitReads(t)
	for _, change := range changes {
		if times := f.timesPurged(change.Key); times != 1 {
			t.Fatalf("%v was purged %d times", change.Key, times)
		}
	}
	if f.pestered {
		t.Error("a request came before the time that a 429 gave")
	}
}

func TestTheQuickPurgeLeavesARateLimitedEndpointAlone(t *testing.T) {
	later := time.Now().Add(time.Hour)
	for _, header := range [][2]string{
		{"Retry-After", "3600"},
		{"Retry-After", later.UTC().Format(http.TimeFormat)},
		{"Fastly-RateLimit-Reset", fmt.Sprint(later.Unix())},
		{"Retry-After", "unreadable"},
	} {
		var requests atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set(header[0], header[1])
			w.WriteHeader(http.StatusTooManyRequests)
		}))
		t.Cleanup(server.Close)
		cdn, err := edge.NewCDN([]string{server.URL}, "")
		check(t, err)
		links := []ref.Link{{Code: "a"}}
		if first, second := cdn.Purge(t.Context(), links), cdn.Purge(t.Context(), links); first == nil || second != nil || requests.Load() != 1 {
			t.Errorf("%s: two purges made %d requests, and returned %v and %v", header, requests.Load(), first, second)
		}
	}
}
