package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/backend/paging"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

// linkStore keeps links in the order of their creation: a row's ID is that time in
// microseconds. The table and the search index then need no other sort key.
type linkStore struct {
	db           *database
	lastV1AtOpen int64 // see selectLastV1; it has only fallen since
}

// linkRow is a link made ready for the table. That is the caller's work, not the one writer's.
type linkRow struct {
	link             *link.Link
	created          int64
	body             []byte
	terms            string
	watch, watchTime any // nil when unwatched
}

func newLinkRow(l *link.Link) linkRow {
	row := linkRow{link: l, created: paging.Micros(l.CreatedAt), body: l.Encode(), terms: termsOf(l)}
	if watch, at := l.Watch(); watch != link.Unwatched {
		row.watch, row.watchTime = int64(watch), paging.Micros(at)
	}
	return row
}

func (s linkStore) Insert(ctx context.Context, links []link.Link) ([]bool, error) {
	return s.insert(ctx, links, true)
}

func (s linkStore) Restore(ctx context.Context, links []link.Link) ([]bool, error) {
	return s.insert(ctx, links, false)
}

func (s linkStore) insert(ctx context.Context, links []link.Link, logged bool) ([]bool, error) {
	rows := make([]linkRow, len(links))
	order := link.FirstOfEachKey(links)
	for _, i := range order {
		rows[i] = newLinkRow(&links[i])
	}
	// In order, links of one moment get their IDs without a search for a free one.
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rows[a].created, rows[b].created) })

	stored := make([]bool, len(links))
	err := s.db.write(ctx, func(tx *transaction) (err error) {
		var id int64
		for _, i := range order {
			id, stored[i], err = s.insertLink(tx, &rows[i], max(rows[i].created, id+1))
			if stored[i] && logged {
				err = tx.logEvent(&links[i])
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("storing links: %w", err)
	}
	return stored, nil
}

// insertLink stores row unless its key is taken, under id or a free one after it, which it returns.
func (s linkStore) insertLink(tx *transaction, row *linkRow, id int64) (usedID int64, stored bool, err error) {
	n, err := tx.exec(`INSERT INTO links VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		id, int64(row.link.Key.Domain), row.link.Key.Code, row.body, row.watch, row.watchTime)
	if err != nil {
		return 0, false, err
	}
	if n == 1 {
		terms, err := s.termsAt(tx, id, row.link, row.terms)
		if err == nil {
			err = tx.reindex(id, "", terms)
		}
		return id, true, err
	}
	err = tx.queryRow(selectLink, []any{int64(row.link.Key.Domain), row.link.Key.Code}, new(int64), new([]byte))
	if !errors.Is(err, sql.ErrNoRows) {
		return id - 1, false, err
	}
	if id, err = freeID(tx, id); err != nil {
		return 0, false, err
	}
	return s.insertLink(tx, row, id)
}

// freeID returns an unused ID soon after a taken one. An import can bring millions of
// links with one date, so it doubles its stride: n ties move a link by 2n microseconds at most.
func freeID(tx *transaction, taken int64) (int64, error) {
	for stride := int64(1); ; stride *= 2 {
		var last int64
		if err := tx.queryRow(`SELECT max(id) FROM links WHERE id <= ?`, []any{taken + stride}, &last); err != nil {
			return 0, err
		}
		if last < taken+stride {
			return last + 1, nil
		}
	}
}

func (s linkStore) Update(ctx context.Context, l link.Link, by link.Author) error {
	row := newLinkRow(&l)
	err := s.db.write(ctx, func(tx *transaction) error {
		id, old, err := linkAtVersion(tx, l.Key, l.Version-1)
		if err != nil {
			return err
		}
		_, err = tx.exec(`UPDATE links SET body = ?, watch = ?, watch_time = ? WHERE id = ?`, row.body, row.watch, row.watchTime, id)
		if err != nil {
			return err
		}
		before, err := s.termsAt(tx, id, &old, termsOf(&old))
		if err != nil {
			return err
		}
		after, err := s.termsAt(tx, id, &l, row.terms)
		if err != nil {
			return err
		}
		if err := tx.reindex(id, before, after); err != nil {
			return err
		}
		for _, r := range []link.Revision{link.NewRevision(old, link.UnknownAuthor), link.NewRevision(l, by)} {
			if err := tx.keepRevision(r, time.Now()); err != nil {
				return err
			}
		}
		if err := tx.logEvent(&l); err != nil {
			return err
		}
		return logChange(tx, link.Change{Key: l.Key, Version: l.Version})
	})
	return fault.Wrap("updating a link", err)
}

func linkAtVersion(tx *transaction, key ref.Link, version int64) (id int64, l link.Link, err error) {
	var body []byte
	err = tx.queryRow(selectLink, []any{int64(key.Domain), key.Code}, &id, &body)
	if err == nil {
		l, err = link.Decode(key, body)
	}
	if errors.Is(err, sql.ErrNoRows) || err == nil && l.Version != version {
		err = link.ErrChanged
	}
	return id, l, err
}
