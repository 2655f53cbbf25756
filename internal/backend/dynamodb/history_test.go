package dynamodb_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/backend/backendtest"
	"github.com/shorthop/shorthop/internal/backend/dynamodb"
	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/testenv"
)

func TestEvents(t *testing.T) {
	t.Parallel()
	backendtest.Events(t, func(t *testing.T) backendtest.EventStore {
		t.Parallel() // each waits for the overlap of the log to pass
		p := newProxy(t)
		store := open(t, p.url)
		return backendtest.EventStore{
			Links: store.Links(), Records: store.Records(), FailInside: p.failAtRandom,
			UpdateAsVersion1: func(l link.Link) error { return store.PutAsVersion1(t.Context(), l) },
		}
	})
}

// failAtRandom makes one call in ten fail, before or after it is applied.
func (p *proxy) failAtRandom(on bool) {
	if !on {
		p.set(nil)
		return
	}
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(15, 4))
	p.set(func(call) fate {
		mu.Lock()
		defer mu.Unlock()
		if random.IntN(10) > 0 {
			return pass
		}
		return []fate{drop, loseReply}[random.IntN(2)]
	})
}

// eventLog follows a store's event log.
type eventLog struct {
	t     *testing.T
	p     *proxy
	store *dynamodb.Store
	at    link.Position
}

func followEventLog(t *testing.T, p *proxy) *eventLog {
	store := open(t, p.url)
	head, _ := store.Links().History().Head(t.Context())
	return &eventLog{t, p, store, head}
}

// after lets time pass, and returns what has been logged since it was last called.
func (f *eventLog) after(wait time.Duration) link.Changes {
	f.p.skew.Add(int64(wait))
	_, _ = f.store.Links().Get(f.t.Context(), newLink("tells the time").Key)
	logged, err := f.store.Links().History().Since(f.t.Context(), f.at, 1000)
	if err != nil {
		f.t.Error(err)
	}
	f.at = logged.Next
	return logged
}

func TestAWriteThatArrivesAfterTheFollowerHasMovedOnFails(t *testing.T) {
	p := newProxy(t)
	store, f := open(t, p.url), followEventLog(t, p)
	ctx, l := t.Context(), newLink("slow")
	overtakeNextPut := func() {
		p.set(func(c call) fate {
			if c == "PutItem link" {
				p.set(nil)
				if got := f.after(time.Minute).Changes; got != nil {
					t.Errorf("before the write, the follower saw %v", got)
				}
			}
			return pass
		})
	}
	wantOnly := func(version int64) {
		t.Helper()
		if got := f.after(time.Minute).Changes; !slices.Equal(got, []link.Change{{Key: l.Key, Version: version}}) {
			t.Errorf("the follower saw %v, want version %d", got, version)
		}
	}

	overtakeNextPut()
	_, err := store.Links().Insert(ctx, []link.Link{l})
	_, getErr := store.Links().Get(ctx, l.Key)
	page, scanErr := store.Links().Scan(ctx, "", 10)
	if !errors.Is(err, guard.ErrNotApplied) || !errors.Is(getErr, link.ErrNotFound) || scanErr != nil || len(page.Links) > 0 {
		t.Fatalf("the insert returned %v, a read %v, and a scan %v, %v", err, getErr, page, scanErr)
	}
	insert(t, store, l)
	wantOnly(1)

	l.Version++
	overtakeNextPut()
	if err := store.Links().Update(ctx, l, link.SystemAuthor); !errors.Is(err, link.ErrChanged) {
		t.Fatalf("the update returned %v", err)
	}
	update(t, store, l)
	wantOnly(2)
}

func TestALinksEventsKeepTheirOrderWhenAWritersClockIsAhead(t *testing.T) {
	p := newProxy(t)
	f, l := followEventLog(t, p), newLink("a")
	p.skew.Store(int64(time.Minute))
	insert(t, open(t, p.url), l)
	p.skew.Store(0)
	l.Version++
	update(t, open(t, p.url), l)
	if got := fmt.Sprint(f.after(time.Hour).Changes); got != "[{0/a 1} {0/a 2}]" {
		t.Errorf("the follower saw %s", got)
	}
}

func TestEventsExpireBeforeTimeToLiveDeletesThem(t *testing.T) {
	p := newProxy(t)
	store, f := open(t, p.url), followEventLog(t, p)
	l := edited(t, store, "a")
	update(t, store, l)
	lost := f.after(link.DefaultEventRetention + link.RevisionMargin + time.Hour).Lost
	revisions, err := f.store.Links().History().Revisions(t.Context(), l.Key, l.Version, 10)
	if !lost || f.after(0).Lost || err != nil || len(revisions) != 1 {
		t.Errorf("lost is %t, and the revisions are %v, %v", lost, revisions, err)
	}
}

func TestConcurrentCreatesShareLogEntries(t *testing.T) {
	const creates = 64
	p := newProxy(t)
	store, f := open(t, p.url), followEventLog(t, p)
	var started atomic.Int64
	p.set(func(c call) fate {
		if c == "PutItem log" {
			testenv.Eventually(t, "all creates to start", func() bool { return started.Load() == creates })
		}
		return pass
	})
	var running sync.WaitGroup
	for i := range creates {
		running.Go(func() {
			started.Add(1)
			if _, err := store.Links().Insert(t.Context(), []link.Link{newLink(fmt.Sprint(i))}); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	if entries, seen := p.take()["PutItem log"], len(f.after(time.Minute).Changes); entries > creates/2 || seen != creates {
		t.Errorf("%d creates made %d entries, in which a follower found %d", creates, entries, seen)
	}
}
