package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"time"

	"github.com/shorthop/shorthop/internal/backend/paging"
	"github.com/shorthop/shorthop/internal/backend/sqlindex"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

// maxIDLag is how far a link's ID can lie after its creation: see freeID. It allows for half a million links of one moment.
// More would make a list that ends at a date scan in vain through links that were made in bulk just after it.
const maxIDLag = time.Second

func (s linkStore) lister() paging.Lister {
	return paging.Lister{Team: s.listTeam, Blocked: s.listBlocked, ScanLimit: sqlindex.ScanLimit, IndexesWords: true}
}

func (s linkStore) List(ctx context.Context, filter link.Filter, cursor string, limit int) (link.Page, error) {
	return s.lister().List(ctx, filter, cursor, limit)
}

func (s linkStore) Survey(ctx context.Context, filter link.Filter, found link.BriefFunc) (link.Survey, error) {
	return s.lister().Survey(ctx, filter, found)
}

func (s linkStore) listBlocked(ctx context.Context, _ link.Filter, cursor string, pager *paging.Pager) error {
	from, err := paging.Resume(cursor, paging.Place{Order: paging.LatestBlocked, Time: math.MaxInt64})
	if err != nil {
		return err
	}
	// Two ranges, as in Watched.
	_, err = s.page(ctx, from.Order, pager, `
		SELECT watch_time, id, domain, code, body FROM links WHERE watch = ?1 AND watch_time = ?2 AND id < ?3
		UNION ALL
		SELECT watch_time, id, domain, code, body FROM links WHERE watch = ?1 AND watch_time < ?2
		ORDER BY 1 DESC, 2 DESC`, int64(link.WatchBlocked), from.Time, from.ID)
	return err
}

func (s linkStore) listTeam(ctx context.Context, filter link.Filter, cursor string, pager *paging.Pager) error {
	if filter.ExternalID != "" {
		if reindexing, err := s.reindexing(ctx); err != nil {
			return fmt.Errorf("searching links: %w", err)
		} else if reindexing {
			filter.ExternalID = "" // older links may lack its term, so it is left to the pager
		}
	}
	err := s.search(ctx, filter, cursor, pager, guessSparsest)
	if page := pager.Page(); err == nil && len(page.Links) == 0 && page.Next != "" && len(filter.Words) > 1 {
		return s.search(ctx, filter, pager.Renew(), pager, weighAll)
	}
	return err
}

func (s linkStore) search(ctx context.Context, filter link.Filter, cursor string, pager *paging.Pager, strategy commonWordStrategy) error {
	from, err := paging.Resume(cursor, paging.Place{Order: paging.Newest, ID: math.MaxInt64})
	if err != nil {
		return err
	}
	if !filter.CreatedTo.IsZero() {
		from.ID = min(from.ID, filter.CreatedTo.Add(maxIDLag).UnixMicro())
	}
	match, err := s.matchExpression(ctx, filter, from.ID, strategy)
	if err != nil || match == "" {
		return fault.Wrap("searching links", err)
	}
	_, err = s.page(ctx, from.Order, pager, `
		SELECT 0, id, domain, code, body FROM search CROSS JOIN links ON id = search.rowid
		WHERE search MATCH ? AND search.rowid < ? AND search.rowid >= ? ORDER BY search.rowid DESC`,
		match, from.ID, paging.Micros(filter.CreatedFrom))
	return err
}

func (s linkStore) Watched(ctx context.Context, watch link.Watch, before time.Time, cursor string, limit int) (link.Page, error) {
	from, err := paging.Resume(cursor, paging.Place{Order: paging.ByWatch})
	if err != nil {
		return link.Page{}, err
	}
	// Two ranges, because SQLite would seek a pair by its time alone and then pass over every tie.
	return s.page(ctx, from.Order, paging.NewPager(limit), `
		SELECT watch_time, id, domain, code, body FROM links WHERE watch = ?1 AND watch_time = ?2 AND id > ?3 AND ?2 < ?4
		UNION ALL
		SELECT watch_time, id, domain, code, body FROM links WHERE watch = ?1 AND watch_time > ?2 AND watch_time < ?4
		ORDER BY 1, 2`, int64(watch), from.Time, from.ID, before.UnixMicro())
}

func (s linkStore) AnyOn(ctx context.Context, domain ref.Domain, _ string) (found bool, next string, err error) {
	err = s.db.queryRow(ctx, `SELECT EXISTS (SELECT 1 FROM links WHERE domain = ?)`, []any{int64(domain)}, &found)
	return found, "", fault.Wrap("looking for a domain's links", err)
}

func (s linkStore) Scan(ctx context.Context, cursor string, limit int) (link.Page, error) {
	from, err := paging.Resume(cursor, paging.Place{Order: paging.Everything})
	if err != nil {
		return link.Page{}, err
	}
	return s.page(ctx, from.Order, paging.NewPager(limit),
		`SELECT 0, id, domain, code, body FROM links WHERE id > ? ORDER BY id`, from.ID)
}

// page reads rows of time, ID, key and body until the pager is full. SQLite finds each
// only when asked, so the query needs no limit.
func (s linkStore) page(ctx context.Context, order paging.Order, pager *paging.Pager, query string, args ...any) (link.Page, error) {
	at := paging.Place{Order: order}
	var key ref.Link
	var body sql.RawBytes
	row := []any{&at.Time, &at.ID, (*int64)(&key.Domain), &key.Code, &body}
	err := s.db.query(ctx, query, args, func(rows *sql.Rows) error {
		if err := rows.Scan(row...); err != nil {
			return err
		}
		if pager.Offer(at, key, body) {
			return errEnough
		}
		return nil
	})
	if err != nil {
		return link.Page{}, fmt.Errorf("listing links: %w", err)
	}
	return pager.Page(), nil
}
