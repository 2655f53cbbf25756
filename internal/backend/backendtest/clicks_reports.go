package backendtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/stats"
	"github.com/shorthop/shorthop/internal/testenv"
)

// question is a request, and the links that it is about: all of clickTeam's if there are none.
type question struct {
	stats.Request
	links []ref.Link
}

// someQuestion picks a period in or around that of [someClicks], a zone, some links and often a filter.
func someQuestion(t *testing.T, random *rand.Rand, start time.Time, clicks []click.Click) question {
	zones := []string{"UTC", "Asia/Kolkata", "Asia/Kathmandu", "America/Los_Angeles", "Pacific/Kiritimati", "Pacific/Pago_Pago", "America/St_Johns"}
	zone, err := time.LoadLocation(zones[random.IntN(len(zones))])
	wantNoError(t, err)
	interval := []stats.Interval{stats.Hourly, stats.Hourly, stats.Daily, stats.Daily, stats.Monthly}[random.IntN(5)]
	from := start.Add(time.Duration(random.Int64N(int64(clickedFor))) - 6*time.Hour).In(zone)
	to := from.Add(time.Duration(random.Int64N(1 + random.Int64N(int64(clickedFor)))))
	q := question{Request: stats.Request{Range: stats.Range{From: interval.Start(from), To: interval.Next(to), Interval: interval}, Top: 3}}
	q.Previous = q.Range.Before(q.Range.To)

	links := clickedLinks(clicks)
	first := random.IntN(len(links))
	q.links = [][]ref.Link{nil, links[first : first+1], links[first:]}[random.IntN(3)]
	for range random.IntN(3) {
		d := click.Dimension(random.IntN(int(click.Dimensions)))
		q.Filter[d] = nameIn(d, &clicks[random.IntN(len(clicks))])
	}
	return q
}

// nameIn returns the name of a click's row in a breakdown, or nothing if it has none.
func nameIn(d click.Dimension, c *click.Click) string {
	if value := *c.Values()[d]; value != "" {
		return value
	}
	return d.Blank()
}

// picks reports whether a click is of the question's links, and fits its filter.
func (q *question) picks(c *click.Click) bool {
	for d := range click.Dimensions {
		if q.Filter[d] != "" && q.Filter[d] != nameIn(d, c) {
			return false
		}
	}
	return slices.Contains(q.links, c.Link) || len(q.links) == 0 && c.Team == clickTeam
}

// report reads the links in two parts, as a large tag's are.
func (q *question) report(t *testing.T, s stats.Store) stats.Report {
	t.Helper()
	summary, half := stats.NewSummary(q.Request), len(q.links)/2
	if half > 0 {
		wantNoError(t, summary.Read(t.Context(), s, clickTeam, q.links[:half]))
	}
	wantNoError(t, summary.Read(t.Context(), s, clickTeam, q.links[half:]))
	return summary.Report()
}

// reportFigures is a report in a form that can be compared, and worked out with nothing but maps.
type reportFigures struct {
	Total, Previous stats.Counts
	Series          map[int64]stats.Counts // by the Unix time of a point's start
	Names           map[namedIn]int64
	Visitors        int64
	Top             []stats.LinkClicks
}

func figuresIn(r stats.Report) reportFigures {
	f := reportFigures{Total: r.Counts, Series: map[int64]stats.Counts{}, Names: map[namedIn]int64{}, Visitors: r.DailyVisitors, Top: r.Top}
	if r.Previous != nil {
		f.Previous = r.Previous.Counts
	}
	for _, point := range r.Series {
		if point.Visits() > 0 {
			f.Series[point.Start.Unix()] = point.Counts
		}
	}
	for d := range click.Dimensions {
		for _, row := range r.Breakdowns[d] {
			f.Names[namedIn{d, row.Name}] = row.Clicks
		}
	}
	return f
}

func between(c *click.Click, span stats.Range) bool {
	return !c.At.Before(span.From) && c.At.Before(span.To)
}

