package insight_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/click/clicktest"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/stats"
	"github.com/shorthop/shorthop/internal/stats/statstest"
	"github.com/shorthop/shorthop/internal/stats/tabular"
)

func inGermany(q insight.Question) insight.Question {
	q.Filter[click.Country] = "DE"
	return q
}

func TestABreakdownHasOnlyThePeriodsClicks(t *testing.T) {
	f := newFixture(t, statstest.Store(t))
	l := f.clicked(0, "a", "x")
	zone, err := time.LoadLocation("America/Los_Angeles")
	check(t, err)
	clicks := []click.Click{{At: time.Date(2026, 3, 22, 9, 0, 0, 0, zone), Link: l.Key, Team: l.Team, Country: "US"}}
	for visitor := range uint64(5) {
		clicks = append(clicks, click.Click{At: time.Date(2026, 3, 21, 18, 0, 0, 0, zone), Link: l.Key, Team: l.Team, Country: "DE", Visitor: (visitor + 1) << 60})
	}
	statstest.Load(t, f.store, clicks...)

	wantEverywhere := func(want string) {
		t.Helper()
		for _, period := range []insight.Period{
			{From: "2026-03-22", To: "2026-03-22", Zone: zone.String()},
			{From: "2026-03-21T20:00:00-07:00", To: "2026-03-22T20:00:00-07:00", Interval: "hour", Zone: zone.String()},
		} {
			q := insight.Question{Period: period}
			ofLink, linkErr := f.Link(t.Context(), member, l.Key, q)
			ofTag, tagErr := f.Team(t.Context(), member, insight.Scope{Tags: []string{"x"}}, q)
			ofTeam, teamErr := f.Team(t.Context(), member, insight.Scope{}, q)
			check(t, errors.Join(linkErr, tagErr, teamErr))
			for _, r := range []insight.Report{ofLink, ofTag, ofTeam} {
				same(t, "clicks, visitors, countries, estimated", fmt.Sprint(r.Clicks, r.DailyVisitors, r.Breakdowns[click.Country], r.Estimated), want)
			}
		}
	}
	wantEverywhere("1 1 [{US 1}] false")
	check(t, stats.Sweeper(f.store, -time.Hour)(t.Context()))
	wantEverywhere("1 1 [{DE 1}] true")
}

func TestAllTimeStartsWithTheFirstVisitAndHasImportedClicksBesideIt(t *testing.T) {
	f := newFixture(t, statstest.Store(t))
	imported := newLink("a", "x")
	imported.ImportedClicks = 40
	f.insert(imported)
	allTime := insight.Question{Period: insight.Period{From: insight.AllTime, To: "2026-03-20", Interval: "month", Zone: "Asia/Tokyo"}}
	r, err := f.Link(t.Context(), member, imported.Key, allTime)
	check(t, err)
	same(t, "months without any visit", len(r.Series), 1)

	first := time.Date(2019, 12, 31, 20, 0, 0, 0, time.UTC) // January in Tokyo
	statstest.Load(t, f.store, click.Click{At: first, Link: imported.Key, Team: imported.Team}, click.Click{At: now, Link: imported.Key, Team: imported.Team})
	for _, scope := range []insight.Scope{{}, {Tags: []string{"x"}}} {
		r, err := f.Team(t.Context(), member, scope, allTime)
		check(t, err)
		same(t, "all time", fmt.Sprint(r.From.Format(time.RFC3339), " ", len(r.Series), r.Series[0].Clicks, r.Clicks, *r.UndatedClicks), "2020-01-01T00:00:00+09:00 75 1 2 40")
	}
	r, err = f.Link(t.Context(), member, imported.Key, inGermany(allTime))
	check(t, err)
	same(t, "imported clicks under a filter", r.UndatedClicks, nil)

	allTime.Interval = "day"
	if _, err := f.Link(t.Context(), member, imported.Key, allTime); !fault.Is(err, fault.Invalid) {
		t.Errorf("six years by the day: %v", err)
	}
	allTime.Interval, allTime.To = "month", "2199-12-31"
	if r, err := f.Link(t.Context(), member, imported.Key, allTime); !fault.Is(err, fault.Invalid) {
		t.Errorf("all time up to a far end: %d clicks, %v", r.Clicks, err)
	}
}

func TestAPeriodUnderWayIsComparedWithAsMuchOfTheOneBefore(t *testing.T) {
	day := func(month time.Month, day, hour int) time.Time {
		return time.Date(2026, month, day, hour, 0, 0, 0, time.UTC)
	}
	week := stats.Range{From: day(3, 14, 0), To: day(3, 21, 0), Interval: stats.Daily}
	march := stats.Range{From: day(3, 1, 0), To: day(4, 1, 0), Interval: stats.Monthly}
	for _, c := range []struct {
		span          stats.Range
		now, from, to time.Time
	}{
		{week, day(5, 1, 0), day(3, 7, 0), day(3, 14, 0)},
		{week, day(3, 20, 9).Add(-time.Minute), day(3, 7, 0), day(3, 13, 9)},
		{march, day(3, 31, 0), day(2, 1, 0), day(3, 1, 0)},
		{week, day(3, 13, 0), time.Time{}, time.Time{}},
	} {
		got := c.span.Before(c.now)
		same(t, fmt.Sprint(c.span, " at ", c.now), []time.Time{got.From, got.To}, []time.Time{c.from, c.to})
	}
}

