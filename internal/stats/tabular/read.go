package tabular

import (
	"context"
	"iter"
	"strings"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/stats"
)

const (
	// maxRankingRows is about how many rollups a query may read to rank a team's links.
	maxRankingRows = 2048
	// maxCandidates bounds the links that have a score while the days are read.
	maxCandidates = 16 * maxTopLinks
)

// Read implements [stats.Store].
func (s *Store) Read(ctx context.Context, q stats.Query) (stats.Result, error) {
	sum := stats.NewSum(q.From, q.To)
	var top []stats.LinkClicks
	var err error
	if len(q.Links) > 0 {
		top, err = s.count(ctx, q, q.Links, sum)
	} else if top, err = s.readTeam(ctx, q, sum); err == nil {
		top, err = s.rankCandidates(ctx, q, top)
	}
	if err != nil {
		return stats.Result{}, err
	}
	result := sum.Result()
	result.Top = top
	return result, nil
}

// count returns the most clicked of some links, and adds their visits to sum unless that is nil.
func (s *Store) count(ctx context.Context, q stats.Query, links []ref.Link, sum *stats.Sum) ([]stats.LinkClicks, error) {
	var top []stats.LinkClicks
	for shards, group := range inSteps(byShard(links)) {
		// A snapshot for each step is enough: clicks move from pending rows to rollups within a shard.
		err := s.view(ctx, func(r Reader) error {
			counted, err := readLinks(r, q, shards, group, sum)
			top = stats.Rank(append(top, counted...), q.Top)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return top, nil
}

// inSteps yields whole shards, with about rowsPerStep links at a time. Each step is a transaction, and costs round trips.
func inSteps(groups map[shard][]ref.Link) iter.Seq2[[]shard, []ref.Link] {
	return func(yield func([]shard, []ref.Link) bool) {
		var shards []shard
		var links []ref.Link
		left := len(groups)
		for sh, group := range groups {
			shards, links = append(shards, sh), append(links, group...)
			if left--; left == 0 || len(links) >= rowsPerStep {
				if !yield(shards, links) {
					return
				}
				shards, links = nil, nil
			}
		}
	}
}

// rankCandidates returns the top links. It counts the clicks of the best candidates from their
// rollups, and then of those others whose upper bound is above the last of the top.
func (s *Store) rankCandidates(ctx context.Context, q stats.Query, candidates []stats.LinkClicks) (top []stats.LinkClicks, err error) {
	best := min(q.Top, len(candidates))
	for _, round := range [][]stats.LinkClicks{candidates[:best], candidates[best:]} {
		var links []ref.Link
		for _, candidate := range round {
			if len(top) < q.Top || candidate.Clicks > top[len(top)-1].Clicks {
				links = append(links, candidate.Link)
			}
		}
		counted, err := s.count(ctx, q, links, nil)
		if err != nil {
			return nil, err
		}
		top = stats.Rank(append(top, counted...), q.Top)
	}
	return top, nil
}

// readTeam adds the team's rollups to sum, and returns the links that may be its top ones,
// each with an upper bound on its clicks in place of their number.
func (s *Store) readTeam(ctx context.Context, q stats.Query, sum *stats.Sum) (candidates []stats.LinkClicks, err error) {
	first, last := q.Days()
	spans := rollupSpans(q)
	scores := linkClicks{}
	var margin int64 // the most clicks that a link can have beyond its score
	err = s.view(ctx, func(r Reader) error {
		if err := scanRollups(r, Rollups, spans, unlimited, sum.AddRollup); err != nil || q.Top == 0 {
			return err
		}
		return r.Scan(TopLinks, spans, unlimited, func(row Row) error {
			day, err := decodeTopLinks(row.Value)
			// A link that is not on a day's list had at most minCount clicks that day. The margin counts those
			// for every link, so a listed one scores only what it has beyond them, and 1 for being listed.
			margin += day.minCount()
			for _, entry := range day {
				entry.Link.Code = strings.Clone(entry.Link.Code) // or it would keep its whole row in memory
				scores[entry.Link] += entry.Clicks - day.minCount() + 1
			}
			if len(scores) > 2*maxCandidates {
				kept := scores.rank(maxCandidates)
				scores, margin = clicksByLink(kept), margin+kept[len(kept)-1].Clicks
			}
			return err
		})
	})
	candidates = scores.rank(max(2*q.Top, maxRankingRows/max(int(last-first+1), 1)))
	for i := range candidates {
		candidates[i].Clicks += margin
	}
	return candidates, err
}

func clicksByLink(links []stats.LinkClicks) linkClicks {
	clicks := make(linkClicks, len(links))
	for _, l := range links {
		clicks[l.Link] = l.Clicks
	}
	return clicks
}

// readLinks returns the clicks of some links of these shards, and adds their visits to sum unless
// that is nil. For a query about a team, only that team's clicks count. It holds one rollup or one pending row at a time.
func readLinks(r Reader, q stats.Query, shards []shard, links []ref.Link, sum *stats.Sum) ([]stats.LinkClicks, error) {
	first, last := q.Days()
	spans, counted := make([]Span, len(links)), make([]stats.LinkClicks, len(links))
	wanted := make(map[ref.Link]*stats.LinkClicks, len(links))
	for i, link := range links {
		spans[i], counted[i].Link, wanted[link] = linkDays(link, first, last), link, &counted[i]
	}
	clicksIn, anyTeam := func(rollup *stats.Rollup) int64 { return rollup.Between(q.From, q.To).Clicks }, len(q.Links) > 0
	if !anyTeam {
		share, err := readTeamShare(r, q, spans)
		if err != nil {
			return nil, err
		}
		clicksIn = share.of
	}
	err := scanRollups(r, Rollups, spans, unlimited, func(rollup *stats.Rollup) {
		if link := wanted[rollup.Link]; link != nil {
			link.Clicks += clicksIn(rollup)
		}
		if sum != nil {
			sum.AddRollup(rollup)
		}
	})
	if err != nil {
		return nil, err
	}
	return counted, eachPending(r, shards, func(c *click.Click) {
		link, day := wanted[c.Link], stats.DayOf(c.At)
		if link == nil || day < first || day > last {
			return
		}
		if !c.Bot && !c.At.Before(q.From) && c.At.Before(q.To) && (anyTeam || c.Team == q.Team) {
			link.Clicks++
		}
		if sum != nil {
			sum.AddClick(c)
		}
	})
}

func scanRollups(r Reader, table Table, spans []Span, limit int, visit func(*stats.Rollup)) error {
	return r.Scan(table, spans, limit, func(row Row) error {
		rollup, err := stats.DecodeRollup(row.Value)
		if err == nil {
			visit(&rollup)
		}
		return err
	})
}
