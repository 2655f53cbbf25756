package backendtest

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/click/clicktest"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/stats"
)

// ClickStore tests a [stats.Store]. open returns an empty one each time.
func ClickStore(t *testing.T, open func(*testing.T) stats.Store) {
	behaviours[stats.Store]{
		"every click is in every figure":                clicksAddUp,
		"figures hold over many loads":                  clicksAddUpOverLoads,
		"a batch counts once however it comes":          clicksCountOnce,
		"equal clicks in two batches count twice":       clicksMayBeEqual,
		"racing workers count a batch once":             clicksSurviveRaces,
		"a viral link is counted exactly":               clicksGoViral,
		"a flood of referrers is capped":                clicksCapReferrers,
		"a long period of many links is one sum":        clicksSumLongPeriods,
		"a read ends with its context":                  clicksReadEndsWithContext,
		"top links stand out of a long tail":            clicksRankLinks,
		"the feed gives each click once, in order":      clicksComeInFeed,
		"a filtered feed gives each of its clicks once": clicksComeInFilteredFeed,
		"the pages of a list give each click once":      clicksComeInPages,
		"any report equals a plain count":               clicksMakeExactReports,
		"reports add up without single clicks":          clicksAddUpWithoutSingles,
		"a filter says since when it holds":             clicksSaySinceWhenAFilterHolds,
		"a recount ranks a long tail":                   clicksRankFilteredLinks,
		"a link takes its clicks to another team":       func(t *testing.T, s stats.Store) { clicksFollowMoves(t, s, open(t)) },
		"a bad cursor is refused":                       clicksRefuseBadCursors,
		"erasing a link spares the others":              clicksErase,
		"a sweep takes single clicks only":              clicksSweep,
		"an unknown dimension is kept":                  clicksKeepUnknownDimensions,
		"a scan restores to the same figures":           func(t *testing.T, s stats.Store) { clicksRestore(t, s, open(t)) },
	}.run(t, open)
}

func clicksAddUp(t *testing.T, s stats.Store) {
	start := clickStart()
	wantCounted(t, s, start, nil)
	loadBatches(t, s)

	clicks := someClicks(seededRandom(), start, 2000)
	loadBatches(t, s, batchesOf(clicks, 300)...)
	wantCounted(t, s, start, clicks)
}

func clicksAddUpOverLoads(t *testing.T, s stats.Store) {
	start := clickStart()
	clicks := someClicks(seededRandom(), start, 1500)
	for i, batch := range batchesOf(clicks, 20) {
		if loadBatches(t, s, batch); i%25 == 24 {
			wantCounted(t, s, start, clicks[:20*(i+1)])
		}
	}
}

func clicksCountOnce(t *testing.T, s stats.Store) {
	start := clickStart()
	clicks := someClicks(seededRandom(), start, 400)
	b := batchesOf(clicks, 100)
	b[3] = clicktest.Batch(click.DeriveBatchID([]byte("a log"), 0), clicks[300:]...)
	loadBatches(t, s, b[0], b[1], b[0])
	loadBatches(t, s, b[0], b[1], b[0])
	loadBatches(t, s, b[2], b[1])
	loadBatches(t, s, b[3])
	loadBatches(t, s, b...)
	wantCounted(t, s, start, clicks)
	events, _ := readFeed(t, s, "", 1000)
	wantSame(t, "clicks in the feed", len(events), len(clicks))
}

func clicksMayBeEqual(t *testing.T, s stats.Store) {
	start := clickStart()
	one := someClicks(seededRandom(), start, 1)
	two := slices.Repeat(one, 2)
	loadBatches(t, s, batchesOf(two, 2)...)
	loadBatches(t, s, batchesOf(two, 2)...)
	wantCounted(t, s, start, slices.Repeat(one, 4))
}

func clicksSurviveRaces(t *testing.T, s stats.Store) {
	start := clickStart()
	clicks := someClicks(seededRandom(), start, 30*storeRacers)
	b := batchesOf(clicks, 30)
	raceAll(func(i int) {
		if err := s.Load(t.Context(), []click.Batch{b[i], b[(i+1)%len(b)], b[0]}); err != nil {
			t.Error(err)
		}
	})
	wantCounted(t, s, start, clicks)
}

// personAt returns a person's click on a link of clickTeam.
func personAt(at time.Time, code string, visitor uint64) click.Click {
	return click.Click{At: at, Link: ref.Link{Code: code}, Team: clickTeam, Visitor: visitor}
}

