package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/shorthop/shorthop/internal/backend/eventlog"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

// history is written by the transactions that write the links.
//
// Those commit in any order, and giving them positions in commit order would take a lock that all creates
// share. So they only add to a queue. Whoever reads or trims the log first moves what has been committed
// from the queue to the log, and only these movers take turns.
type history struct{ db *database }

func (s linkStore) History() link.History { return history{s.db} }

const (
	// queueLock is the advisory lock of the movers.
	queueLock = migrationLock + 1
	maxMoved  = 1000
)

// queueEvents returns the statement that queues entries of the log, for links in the same shard as key.
func queueEvents(key ref.Link, entries []byte) statement {
	return statement{sql: `INSERT INTO event_queue (code, entries) VALUES ($1, $2)`, args: []any{[]byte(key.Code), entries}}
}

// moveQueue gives each row the time at which it was queued, or else the position after the row before. A link's
// next version is queued only after the one before has been committed, so the order of IDs keeps them in order.
// On Citus the IDs are the coordinator's, and a link's rows are all in its shard, which is read at one moment.
const moveQueue = `
	WITH moved AS (
		DELETE FROM event_queue WHERE id = ANY (ARRAY(SELECT id FROM event_queue ORDER BY id LIMIT $1))
		RETURNING id, queued, entries
	), placed AS (
		SELECT n + greatest(head, max(queued - n) OVER (ORDER BY n)) AS position, entries
		FROM (SELECT queued, entries, row_number() OVER (ORDER BY id) AS n FROM moved) AS numbered, event_log_bounds
	), bounds AS (
		UPDATE event_log_bounds SET head = (SELECT max(position) FROM placed) WHERE EXISTS (SELECT FROM placed)
	), logged AS (
		INSERT INTO event_log (position, entries) SELECT position, entries FROM placed
	)
	SELECT count(*) = $1 FROM moved`

// move moves the oldest part of the queue to the log, and reports whether more may be waiting.
func (h history) move(ctx context.Context) (more bool, err error) {
	err = h.db.write(ctx,
		statement{sql: `SELECT pg_advisory_xact_lock($1)`, args: []any{queueLock}},
		statement{moveQueue, []any{maxMoved}, into(&more)})
	return more, err
}

func (h history) moveAll(ctx context.Context) error {
	for {
		if more, err := h.move(ctx); err != nil || !more {
			return err
		}
	}
}

func (h history) Revisions(ctx context.Context, key ref.Link, upTo int64, limit int) (revisions []link.Revision, err error) {
	err = h.db.run(ctx, statement{
		`SELECT author, body FROM link_revisions WHERE domain = $1 AND code = $2 AND version <= $3 ORDER BY version DESC LIMIT $4`,
		[]any{int64(key.Domain), []byte(key.Code), upTo, limit},
		func(rows pgx.Rows) error {
			var by link.Author
			var body []byte
			if err := rows.Scan(&by, &body); err != nil {
				return err
			}
			l, err := link.Decode(key, body)
			revisions = append(revisions, link.Revision{Link: l, By: by})
			return err
		},
	})
	return revisions, fault.Wrap("reading a link's history", err)
}

func (h history) Overwrite(ctx context.Context, r link.Revision) error {
	return fault.Wrap("rewriting a link's history", h.db.write(ctx, statement{
		sql:  `UPDATE link_revisions SET body = $4 WHERE domain = $1 AND code = $2 AND version = $3`,
		args: []any{int64(r.Key.Domain), []byte(r.Key.Code), r.Version, r.Encode()},
	}))
}

func (h history) Head(ctx context.Context) (head link.Position, err error) {
	if err = h.moveAll(ctx); err == nil {
		err = h.db.run(ctx, statement{sql: `SELECT head FROM event_log_bounds`, scan: into(&head)})
	}
	return head, fault.Wrap("reading the event log", err)
}

