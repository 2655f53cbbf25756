package stats

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// Request says what a report is to hold.
type Request struct {
	Range    Range
	Filter   Filter
	Top      int   // how many of the most clicked links to name
	Previous Range // to compare with; zero for none
}

// Summary adds up the figures of different links into one report. Its memory
// grows with the days in its range, and not with the links.
//
// Rollups break clicks down by UTC day, in one dimension at a time. So two things take single
// clicks: a filter, and a UTC day at either end of the range that has clicks on both sides of that end.
// The rollups still say how many single clicks there should be, which shows when some are gone.
type Summary struct {
	request Request

	sum           *Sum          // its breakdowns and visitors are only those of clicks within the range
	estimated     map[Day]int64 // the visitors of each partial day whose figures had to be estimated
	top           []LinkClicks
	firstVisit    time.Time
	filteredSince time.Time
	previous      *Previous // nil if it was not asked for, or cannot be told
}

// NewSummary returns an empty summary.
func NewSummary(request Request) *Summary {
	span := request.Range
	s := &Summary{request: request, sum: NewSum(span.From, span.To), estimated: map[Day]int64{}, firstVisit: span.To.Add(-QuarterHour)}
	if before := request.Previous; !before.From.IsZero() {
		s.previous = &Previous{From: before.From, To: before.To}
	}
	return s
}

// Read adds the figures of up to MaxLinks links that it has not read before, or with none, of the whole team.
func (s *Summary) Read(ctx context.Context, store Store, team ref.Team, links []ref.Link) error {
	q := Query{Links: links, Team: team, From: s.request.Range.From, To: s.request.Range.To, Filter: s.request.Filter, Top: s.request.Top}
	answer, err := ask(ctx, store, q)
	if err != nil {
		return err
	}
	if answer.firstVisit.Before(s.firstVisit) {
		s.firstVisit = answer.firstVisit
	}
	if answer.completeSince.After(s.filteredSince) {
		s.filteredSince = answer.completeSince
	}
	s.top = Rank(append(s.top, answer.Top...), q.Top)
	s.sum.wholeDays.merge(&answer.WholeDays, shareNames)
	if err := s.trimPartialDays(ctx, store, q, answer.Days); err != nil {
		return err
	}
	for i := range answer.Days {
		s.sum.AddRollup(&answer.Days[i])
		answer.Days[i] = Rollup{} // so that the days are not held twice
	}
	return s.addPrevious(ctx, store, q)
}

// answer is a result, and what the rollups say of it.
type answer struct {
	Result
	firstVisit    time.Time // whether or not it matches the filter; the query's end if there is none
	completeSince time.Time // zero unless a filter lacked single clicks
}

// ask answers q from rollups, or from single clicks if it has a filter.
func ask(ctx context.Context, store Store, q Query) (answer, error) {
	all := Query{Links: q.Links, Team: q.Team, From: q.From, To: q.To}
	if q.Filter.Empty() {
		all.Top = q.Top
	}
	rollups, err := store.Read(ctx, all)
	a := answer{Result: rollups, firstVisit: rollups.firstVisit(q)}
	if err != nil || q.Filter.Empty() {
		return a, err
	}
	recount, err := store.Recount(ctx, q)
	a.Result, a.completeSince = recount.Result, recount.Kept.completeSince(rollups.Days, q)
	return a, err
}

// trimPartialDays takes the clicks that q does not cover out of the days' breakdowns and visitors.
// Only the first and the last day can have any, and the two are recounted at the same time.
func (s *Summary) trimPartialDays(ctx context.Context, store Store, q Query, days []Rollup) error {
	var ends []*Rollup
	for i := range days {
		if days[i].Between(q.From, q.To).Clicks < days[i].Sum().Clicks {
			ends = append(ends, &days[i])
		}
	}
	recounted, err := job.Map(ctx, 2, ends, func(ctx context.Context, day *Rollup) (*Rollup, error) { return recountPartialDay(ctx, store, q, day) })
	if err != nil {
		return err
	}
	for i, day := range ends {
		if recounted[i] != nil {
			*day = *recounted[i]
			continue
		}
		inside, whole := day.Between(q.From, q.To).Clicks, day.Sum().Clicks
		s.estimated[day.Day] += int64(math.Ceil(float64(day.Visitors.Count()) * float64(inside) / float64(whole)))
		*day = Rollup{Day: day.Day, Quarters: day.Quarters, Breakdowns: day.Breakdowns.scaled(inside, whole)}
	}
	return nil
}

// recountPartialDay counts the part of a day that q covers from its single clicks. It returns nil if some are gone, or they are too many.
func recountPartialDay(ctx context.Context, store Store, q Query, day *Rollup) (*Rollup, error) {
	if day.Between(q.From, q.To).Clicks == 0 {
		return &Rollup{Day: day.Day, Quarters: day.Quarters}, nil
	}
	if start := day.Day.Start(); start.After(q.From) {
		q.From = start
	}
	if end := (day.Day + 1).Start(); end.Before(q.To) {
		q.To = end
	}
	q.Top = 0
	recount, err := store.Recount(ctx, q)
	if errors.Is(err, ErrTooManyClicks) {
		return nil, nil
	}
	if err != nil || len(recount.Days) == 0 || !recount.Kept.completeSince([]Rollup{*day}, q).IsZero() {
		return nil, err
	}
	return &recount.Days[0], nil
}

// addPrevious adds the visits of the range before. It gives up the comparison unless all of them can be told.
func (s *Summary) addPrevious(ctx context.Context, store Store, q Query) error {
	if s.previous == nil {
		return nil
	}
	q.From, q.To, q.Top = s.previous.From, s.previous.To, 0
	answer, err := ask(ctx, store, q)
	if errors.Is(err, ErrTooManyClicks) || err == nil && !answer.completeSince.IsZero() {
		s.previous = nil
		return nil
	}
	for i := range answer.Days {
		s.previous.Add(answer.Days[i].Between(q.From, q.To))
	}
	return err
}
