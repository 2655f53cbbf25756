package sweep_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
	"github.com/shorthop/shorthop/internal/stats"
)

func (p *purge) put(ctx context.Context, links *linktest.Fixture) error {
	draft := linktest.To("https://example.com/new")
	draft.Alias, draft.MaxClicks = p.link.Key.Code, 5
	_, _, err := links.Put(ctx, linktest.Member, draft)
	return err
}

// wantClicks checks the link's totals and the feed, and that it has spent none of its limit.
func (p *purge) wantClicks(want int) {
	p.t.Helper()
	ctx := p.t.Context()
	totals, err := p.Stats.Totals(ctx, []ref.Link{p.link.Key})
	check(p.t, err)
	feed, err := p.Stats.Feed(ctx, stats.FeedQuery{Limit: 10})
	check(p.t, err)
	spent, err := p.direct.Spent(ctx, p.link.Key)
	check(p.t, err)
	if totals[0].Clicks != int64(want) || len(feed.Clicks) != want || spent != 0 {
		p.t.Errorf("the link has %d clicks, %d in the feed and %d spent; want %d clicks", totals[0].Clicks, len(feed.Clicks), spent, want)
	}
}

func TestTheErasureForLateClicksSparesARevivedAlias(t *testing.T) {
	p := newPurge(t, true, time.Minute)
	check(t, p.Sweep(t.Context()))
	p.click() // late, and the old link's
	check(t, p.put(t.Context(), p.direct))
	p.wantClicks(0)
	p.click()
	p.now = p.now.Add(link.LatestClick)
	check(t, p.Sweep(t.Context()))
	p.wantClicks(1)
}

func TestASweepThatSawTheTombstoneSparesARevivedAlias(t *testing.T) {
	p := newPurge(t, true, 30*day)
	p.faults.Set(func(bucket string, write func() error) error {
		if bucket == "job-leases" {
			p.faults.Set(nil)
			check(t, p.put(t.Context(), p.direct))
			p.click()
		}
		return write()
	})
	check(t, p.Sweep(t.Context()))
	p.wantClicks(1)
}

// hookedStats calls before at the start of each erasure.
type hookedStats struct {
	stats.Store
	before func() error
}

func (s hookedStats) Erase(ctx context.Context, key ref.Link) error {
	if err := s.before(); err != nil {
		return err
	}
	return s.Store.Erase(ctx, key)
}

func TestNoAliasIsRevivedWhileAnErasureRunsOrMayStillLand(t *testing.T) {
	p := newPurge(t, true, 30*day)
	wantWait := func() {
		ctx, cancel := context.WithTimeout(t.Context(), 150*time.Millisecond)
		defer cancel()
		err := p.put(ctx, p.direct)
		if !errors.Is(err, context.DeadlineExceeded) && !fault.Is(err, fault.Unavailable) || !linktest.Stored(t, p.direct, p.link).Purged {
			t.Errorf("the put returned %v", err)
		}
	}
	working := p.Stats
	p.Stats = hookedStats{working, func() error {
		p.Stats = working
		wantWait()
		return linktest.ErrTimeout
	}}
	if p.Sweep(t.Context()) == nil {
		t.Error("the failure was not reported")
	}
	check(t, p.Sweep(t.Context()))
	wantWait()
}

func TestARevivalCanBeCutShortAtAnyWrite(t *testing.T) {
	for _, fate := range linktest.Fates {
		for step, failed := 0, true; failed; step++ {
			t.Run(fmt.Sprintf("%s write %d", fate, step), func(t *testing.T) {
				failed = false
				p := newPurge(t, true, 30*day)
				check(t, p.direct.Purge(t.Context(), linktest.Stored(t, p.direct, p.link))) // as if the sweep had died here
				struck := p.faults.FailFrom("", step, fate)
				err := p.put(t.Context(), p.links)
				failed = struck()
				p.faults.Set(nil)
				p.faults.Land()
				if !linktest.Stored(t, p.direct, p.link).Purged {
					p.wantClicks(0)
				} else if err == nil {
					t.Error("the put succeeded, and left the tombstone")
				}
			})
		}
	}
}