func clicksGoViral(t *testing.T, s stats.Store) {
	start, random := clickStart(), seededRandom()
	clicks := make([]click.Click, 30_000)
	for i := range clicks {
		clicks[i] = personAt(start.Add(time.Duration(i)*time.Second), "viral", random.Uint64())
	}
	for _, batch := range batchesOf(clicks, 7000) {
		loadBatches(t, s, batch)
	}
	links := []ref.Link{clicks[0].Link}
	wantTotals(t, s, links, clicks)
	wantAnswer(t, s, stats.Query{Links: links, From: start, To: start.Add(time.Hour), Top: 1}, clicks)
	latest, err := s.Latest(t.Context(), stats.Query{Links: links, From: start, To: start.Add(2 * time.Hour)}, 2)
	wantNoError(t, err)
	wantSame(t, "the latest clicks", latest, []click.Click{clicks[7199], clicks[7198]})
}

func clicksCapReferrers(t *testing.T, s stats.Store) {
	const spam, genuine = 12_000, 500
	start := clickStart()
	clicks := slices.Repeat([]click.Click{personAt(start, "a", 1)}, spam+genuine)
	for i := range clicks {
		if clicks[i].Referrer = "example.com"; i < spam {
			clicks[i].Referrer = fmt.Sprintf("spam%d.example", i)
		}
	}
	for _, batch := range batchesOf(clicks, 4000) {
		loadBatches(t, s, batch)
	}

	for _, links := range [][]ref.Link{{clicks[0].Link}, nil} {
		got, err := s.Read(t.Context(), stats.Query{Links: links, Team: clickTeam, From: start, To: start.Add(time.Hour)})
		wantNoError(t, err)
		wantSame(t, "days", len(got.Days), 1)
		wantSame(t, "referrers", got.Days[0].Breakdowns.Of(click.Referrer).Top(1),
			[]stats.Count{{Name: "example.com", Clicks: genuine}, {Name: stats.Other, Clicks: spam}})
	}
	for _, r := range scanRollups(t, s) {
		if n := len(r.Breakdowns.Of(click.Referrer).Top(spam)); n > stats.MaxReferrers+1 {
			t.Errorf("a rollup has %d referrers", n)
		}
	}
}

// Every click has a referrer of its own, so an answer that kept each day's names would grow with links times days.
func clicksSumLongPeriods(t *testing.T, s stats.Store) {
	const links, days, rare = 30, 100, 2
	end := clickStart()
	from := end.AddDate(0, 0, -days)
	var clicks []click.Click
	for i := range links * days {
		c := personAt(from.AddDate(0, 0, i/links), fmt.Sprint(i%links), 1)
		for nth := range rare + 1 {
			if c.Referrer = "example.com"; nth < rare {
				c.Referrer = fmt.Sprintf("site%d-%d.example", i, nth)
			}
			clicks = append(clicks, c)
		}
	}
	loadBatches(t, s, batchesOf(clicks[:len(clicks)/2], 1000)...)
	scanRollups(t, s) // after which a store may hold the first half in another form
	loadBatches(t, s, batchesOf(clicks[len(clicks)/2:], 1000)...)

	for _, asked := range [][]ref.Link{clickedLinks(clicks), nil} {
		got, err := s.Read(t.Context(), stats.Query{Links: asked, Team: clickTeam, From: from, To: end, Top: 1})
		wantNoError(t, err)
		wantSame(t, "days", len(got.Days), days)
		wantSame(t, "top link", got.Top, []stats.LinkClicks{{Link: clicks[0].Link, Clicks: days * (rare + 1)}})
		referrers := got.WholeDays.Of(click.Referrer)
		wantSame(t, "referrers", referrers.Top(1),
			[]stats.Count{{Name: "example.com", Clicks: links * days}, {Name: stats.Other, Clicks: links * days * rare}})
		names := len(referrers.Top(len(clicks)))
		for _, day := range got.Days {
			wantSame(t, "a day's clicks", day.Sum().Clicks, links*(rare+1))
			names += len(day.Breakdowns.Of(click.Referrer).Top(len(clicks)))
		}
		wantSame(t, "the answer names every referrer", names >= links*days*rare, false)
	}
}

func clicksReadEndsWithContext(t *testing.T, s stats.Store) {
	start := clickStart()
	clicks := someClicks(seededRandom(), start, 100)
	loadBatches(t, s, batchesOf(clicks, 100)...)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, links := range [][]ref.Link{clickedLinks(clicks), nil} {
		_, err := s.Read(ctx, stats.Query{Links: links, Team: clickTeam, From: start, To: start.Add(clickedFor), Top: 1})
		wantError(t, "a report", err, context.Canceled)
	}
	_, err := s.Feed(ctx, stats.FeedQuery{Limit: 10})
	wantError(t, "the feed", err, context.Canceled)
}

