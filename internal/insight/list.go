package insight

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/stats"
)

// Order is an order of a list of links.
type Order string

// The orders.
const (
	Newest      Order = "newest"
	MostClicked Order = "clicks" // by people, over all time and with imported clicks; then the newest
)

// totalsAtOnce is how many calls to the click store one sorted list has under way.
const totalsAtOnce = 2

// A batch of a survey must fit in one call to the click store.
const _ uint = stats.MaxLinks - link.BriefsABatch

// List is [link.Service.List] in an order, which is Newest if empty.
func (s *Service) List(ctx context.Context, actor auth.Actor, q link.Query, order Order) (link.Page, error) {
	switch order {
	case "", Newest:
		return s.links.List(ctx, actor, q)
	case MostClicked:
		return s.mostClicked(guard.Background(ctx), actor, q) // its many reads must not hold up visits
	}
	return link.Page{}, fault.Field("sort", "The order is %s or %s.", Newest, MostClicked)
}

// mostClicked sorts anew for each page, since no store has both the links and their clicks.
func (s *Service) mostClicked(ctx context.Context, actor auth.Actor, q link.Query) (link.Page, error) {
	size, err := link.PageSize(q.Limit)
	if err != nil {
		return link.Page{}, err
	}
	after, err := parseRank(q.Cursor)
	if err != nil {
		return link.Page{}, err
	}
	release, err := s.slots.sortedLists.Take(ctx, 1)
	if err != nil {
		return link.Page{}, err
	}
	defer release()
	survey, ranks, err := s.firstRanks(ctx, actor, q, after, size+1)
	if err != nil {
		return link.Page{}, err
	}
	page, err := s.fillPage(ctx, actor, ranks, size)
	if page.Partial = survey.Partial; q.Count && !survey.Partial {
		page.Total = &survey.Links
	}
	return page, err
}

// firstRanks returns the first of a query's links in the order MostClicked that come after a rank, which may be nil.
// It reads the clicks of some links while the survey finds the next.
func (s *Service) firstRanks(caller context.Context, actor auth.Actor, q link.Query, after *rank, limit int) (survey link.Survey, _ []rank, _ error) {
	group, ctx := errgroup.WithContext(caller)
	batches, surveyed := make(chan []link.Brief), make(chan struct{}) // batches stays open, since a failed survey may still send
	group.Go(func() (err error) {
		defer close(surveyed)
		survey, err = s.links.Survey(ctx, actor, q, func(batch []link.Brief) {
			select {
			case batches <- batch:
			case <-ctx.Done():
			}
		})
		return err
	})
	first := leaders{after: after, limit: limit}
	for range totalsAtOnce {
		group.Go(func() error {
			for {
				select {
				case batch := <-batches:
					totals, err := s.store.Totals(ctx, keysOf(batch))
					if err != nil {
						return err
					}
					first.add(batch, totals)
				case <-surveyed:
					return nil
				}
			}
		})
	}
	err := cmp.Or(group.Wait(), caller.Err()) // if the caller left, a batch may have been dropped
	return survey, first.ranks, err
}

func keysOf(links []link.Brief) []ref.Link {
	keys := make([]ref.Link, len(links))
	for i := range links {
		keys[i] = links[i].Key
	}
	return keys
}

// fillPage reads up to size of the ranked links. It leaves out those that the actor has lost sight of since.
func (s *Service) fillPage(ctx context.Context, actor auth.Actor, ranks []rank, size int) (page link.Page, _ error) {
	var bytes int
	for i, r := range ranks {
		if i == size || bytes >= link.PageBytes(size) {
			page.Next = ranks[i-1].cursor()
			break
		}
		l, err := s.links.Lookup(ctx, r.Key)
		if err != nil {
			return link.Page{}, err
		}
		if !l.Purged && actor.MayRead(l.Team) == nil {
			page.Links, bytes = append(page.Links, l), bytes+len(l.Encode())
		}
	}
	return page, nil
}
