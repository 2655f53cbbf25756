package insight_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/backend/sqlite/sqlitetest"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
	"github.com/shorthop/shorthop/internal/stats"
	"github.com/shorthop/shorthop/internal/stats/statstest"
	"github.com/shorthop/shorthop/internal/testenv"
)

var (
	member   = auth.Actor{User: 1, Team: 1, Role: auth.Member}
	outsider = auth.Actor{User: 2, Team: 2, Role: auth.Member}
	thatDay  = insight.Question{Period: insight.Period{From: "2026-03-20", To: "2026-03-20"}}
)

type fixture struct {
	*insight.Service
	t     testing.TB
	links *linktest.Fixture
	store stats.Store
}

func newFixture(t testing.TB, store stats.Store) fixture {
	db := sqlitetest.Store(t)
	base, err := domain.ParseBaseURL("https://sho.example")
	check(t, err)
	links := linktest.New(link.Config{Store: db.Links(), Records: db.Records(), Domains: domain.NewRegistry(base, db.Records())})
	return fixture{insight.NewService(links.Service, links.Domains, store, slog.New(slog.DiscardHandler)), t, links, store}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func newLink(code string, tags ...string) link.Link {
	return link.Link{
		Key: ref.Link{Code: code}, Version: 1, Team: member.Team, CreatedAt: now, UpdatedAt: now,
		Options: link.Options{URL: "https://example.com/", Tags: tags},
	}
}

func (f fixture) insert(links ...link.Link) {
	f.t.Helper()
	_, err := f.links.Store.Insert(f.t.Context(), links)
	check(f.t, err)
}

// clicked stores a link with some clicks, all by one visitor.
func (f fixture) clicked(clicks int, code string, tags ...string) link.Link {
	f.t.Helper()
	l := newLink(code, tags...)
	f.insert(l)
	statstest.Load(f.t, f.store, slices.Repeat([]click.Click{{At: now, Link: l.Key, Team: l.Team}}, clicks)...)
	return l
}

func topOf(r insight.Report) (top []string) {
	for _, l := range r.TopLinks {
		top = append(top, fmt.Sprint(l.Link.Key.Code, " ", l.Clicks))
	}
	return top
}

func TestDaysAndHoursAreThoseOfTheAskedZone(t *testing.T) {
	f := newFixture(t, statstest.Store(t))
	key := f.clicked(0, "a").Key
	var clicks []click.Click
	for at := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC); at.Month() < time.May; at = at.Add(7 * time.Minute) {
		clicks = append(clicks, click.Click{At: at, Link: key})
	}
	statstest.Load(t, f.store, clicks...)

	// New York's clocks go forward in the period, Santiago's back at midnight, and Lord Howe's back by half an hour.
	for _, name := range []string{"UTC", "Asia/Kolkata", "Asia/Kathmandu", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Pacific/Kiritimati"} {
		zone, err := time.LoadLocation(name)
		check(t, err)
		for interval, layout := range map[string]string{"day": time.DateOnly, "hour": "2006-01-02 15 -07:00"} {
			want, got := map[string]int64{}, map[string]int64{}
			for _, c := range clicks {
				if date := c.At.In(zone).Format(time.DateOnly); "2026-03-05" <= date && date <= "2026-04-10" {
					want[c.At.In(zone).Format(layout)]++
				}
			}
			report, err := f.Link(t.Context(), member, key, insight.Question{Period: insight.Period{From: "2026-03-05", To: "2026-04-10", Interval: interval, Zone: name}})
			check(t, err)
			for _, point := range report.Series {
				got[point.Start.Format(layout)] = point.Clicks
			}
			same(t, name+" by "+interval, got, want)
			same(t, "points", len(report.Series), len(want))
		}
	}
}

func TestAnEveningClickCountsOnItsLocalDay(t *testing.T) {
	f := newFixture(t, statstest.Store(t))
	key := f.clicked(0, "a").Key
	statstest.Load(t, f.store, click.Click{At: time.Date(2026, 3, 20, 22, 0, 0, 0, time.FixedZone("", -4*3600)), Link: key})
	for day, want := range map[string]int64{"2026-03-20": 1, "2026-03-21": 0} {
		report, err := f.Link(t.Context(), member, key, insight.Question{Period: insight.Period{From: day, To: day, Zone: "America/New_York"}})
		check(t, err)
		same(t, day, []int64{report.Clicks, report.Series[0].Clicks, report.DailyVisitors, int64(len(report.Breakdowns[click.Country]))}, []int64{want, want, want, want})
	}
}

func TestOnlyTheTeamAndAdminsSeeStatistics(t *testing.T) {
	f, ctx := newFixture(t, statstest.Store(t)), t.Context()
	key := f.clicked(1, "a", "x").Key
	viewer := auth.Actor{User: 3, Team: member.Team, Role: auth.Viewer}
	for actor, want := range map[auth.Actor]string{viewer: "", auth.System: "", outsider: "other_team", {}: "unauthenticated"} {
		_, linkErr := f.Link(ctx, actor, key, thatDay)
		_, teamErr := f.Team(ctx, actor, insight.Scope{Team: &member.Team}, thatDay)
		_, tagErr := f.Team(ctx, actor, insight.Scope{Team: &member.Team, Tags: []string{"x"}}, thatDay)
		_, latestErr := f.Latest(ctx, actor, key, thatDay, 0)
		for _, err := range []error{linkErr, teamErr, tagErr, latestErr} {
			if (err == nil) != (want == "") || err != nil && fault.From(err).Code != want {
				t.Errorf("%+v got %v, want %q", actor, err, want)
			}
		}
		if page, err := f.Feed(ctx, actor, insight.FeedQuery{}); (err == nil && len(page.Clicks) == 1) != (want == "") {
			t.Errorf("%+v got the feed %+v, %v", actor, page, err)
		}
	}
	own, err := f.Team(ctx, outsider, insight.Scope{}, thatDay)
	check(t, err)
	same(t, "another team's clicks", own.Clicks, 0)
	if _, err := f.Feed(ctx, auth.System, insight.FeedQuery{Limit: insight.MaxFeedSize + 1}); !fault.Is(err, fault.Invalid) {
		t.Errorf("a page over the limit: %v", err)
	}
}