// count answers the question from the clicks themselves.
func (q *question) count(clicks []click.Click) reportFigures {
	f := reportFigures{Series: map[int64]stats.Counts{}, Names: map[namedIn]int64{}}
	links, visitors := map[ref.Link]int64{}, map[stats.Day]*stats.Visitors{}
	for i := range clicks {
		c := &clicks[i]
		if q.picks(c) && between(c, q.Previous) {
			f.Previous.Add(stats.CountsOf(c))
		}
		if !q.picks(c) || !between(c, q.Range) {
			continue
		}
		start := q.Range.Interval.Start(c.At.In(q.Range.From.Location())).Unix()
		point := f.Series[start]
		point.Add(stats.CountsOf(c))
		f.Series[start] = point
		if f.Total.Add(stats.CountsOf(c)); c.Bot {
			continue
		}
		links[c.Link]++
		for d := range click.Dimensions {
			if name := nameIn(d, c); name != "" {
				f.Names[namedIn{d, name}]++
			}
		}
		day := stats.DayOf(c.At)
		if visitors[day] == nil {
			visitors[day] = new(stats.Visitors)
		}
		visitors[day].Add(c.Visitor)
	}
	for d := range click.Dimensions {
		if blank := (namedIn{d, d.Blank()}); d.Optional() && f.Names[blank] == f.Total.Clicks {
			delete(f.Names, blank)
		}
	}
	for day, sketch := range visitors {
		people := slices.DeleteFunc(slices.Clone(clicks), func(c click.Click) bool {
			return c.Bot || stats.DayOf(c.At) != day || !q.picks(&c) || !between(&c, q.Range)
		})
		f.Visitors += min(sketch.Count(), int64(len(people)))
	}
	for link, n := range links {
		f.Top = append(f.Top, stats.LinkClicks{Link: link, Clicks: n})
	}
	f.Top = stats.Rank(f.Top, q.Top)
	return f
}

// wantExactReports compares random reports, and a link's latest clicks, with a plain count over the same clicks.
func wantExactReports(t *testing.T, s stats.Store, start time.Time, clicks []click.Click, questions int) {
	t.Helper()
	random := seededRandom()
	for range questions {
		q := someQuestion(t, random, start, clicks)
		what, report := fmt.Sprintf("%+v", q), q.report(t, s)
		wantSame(t, what, figuresIn(report), q.count(clicks))
		wantSame(t, what+" is estimated, incomplete or not compared", report.Estimated || !report.FilteredSince.IsZero() || report.Previous == nil, false)
		if len(q.links) != 1 {
			continue
		}
		const limit = 4
		want := slices.DeleteFunc(slices.Clone(clicks), func(c click.Click) bool { return c.Bot || !q.picks(&c) || !between(&c, q.Range) })
		slices.SortFunc(want, func(a, b click.Click) int { return b.At.Compare(a.At) })
		got, err := s.Latest(t.Context(), stats.Query{Links: q.links, From: q.Range.From, To: q.Range.To, Filter: q.Filter}, limit)
		wantNoError(t, err)
		wantSame(t, "the latest of "+what, got, want[:min(len(want), limit)])
	}
}

// loadInStages leaves some clicks in each form that a store has: a scan may compact those before it.
func loadInStages(t *testing.T, s stats.Store, clicks []click.Click) {
	t.Helper()
	for stage := range slices.Chunk(clicks, len(clicks)/3) {
		scanRollups(t, s)
		loadBatches(t, s, batchesOf(stage, 300)...)
	}
}

func clicksMakeExactReports(t *testing.T, s stats.Store) {
	start := clickStart()
	clicks := someClicks(seededRandom(), start, 1500)
	loadInStages(t, s, clicks)
	wantExactReports(t, s, start, clicks, 60)
}

func clicksAddUpWithoutSingles(t *testing.T, s stats.Store) {
	start, random := clickStart(), seededRandom()
	clicks := someClicks(random, start, 900)
	loadInStages(t, s, clicks)
	sweepClicks(t, s, time.Now())

	estimates := 0
	for range 30 {
		q := someQuestion(t, random, start, clicks)
		q.Filter = stats.Filter{}
		report, want := q.report(t, s), q.count(clicks)
		got, what := figuresIn(report), fmt.Sprintf("%+v", q)
		if report.Estimated {
			estimates++
			got.Names, got.Visitors = want.Names, want.Visitors
		}
		wantSame(t, what, got, want)
		wantSame(t, "has visitors, and no more than clicks", min(1, report.Clicks) <= report.DailyVisitors && report.DailyVisitors <= report.Clicks, true)
		for d := range click.Dimensions {
			var sum int64
			for _, row := range report.Breakdowns[d] {
				sum += row.Clicks
			}
			if sum > report.Clicks || sum < report.Clicks && d.Blank() != "" && (sum > 0 || !d.Optional()) {
				t.Errorf("%s: %s add up to %d of %d clicks", what, d.Plural(), sum, report.Clicks)
			}
		}
	}
	wantSame(t, "some reports were estimated", estimates > 0, true)
}

