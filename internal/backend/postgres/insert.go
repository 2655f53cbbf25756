package postgres

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/shorthop/shorthop/internal/backend/eventlog"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

func (s linkStore) Restore(ctx context.Context, links []link.Link) ([]bool, error) {
	return insertAll(ctx, s.db, links, false)
}

const (
	intoLinks = `INSERT INTO links (domain, code, version, created, watch, watch_time, scope, words, body)`
	// A taken key is locked and left as it is. The lock makes the commit wait for the standby,
	// so a retry cannot take as done an insert whose own wait was cut short.
	keepTakenKeys = `ON CONFLICT (domain, code) DO UPDATE SET version = links.version WHERE false RETURNING domain, code`
)

const insertLinks = `
	WITH given AS (
		SELECT * FROM unnest($1::bigint[], $2::bytea[], $3::bigint[], $4::bigint[], $5::smallint[], $6::bigint[],
			$7::text[], $8::text[], $9::bytea[], $10::text[], $11::bytea[])
		AS given (domain, code, version, created, watch, watch_time, scope, words, body, terms, entry)
	), stored AS (
		` + intoLinks + ` SELECT domain, code, version, created, watch, watch_time, scope, words, body FROM given
		` + keepTakenKeys + `
	), added AS (
		SELECT domain, code, created, terms, entry FROM given
		WHERE (domain, code) IN (SELECT domain, code FROM stored) IS TRUE -- hashed, where a join could be a nested loop
	), indexed AS (
		INSERT INTO link_terms (term, created, domain, code)
		SELECT unnest(string_to_array(terms, ' ')), created, domain, code FROM added
		ON CONFLICT DO NOTHING
	), queued AS (
		INSERT INTO event_queue (entries) SELECT string_agg(entry, '') FROM added HAVING count(entry) > 0
	)
	SELECT domain, code FROM stored`

// linkColumns are the arguments of insertLinks.
type linkColumns struct {
	domains, versions, created []int64
	codes, bodies              [][]byte
	watches                    []*int16
	watchTimes                 []*int64
	scopes, words              []*string
	terms                      []string
	entries                    [][]byte // for the event log; empty to log nothing
}

func (c *linkColumns) add(l *link.Link) {
	row := newLinkRow(l)
	c.domains, c.codes = append(c.domains, int64(l.Key.Domain)), append(c.codes, []byte(l.Key.Code))
	c.versions, c.created = append(c.versions, l.Version), append(c.created, row.created)
	c.watches, c.watchTimes = append(c.watches, row.watch), append(c.watchTimes, row.watchTime)
	c.scopes, c.words = append(c.scopes, row.scope), append(c.words, row.words)
	c.bodies, c.terms = append(c.bodies, l.Encode()), append(c.terms, strings.Join(row.terms, " "))
}

func (c *linkColumns) args() []any {
	return []any{c.domains, c.codes, c.versions, c.created, c.watches, c.watchTimes, c.scopes, c.words, c.bodies, c.terms, c.entries}
}

// distinctKeys returns the links' keys, and the index of the first link with each.
// The keys are sorted, since batches that take their locks in one order cannot deadlock.
func distinctKeys(links []link.Link) (keys []ref.Link, first map[ref.Link]int) {
	first = make(map[ref.Link]int, len(links))
	for i := range slices.Backward(links) {
		first[links[i].Key] = i
	}
	return slices.SortedFunc(maps.Keys(first), ref.Link.Compare), first
}

func scanKey(rows pgx.Rows) (key ref.Link, err error) {
	err = rows.Scan(&key.Domain, (*byteString)(&key.Code))
	return key, err
}

// insertAll stores links with one statement.
func insertAll(ctx context.Context, db *database, links []link.Link, logged bool) ([]bool, error) {
	keys, first := distinctKeys(links)
	var columns linkColumns
	for _, key := range keys {
		l := &links[first[key]]
		if columns.add(l); logged {
			columns.entries = append(columns.entries, eventlog.Append(nil, l))
		}
	}

	stored := make([]bool, len(links))
	err := db.write(ctx, statement{insertLinks, columns.args(), func(rows pgx.Rows) error {
		key, err := scanKey(rows)
		if err == nil {
			stored[first[key]] = true
		}
		return err
	}})
	if err != nil {
		return nil, fmt.Errorf("storing links: %w", err)
	}
	return stored, nil
}
