package backendtest

import (
	"slices"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/stats"
)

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

// scanRollups reads small pages, so that even a few clicks fill several.
func scanRollups(t *testing.T, s stats.Store) []stats.Rollup {
	t.Helper()
	return scanRollupsBy(t, s, 40)
}

func scanRollupsBy(t *testing.T, s stats.Store, limit int) []stats.Rollup {
	t.Helper()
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
