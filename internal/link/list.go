package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// The sizes of a page of [Service.List].
const (
	DefaultPageSize = 50
	MaxPageSize     = 1000
)

// TeamsAPage is how many teams a list of all of them merges. It then goes on with the next so many.
const TeamsAPage = 200

// countedLinks is how many links a list reads at most, to say how many match.
const countedLinks = 5000

// List returns a page of links, newest first. A search for a short URL returns the link that it
// reaches alone, from any team that the actor can see unless the query names one.
func (s *Service) List(ctx context.Context, actor auth.Actor, q Query) (Page, error) {
	filter, err := s.filterFor(actor, q)
	if err != nil {
		return Page{}, err
	}
	size, err := PageSize(q.Limit)
	if err != nil {
		return Page{}, err
	}
	var page Page
	switch l, findErr := s.findShortURL(ctx, actor, q, filter); {
	case findErr == nil:
		page.Links = []Link{l}
	case !errors.Is(findErr, ErrNotFound):
		err = findErr
	case q.AllTeams:
		page, err = s.listAllTeams(ctx, filter, q.Cursor, size)
	default:
		page, err = s.store.List(ctx, filter, q.Cursor, size)
	}
	if err == nil && q.Count && !page.Partial {
		page.Total, err = s.total(ctx, q, filter, page)
	}
	return page, err
}

// total returns how many links are on this page and all the others, or nil if there are too many to read.
func (s *Service) total(ctx context.Context, q Query, filter Filter, page Page) (*int, error) {
	if q.Cursor == "" && page.Next == "" {
		return new(len(page.Links)), nil
	}
	filter.ScanLimit = countedLinks
	all, err := s.survey(ctx, filter, q.AllTeams, nil)
	if err != nil || all.Partial {
		return nil, err
	}
	return &all.Links, nil
}

// ListBlocked returns a page of all teams' links that are taken down or marked as on the blocklist,
// the last to change first. The search is as in a [Query].
func (s *Service) ListBlocked(ctx context.Context, actor auth.Actor, search, cursor string, limit int) (Page, error) {
	size, err := PageSize(limit)
	filter := Filter{Blocked: true}
	if err := cmp.Or(actor.MayOversee(), err, s.addSearch(&filter, search)); err != nil {
		return Page{}, err
	}
	return s.store.List(ctx, filter, cursor, size)
}

// PageSize checks the size of page that a user asks for. 0 means the default.
func PageSize(asked int) (int, error) {
	if asked < 0 || asked > MaxPageSize {
		return 0, fault.Field("limit", "The limit must be from 1 to %d.", MaxPageSize)
	}
	return cmp.Or(asked, DefaultPageSize), nil
}

// findShortURL returns the link whose short URL is the search, or [ErrNotFound]. That is also the answer for
// a link that the actor cannot see, so a search tells nothing about another team's codes.
func (s *Service) findShortURL(ctx context.Context, actor auth.Actor, q Query, filter Filter) (Link, error) {
	if q.Search == "" || q.Cursor != "" {
		return Link{}, ErrNotFound
	}
	key, ours := s.domains.ParseShortURL(q.Search)
	if !ours {
		return Link{}, ErrNotFound
	}
	l, _, err := s.Reached(ctx, key)
	if err != nil {
		return Link{}, err
	}
	if q.Team == nil || q.AllTeams || q.URLInAnyTeam {
		filter.Team = l.Team
	}
	filter.Words = nil
	if actor.MayRead(l.Team) != nil || !filter.Matches(&l) {
		return Link{}, ErrNotFound
	}
	return l, nil
}

// listAllTeams bounds its work by listing [TeamsAPage] teams at a time, the oldest teams first.
// Its cursor is the first of those teams, a dot, and the store's cursor.
func (s *Service) listAllTeams(ctx context.Context, filter Filter, cursor string, size int) (Page, error) {
	number, place, _ := strings.Cut(cmp.Or(cursor, "0."), ".")
	first, err := strconv.ParseInt(number, 10, 64)
	if err != nil || first < 0 {
		return Page{}, ErrBadCursor
	}
	var next *ref.Team
	if filter.Teams, next, err = s.teamsFrom(ctx, ref.Team(first)); err != nil {
		return Page{}, err
	}
	page, err := s.store.List(ctx, filter, place, size)
	switch {
	case err != nil:
		return Page{}, err
	case page.Next != "":
		page.Next = fmt.Sprintf("%d.%s", first, page.Next)
	case next != nil:
		page.Next = fmt.Sprintf("%d.", *next)
	}
	return page, nil
}

// teamsFrom returns up to [TeamsAPage] teams, and the one after them if there is any.
func (s *Service) teamsFrom(ctx context.Context, first ref.Team) (teams []ref.Team, next *ref.Team, err error) {
	later, err := auth.TeamsAfter(ctx, s.records, first, TeamsAPage)
	if teams = append([]ref.Team{first}, later...); len(teams) > TeamsAPage {
		teams, next = teams[:TeamsAPage], &teams[TeamsAPage]
	}
	return teams, next, err
}
