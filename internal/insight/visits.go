package insight

import (
	"context"
	"errors"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/stats"
)

var (
	errTooManyVisits = fault.New(fault.Invalid, "too_many_clicks", "There are too many visits here to list. Choose a shorter period.")
	errTooManyLinks  = fault.New(fault.Invalid, "too_many_links", "Too many links have this tag to list their visits. Ask link by link.")
)

// VisitQuery asks for a window on single clicks, newest first. They are those of a link, or else of
// the links in the actor's team that have a tag, or else of that whole team, as [Service.Team] counts them.
type VisitQuery struct {
	Link     *ref.Link
	Tag      string
	Domain   *ref.Domain // nil for all
	From, To time.Time   // To is not included; zero for no bound
	NoBots   bool
	Window
}

// Visits returns the single clicks that are still kept, and how many there are.
func (s *Service) Visits(ctx context.Context, actor auth.Actor, q VisitQuery) (page stats.ListPage, err error) {
	list := stats.ListQuery{Team: actor.Team, Domain: q.Domain, NoBots: q.NoBots, Offset: q.Offset, Limit: q.Limit}
	if q.Link != nil {
		var l link.Link
		l, err = s.links.Get(ctx, actor, *q.Link)
		list.Team, list.Links = l.Team, []ref.Link{l.Key}
	} else {
		err = actor.MayRead(actor.Team)
	}
	if err != nil {
		return page, err
	}
	if q.Offset+q.Limit > stats.MaxListed {
		return page, errTooManyVisits
	}
	release, err := s.slots.long.Take(ctx, 1)
	if err != nil {
		return page, err
	}
	defer release()
	if q.Tag != "" {
		if list.Links, err = s.tagged(ctx, actor, q.Tag); err != nil {
			return page, err
		}
	}
	if list.From, list.To = withinAllTime(q.From, q.To); !list.From.Before(list.To) {
		return page, nil
	}
	if page, err = s.store.List(ctx, list); errors.Is(err, stats.ErrTooManyClicks) {
		err = errTooManyVisits
	}
	return page, err
}

// withinAllTime narrows a period to the times that a click can have.
func withinAllTime(from, to time.Time) (time.Time, time.Time) {
	now := time.Now().UTC()
	if first := earliestVisit(now, now); from.Before(first) {
		from = first
	}
	if last := stats.Daily.Next(now.Add(time.Hour)); to.IsZero() || to.After(last) {
		to = last // another node's clock may be ahead
	}
	return from, to
}

// tagged returns the team's links that have a tag, of which there is at least one.
func (s *Service) tagged(ctx context.Context, actor auth.Actor, typed string) ([]ref.Link, error) {
	tag, err := link.NormalizeTag(typed)
	if err != nil || tag == "" {
		return nil, link.ErrNoTag
	}
	ctx = guard.Background(ctx) // its many reads must not hold up visits
	var keys []ref.Link
	for page, err := range s.linkPages(ctx, actor, link.Query{Tags: []string{tag}}) {
		if err != nil {
			return nil, err
		}
		for i := range page.Links {
			keys = append(keys, page.Links[i].Key)
		}
		if len(keys) > stats.MaxLinks {
			return nil, errTooManyLinks
		}
	}
	if len(keys) == 0 {
		return nil, link.ErrNoTag
	}
	return keys, nil
}