func TestATagIsTheLinksThatHaveItNow(t *testing.T) {
	f := newFixture(t, statstest.Store(t))
	f.clicked(1, "a", "sale")
	f.clicked(2, "b", "sale")
	later, deleted := f.clicked(4, "c"), f.clicked(8, "d", "sale")
	f.clicked(16, "e", "other")
	_, err := f.links.Edit(t.Context(), member, later.Key, link.Patch{AddTags: []string{"sale"}})
	check(t, errors.Join(err, f.links.Delete(t.Context(), member, deleted.Key)))

	for tag, want := range map[string]string{
		"sale":   "7 by 1: [c 4 b 2 a 1]",
		"unused": "0 by 0: []",
		"":       "31 by 1: [e 16 c 4 b 2 a 1]",
	} {
		r, err := f.Team(t.Context(), member, insight.Scope{Tags: []string{tag}}, thatDay)
		check(t, err)
		same(t, "tag "+tag, fmt.Sprint(r.Clicks, " by ", r.DailyVisitors, ": ", topOf(r)), want)
	}
}

// watchedStore notes the largest query.
type watchedStore struct {
	stats.Store
	mostLinks int
}

func (s *watchedStore) Read(ctx context.Context, q stats.Query) (stats.Result, error) {
	s.mostLinks = max(s.mostLinks, len(q.Links))
	return s.Store.Read(ctx, q)
}

func TestALargeTagIsReadInBoundedParts(t *testing.T) {
	testenv.SkipIfShort(t, "stores thousands of links")
	store := &watchedStore{Store: statstest.Store(t)}
	f := newFixture(t, store)
	links := make([]link.Link, stats.MaxLinks+10)
	var clicks []click.Click
	for i := range links {
		links[i] = newLink(fmt.Sprint(i), "big")
		if links[i].CreatedAt = now.Add(time.Duration(i) * time.Second); i%1000 == 0 {
			clicks = append(clicks, click.Click{At: now, Link: links[i].Key})
		}
	}
	f.insert(links...)
	statstest.Load(t, store, append(clicks, clicks[0])...)

	r, err := f.Team(t.Context(), member, insight.Scope{Tags: []string{"big"}}, thatDay)
	check(t, err)
	same(t, "clicks, visitors and top links", fmt.Sprint(r.Clicks, r.DailyVisitors, len(r.TopLinks), topOf(r)[:1]), "22 1 10 [0 2]")
	if store.mostLinks > stats.MaxLinks {
		t.Errorf("%d links in one query", store.mostLinks)
	}
}

func TestCountsIncludeImportedClicks(t *testing.T) {
	f := newFixture(t, statstest.Store(t))
	imported := f.clicked(2, "a")
	imported.ImportedClicks = 40
	statstest.Load(t, f.store, click.Click{At: now, Link: imported.Key, Agent: click.Agent{Bot: true}})
	counts, ok := f.Counts(t.Context(), []link.Link{newLink("new"), imported})
	same(t, "known", ok, true)
	same(t, "counts", counts, []stats.Counts{{}, {Clicks: 42, Bots: 1}})
}

type hungStore struct{ stats.Store }

func (hungStore) Totals(ctx context.Context, _ []ref.Link) ([]stats.Totals, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestCountsAreAbsentWhileTheStoreHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		_, ok := newFixture(t, hungStore{}).Counts(t.Context(), []link.Link{newLink("a")})
		if ok || time.Since(start) > time.Second {
			t.Errorf("got %v after %v", ok, time.Since(start))
		}
	})
}

func TestCSVHoldsEveryFigureAndNoFormula(t *testing.T) {
	f := newFixture(t, statstest.Store(t))
	l := f.clicked(0, "-a")
	statstest.Load(t, f.store, click.Click{
		At: now, Link: l.Key, Team: l.Team, Variant: "=2+3,x", Country: "NP", Agent: click.Agent{Device: "Mobile", System: "iOS"},
	})
	report, err := f.Team(t.Context(), member, insight.Scope{}, thatDay)
	check(t, err)
	page, err := f.Feed(t.Context(), auth.System, insight.FeedQuery{})
	check(t, err)

	var out strings.Builder
	check(t, errors.Join(f.WriteCSV(&out, report), f.WriteFeedCSV(&out, page, func(id ref.Team) string { return fmt.Sprint("@team", id) })))
	same(t, "the files", out.String(), `section,name,clicks,bots,daily_visitors
total,,1,0,1
day,2026-03-20T00:00:00Z,1,0,
country,NP,1,,
referrer,(direct),1,,
device,Mobile,1,,
browser,(unknown),1,,
system,iOS,1,,
variant,"'=2+3,x",1,,
source,link,1,,
link,https://sho.example/-a,1,,
id,time,domain,code,team,bot,country,referrer,device,browser,system,variant,external_id,source,city
`+page.Clicks[0].ID+`,2026-03-20T22:10:00Z,sho.example,'-a,'@team1,false,NP,,Mobile,,iOS,"'=2+3,x",,,
`)
}