func clicksSaySinceWhenAFilterHolds(t *testing.T, s stats.Store) {
	start := clickStart()
	old, recent := personAt(start.Add(20*time.Minute), "a", 1), personAt(start.Add(49*time.Hour), "a", 1)
	loadBatches(t, s, batchesOf([]click.Click{old}, 1)...)
	sweepClicks(t, s, time.Now().Add(time.Hour))
	loadBatches(t, s, batchesOf([]click.Click{recent}, 1)...)

	for _, links := range [][]ref.Link{nil, {old.Link}} {
		q := question{links: links}
		q.Filter[click.Country] = click.Country.Blank()
		q.Range = stats.Range{From: start, To: start.Add(clickedFor), Interval: stats.Daily}
		report := q.report(t, s)
		wantSame(t, "clicks that are kept", report.Clicks, 1)
		wantSame(t, "complete since", report.FilteredSince, start.Add(30*time.Minute))

		q.Range.From = start.Add(24 * time.Hour)
		q.Previous = q.Range.Before(q.Range.To)
		report = q.report(t, s)
		wantSame(t, "a later period is complete", report.FilteredSince.IsZero(), true)
		wantSame(t, "but the one before it is not", report.Previous, nil)
	}
}

// A filter's top links have exact counts, even among more links than a store tells apart at once.
func clicksRankFilteredLinks(t *testing.T, s stats.Store) {
	testenv.SkipIfShort(t, "loads the clicks of many links")
	start := clickStart()
	var clicks []click.Click
	for i := range 3 * stats.MaxLinks {
		clicks = append(clicks, personAt(start.Add(time.Duration(i)*time.Second), fmt.Sprint("tail", i), 1))
		if i%(stats.MaxLinks/4) == 0 || i > 3*stats.MaxLinks-5 {
			clicks = append(clicks, personAt(clicks[len(clicks)-1].At, "zenith", 1))
		}
	}
	loadBatches(t, s, batchesOf(clicks, click.MaxBatchClicks)...)
	scanRollupsBy(t, s, 5000) // A store may compact its clicks for a scan.
	got, err := s.Recount(t.Context(), stats.Query{Team: clickTeam, From: start, To: start.Add(clickedFor), Top: 1})
	wantNoError(t, err)
	wantSame(t, "the top link", got.Top, []stats.LinkClicks{{Link: ref.Link{Code: "zenith"}, Clicks: int64(len(clicks) - 3*stats.MaxLinks)}})
	wantSame(t, "scanned clicks", len(scanClicks(t, s)), len(clicks))
}

func scanClicks(t *testing.T, s stats.Store) (clicks []click.Click) {
	t.Helper()
	for cursor := ""; ; {
		page, err := s.ScanClicks(t.Context(), cursor)
		wantNoError(t, err)
		for _, e := range eventsOf(page.Batches...) {
			clicks = append(clicks, e.Click)
		}
		if cursor = page.Next; cursor == "" {
			return clicks
		}
	}
}

func clicksComeInFilteredFeed(t *testing.T, s stats.Store) {
	start := clickStart()
	batches := batchesOf(someClicks(seededRandom(), start, 200), 50)
	loadBatches(t, s, batches[:3]...)
	from, to := start.Add(20*time.Hour), start.Add(40*time.Hour)
	cases := []struct {
		filter stats.FeedFilter
		picks  func(stats.FeedClick) bool
		cursor string
	}{
		{filter: stats.FeedFilter{Team: new(ref.NoTeam)}, picks: func(e stats.FeedClick) bool { return e.Team == ref.NoTeam }},
		{filter: stats.FeedFilter{Team: new(clickTeam + 1)}, picks: func(stats.FeedClick) bool { return false }},
		{filter: stats.FeedFilter{Domain: new(ref.Domain(1))}, picks: func(e stats.FeedClick) bool { return e.Link.Domain == 1 }},
		{filter: stats.FeedFilter{Domain: new(ref.Domain(0)), Code: "a"}, picks: func(e stats.FeedClick) bool { return e.Link == ref.Link{Code: "a"} }},
		{filter: stats.FeedFilter{From: from, To: to}, picks: func(e stats.FeedClick) bool { return !e.At.Before(from) && e.At.Before(to) }},
	}
	for _, loaded := range [][]click.Batch{batches[:3], batches[3:]} {
		loadBatches(t, s, loaded...)
		for i := range cases {
			c := &cases[i]
			var got []stats.FeedClick
			got, c.cursor = readFilteredFeed(t, s, stats.FeedQuery{Cursor: c.cursor, Limit: 20, FeedFilter: c.filter})
			wantSame(t, fmt.Sprint("filter ", i), got, slices.DeleteFunc(eventsOf(loaded...), func(e stats.FeedClick) bool { return !c.picks(e) }))
			wantSame(t, "the cursor has moved", c.cursor != "", true)
		}
	}
}
