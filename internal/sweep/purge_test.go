package sweep_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/clicklimit"
	"github.com/shorthop/shorthop/internal/link/linktest"
	"github.com/shorthop/shorthop/internal/stats"
	"github.com/shorthop/shorthop/internal/stats/statstest"
)

// A purge is a sweeper and one link that is due, with a click and a click counter.
type purge struct {
	*sweeper
	t      *testing.T
	now    time.Time
	faults linktest.Faults
	link   link.Link
	erased bool              // by the Eraser after that of the statistics
	direct *linktest.Fixture // without the faults
}

func newPurge(t *testing.T, deleted bool, after time.Duration) *purge {
	p := &purge{t: t, now: time.Now()}
	p.sweeper = newSweeper(t, &p.now)
	p.PurgeDeletedAfter, p.PurgeExpiredAfter, p.direct = after, after, p.links
	config := p.links.Config
	config.Erasers = append(config.Erasers, func(context.Context, ref.Link) error {
		p.erased = true
		return nil
	})
	p.faults.Inject(&config)
	p.use(linktest.New(config))

	draft := linktest.To("https://example.com/")
	draft.Alias, draft.ExpiresAt, draft.MaxClicks = "menu", p.now.Add(time.Second), 5
	p.link = linktest.Create(t, p.direct, draft)
	_, err := p.direct.SpendAttempt(t.Context(), &p.link, clicklimit.NoAttempt)
	check(t, err)
	_, err = p.direct.Edit(t.Context(), linktest.Member, p.link.Key, link.Patch{Clear: []string{"max_clicks"}}) // which keeps the counter
	check(t, err)
	p.click()
	if deleted {
		check(t, p.direct.Delete(t.Context(), linktest.Member, p.link.Key))
	}
	p.now = p.now.Add(after + time.Minute)
	return p
}

func (p *purge) click() {
	statstest.Load(p.t, p.Stats, click.Click{At: time.Now(), Link: p.link.Key, Team: p.link.Team, Visitor: 1})
}

// revive undeletes and extends the link, unless it is too late for that.
func (p *purge) revive() {
	_, _ = p.direct.Undelete(p.t.Context(), linktest.Member, p.link.Key)
	_, _ = p.direct.Edit(p.t.Context(), linktest.Member, p.link.Key, link.Patch{Clear: []string{"expires_at"}})
}

// wantAllOrNothing checks that the link has all that it had or, if it is purged, nothing.
func (p *purge) wantAllOrNothing() (purged bool) {
	p.t.Helper()
	ctx, want := p.t.Context(), int64(1)
	if purged = linktest.Stored(p.t, p.direct, p.link).Purged; purged {
		want = 0
	}
	totals, err := p.Stats.Totals(ctx, []ref.Link{p.link.Key})
	check(p.t, err)
	spent, err := p.direct.Spent(ctx, p.link.Key)
	check(p.t, err)
	notes, err := p.direct.Records.List(ctx, record.Bucket{Name: "erasures", Listed: true}, "", "", 10)
	check(p.t, err)
	if totals[0].Clicks != want || spent != want || p.erased != purged || len(notes.Records) > 0 {
		p.t.Errorf("purged is %t, with %d clicks, %d spent and %d notes left; the eraser ran: %t", purged, totals[0].Clicks, spent, len(notes.Records), p.erased)
	}
	return purged
}

func TestALinkThatIsRevivedDuringItsPurgeKeepsItsStatistics(t *testing.T) {
	for _, deleted := range []bool{true, false} {
		p := newPurge(t, deleted, 30*day)
		p.faults.Set(func(bucket string, write func() error) error {
			if bucket == "links" {
				p.revive()
			}
			return write()
		})
		check(t, p.Sweep(t.Context()))
		if p.wantAllOrNothing() {
			t.Error("the link was purged")
		}
		p.click()
		if feed, err := p.Stats.Feed(t.Context(), stats.FeedQuery{Limit: 10}); err != nil || len(feed.Clicks) != 2 {
			t.Errorf("the feed is %+v, %v; want both clicks", feed, err)
		}
	}
}

func TestAPurgeCanBeCutShortAtAnyWrite(t *testing.T) {
	for _, fate := range linktest.Fates {
		for _, revived := range []bool{false, true} {
			for step, failed := 0, true; failed; step++ {
				t.Run(fmt.Sprintf("%s write %d, revived %t", fate, step, revived), func(t *testing.T) {
					failed = false
					p := newPurge(t, true, 30*day)
					struck := p.faults.FailFrom("", step, fate)
					err := p.Sweep(t.Context())
					if failed = struck(); failed != (err != nil) {
						t.Errorf("the sweep returned %v", err)
					}
					p.faults.Set(nil)
					if revived {
						p.revive()
					}
					p.faults.Land()
					check(t, p.Sweep(t.Context()))
					if !p.wantAllOrNothing() && !revived {
						t.Error("the link was not purged")
					}
				})
			}
		}
	}
}

func TestATombstoneThatLandsAfterTheNextSweepIsStillFollowedUp(t *testing.T) {
	p := newPurge(t, true, 30*day)
	p.faults.FailFrom("links", 0, linktest.Late)
	_ = p.Sweep(t.Context())
	p.faults.Set(nil)
	p.PurgeDeletedAfter = 0
	check(t, p.Sweep(t.Context()))
	p.faults.Land()
	check(t, p.Sweep(t.Context()))
	if !p.wantAllOrNothing() {
		t.Error("the link was not purged")
	}
}

type downStats struct{ stats.Store }

func (downStats) Erase(context.Context, ref.Link) error { return linktest.ErrTimeout }

func TestStatisticsAreErasedOnceTheClickStoreIsBack(t *testing.T) {
	p := newPurge(t, true, 30*day)
	working := p.Stats
	p.Stats = downStats{working}
	if p.Sweep(t.Context()) == nil {
		t.Error("the failure was not reported")
	}
	p.Stats = working
	check(t, p.Sweep(t.Context()))
	if !p.wantAllOrNothing() {
		t.Error("the link was not purged")
	}
}

func TestClicksThatArriveAfterAQuickPurgeAreErasedToo(t *testing.T) {
	p := newPurge(t, true, time.Minute)
	check(t, p.Sweep(t.Context()))
	p.click()
	p.now = p.now.Add(link.LatestClick)
	check(t, p.Sweep(t.Context()))
	if !p.wantAllOrNothing() {
		t.Error("the link was not purged")
	}
}