func clicksRankLinks(t *testing.T, s stats.Store) {
	start := clickStart()
	var all []click.Click
	for round := range 6 {
		at := start.Add(time.Duration(round) * 7 * time.Hour)
		var clicks []click.Click
		for i := range 400 {
			clicks = append(clicks, personAt(at, fmt.Sprintf("tail-%d-%d", round, i), 1))
		}
		for range 3 * round {
			clicks = append(clicks, personAt(at, "rising", 1))
		}
		clicks = append(clicks, slices.Repeat([]click.Click{personAt(at, "steady", 1)}, 5)...)
		loadBatches(t, s, batchesOf(clicks, 1000)...)
		all = append(all, clicks...)
	}
	wantAnswer(t, s, stats.Query{Team: clickTeam, From: start, To: start.Add(clickedFor), Top: 2}, all)
}

func readFeed(t *testing.T, s stats.Store, cursor string, limit int) (events []stats.FeedClick, next string) {
	t.Helper()
	return readFilteredFeed(t, s, stats.FeedQuery{Cursor: cursor, Limit: limit})
}

func readFilteredFeed(t *testing.T, s stats.Store, q stats.FeedQuery) (events []stats.FeedClick, next string) {
	t.Helper()
	for range endlessPages {
		page, err := s.Feed(t.Context(), q)
		wantNoError(t, err)
		if len(page.Clicks) > q.Limit || url.QueryEscape(page.Next) != page.Next {
			t.Fatalf("a page has %d of up to %d clicks, and the cursor %q", len(page.Clicks), q.Limit, page.Next)
		}
		if events, q.Cursor = append(events, page.Clicks...), page.Next; !page.More {
			return events, q.Cursor
		}
	}
	t.Fatal("the feed does not end")
	return nil, ""
}

func eventsOf(batches ...click.Batch) (events []stats.FeedClick) {
	for _, batch := range batches {
		for place, c := range batch.All() {
			events = append(events, stats.FeedClick{ID: stats.ClickID(batch.ID(), place), Click: *c})
		}
	}
	return events
}

func clicksComeInFeed(t *testing.T, s stats.Store) {
	events, cursor := readFeed(t, s, "", 10)
	wantSame(t, "an empty feed", events, nil)

	// Later IDs are loaded first, so that their order is no guide.
	b := batchesOf(someClicks(seededRandom(), clickStart(), 120), 3)
	for _, part := range [][]click.Batch{b[38:39], b[39:], b[:1]} {
		loadBatches(t, s, part...)
		events, cursor = readFeed(t, s, cursor, 2)
		wantSame(t, "new clicks", events, eventsOf(part...))
	}
	events, cursor = readFeed(t, s, cursor, 2)
	wantSame(t, "clicks after the last", events, nil)

	loadBatches(t, s, b...)
	events, _ = readFeed(t, s, cursor, 1000)
	wantSame(t, "clicks of one load", len(events), 3*37)
	want := append(eventsOf(b[38], b[39], b[0]), events...)
	for _, limit := range []int{3, 7, 1000} {
		events, _ = readFeed(t, s, "", limit)
		wantSame(t, "the whole feed", events, want)
	}
}

func clicksRefuseBadCursors(t *testing.T, s stats.Store) {
	for _, cursor := range []string{"nonsense!", "-", "'; --", "\x00"} {
		_, err := s.Feed(t.Context(), stats.FeedQuery{Cursor: cursor, Limit: 10})
		wantError(t, "the feed", err, stats.ErrBadCursor)
	}
}

func clicksErase(t *testing.T, s stats.Store) {
	start := clickStart()
	clicks := someClicks(seededRandom(), start, 600)
	batches := batchesOf(clicks, 300)
	loadBatches(t, s, batches[0])
	scanRollups(t, s) // a store may compact its clicks for a scan, and then holds the link in two forms
	loadBatches(t, s, batches[1])

	erased := ref.Link{Code: "a"}
	for _, link := range []ref.Link{erased, erased, {Code: "never clicked"}} {
		wantNoError(t, s.Erase(t.Context(), link))
	}
	loadBatches(t, s, batches...)

	links := clickedLinks(clicks)
	rest := slices.DeleteFunc(slices.Clone(clicks), func(c click.Click) bool { return c.Link == erased })
	whole := stats.Query{Team: clickTeam, From: start, To: start.Add(clickedFor)}
	wantAnswer(t, s, whole, clicks)
	whole.Top = 100
	got, err := s.Read(t.Context(), whole)
	wantNoError(t, err)
	wantSame(t, "among the top links", slices.ContainsFunc(got.Top, func(l stats.LinkClicks) bool { return l.Link == erased }), false)

	whole.Links = links
	wantAnswer(t, s, whole, rest)
	wantTotals(t, s, links, rest)
	events, _ := readFeed(t, s, "", 50)
	wantSame(t, "clicks in the feed", len(events), len(rest))
	wantSame(t, "in a scan", slices.ContainsFunc(scanRollups(t, s), func(r stats.Rollup) bool { return r.Link == erased }), false)
	wantSame(t, "scanned clicks", len(scanClicks(t, s)), len(rest))

	revived := click.Click{At: start.Add(time.Hour), Link: erased, Team: clickTeam, Visitor: 1}
	loadBatches(t, s, batchesOf([]click.Click{revived}, 1)...)
	wantTotals(t, s, links, append(rest, revived))
	events, _ = readFeed(t, s, "", 50)
	wantSame(t, "clicks in the feed, with one of a new link under the erased code", len(events), len(rest)+1)
}

