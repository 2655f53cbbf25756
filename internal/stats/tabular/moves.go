package tabular

import (
	"maps"
	"slices"

	"github.com/shorthop/shorthop/internal/stats"
)

// addMoves adds to Moves the visits of rollups, each of another team than its link's stored rollup names.
func addMoves(w Writer, rollups []*stats.Rollup) error {
	visits := make([]*stats.Rollup, len(rollups))
	for i, r := range rollups {
		visits[i] = &stats.Rollup{Link: r.Link, Team: r.Team, Day: r.Day, Quarters: r.Quarters}
	}
	return mergeRows(w, Moves, moveKey, visits, func(_, _ *stats.Rollup) {})
}

// restoreMoves works out Moves, which a backup does not hold, from sums of single clicks whose rollups are restored.
func restoreMoves(w Writer, sums []*stats.Rollup) error {
	var moved []*stats.Rollup
	for step := range slices.Chunk(sums, rowsPerStep) {
		values, err := w.Get(Rollups, keysOf(step, rollupKey))
		if err != nil {
			return err
		}
		for i, sum := range step {
			if values[i] == nil {
				continue
			}
			stored, err := stats.DecodeRollup(values[i])
			if err != nil {
				return err
			}
			if stored.Team != sum.Team {
				moved = append(moved, sum)
			}
		}
	}
	if err := addMoves(w, moved); err != nil {
		return err
	}
	return addToTopLinks(w, moved)
}

// addToTopLinks makes moved links candidates for the top links of their other teams. A restored rollup is one only for the team that it names.
func addToTopLinks(w Writer, moved []*stats.Rollup) error {
	teams := map[teamDay]linkClicks{}
	for _, r := range moved {
		day := teamDay{r.Team, r.Day}
		if teams[day] == nil {
			teams[day] = linkClicks{}
		}
		teams[day][r.Link] += r.Sum().Clicks
	}
	return updateTopLinks(w, slices.Collect(maps.Keys(teams)), func(day teamDay, stored topLinks) topLinks { return stored.with(teams[day]) })
}

// teamShare tells how many of its links' clicks within a query's time are those of the query's team.
type teamShare struct {
	query stats.Query
	// The clicks that Moves has under that team, and under others.
	own, others map[linkDay]int64
}

func readTeamShare(r Reader, q stats.Query, spans []Span) (teamShare, error) {
	share := teamShare{q, map[linkDay]int64{}, map[linkDay]int64{}}
	err := scanRollups(r, Moves, spans, unlimited, func(moved *stats.Rollup) {
		clicks := share.others
		if moved.Team == q.Team {
			clicks = share.own
		}
		clicks[linkDay{moved.Link, moved.Day}] += moved.Between(q.From, q.To).Clicks
	})
	return share, err
}

// of returns the team's part of a link's rollup.
func (s teamShare) of(rollup *stats.Rollup) int64 {
	key := linkDay{rollup.Link, rollup.Day}
	if rollup.Team != s.query.Team {
		return s.own[key]
	}
	// A backup can have single clicks that were loaded after it took the rollup.
	return max(rollup.Between(s.query.From, s.query.To).Clicks-s.others[key], 0)
}
