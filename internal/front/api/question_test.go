package api_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/front/api/apitest"
	"github.com/shorthop/shorthop/internal/stats"
)

// everyScope returns the statistics of a link, of its tag and of its team, which has no other.
func everyScope(t *testing.T, s *apitest.Server, l client.Link, period client.Period) []client.Stats {
	t.Helper()
	return []client.Stats{
		must(s.Admin.LinkStats(t.Context(), l.Ref(), period))(t),
		must(s.Admin.TeamStats(t.Context(), client.Scope{Tag: l.Tags[0]}, period))(t),
		must(s.Admin.TeamStats(t.Context(), client.Scope{}, period))(t),
	}
}

func linkCSV(t *testing.T, s *apitest.Server, l client.Link, period client.Period) string {
	t.Helper()
	var table strings.Builder
	check(t, s.Admin.LinkStatsCSV(t.Context(), &table, l.Ref(), period))
	return table.String()
}

// visitedInLosAngeles has 5 visits from Germany at 18:00 on one day there, and 1 from the US at 09:00 on the next. All are on one UTC day.
func visitedInLosAngeles(t *testing.T) (_ *apitest.Server, _ client.Link, second time.Time) {
	s := apitest.Start(t)
	made := create(t, s.Admin, client.NewLink{URL: target, Tags: []string{"spring"}})
	second = time.Date(2025, 3, 22, 0, 0, 0, 0, must(time.LoadLocation("America/Los_Angeles"))(t))
	for visitor := range uint64(5) {
		s.Visit(t, made, click.Click{At: second.Add(-6 * time.Hour).UTC(), Agent: person, Country: "DE", Visitor: (visitor + 1) * 0x9e3779b97f4a7c15})
	}
	s.Visit(t, made, click.Click{At: second.Add(9 * time.Hour).UTC(), Agent: person, Country: "US", Visitor: 7})
	return s, made, second
}

func TestABreakdownHoldsNoClickFromOutsideItsPeriod(t *testing.T) {
	t.Parallel()
	s, made, day := visitedInLosAngeles(t)
	zone := day.Location().String()
	for _, period := range []client.Period{
		{From: "2025-03-22", To: "2025-03-22", TimeZone: zone},
		{From: "2025-03-21T19:00:00-07:00", To: "2025-03-22T19:00:00-07:00", Interval: "hour", TimeZone: zone},
	} {
		for _, got := range everyScope(t, s, made, period) {
			equal(t, []any{got.Clicks, got.DailyVisitors, got.Countries, got.Estimated}, []any{int64(1), int64(1), []client.Count{{Name: "US", Clicks: 1}}, false})
		}
		if table := linkCSV(t, s, made, period); strings.Contains(table, "estimated") {
			t.Errorf("got %s", table)
		}
	}
}

func TestAnswersSayWhatTheyLackOnceSingleClicksAreGone(t *testing.T) {
	t.Parallel()
	s, made, day := visitedInLosAngeles(t)
	s.DropSingleClicks(t)
	period := client.Period{From: "2025-03-22", To: "2025-03-22", TimeZone: day.Location().String()}
	for _, got := range everyScope(t, s, made, period) {
		equal(t, []any{got.Clicks, got.DailyVisitors, len(got.Countries), got.Estimated}, []any{int64(1), int64(1), 1, true})
	}
	contains(t, linkCSV(t, s, made, period), "\nestimated,true,")

	period.Filter.Country = "US"
	for _, got := range everyScope(t, s, made, period) {
		if got.Clicks != 0 || !got.FilteredSince.After(day) {
			t.Errorf("got %d clicks since %v", got.Clicks, got.FilteredSince)
		}
	}
	contains(t, linkCSV(t, s, made, period), "\nfilter,country=US,,,\nfiltered_since,20")
}

func TestEachDimensionIsAFilter(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	made := create(t, s.Admin, client.NewLink{URL: target})
	const name = "a, b&c"
	for d := range click.Dimensions {
		var c click.Click
		*c.Values()[d] = name
		s.Visit(t, made, c)
	}
	for d := range click.Dimensions {
		filter := "?" + d.Name() + "=" + url.QueryEscape(name)
		for _, path := range []string{"/stats", "/links/" + made.Code + "/stats"} {
			equal(t, decode[client.Stats](t, send(t, s, s.AdminKey, "GET /api/v1"+path+filter, ""), 200).Clicks, 1)
		}
		latest := decode[struct{ Clicks []map[string]string }](t, send(t, s, s.AdminKey, "GET /api/v1/links/"+made.Code+"/clicks"+filter, ""), 200).Clicks
		equal(t, latest, []map[string]string{{"time": latest[0]["time"], d.Name(): name}})
	}
	problem := wantProblem(t, errorOf(s.Admin.LinkStats(t.Context(), made.Ref(), client.Period{Filter: client.Dimensions{Referrer: stats.Other}})), 400, "invalid_referrer")
	contains(t, problem.Detail, "cannot be a filter")
}

