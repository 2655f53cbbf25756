package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/shorthop/shorthop/internal/backend/eventlog"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

// fullLogRow is the size at which a commit starts another row of the event log. A follower reads whole rows.
const fullLogRow = 1 << 10

const selectEventHead = `SELECT max(coalesce((SELECT max(position) FROM event_log), 0), (SELECT position FROM event_log_start))`

// history is written in the transactions that write the links.
type history struct{ db *database }

func (s linkStore) History() link.History { return history{s.db} }

// keepRevision stores r. If that version is kept already, with its true author, it only renews it.
func (tx *transaction) keepRevision(r link.Revision, touched time.Time) error {
	_, err := tx.exec(`INSERT INTO link_revisions VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET touched = excluded.touched`,
		int64(r.Key.Domain), r.Key.Code, r.Version, int64(r.By), touched.UnixMicro(), r.Encode())
	return err
}

// logEvent adds l's version to the event log by the time that the transaction commits.
func (tx *transaction) logEvent(l *link.Link) error {
	if tx.unlogged = eventlog.Append(tx.unlogged, l); len(tx.unlogged) < fullLogRow {
		return nil
	}
	return tx.flushEventLog()
}

func (tx *transaction) flushEventLog() error {
	if len(tx.unlogged) == 0 {
		return nil
	}
	_, err := tx.exec(`INSERT INTO event_log VALUES (max(?, 1 + (`+selectEventHead+`)), ?)`, time.Now().UnixMicro(), tx.unlogged)
	tx.unlogged = tx.unlogged[:0]
	return err
}

func (h history) Revisions(ctx context.Context, key ref.Link, upTo int64, limit int) (revisions []link.Revision, err error) {
	err = h.db.query(ctx, `
		SELECT author, body FROM link_revisions WHERE domain = ? AND code = ? AND version <= ? ORDER BY version DESC LIMIT ?`,
		[]any{int64(key.Domain), key.Code, upTo, limit}, func(rows *sql.Rows) error {
			var r link.Revision
			var body sql.RawBytes
			err := rows.Scan(&r.By, &body)
			if err == nil {
				r.Link, err = link.Decode(key, body)
			}
			revisions = append(revisions, r)
			return err
		})
	return revisions, fault.Wrap("reading a link's history", err)
}

func (h history) Overwrite(ctx context.Context, r link.Revision) error {
	_, err := h.db.exec(ctx, `UPDATE link_revisions SET body = ? WHERE domain = ? AND code = ? AND version = ?`,
		r.Encode(), int64(r.Key.Domain), r.Key.Code, r.Version)
	return fault.Wrap("rewriting a link's history", err)
}

func (h history) Head(ctx context.Context) (link.Position, error) {
	var head link.Position
	err := h.db.queryRow(ctx, selectEventHead, nil, &head)
	return head, fault.Wrap("reading the event log", err)
}

func (h history) Since(ctx context.Context, after link.Position, limit int) (link.Changes, error) {
	logged := link.Changes{Next: after}
	err := h.db.query(ctx, `SELECT position, entries FROM event_log WHERE position > ? ORDER BY position`,
		[]any{int64(after)}, func(rows *sql.Rows) error {
			if logged.More = len(logged.Changes) >= max(limit, 1); logged.More {
				return errEnough
			}
			var entries sql.RawBytes
			err := rows.Scan(&logged.Next, &entries)
			if err == nil {
				logged.Changes, err = eventlog.Decode(logged.Changes, entries)
			}
			return err
		})
	// The bounds are read after the rows, so that they also show a trim that ran in between.
	var start, head link.Position
	if err == nil {
		err = h.db.queryRow(ctx, `SELECT position, (`+selectEventHead+`) FROM event_log_start`, nil, &start, &head)
	}
	if err != nil {
		return link.Changes{}, fmt.Errorf("reading the event log: %w", err)
	}
	return eventlog.Within(start, head, after, logged), nil
}

func (h history) Before(ctx context.Context, place link.Place, limit int) (link.LogPage, error) {
	pager := eventlog.NewPager(place, limit)
	err := h.db.query(ctx, `SELECT position, entries FROM event_log WHERE position <= ? ORDER BY position DESC`,
		[]any{int64(pager.First())}, func(rows *sql.Rows) error {
			if pager.Full() {
				return errEnough
			}
			var at link.Position
			var entries sql.RawBytes
			if err := rows.Scan(&at, &entries); err != nil {
				return err
			}
			return pager.Offer(at, entries)
		})
	return pager.LogPage, fault.Wrap("reading the event log", err)
}

func (h history) RestoreLog(ctx context.Context, rows []link.LogRow) error {
	return fault.Wrap("restoring the event log", h.db.write(ctx, func(tx *transaction) error {
		var last link.Position
		for _, row := range rows {
			if _, err := tx.exec(`INSERT INTO event_log VALUES (?, ?) ON CONFLICT DO NOTHING`, int64(row.Position), eventlog.Encode(row.Changes)); err != nil {
				return err
			}
			last = max(last, row.Position)
		}
		_, err := tx.exec(`UPDATE event_log_start SET position = ?1 WHERE position < ?1`, int64(last))
		return err
	}))
}

func (h history) RestoreRevisions(ctx context.Context, revisions []link.KeptRevision) error {
	return fault.Wrap("restoring the history of links", h.db.write(ctx, func(tx *transaction) error {
		for _, r := range revisions {
			if err := tx.keepRevision(r.Revision, r.Touched); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (h history) TrimLog(ctx context.Context, before time.Time, limit int) (int, error) {
	n, err := h.db.trimLog(ctx, "event_log", "event_log_start", "position", before, limit)
	return n, fault.Wrap("trimming the event log", err)
}

func (h history) TrimRevisions(ctx context.Context, before time.Time, limit int) (int, error) {
	// Of a link's revisions with one time the earlier has the lower rowid, so no gap opens between kept ones.
	n, err := h.db.exec(ctx, `
		DELETE FROM link_revisions WHERE rowid IN (SELECT rowid FROM link_revisions WHERE touched < ? ORDER BY touched, rowid LIMIT ?)`,
		before.UnixMicro(), max(limit, 0))
	return n, fault.Wrap("trimming the history of links", err)
}
