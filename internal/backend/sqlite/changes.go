package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/link"
)

// changeLog numbers changes by the time they were logged, raised where need be so that
// positions only grow. There is one writer at a time, so that is also commit order.
type changeLog struct{ db *database }

func logChange(tx *transaction, change link.Change) error {
	if _, err := tx.exec(`UPDATE link_change_bounds SET head = max(head + 1, ?)`, time.Now().UnixMicro()); err != nil {
		return err
	}
	_, err := tx.exec(`INSERT INTO link_changes SELECT head, ?, ?, ? FROM link_change_bounds`,
		int64(change.Key.Domain), change.Key.Code, change.Version)
	return err
}

func (c changeLog) Head(ctx context.Context) (link.Position, error) {
	var head link.Position
	err := c.db.queryRow(ctx, `SELECT head FROM link_change_bounds`, nil, &head)
	return head, fault.Wrap("reading the change log", err)
}

func (c changeLog) Since(ctx context.Context, after link.Position, limit int) (link.Changes, error) {
	page := link.Changes{Next: after}
	err := c.db.query(ctx, `SELECT position, domain, code, version FROM link_changes WHERE position > ? ORDER BY position`,
		[]any{int64(after)}, func(rows *sql.Rows) error {
			if page.More = len(page.Changes) == max(limit, 1); page.More {
				return errEnough
			}
			var change link.Change
			err := rows.Scan(&page.Next, &change.Key.Domain, &change.Key.Code, &change.Version)
			page.Changes = append(page.Changes, change)
			return err
		})
	// The bounds are read after the rows, so that they also show a trim that ran in between.
	var head, trimmed link.Position
	if err == nil {
		err = c.db.queryRow(ctx, `SELECT head, trimmed FROM link_change_bounds`, nil, &head, &trimmed)
	}
	if err != nil {
		return link.Changes{}, fmt.Errorf("reading the change log: %w", err)
	}
	if after < trimmed {
		return link.Changes{Lost: true, Next: head}, nil
	}
	return page, nil
}

func (c changeLog) Trim(ctx context.Context, before time.Time, limit int) (int, error) {
	n, err := c.db.trimLog(ctx, "link_changes", "link_change_bounds", "trimmed", before, limit)
	return n, fault.Wrap("trimming the change log", err)
}

// trimLog deletes up to limit rows of a log from before a time, and notes the last one's position in a column of its bounds.
func (db *database) trimLog(ctx context.Context, log, bounds, column string, before time.Time, limit int) (int, error) {
	var n int64
	err := db.write(ctx, func(tx *transaction) (err error) {
		var last int64
		err = tx.queryRow(`SELECT coalesce(max(position), 0) FROM (SELECT position FROM `+log+` WHERE position < ? ORDER BY position LIMIT ?)`,
			[]any{before.UnixMicro(), max(limit, 0)}, &last)
		if err == nil {
			_, err = tx.exec(`UPDATE `+bounds+` SET `+column+` = ?1 WHERE `+column+` < ?1`, last)
		}
		if err == nil {
			n, err = tx.exec(`DELETE FROM `+log+` WHERE position <= ?`, last)
		}
		return err
	})
	return int(n), err
}
