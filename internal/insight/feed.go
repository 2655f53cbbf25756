package insight

import (
	"context"
	"errors"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/stats"
)

// The sizes of a page of [Service.Feed].
const (
	DefaultFeedSize = 1000
	MaxFeedSize     = 10_000
)

// FeedQuery asks for a page of single clicks. All of it is optional.
type FeedQuery struct {
	Team     *ref.Team // if nil, every team for an admin, and their own for anyone else
	Domain   string    // a host; with a Code, the default domain if empty
	Code     string
	From, To string // as in a [Period], in UTC; not widened, and without a bound if empty
	Cursor   string
	Limit    int
}

// FeedPage is a page of single clicks.
type FeedPage struct {
	stats.FeedPage
	ExternalIDs map[ref.Link]string // of the links that have one now
}

// Feed returns single clicks in load order.
//
// The page counts against the node's bound on memory until ctx ends, since sending it can take
// longer than reading it. So ctx must be that of one request.
func (s *Service) Feed(ctx context.Context, actor auth.Actor, q FeedQuery) (FeedPage, error) {
	filter, err := s.feedFilter(ctx, actor, q)
	if err != nil {
		return FeedPage{}, err
	}
	limit, err := checkLimit(q.Limit, DefaultFeedSize, MaxFeedSize)
	if err != nil {
		return FeedPage{}, err
	}
	release, err := s.slots.feed.Take(ctx, int64(limit))
	if err != nil {
		return FeedPage{}, err
	}
	context.AfterFunc(ctx, release)
	page, err := s.readFeed(ctx, stats.FeedQuery{Cursor: q.Cursor, Limit: limit, FeedFilter: filter})
	if err != nil {
		return FeedPage{}, err
	}
	ids, err := s.ExternalIDs(ctx, actor, filter.Team, page.Clicks)
	return FeedPage{page, ids}, err
}

func (s *Service) readFeed(ctx context.Context, q stats.FeedQuery) (stats.FeedPage, error) {
	if q.FeedFilter != (stats.FeedFilter{}) {
		release, err := s.slots.filteredFeed.Take(ctx, 1)
		if err != nil {
			return stats.FeedPage{}, err
		}
		defer release()
	}
	return s.store.Feed(ctx, q)
}

func (s *Service) feedFilter(ctx context.Context, actor auth.Actor, q FeedQuery) (filter stats.FeedFilter, err error) {
	if filter.Team = q.Team; q.Team == nil && actor.MayOversee() != nil {
		filter.Team = &actor.Team
	}
	if filter.Team != nil {
		if err := actor.MayRead(*filter.Team); err != nil {
			return filter, err
		}
	}
	if q.Domain != "" || q.Code != "" {
		key, err := s.domains.Key(q.Domain, q.Code)
		if err == nil && q.Code != "" {
			_, err = s.links.Get(ctx, actor, key) // so that a mistyped code is an error, and not an empty feed
		}
		if err != nil && !errors.Is(err, link.ErrDeleted) {
			return filter, err
		}
		filter.Domain, filter.Code = &key.Domain, key.Code
		if q.Code != "" {
			filter.Team = q.Team // a link's clicks from before a move are its own too
		}
	}
	if q.From != "" {
		filter.From, err = parseBound("from", q.From, time.UTC, stats.Daily.Start)
	}
	if q.To != "" && err == nil {
		if filter.To, err = parseBound("to", q.To, time.UTC, stats.Daily.Next); err == nil && !filter.From.Before(filter.To) {
			err = fault.Field("from", "The period ends before it starts. Give a \"from\" that is before \"to\".")
		}
	}
	return filter, err
}
