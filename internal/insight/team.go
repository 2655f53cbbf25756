package insight

import (
	"context"
	"iter"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/stats"
)

// TopLinks is how many links a report on several names.
const TopLinks = 10

const (
	// rankedLinks leaves room for those that turn out to be deleted or moved.
	rankedLinks = 2 * TopLinks
	// maxUndatedLinks bounds the links that are listed only to add up their imported clicks.
	maxUndatedLinks = 200_000
)

// TopLink is a link and its clicks within a report's range.
type TopLink struct {
	Link   link.Link
	Clicks int64
}

// Scope picks the links of a team, or only those that have all of some tags now, or are on a domain.
type Scope struct {
	Team   *ref.Team // the actor's own if nil
	Tags   []string
	Domain string // a host
}

// Team returns the statistics of the links in a scope, with the most clicked ones.
// The clicks of links that were since deleted or moved away still count for the whole team, but not for a tag
// or a domain. Such links are never among the top links.
//
// A whole team's figures come from its own rollups, but adding up its undated clicks takes a list of all its links.
// So a team's report has those only if it is for all time, and the team has at most maxUndatedLinks.
func (s *Service) Team(ctx context.Context, actor auth.Actor, scope Scope, q Question) (Report, error) {
	team := actor.TeamOrDefault(scope.Team)
	if err := actor.MayRead(team); err != nil {
		return Report{}, err
	}
	tags, err := link.NormalizeTagFilter(scope.Tags)
	if err != nil {
		return Report{}, err
	}
	links := link.Query{Team: &team, Tags: tags, Domain: scope.Domain}
	someLinks := len(tags) > 0 || scope.Domain != ""
	report, err := s.report(ctx, q, rankedLinks, someLinks, func(summary *stats.Summary) (*stats.Counts, error) {
		if someLinks {
			return s.readLinks(ctx, actor, links, summary)
		}
		if err := summary.Read(ctx, s.store, team, nil); err != nil || q.From != AllTime || !q.Filter.Empty() {
			return nil, err
		}
		return s.undatedClicks(ctx, actor, links)
	})
	if err != nil {
		return Report{}, err
	}
	report.TopLinks, err = s.topLinks(ctx, team, report.Top)
	return report, err
}

// linkPages yields all the links that a query matches, a page at a time.
func (s *Service) linkPages(ctx context.Context, actor auth.Actor, query link.Query) iter.Seq2[link.Page, error] {
	query.Limit = link.MaxPageSize
	return link.Pages("", func(cursor string) (link.Page, error) {
		query.Cursor = cursor
		return s.links.List(ctx, actor, query)
	})
}

// readLinks holds one page of links and one query's keys at a time, however many match.
func (s *Service) readLinks(ctx context.Context, actor auth.Actor, query link.Query, summary *stats.Summary) (undated *stats.Counts, err error) {
	var keys []ref.Link
	undated = new(stats.Counts)
	for page, err := range s.linkPages(ctx, actor, query) {
		if err != nil {
			return nil, err
		}
		for i := range page.Links {
			keys = append(keys, page.Links[i].Key)
			undated.Add(importedTo(&page.Links[i]))
		}
		if len(keys) > stats.MaxLinks-link.MaxPageSize || page.Next == "" && len(keys) > 0 {
			if err := summary.Read(ctx, s.store, *query.Team, keys); err != nil {
				return nil, err
			}
			keys = nil
		}
	}
	return undated, nil
}

// undatedClicks returns nil if there are too many links.
func (s *Service) undatedClicks(ctx context.Context, actor auth.Actor, query link.Query) (*stats.Counts, error) {
	var links int
	var undated stats.Counts
	for page, err := range s.linkPages(ctx, actor, query) {
		if links += len(page.Links); err != nil || links > maxUndatedLinks {
			return nil, err
		}
		for i := range page.Links {
			undated.Add(importedTo(&page.Links[i]))
		}
	}
	return &undated, nil
}

// topLinks returns the first of the ranked links that the team still has.
func (s *Service) topLinks(ctx context.Context, team ref.Team, ranked []stats.LinkClicks) ([]TopLink, error) {
	top := make([]TopLink, 0, TopLinks)
	for _, entry := range ranked {
		l, err := s.links.Lookup(ctx, entry.Link)
		if fault.Is(err, fault.NotFound) || err == nil && (l.Deleted() || l.Team != team) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if top = append(top, TopLink{l, entry.Clicks}); len(top) == TopLinks {
			break
		}
	}
	return top, nil
}
