package insight

import (
	"context"
	"slices"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/stats"
)

// maxTotalledLinks bounds the links that [Service.TagTotals] reads.
const maxTotalledLinks = 100_000

// TagTotal is how many links have a tag, and their lifetime counts.
type TagTotal struct {
	Links int
	stats.Counts
}

// TagTotals returns the figures of each tag in the actor's team, and whether they cover only the newest links.
func (s *Service) TagTotals(ctx context.Context, actor auth.Actor) (tags map[string]TagTotal, partial bool, _ error) {
	ctx = guard.Background(ctx) // its many reads must not hold up visits
	release, err := s.slots.sortedLists.Take(ctx, 1)
	if err != nil {
		return nil, false, err
	}
	defer release()
	tags, read := map[string]TagTotal{}, 0
	for page, err := range s.linkPages(ctx, actor, link.Query{}) {
		if read += len(page.Links); err != nil || read > maxTotalledLinks {
			return tags, true, err
		}
		tagged := slices.DeleteFunc(page.Links, func(l link.Link) bool { return len(l.Tags) == 0 })
		counts, err := s.Totals(ctx, tagged)
		if err != nil {
			return nil, false, err
		}
		for i := range tagged {
			for _, tag := range tagged[i].Tags {
				total, known := tags[tag]
				if !known && len(tags) == link.MaxSurveyTags {
					partial = true
					continue
				}
				total.Links++
				total.Add(counts[i])
				tags[tag] = total
			}
		}
	}
	return tags, partial, nil
}