func sweepClicks(t *testing.T, s stats.Store, before time.Time) {
	t.Helper()
	for more, steps := true, 0; more; steps++ {
		var err error
		more, err = s.Sweep(t.Context(), before)
		wantNoError(t, err)
		wantSame(t, "the sweep is endless", steps == endlessPages, false)
	}
}

func clicksSweep(t *testing.T, s stats.Store) {
	start := clickStart()
	clicks := someClicks(seededRandom(), start, 300)
	batches := batchesOf(clicks, 2)
	loadBatches(t, s, batches...)
	sweep := func(before time.Time) []stats.FeedClick {
		sweepClicks(t, s, before)
		events, _ := readFeed(t, s, "", 1000)
		return events
	}

	wantSame(t, "clicks within their retention", len(sweep(start)), len(clicks))
	scanRollups(t, s)
	wantSame(t, "and in a scan", len(scanClicks(t, s)), len(clicks))
	wantSame(t, "clicks past their retention", sweep(time.Now().Add(time.Hour)), nil)
	wantSame(t, "and in a scan", scanClicks(t, s), nil)
	loadBatches(t, s, batches...)
	wantCounted(t, s, start, clicks)
}

func scanRollups(t *testing.T, s stats.Store) []stats.Rollup {
	t.Helper()
	const limit = 40
	return allPages(t, "", limit, func(cursor string) ([]stats.Rollup, string, error) {
		page, err := s.Scan(t.Context(), cursor, limit)
		return page.Rollups, page.Next, err
	})
}

func clicksRestore(t *testing.T, from, to stats.Store) {
	start := clickStart()
	wantSame(t, "rollups of an empty store", len(scanRollups(t, from)), 0)
	clicks := someClicks(seededRandom(), start, 1200)
	loadBatches(t, from, batchesOf(clicks[:1000], 300)...)

	var backup []stats.Rollup
	for _, r := range scanRollups(t, from) {
		decoded, err := stats.DecodeRollup(r.Encode())
		wantNoError(t, err)
		backup = append(backup, decoded)
	}
	// A restore is cut short, and run again in other pages.
	wantNoError(t, to.Restore(t.Context(), backup[:25]))
	for page := range slices.Chunk(backup, 60) {
		wantNoError(t, to.Restore(t.Context(), page))
	}
	singles := batchesOf(scanClicks(t, from), 300)
	wantNoError(t, to.RestoreClicks(t.Context(), singles[:2]))
	wantNoError(t, to.RestoreClicks(t.Context(), singles))
	wantCounted(t, to, start, clicks[:1000])
	wantExactReports(t, to, start, clicks[:1000], 15)
	wantSame(t, "restored rollups", len(scanRollups(t, to)), len(backup))

	loadBatches(t, to, batchesOf(clicks[1000:], 300)...)
	wantCounted(t, to, start, clicks)
}

// A later release stored these rollups. Counting more clicks into them must not lose its dimension.
func clicksKeepUnknownDimensions(t *testing.T, s stats.Store) {
	start := clickStart()
	c := personAt(start, "a", 1)
	want := []stats.Count{{Name: "wet=б'", Clicks: 1}}
	rollups := []stats.Rollup{{Link: c.Link, Team: c.Team, Day: stats.DayOf(start)}, {Team: c.Team, Day: stats.DayOf(start)}}
	for i := range rollups {
		rollups[i].Add(&c)
		rollups[i].Breakdowns.Named("weather").Add(want[0].Name, 1)
	}
	wantNoError(t, s.Restore(t.Context(), rollups))
	loadBatches(t, s, batchesOf([]click.Click{c}, 1)...)

	scanned := scanRollups(t, s)
	wantSame(t, "rollups", len(scanned), 2)
	for _, r := range scanned {
		wantSame(t, "clicks", r.Sum().Clicks, 2)
		wantSame(t, "the unknown dimension", r.Breakdowns.Named("weather").Top(10), want)
	}
	got, err := s.Read(t.Context(), stats.Query{Team: c.Team, From: start, To: start.Add(clickedFor)})
	wantNoError(t, err)
	wantSame(t, "in a sum", got.WholeDays.Named("weather").Top(10), want)
}