func TestADomainIsItsLinks(t *testing.T) {
	f := newFixture(t, statstest.Store(t))
	f.clicked(1, "a")
	other := newLink("a")
	other.Key.Domain = 5
	f.insert(other)
	statstest.Load(t, f.store, slices.Repeat([]click.Click{{At: now, Link: other.Key, Team: other.Team}}, 2)...)
	r, err := f.Team(t.Context(), member, insight.Scope{Domain: "sho.example"}, thatDay)
	check(t, err)
	same(t, "clicks", r.Clicks, 1)
	if _, err := f.Team(t.Context(), member, insight.Scope{Domain: "unknown.example"}, thatDay); err == nil {
		t.Error("an unknown domain has figures")
	}
}

func TestTooManyClicksRefuseAFilterAndEstimateAnEnd(t *testing.T) {
	f := newFixture(t, statstest.Store(t))
	l := newLink("a")
	f.insert(l)
	day := stats.DayOf(now)
	busy := stats.Rollup{Link: l.Key, Team: l.Team, Day: day}
	busy.AddQuarter(0, stats.Counts{Clicks: 1})
	busy.AddQuarter(stats.QuartersPerDay-1, stats.Counts{Clicks: tabular.MaxRecount + 1})
	check(t, f.store.Restore(t.Context(), []stats.Rollup{busy}))
	check(t, f.store.RestoreClicks(t.Context(), []click.Batch{clicktest.Batch(click.NewBatchID(now), click.Click{At: now, Link: l.Key, Team: l.Team})}))

	_, reportErr := f.Link(t.Context(), member, l.Key, inGermany(thatDay))
	_, latestErr := f.Latest(t.Context(), member, l.Key, inGermany(thatDay), 0)
	if !errors.Is(reportErr, stats.ErrTooManyClicks) || !errors.Is(latestErr, stats.ErrTooManyClicks) {
		t.Errorf("got %v and %v", reportErr, latestErr)
	}
	r, err := f.Link(t.Context(), member, l.Key, insight.Question{Period: insight.Period{From: "2026-03-21", To: "2026-03-21", Zone: "Asia/Kolkata"}})
	check(t, err)
	same(t, "clicks and estimated", fmt.Sprint(r.Clicks, r.Estimated), fmt.Sprint(tabular.MaxRecount+1, true))
}

func TestTheRestOfABreakdownIsNoFilter(t *testing.T) {
	f := newFixture(t, statstest.Store(t))
	q := thatDay
	q.Filter[click.Referrer] = stats.Other
	if _, err := f.Team(t.Context(), member, insight.Scope{}, q); err == nil || fault.From(err).Field != "referrer" {
		t.Errorf("got %v", err)
	}
}

func TestATeamsFeedHasItsOwnClicksWithExternalIDs(t *testing.T) {
	f, ctx := newFixture(t, statstest.Store(t)), t.Context()
	sent, theirs := newLink("sent"), newLink("theirs")
	sent.ExternalID, theirs.ExternalID, theirs.Team = "customer-7", "secret", outsider.Team
	f.insert(sent, theirs)
	for _, l := range []link.Link{sent, theirs, newLink("purged")} {
		statstest.Load(t, f.store, click.Click{At: now, Link: l.Key, Team: l.Team})
	}
	check(t, f.links.Delete(ctx, member, sent.Key))

	for _, c := range []struct {
		actor auth.Actor
		query insight.FeedQuery
		want  string // the codes and their IDs, or an error's code
	}{
		{member, insight.FeedQuery{}, "[sent=customer-7 purged=]"},
		{member, insight.FeedQuery{Code: "sent"}, "[sent=customer-7]"},
		{member, insight.FeedQuery{From: "2026-03-20", To: "2026-03-20", Domain: "sho.example"}, "[sent=customer-7 purged=]"},
		{member, insight.FeedQuery{From: "2026-03-21"}, "[]"},
		{member, insight.FeedQuery{Code: "theirs"}, "other_team"},
		{member, insight.FeedQuery{Code: "mistyped"}, "link_not_found"},
		{member, insight.FeedQuery{Team: &outsider.Team}, "other_team"},
		{auth.Actor{}, insight.FeedQuery{}, "unauthenticated"},
		{auth.System, insight.FeedQuery{}, "[sent=customer-7 theirs=secret purged=]"},
		{auth.System, insight.FeedQuery{Team: new(ref.Team(2))}, "[theirs=secret]"},
	} {
		page, err := f.Feed(ctx, c.actor, c.query)
		var clicks []string
		for _, e := range page.Clicks {
			clicks = append(clicks, e.Link.Code+"="+page.ExternalIDs[e.Link])
		}
		got := fmt.Sprint(clicks)
		if err != nil {
			got = fault.From(err).Code
		}
		same(t, fmt.Sprintf("%+v", c.query), got, c.want)
	}
}
