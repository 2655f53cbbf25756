package backendtest

import (
	"context"
	"fmt"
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
