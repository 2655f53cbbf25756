package link

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const (
	walkPageSize = 500
	// walkTime is when a walk starts no further page. On SQLite, taking a search term from a link takes longer the more links share it.
	walkTime = 20 * time.Second
)

// A walk changes any number of links, some in each call. Its cursor starts with one of these, which says whether
// it has reached the team's deleted links, and goes on with the store's cursor in that list.
const (
	inCurrentLinks = "c."
	inDeletedLinks = "d."
)

// FirstLinks is a cursor for the start of a walk. Unlike an empty one, it tells a front that the change is already under way.
const FirstLinks = inCurrentLinks

// Progress is what some calls did towards a change of any number of links.
type Progress struct {
	Changed int
	Skipped int    // links that cannot be changed, and stay as they are
	Reason  error  // why one of those cannot
	Next    string // the cursor for the rest; empty at the end
}

// Add counts a later call in.
func (p *Progress) Add(later Progress) {
	p.Changed, p.Next = p.Changed+later.Changed, later.Next
	p.skip(later.Skipped, later.Reason)
}

func (p *Progress) skip(links int, reason error) {
	p.Skipped += links
	if p.Reason == nil {
		p.Reason = reason
	}
}

// walk applies change to up to limit of the links that match a filter, the deleted ones last. The caller checks
// the right to write in the filter's team. It keeps no state, and each link changes in one write. So after an
// error or a crash it can be called again, with the same cursor or with none.
func (s *Service) walk(ctx context.Context, actor auth.Actor, filter Filter, cursor string, limit int, change func(*Link) error) (done Progress, _ error) {
	filter.Deleted = strings.HasPrefix(cursor, inDeletedLinks)
	if cursor != "" && !filter.Deleted && !strings.HasPrefix(cursor, inCurrentLinks) {
		return done, ErrBadCursor
	}
	place := cursor[min(len(cursor), len(inCurrentLinks)):]
	deadline := s.Now().Add(walkTime)
	// Pages can be short or empty, so their number is bounded too. The extra one is for the deleted links.
	for pages := limit/walkPageSize + 1; pages > 0 && limit > 0; pages-- {
		page, err := s.store.List(ctx, filter, place, min(limit, walkPageSize))
		if err == nil {
			err = s.changePage(ctx, actor, filter, page, change, &done)
		}
		if err != nil || page.Next == "" && filter.Deleted {
			return done, err
		}
		place, limit, filter.Deleted = page.Next, limit-len(page.Links), filter.Deleted || page.Next == ""
		if s.Now().After(deadline) {
			break
		}
	}
	done.Next = inCurrentLinks + place
	if filter.Deleted {
		done.Next = inDeletedLinks + place
	}
	return done, nil
}

// changePage adds to done what became of the page's links, and returns the error of one that the store failed to write.
func (s *Service) changePage(ctx context.Context, actor auth.Actor, filter Filter, page Page, change func(*Link) error, done *Progress) (failure error) {
	done.skip(len(page.Unreadable), page.CheckWhole())
	keys := make([]ref.Link, len(page.Links))
	for i := range page.Links {
		keys[i] = page.Links[i].Key
	}
	ifListed := func(_ int, l *Link) error {
		// The list can lag, and someone else may have changed the link since.
		listed := filter
		listed.Deleted = l.Deleted()
		if !listed.Matches(l) {
			return errUnchanged
		}
		return change(l)
	}
	update := func(key ref.Link, change func(*Link) error) (Link, error) {
		return s.update(ctx, authorOf(actor), key, change)
	}
	for _, o := range updateEach(ctx, keys, ifListed, update) {
		switch {
		case o.Changed:
			done.Changed++
		case o.Err == nil:
		case fault.From(o.Err).Kind.Status() < http.StatusTooManyRequests:
			done.skip(1, o.Err)
		default:
			failure = o.Err
		}
	}
	return failure
}
