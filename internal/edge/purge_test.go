package edge_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/backend/sqlite/sqlitetest"
	"github.com/shorthop/shorthop/internal/edge"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
	"github.com/shorthop/shorthop/internal/resolve"
	"github.com/shorthop/shorthop/internal/stats/statstest"
	"github.com/shorthop/shorthop/internal/testenv"
)

var quiet = slog.New(slog.DiscardHandler)

// fastly stands in for Fastly's bulk purge, with its limits on keys in a request and in a period.
type fastly struct {
	mu       sync.Mutex
	failures int // how many of the next requests fail
	purged   map[string]time.Time
	times    map[string]int // how often each key was purged

	perWindow int       // the keys that it takes in a window of one or two seconds; 0 for any number
	remaining int       // of perWindow
	reset     time.Time // when the window ends
	refused   int       // requests, in this window
	pestered  bool      // a request followed a 429 before its window had ended
}

func startFastly(t *testing.T) (*fastly, *edge.CDN) {
	f := &fastly{purged: map[string]time.Time{}, times: map[string]int{}}
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	cdn, err := edge.NewCDN([]string{server.URL + "/service/SECRET/purge"}, "token")
	check(t, err)
	return f, cdn
}

func (f *fastly) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	keys := strings.Fields(r.Header.Get("Surrogate-Key"))
	if f.failures--; f.failures >= 0 || r.Method != http.MethodPost || r.Header.Get("Fastly-Key") != "token" || len(keys) > 256 {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	if f.perWindow > 0 && !f.admit(len(keys)) {
		w.Header().Set("Fastly-RateLimit-Reset", fmt.Sprint(f.reset.Unix()))
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	for _, key := range keys {
		f.purged[key] = time.Now()
		f.times[key]++
	}
}

func (f *fastly) admit(keys int) bool {
	if !time.Now().Before(f.reset) {
		f.remaining, f.refused, f.reset = f.perWindow, 0, time.Now().Truncate(time.Second).Add(2*time.Second)
	}
	if f.pestered = f.pestered || f.refused > 0; keys > f.remaining {
		f.refused++
		return false
	}
	f.remaining -= keys
	return true
}

func (f *fastly) timesPurged(key ref.Link) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.times[resolve.SurrogateKey(key)]
}

func (f *fastly) fail(requests int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failures = requests
}

func (f *fastly) purgedAt(key ref.Link) time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.purged[resolve.SurrogateKey(key)]
}

func TestAPurgeIsSplitAndRetried(t *testing.T) {
	t.Parallel()
	f, cdn := startFastly(t)
	var links []ref.Link
	for i := range 600 {
		links = append(links, ref.Link{Code: fmt.Sprint(i)})
	}
	f.fail(2)
	check(t, cdn.Purge(t.Context(), links))
	for _, key := range links {
		if f.purgedAt(key).IsZero() {
			t.Fatalf("%v was not purged", key)
		}
	}
	f.fail(3)
	if err := cdn.Purge(t.Context(), links); err == nil || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("with the CDN down, got %v", err)
	}
}

func TestAChangeIsPurgedAtOnceAndANewLinkIsNot(t *testing.T) {
	f, cdn := startFastly(t)
	purger := edge.NewPurger(cdn, quiet)
	statstest.Run(t, purger.Run)
	links := linktest.Service(t, func(c *link.Config) { c.Observers = []link.Observer{purger} })
	kept, deleted := linktest.Create(t, links, linktest.To("example.com")), linktest.Create(t, links, linktest.To("example.com"))
	check(t, links.Delete(t.Context(), linktest.Member, deleted.Key))
	testenv.Eventually(t, "the purge", func() bool { return !f.purgedAt(deleted.Key).IsZero() })
	if !f.purgedAt(kept.Key).IsZero() {
		t.Error("a new link was purged")
	}
}

func TestTheSecondPurgeWaitsForTheNodesAndOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	const delay = 300 * time.Millisecond
	f, cdn := startFastly(t)
	store := sqlitetest.Store(t)
	links := linktest.Service(t, func(c *link.Config) { c.Store = store.Links() })
	follower := func() *edge.Follower {
		return edge.NewFollowers(cdn, edge.FollowerConfig{Changes: store.Changes(), Records: store.Records(), Delay: delay}, quiet)[0]
	}
	l := linktest.Create(t, links, linktest.To("example.com"))

	f.fail(1000)
	ended := make(chan error, 1)
	go func() { ended <- follower().Follow(t.Context()) }()
	testenv.Eventually(t, "the follower to start", func() bool {
		_, err := store.Records().Get(t.Context(), edge.PositionBucket, follower().Name)
		return err == nil
	})
	check(t, links.Delete(t.Context(), linktest.Member, l.Key))
	if err := <-ended; err == nil {
		t.Fatal("the outage was not reported")
	}

	f.fail(0)
	restarted := time.Now()
	statstest.Run(t, func(ctx context.Context) { _ = follower().Follow(ctx) })
	testenv.Eventually(t, "the purge", func() bool { return !f.purgedAt(l.Key).IsZero() })
	if waited := f.purgedAt(l.Key).Sub(restarted); waited < delay {
		t.Errorf("purged after %v, before the nodes could have caught up", waited)
	}
}
