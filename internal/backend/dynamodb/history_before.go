package dynamodb

import (
	"context"
	"fmt"

	"github.com/shorthop/shorthop/internal/backend/eventlog"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/link"
)

// rowsAShard is small, since one row can have enough entries for many pages.
const rowsAShard = 16

// Before sets no fence. It keeps no position, so it can pass over a write that is still on its way.
func (h history) Before(ctx context.Context, place link.Place, limit int) (link.LogPage, error) {
	pager := eventlog.NewPager(place, limit)
	restored, err := h.claimsBefore(ctx, pager)
	if err != nil {
		return link.LogPage{}, fmt.Errorf("reading the event log: %w", err)
	}
	stored, err := job.Map(ctx, parallelPuts, pager.Entries, func(ctx context.Context, e link.Logged) (bool, error) {
		if restored[e.Position] {
			return true, nil
		}
		it, err := h.table.get(ctx, linkKey(e.Key), true)
		if err != nil {
			return false, err
		}
		return h.matchesClaim(ctx, it, claim{e.Change, e.Position})
	})
	if err != nil {
		return link.LogPage{}, fmt.Errorf("confirming the event log: %w", err)
	}
	page := link.LogPage{Next: pager.Next}
	for i, e := range pager.Entries {
		if stored[i] {
			page.Entries = append(page.Entries, e)
		}
	}
	return page, nil
}

// claimsBefore fills a page with different claims, and returns the positions that came from a backup.
// Entries that two nodes wrote in one microsecond count as one row.
func (h history) claimsBefore(ctx context.Context, pager *eventlog.Pager) (restored map[link.Position]bool, _ error) {
	var row link.LogRow
	seen, restored := map[claim]bool{}, map[link.Position]bool{}
	for e, err := range h.log.entriesIn(ctx, span{
		shards: logShards + createShards + restoredShards, descending: true, pageSize: rowsAShard,
		from: sortable(h.log.clock.now().Add(-h.log.eventRetention).UnixMicro()), to: sortable(int64(pager.First())) + "/" + endOfTime,
	}) {
		if err != nil {
			return nil, err
		}
		if e.At != row.Position {
			if pager.OfferChanges(row.Position, row.Changes); pager.Full() {
				return restored, nil
			}
			row = link.LogRow{Position: e.At}
		}
		changes, err := e.changes()
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			if c := (claim{change, e.At}); !seen[c] {
				row.Changes, seen[c] = append(row.Changes, change), true
			}
		}
		restored[e.At] = e.Restored
	}
	pager.OfferChanges(row.Position, row.Changes)
	return restored, nil
}
