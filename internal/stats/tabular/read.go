package tabular

import (
	"context"
	"iter"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/ref"
	"github.com/shorthop/shorthop/internal/stats"
)

const (
	// recountRows is about how many rollups a query may read to rank a team's links.
	recountRows = 2048
	// maxNominees bounds the links that are weighed while the days are read.
	maxNominees = 16 * maxLeaders
)

// Read implements [stats.Store].
func (s *Store) Read(ctx context.Context, q stats.Query) (stats.Result, error) {
	days := stats.DaySums{}
	if len(q.Links) > 0 {
		top, err := s.count(ctx, q, q.Links, days.Absorb)
		return stats.Result{Days: days.InOrder(), Top: top}, err
	}
	nominees, err := s.readTeam(ctx, q, days)
	if err != nil {
		return stats.Result{}, err
	}
	top, err := s.recount(ctx, q, nominees)
	return stats.Result{Days: days.InOrder(), Top: top}, err
}

// count visits the rollups of links, and returns the top ones.
func (s *Store) count(ctx context.Context, q stats.Query, links []ref.Link, visit func(*stats.Rollup)) ([]stats.LinkClicks, error) {
	var top []stats.LinkClicks
	for shards, group := range inSteps(byShard(links)) {
		clicks := linkClicks{}
		// A snapshot for each step is enough: clicks move from pending rows to rollups within a shard.
		err := s.db.View(ctx, func(r Reader) error {
			return eachRollup(r, shards, group, q, func(rollup *stats.Rollup) {
				clicks[rollup.Link] += rollup.Between(q.From, q.To).Clicks
				visit(rollup)
			})
		})
		if err != nil {
			return nil, err
		}
		top = append(top, clicks.rank(q.Top)...)
	}
	return stats.Rank(top, q.Top), nil
}

// inSteps joins whole shards until they have rowsAStep links, since each step costs round trips.
func inSteps(groups map[shard][]ref.Link) iter.Seq2[[]shard, []ref.Link] {
	return func(yield func([]shard, []ref.Link) bool) {
		var shards []shard
		var links []ref.Link
		left := len(groups)
		for sh, group := range groups {
			shards, links = append(shards, sh), append(links, group...)
			if left--; left == 0 || len(links) >= rowsAStep {
				if !yield(shards, links) {
					return
				}
				shards, links = nil, nil
			}
		}
	}
}

// recount returns the top links. It counts the likeliest first, and then only those that could overtake one.
func (s *Store) recount(ctx context.Context, q stats.Query, nominees []stats.LinkClicks) (top []stats.LinkClicks, err error) {
	likeliest := min(q.Top, len(nominees))
	for _, round := range [][]stats.LinkClicks{nominees[:likeliest], nominees[likeliest:]} {
		var links []ref.Link
		for _, nominee := range round {
			if len(top) < q.Top || nominee.Clicks > top[len(top)-1].Clicks {
				links = append(links, nominee.Link)
			}
		}
		counted, err := s.count(ctx, q, links, func(*stats.Rollup) {})
		if err != nil {
			return nil, err
		}
		top = stats.Rank(append(top, counted...), q.Top)
	}
	return top, nil
}

// readTeam adds the team's rollups to days, and returns the links that may be its top ones,
// each with a count that it cannot reach.
func (s *Store) readTeam(ctx context.Context, q stats.Query, days stats.DaySums) (nominees []stats.LinkClicks, err error) {
	first, last := q.Days()
	spans := []Span{teamDays(q.Team, first, last)}
	weights := linkClicks{}
	var unweighed int64 // the most clicks that a link can have beyond its weight
	err = s.db.View(ctx, func(r Reader) error {
		if err := scanRollups(r, spans, unlimited, days.Absorb); err != nil || q.Top == 0 {
			return err
		}
		return r.Scan(Leaders, spans, unlimited, func(row Row) error {
			day, err := decodeLeaders(row.Value)
			unweighed += day.floor()
			for _, leader := range day {
				weights[leader.Link] += leader.Clicks - day.floor() + 1
			}
			if len(weights) > 2*maxNominees {
				kept := weights.rank(maxNominees)
				weights, unweighed = clicksByLink(kept), unweighed+kept[len(kept)-1].Clicks
			}
			return err
		})
	})
	nominees = weights.rank(max(2*q.Top, recountRows/max(int(last-first+1), 1)))
	for i := range nominees {
		nominees[i].Clicks += unweighed
	}
	return nominees, err
}

func clicksByLink(links []stats.LinkClicks) linkClicks {
	clicks := make(linkClicks, len(links))
	for _, l := range links {
		clicks[l.Link] = l.Clicks
	}
	return clicks
}

// eachRollup visits the stored and the pending rollups of some links of these shards, on the query's days.
func eachRollup(r Reader, shards []shard, links []ref.Link, q stats.Query, visit func(*stats.Rollup)) error {
	first, last := q.Days()
	spans := make([]Span, len(links))
	wanted := make(map[ref.Link]bool, len(links))
	for i, link := range links {
		spans[i], wanted[link] = linkDays(link, first, last), true
	}
	if err := scanRollups(r, spans, unlimited, visit); err != nil {
		return err
	}

	pending := linkSums{}
	err := eachPending(r, shards, func(c *click.Click) {
		if day := stats.DayOf(c.At); first <= day && day <= last && wanted[c.Link] {
			pending.add(c)
		}
	})
	for _, rollup := range pending {
		visit(rollup)
	}
	return err
}

func scanRollups(r Reader, spans []Span, limit int, visit func(*stats.Rollup)) error {
	return r.Scan(Rollups, spans, limit, func(row Row) error {
		rollup, err := stats.DecodeRollup(row.Value)
		if err == nil {
			visit(&rollup)
		}
		return err
	})
}
