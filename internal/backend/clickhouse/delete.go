package clickhouse

import (
	"context"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/stats"
)

const (
	dropsPerStep = 16
	// journalGrace keeps a sweep from dropping an entry that is saved but not yet the head, even if clocks differ.
	journalGrace = time.Hour
)

// Erase implements [stats.Store]. A delete visits every part of a table, so none is run for a link
// without totals. Totals are deleted last, so that a retry after a failure still finds them.
func (s *Store) Erase(ctx context.Context, link ref.Link) error {
	if _, err := s.journal.awaitFinished(ctx); err != nil {
		return err
	}
	totals, err := s.Totals(ctx, []ref.Link{link})
	if err != nil || totals[0] == (stats.Totals{}) {
		return err
	}
	for _, rows := range []string{"clicks WHERE domain", "singles WHERE domain", "rollups WHERE owner", "team_links WHERE owner", "totals WHERE owner"} {
		err := s.db.conn.Exec(ctx, `DELETE FROM `+rows+` = ? AND code = `+textLiteral(link.Code), int64(link.Domain))
		if err != nil {
			return fault.Wrap("erasing a link", err)
		}
	}
	return nil
}

// Sweep implements [stats.Store]. It drops whole parts or partitions, which hold a day's clicks
// at most, so a click may stay up to a day longer. The server expires the ledger by itself.
func (s *Store) Sweep(ctx context.Context, before time.Time) (more bool, err error) {
	finished := time.Now().Add(-journalGrace)
	if _, err := s.journal.awaitFinished(ctx); err != nil {
		return false, err
	}
	for _, table := range []string{"clicks", "singles"} {
		moreClicks, err := s.dropOld(ctx, table, before, before.UTC().Format("20060102"))
		more = more || moreClicks
		if err != nil {
			return false, fault.Wrap("dropping old clicks", err)
		}
	}
	moreEntries, err := s.dropOld(ctx, "journal", finished, fmt.Sprint(finished.Truncate(time.Hour).Unix()))
	return more || moreEntries, fault.Wrap("dropping old entries of the journal", err)
}

// dropOld drops some of a table's rows from before a time. partition is the ID of the
// partition which that time falls in. It can still get inserts, so it is never dropped whole.
//
// Replicated tables lose whole partitions only. Keeper remembers the last part that was inserted into
// each, and refuses reads from a replica without it. DROP PARTITION clears that record, and DROP PART does not.
func (s *Store) dropOld(ctx context.Context, table string, before time.Time, partition string) (more bool, err error) {
	unit, column, isOld := "PART", "name", fmt.Sprint("rows > 0 AND toInt64(max_time) < ", before.Unix())
	if s.layout.replicated {
		unit, column, isOld = "PARTITION ID", "partition_id", "toInt64OrNull(partition_id) < "+partition
	}
	var old []string
	err = s.db.query(ctx, func(rows driver.Rows) error {
		var name string
		var size uint64
		err := rows.Scan(&name, &size)
		// A drop can leave an empty part behind, so dropping one is no progress.
		old, more = append(old, name), more || size > 0
		return err
	}, `SELECT `+column+`, sum(rows) AS size FROM system.parts WHERE database = currentDatabase() AND table = ? AND active AND `+isOld+`
		GROUP BY ALL ORDER BY size = 0, min(max_time) LIMIT ?`, table, dropsPerStep)
	if err != nil {
		return false, err
	}
	for _, name := range old {
		// A part that is gone was merged into one that the next step finds.
		if err := s.db.conn.Exec(ctx, `ALTER TABLE `+table+` DROP `+unit+` ?`, name); err != nil && !hasCode(err, noSuchPart) {
			return false, err
		}
	}
	return more, nil
}
