package clickhouse

import (
	"context"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/stats"
)

// placeColumns say where a row of the table clicks is in the feed, and in its batch.
const placeColumns = `position, row, batch, place`

// maxSkipped ends a page whose filter passes over most clicks.
const maxSkipped = 10_000_000

// Feed implements [stats.Store]. Its cursor is the position and row of the last click that was read.
// The journal inserts clicks in the order of these, so none turns up behind a cursor.
func (s *Store) Feed(ctx context.Context, q stats.FeedQuery) (page stats.FeedPage, err error) {
	last, err := stats.ParseFeedCursor(q.Cursor)
	if err != nil {
		return page, err
	}
	rest := fmt.Sprintf(` FROM clicks WHERE (position > %d OR position = %[1]d AND row > %d) AND position >= %d`, last.Position, last.Place, q.FirstLoad())

	// With a filter, the page covers a part of the feed that is fixed first. So the cursor also moves past the clicks that do not match.
	end := last
	if q.FeedFilter != (stats.FeedFilter{}) {
		var rows uint64
		var found stats.FeedCursor
		err := s.db.query(ctx, into(&found.Position, &found.Place, &rows), `SELECT untuple(max((position, row))), count()
			FROM (SELECT position, row`+rest+` ORDER BY position, row LIMIT ?)`, maxSkipped)
		if err != nil || rows == 0 {
			return stats.FeedPage{Next: last.String()}, fault.Wrap("reading clicks", err)
		}
		end, page.More = found, rows == maxSkipped
		rest += fmt.Sprintf(` AND (position < %d OR position = %[1]d AND row <= %d)`, end.Position, end.Place) + feedConditions(q.FeedFilter)
	}

	err = s.db.query(ctx, func(rows driver.Rows) error {
		var batch string
		var place uint32
		c, err := scanClick(rows, &last.Position, &last.Place, &batch, &place)
		if err == nil {
			page.Clicks = append(page.Clicks, stats.FeedClick{ID: stats.ClickID(click.BatchID([]byte(batch)), int(place)), Click: c})
		}
		return err
	}, `SELECT `+placeColumns+`, `+clickColumns+rest+` ORDER BY position, row LIMIT ?`, q.Limit)
	if err != nil {
		return stats.FeedPage{}, fault.Wrap("reading clicks", err)
	}
	if full := len(page.Clicks) == q.Limit; full || q.FeedFilter == (stats.FeedFilter{}) {
		end, page.More = last, full
	}
	page.Next = end.String()
	return page, nil
}

func feedConditions(f stats.FeedFilter) (conditions string) {
	if f.Team != nil {
		conditions += fmt.Sprint(` AND team = `, *f.Team)
	}
	if f.Domain != nil {
		conditions += fmt.Sprint(` AND domain = `, *f.Domain)
	}
	if f.Code != "" {
		conditions += ` AND code = ` + textLiteral(f.Code)
	}
	if !f.From.IsZero() {
		conditions += ` AND at >= ` + timeLiteral(f.From)
	}
	if !f.To.IsZero() {
		conditions += ` AND at < ` + timeLiteral(f.To)
	}
	return conditions
}
