package paging

import (
	"context"
	"sync/atomic"

	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

// The limits of a list of several teams.
const (
	linksATeam  = 100 // the most that one page takes from a team
	rowsATeam   = 500 // each team's own budget, so that one which matches nothing cannot use up the others'
	teamsAtOnce = 4
)

// A Source offers a pager the rows that may match a filter, in order, from after a cursor.
type Source func(ctx context.Context, filter link.Filter, cursor string, pager *Pager) error

// Lister is [link.Store.List] and [link.Store.Survey] for a store whose indexes keep teams apart.
//
// No index has the insides of words. So a search first scans: it reads links one by one, newest first, up to a limit.
// If the page is not full by then, it goes on from that place with the links in which each word starts a word.
type Lister struct {
	// Team offers the rows of one team, newest first. Its places must be in one order for all teams, so
	// that one team's cursor is a place in any other's list. It takes a filter's words as the starts of words.
	Team Source
	// Blocked offers the rows of [link.Filter.Blocked].
	Blocked Source

	ScanLimit    int  // in rows, for one call
	IndexesWords bool // if not, a search that reaches the limit ends its page there, and the next one scans on
}

// List implements [link.Store].
func (l Lister) List(ctx context.Context, filter link.Filter, cursor string, limit int) (link.Page, error) {
	if len(filter.Teams) > 0 {
		return l.listTeams(ctx, filter, cursor, limit)
	}
	read, pager := l.readTeam, newScanner(limit, &filter, l.newBudget(filter), 0)
	if filter.Blocked {
		read = l.Blocked
	}
	if err := read(ctx, filter, cursor, pager); err != nil {
		return link.Page{}, err
	}
	page := pager.Page()
	page.Partial = pager.scanned != nil
	return page, nil
}

func (l Lister) listTeams(ctx context.Context, filter link.Filter, cursor string, limit int) (link.Page, error) {
	merged, budget := merge{limit: max(limit, 1)}, l.newBudget(filter)
	err := job.Each(ctx, teamsAtOnce, filter.Teams, func(ctx context.Context, team ref.Team) error {
		one := ofTeam(filter, team)
		pager := newScanner(min(limit, linksATeam), &one, budget, rowsATeam)
		err := l.readTeam(ctx, one, cursor, pager)
		merged.add(pager)
		return err
	})
	if err != nil {
		return link.Page{}, err
	}
	return merged.page(), nil
}

// readTeam scans, and then turns to the index of words if the scan ran out.
func (l Lister) readTeam(ctx context.Context, filter link.Filter, cursor string, pager *Pager) error {
	starts := link.WordStarts(filter.Words)
	filter.Words = nil
	err := l.Team(ctx, filter, cursor, pager)
	if err != nil || pager.page.Next == "" || !pager.hasRoom() || len(starts) == 0 || !l.IndexesWords {
		return err
	}
	filter.Words, pager.scanned = starts, new(pager.last)
	return l.Team(ctx, filter, pager.Renew(), pager)
}

// newBudget returns the rows that one call may spend.
func (l Lister) newBudget(filter link.Filter) *atomic.Int64 {
	var budget atomic.Int64
	if budget.Store(int64(l.ScanLimit)); filter.ScanLimit > 0 {
		budget.Store(int64(min(filter.ScanLimit, l.ScanLimit)))
	}
	return &budget
}

func ofTeam(filter link.Filter, team ref.Team) link.Filter {
	filter.Team, filter.Teams = team, nil
	return filter
}
