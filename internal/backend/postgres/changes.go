package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/link"
)

// changeLog numbers changes by the server's clock, raised where need be so that positions
// only grow. A promoted standby that lacks the last changes thus does not reuse their
// positions, which followers would pass over.
type changeLog struct{ db *database }

func (c changeLog) Head(ctx context.Context) (link.Position, error) {
	var head link.Position
	err := c.db.run(ctx, statement{sql: `SELECT head FROM link_change_bounds`, scan: into(&head)})
	return head, fault.Wrap("reading the change log", err)
}

func (c changeLog) Since(ctx context.Context, after link.Position, limit int) (link.Changes, error) {
	limit = max(limit, 1)
	page := link.Changes{Next: after}
	var head, trimmed link.Position
	err := c.db.run(ctx, statement{
		`SELECT position, domain, code, version FROM link_changes WHERE position > $1 ORDER BY position LIMIT $2`,
		[]any{int64(after), limit + 1},
		func(rows pgx.Rows) error {
			if page.More = len(page.Changes) == limit; page.More {
				return nil
			}
			var change link.Change
			err := rows.Scan(&page.Next, &change.Key.Domain, (*byteString)(&change.Key.Code), &change.Version)
			page.Changes = append(page.Changes, change)
			return err
		},
	}, statement{
		// The bounds are read after the rows, so that they also show a trim that ran in between.
		sql: `SELECT head, trimmed FROM link_change_bounds`, scan: into(&head, &trimmed),
	})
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
func (db *database) trimLog(ctx context.Context, log, bounds, column string, before time.Time, limit int) (n int, err error) {
	err = db.write(ctx, statement{`
		WITH forgotten AS (
			DELETE FROM ` + log + `
			WHERE position = ANY (ARRAY(SELECT position FROM ` + log + ` WHERE position < $1 ORDER BY position LIMIT $2))
			RETURNING position
		), noted AS (
			UPDATE ` + bounds + ` SET ` + column + ` = greatest(` + column + `, (SELECT max(position) FROM forgotten))
			WHERE EXISTS (SELECT FROM forgotten)
		)
		SELECT count(*) FROM forgotten`, []any{before.UnixMicro(), max(limit, 0)}, into(&n)})
	return n, err
}