func (h history) Since(ctx context.Context, after link.Position, limit int) (link.Changes, error) {
	queued, err := h.move(ctx)
	if err != nil {
		return link.Changes{}, fmt.Errorf("ordering the event log: %w", err)
	}
	limit = max(limit, 1)
	logged := link.Changes{Next: after}
	var start, head link.Position
	err = h.db.run(ctx, statement{
		`SELECT position, entries FROM event_log WHERE position > $1 ORDER BY position LIMIT $2`,
		[]any{int64(after), limit},
		func(rows pgx.Rows) (err error) {
			if len(logged.Changes) >= limit {
				return nil
			}
			var entries []byte
			if err = rows.Scan(&logged.Next, &entries); err == nil {
				logged.Changes, err = eventlog.Decode(logged.Changes, entries)
			}
			return err
		},
	}, statement{
		// The bounds are read after the rows, so that they also show a trim that ran in between.
		sql: `SELECT start, head FROM event_log_bounds`, scan: into(&start, &head),
	})
	if err != nil {
		return link.Changes{}, fmt.Errorf("reading the event log: %w", err)
	}
	logged.More = queued || logged.Next < head
	return eventlog.Within(start, head, after, logged), nil
}

// selectLogBackwards also bounds the bytes, since one row can have enough entries for many pages.
const selectLogBackwards = `
	SELECT position, entries FROM (
		SELECT position, entries, sum(length(entries)) OVER (ORDER BY position DESC) - length(entries) AS bytes_before
		FROM (SELECT position, entries FROM event_log WHERE position <= $1 ORDER BY position DESC LIMIT $2::int) AS latest
	) AS measured
	WHERE bytes_before < $2::int * 64 ORDER BY position DESC`

func (h history) Before(ctx context.Context, place link.Place, limit int) (link.LogPage, error) {
	if err := h.moveAll(ctx); err != nil {
		return link.LogPage{}, fmt.Errorf("ordering the event log: %w", err)
	}
	pager := eventlog.NewPager(place, limit)
	err := h.db.run(ctx, statement{selectLogBackwards, []any{int64(pager.First()), max(limit, 1)}, func(rows pgx.Rows) error {
		var at link.Position
		var entries []byte
		if err := rows.Scan(&at, &entries); err != nil {
			return err
		}
		return pager.Offer(at, entries)
	}})
	return pager.LogPage, fault.Wrap("reading the event log", err)
}

func (h history) RestoreLog(ctx context.Context, rows []link.LogRow) error {
	var positions []int64
	var entries [][]byte
	var last int64
	for _, row := range rows {
		positions, entries = append(positions, int64(row.Position)), append(entries, eventlog.Encode(row.Changes))
		last = max(last, int64(row.Position))
	}
	return fault.Wrap("restoring the event log", h.db.write(ctx, statement{sql: `
		WITH bounds AS (UPDATE event_log_bounds SET start = greatest(start, $3), head = greatest(head, $3))
		INSERT INTO event_log (position, entries) SELECT * FROM unnest($1::bigint[], $2::bytea[]) ON CONFLICT DO NOTHING`,
		args: []any{positions, entries, last},
	}))
}

func (h history) RestoreRevisions(ctx context.Context, revisions []link.KeptRevision) error {
	var domains, versions, authors, touched []int64
	var codes, bodies [][]byte
	for _, r := range revisions {
		domains, codes, versions = append(domains, int64(r.Key.Domain)), append(codes, []byte(r.Key.Code)), append(versions, r.Version)
		authors, touched, bodies = append(authors, int64(r.By)), append(touched, r.Touched.UnixMicro()), append(bodies, r.Encode())
	}
	return fault.Wrap("restoring the history of links", h.db.write(ctx, statement{sql: `
		INSERT INTO link_revisions (domain, code, version, author, touched, body)
		SELECT * FROM unnest($1::bigint[], $2::bytea[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bytea[]) ON CONFLICT DO NOTHING`,
		args: []any{domains, codes, versions, authors, touched, bodies},
	}))
}

// TrimLog also keeps the queue short while nobody follows the log.
func (h history) TrimLog(ctx context.Context, before time.Time, limit int) (n int, err error) {
	if err = h.moveAll(ctx); err == nil {
		n, err = h.db.trimLog(ctx, "event_log", "event_log_bounds", "start", before, limit)
	}
	return n, fault.Wrap("trimming the event log", err)
}

func (h history) TrimRevisions(ctx context.Context, before time.Time, limit int) (int, error) {
	// The time is checked again, since an update may touch a chosen revision before it is deleted.
	// IS TRUE keeps that check from the index of times, by which the plan would read every old revision.
	n, err := h.db.delete(ctx, `
		DELETE FROM link_revisions
		WHERE (touched < $1) IS TRUE AND (domain, code, version) IN (
			SELECT domain, code, version FROM link_revisions WHERE touched < $1 ORDER BY touched, version LIMIT $2)`,
		before.UnixMicro(), max(limit, 0))
	return n, fault.Wrap("trimming the history of links", err)
}