func TestFiltersCombine(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	made := create(t, s.Admin, client.NewLink{URL: target, Tags: []string{"x"}})
	s.Visit(t, made,
		click.Click{Country: "DE", Referrer: "a.example"}, click.Click{Country: "DE", Source: click.SourceQR}, click.Click{Country: "FR"})
	for _, got := range everyScope(t, s, made, client.Period{Filter: client.Dimensions{Country: "DE", Source: "link"}}) {
		equal(t, []any{got.Clicks, got.Referrers, got.FilteredSince}, []any{int64(1), []client.Count{{Name: "a.example", Clicks: 1}}, time.Time{}})
	}
}

func TestAllTimeByTheMonthShowsImportedClicksBesideIt(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	must(s.Admin.Import(t.Context(), strings.NewReader("code,url,clicks,tags\nold,https://example.com/,40,x\n"), client.ImportOptions{}))(t)
	old := must(s.Admin.Link(t.Context(), client.Code("old")))(t)
	month := func(m time.Month) time.Time { return time.Date(2021, m, 1, 0, 0, 0, 0, time.UTC) }
	s.Visit(t, old, click.Click{At: month(2).AddDate(0, 0, 9)}, click.Click{At: month(4)})

	period := client.Period{From: client.AllTime, To: "2021-04-15", Interval: "month"}
	for _, got := range everyScope(t, s, old, period) {
		equal(t, got.Series, []client.Point{{Start: month(2), Clicks: 1}, {Start: month(3)}, {Start: month(4), Clicks: 1}})
		equal(t, []any{got.Interval, got.Clicks, got.UndatedClicks}, []any{"month", int64(2), new(int64(40))})
	}
	equal(t, send(t, s, s.AdminKey, "GET /api/v1/stats?interval=month", "").header.Get("Content-Type"), "application/json; interval=month")
	contains(t, linkCSV(t, s, old, period), "\nundated,,40,,\nmonth,2021-02-01T00:00:00Z,1,0,\n")
}

func TestThePeriodBeforeComesOnRequest(t *testing.T) {
	t.Parallel()
	s, made, day := visitedInLosAngeles(t)
	period := client.Period{From: "2025-03-22", To: "2025-03-22", TimeZone: day.Location().String()}
	equal(t, must(s.Admin.LinkStats(t.Context(), made.Ref(), period))(t).Previous, nil)
	period.Compare = true
	for _, got := range everyScope(t, s, made, period) {
		equal(t, got.Previous, &client.PreviousPeriod{From: day.AddDate(0, 0, -1), To: day, Clicks: 5})
	}
	contains(t, linkCSV(t, s, made, period), "\nprevious,2025-03-21T00:00:00-07:00/2025-03-22T00:00:00-07:00,5,0,\n")
}

func TestOneDomainHasItsOwnFiguresAndEachFileItsOwnName(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	must(s.Admin.CreateDomain(t.Context(), client.NewDomain{Host: "go.example"}))(t)
	s.Visit(t, create(t, s.Admin, client.NewLink{URL: target, Alias: "menu"}), click.Click{})
	s.Visit(t, create(t, s.Admin, client.NewLink{URL: target, Alias: "menu", Domain: "go.example"}), click.Click{}, click.Click{})
	for host, clicks := range map[string]int64{"": 3, "sho.example": 1, "go.example": 2} {
		equal(t, must(s.Admin.TeamStats(t.Context(), client.Scope{Domain: host}, client.Period{}))(t).Clicks, clicks)
	}
	wantProblem(t, errorOf(s.Admin.TeamStats(t.Context(), client.Scope{Domain: "no.example"}, client.Period{})), 400, "unknown_domain")

	for path, name := range map[string]string{
		"/stats?":                              "team-admin-2025-03-01-to-2025-03-07.csv",
		"/stats?tag=spring&country=DE&":        "tag-spring-2025-03-01-to-2025-03-07-filtered.csv",
		"/links/menu/stats?domain=go.example&": "link-go-example-menu-2025-03-01-to-2025-03-07.csv",
	} {
		got := send(t, s, s.AdminKey, "GET /api/v1"+path+"format=csv&from=2025-03-01&to=2025-03-07", "")
		equal(t, got.header.Get("Content-Disposition"), "attachment; filename="+name)
	}
	equal(t, send(t, s, s.AdminKey, "GET /api/v1/stats", "").header.Values("Content-Disposition"), nil)
}
