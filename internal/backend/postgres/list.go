package postgres

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/shorthop/shorthop/internal/backend/paging"
	"github.com/shorthop/shorthop/internal/backend/sqlindex"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

// maxRowsARead bounds the rows that are sent in vain once a page is full.
const maxRowsARead = 20_000

// source is a query for rows of time, key and body, in order. Its first four parameters
// are the place to go on from and a limit; args are the rest.
type source struct {
	sql   string
	args  []any
	since int64 // the rows end at the first with an earlier time
}

const (
	olderThanPlace = `(created, domain, code) < ($1, $2, $3) ORDER BY created DESC, domain DESC, code DESC LIMIT $4`
	hasWord        = `array_to_tsvector(string_to_array(ltrim(words), ' ')) @@ `

	linksInScope  = `SELECT created, domain, code, body FROM links WHERE scope = $5 AND ` + olderThanPlace
	linksWithTerm = `
		SELECT created, domain, code, (SELECT body FROM links WHERE domain = link_terms.domain AND code = link_terms.code)
		FROM link_terms WHERE term = $5 AND ` + olderThanPlace
	// A join, since Citus takes no subquery that refers to rows from outside the shard.
	linksAmong = `
		WITH found AS (SELECT * FROM unnest($5::bigint[], $6::bigint[], $7::bytea[]) AS places (created, domain, code) WHERE ` + olderThanPlace + `)
		SELECT found.*, body FROM found JOIN links USING (domain, code) ORDER BY found.created DESC, domain DESC, code DESC`
)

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
	_, err = s.page(ctx, source{sql: `
		SELECT watch_time, domain, code, body FROM links WHERE watch = $5 AND (watch_time, domain, code) < ($1, $2, $3)
		ORDER BY watch_time DESC, domain DESC, code DESC LIMIT $4`, args: []any{int16(link.WatchBlocked)}}, from, pager)
	return err
}

func (s linkStore) listTeam(ctx context.Context, filter link.Filter, cursor string, pager *paging.Pager) error {
	from, err := paging.Resume(cursor, paging.Place{Order: paging.Newest, Time: math.MaxInt64})
	if err != nil {
		return err
	}
	if end := paging.EndMicros(filter.CreatedTo); !filter.CreatedTo.IsZero() && end <= from.Time {
		from = paging.Place{Order: from.Order, Time: end, Domain: math.MinInt64}
	}
	if filter.ExternalID != "" {
		if reindexing, err := s.reindexing(ctx); err != nil {
			return fmt.Errorf("searching links: %w", err)
		} else if reindexing {
			filter.ExternalID = "" // older links may lack its term, so it is left to the pager
		}
	}
	src, err := s.sourceFor(ctx, filter, from, pager.RowsLeft())
	if err != nil {
		return fmt.Errorf("searching links: %w", err)
	}
	src.since = paging.Micros(filter.CreatedFrom)
	_, err = s.page(ctx, src, from, pager)
	return err
}

// sourceFor picks the index that is likely to yield the fewest links in vain.
func (s linkStore) sourceFor(ctx context.Context, f link.Filter, from paging.Place, rows int) (source, error) {
	scope := sqlindex.ScopeOf(f.Team, f.Deleted)
	if len(f.Words) > 0 && f.URL == "" {
		if src, err := s.byRareWord(ctx, scope, f.Words, from, rows); !errors.Is(err, errNoRareWord) {
			return src, err
		}
	}
	if terms := sqlindex.Required(f); len(terms) > 0 {
		return source{sql: linksWithTerm, args: []any{terms[0]}}, nil
	}
	return source{sql: linksInScope, args: []any{string(scope)}}, nil
}

func (s linkStore) Watched(ctx context.Context, watch link.Watch, before time.Time, cursor string, limit int) (link.Page, error) {
	from, err := paging.Resume(cursor, paging.Place{Order: paging.ByWatch})
	if err != nil {
		return link.Page{}, err
	}
	return s.page(ctx, source{sql: `
		SELECT watch_time, domain, code, body FROM links
		WHERE watch = $5 AND watch_time < $6 AND (watch_time, domain, code) > ($1, $2, $3)
		ORDER BY watch_time, domain, code LIMIT $4`, args: []any{int16(watch), before.UnixMicro()}}, from, paging.NewPager(limit))
}

func (s linkStore) AnyOn(ctx context.Context, domain ref.Domain, _ string) (found bool, next string, err error) {
	err = s.db.readByIndex(ctx, statement{`SELECT true FROM links WHERE domain = $1 ORDER BY code LIMIT 1`, []any{int64(domain)}, into(&found)})
	return found, "", fault.Wrap("looking for a domain's links", err)
}

func (s linkStore) Scan(ctx context.Context, cursor string, limit int) (link.Page, error) {
	from, err := paging.Resume(cursor, paging.Place{Order: paging.Everything, Domain: math.MinInt64})
	if err != nil {
		return link.Page{}, err
	}
	return s.page(ctx, source{sql: `
		SELECT $1::bigint, domain, code, body FROM links WHERE (domain, code) > ($2, $3) ORDER BY domain, code LIMIT $4`},
		from, paging.NewPager(limit))
}

// page reads just enough rows if all of them match, and ever more at a time if they do not.
func (s linkStore) page(ctx context.Context, src source, at paging.Place, pager *paging.Pager) (link.Page, error) {
	for want := pager.Limit() + 1; ; want = min(want*8, pager.RowsLeft(), maxRowsARead) {
		var got int
		var done bool
		var body pgtype.DriverBytes // not copied, and valid until the next row
		row := []any{&at.Time, (*int64)(&at.Domain), (*byteString)(&at.Key), &body}
		err := s.db.readByIndex(ctx, statement{src.sql, append(placeArgs(at, want), src.args...), func(rows pgx.Rows) error {
			if done {
				return nil
			}
			if err := rows.Scan(row...); err != nil {
				return err
			}
			got++
			done = at.Time < src.since || pager.Offer(at, ref.Link{Domain: at.Domain, Code: at.Key}, body)
			return nil
		}})
		if err != nil {
			return link.Page{}, fmt.Errorf("listing links: %w", err)
		}
		if done || got < want {
			return pager.Page(), nil
		}
	}
}

func placeArgs(at paging.Place, limit int) []any {
	return []any{at.Time, int64(at.Domain), []byte(at.Key), limit}
}
