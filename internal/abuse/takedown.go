package abuse

import (
	"context"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

const (
	walkPageSize = 500
	concurrency  = 16 // updates under way at once, so that they share commits
)

// TakeDown stops a link until an admin reinstates it, and closes any report about it. Its team sees the reason.
func (s *Service) TakeDown(ctx context.Context, actor auth.Actor, key ref.Link, reason string) (link.Link, error) {
	l, err := s.links.TakeDown(ctx, actor, key, reason)
	if err != nil {
		return link.Link{}, err
	}
	return l, s.CloseReportOf(ctx, key)
}

// Reinstate undoes a takedown. A link whose target is on the blocklist stays blocked.
func (s *Service) Reinstate(ctx context.Context, actor auth.Actor, key ref.Link) (link.Link, error) {
	return s.links.Reinstate(ctx, actor, key)
}

// BlockedLinks returns a page of all teams' links that are taken down or on the blocklist,
// the longest unchanged first. A limit of 0 is the default.
func (s *Service) BlockedLinks(ctx context.Context, actor auth.Actor, cursor string, limit int) (link.Page, error) {
	if err := actor.MayOversee(); err != nil {
		return link.Page{}, err
	}
	limit, err := link.PageSize(limit)
	if err != nil {
		return link.Page{}, err
	}
	return s.store.Watched(ctx, link.WatchBlocked, s.afterAllClocks(), cursor, limit)
}

// afterAllClocks returns a time that is later than any node's clock, so that a query up to it leaves out no link.
func (s *Service) afterAllClocks() time.Time { return s.links.Now().Add(24 * time.Hour) }
