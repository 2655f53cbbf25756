package pull

import (
	"context"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/foundation/job"
)

// maxStall is how many pauses the comparison waits for statistics that do not move. With the default one, that is two minutes.
const maxStall = 240

// compare checks that each link was given the visits that Shlink counts for it, and that its statistics show them.
func (r *run) compare(ctx context.Context) error {
	var done int
	var imported int64
	var failures failureStreak
	err := r.links.chunks(func(links []*shortURL) error {
		r.tellProgress("comparing counts", done, r.links.count)
		done += len(links)
		statuses, err := r.awaitCounts(ctx, links)
		if err != nil {
			return err
		}
		for _, s := range statuses {
			if _, ours := cursorOf(s.shortURL, s.VisitState); ours {
				imported += total(s.Imported)
			}
		}
		return job.Each(ctx, requestsAtOnce, statuses, func(ctx context.Context, s linkStatus) error {
			return failures.note(ctx, r.compareLink(ctx, s))
		})
	})
	if err == nil {
		r.report.Visits = imported - r.importedBefore
	}
	if r.report.Visits > 0 {
		r.warn("Shlink does not give visitors' addresses, so the daily visitors of imported visits are too few: those with one browser and city count as one.")
	}
	return err
}

// uncounted returns how many of a link's imported visits its statistics lack. They can have more, from visits here.
func (s linkStatus) uncounted() int64 {
	return max(s.Imported.Clicks-s.Counted.Clicks, 0) + max(s.Imported.Bots-s.Counted.Bots, 0)
}

// awaitCounts asks until the links' statistics have caught up. Once they have stalled, it no longer waits.
func (r *run) awaitCounts(ctx context.Context, links []*shortURL) ([]linkStatus, error) {
	var last int64
	for moved := time.Now(); ; {
		statuses, err := r.ask(ctx, links, true)
		var missing int64
		for _, s := range statuses {
			missing += s.uncounted()
		}
		if missing != last {
			last, moved = missing, time.Now()
		}
		if r.stalled = r.stalled || time.Since(moved) > maxStall*r.Pause; err != nil || missing == 0 || r.stalled {
			return statuses, err
		}
		if !job.Sleep(ctx, 2*r.Pause) {
			return nil, ctx.Err()
		}
	}
}

// compareLink notes the outcome in the report. Its error is that of a request to Shlink.
func (r *run) compareLink(ctx context.Context, s linkStatus) error {
	if _, ours := cursorOf(s.shortURL, s.VisitState); !ours {
		why := "Another link has its code here."
		if s.Error != nil {
			why = s.Error.Detail
		}
		if !r.failedLines[s.Line] || s.Visits.Total > 0 {
			r.problem(s.shortURL, "Its visits (%d) are left out. %s", s.Visits.Total, why)
		}
		return nil
	}
	theirs := s.Visits
	if s.Imported != (client.VisitCounts{Clicks: theirs.NonBots, Bots: theirs.Bots}) {
		// The list was read after the cutoff, and may count later visits.
		var err error
		if theirs, err = r.from.countBefore(ctx, s.shortURL, r.cutoff); err != nil {
			r.problem(s.shortURL, "It has %d of Shlink's %d visits, and Shlink could not be asked again: %v.", total(s.Imported), s.Visits.Total, err)
			return err
		}
	}
	const counts = "Shlink counts %d visits by people and %d by bots, and %d and %d were imported."
	switch ours := s.Imported; {
	case ours.Clicks < theirs.NonBots || ours.Bots < theirs.Bots:
		r.problem(s.shortURL, counts, theirs.NonBots, theirs.Bots, ours.Clicks, ours.Bots)
	case s.uncounted() > 0:
		r.problem(s.shortURL, "Its statistics do not show %d of its imported visits yet. Check that a worker is loading clicks, and that the API's nodes have its --click-stream.", s.uncounted())
	case total(ours) > theirs.Total:
		r.notice(s.shortURL, counts+" Visits that are deleted there stay here.", theirs.NonBots, theirs.Bots, ours.Clicks, ours.Bots)
	default:
		r.mu.Lock()
		defer r.mu.Unlock()
		r.report.Matching++
		r.report.NewerVisits += max(s.Visits.Total-theirs.Total, 0)
	}
	return nil
}
