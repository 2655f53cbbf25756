package tabular

import (
	"context"
	"math"
	"time"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/stats"
)

// The bounds of one step of a sweep.
const (
	batchesPerSweep = 64
	entriesPerSweep = 1024
	singlesPerSweep = 256
)

// maxIdle is the age at which a sweep compacts pending clicks. Otherwise only loads
// compact them, and there are no loads while there are no new clicks.
const maxIdle = 2 * time.Minute

// Erase implements [stats.Store].
func (s *Store) Erase(ctx context.Context, link ref.Link) error {
	compact := func(w Writer) error {
		_, err := compactFirst(w, func(sh shard, _ backlog) bool { return sh == shardOf(link) })
		return err
	}
	if err := s.db.Update(ctx, compact); err != nil {
		return err
	}
	// The rollups say where the single clicks are, so they go last.
	if err := s.eraseSingles(ctx, link); err != nil {
		return err
	}
	return s.db.Update(ctx, func(w Writer) error {
		if err := compact(w); err != nil {
			return err
		}
		allDays := linkDays(link, math.MinInt32, math.MaxInt32-1)
		if _, err := w.Delete(Moves, allDays, unlimited); err != nil {
			return err
		}
		days, err := w.Delete(Rollups, allDays, unlimited)
		if err != nil {
			return err
		}
		// A link that version 1.0 erased has no rollups left, and still needs the mark.
		totals, err := readTotals(w, []ref.Link{link})
		if err != nil || days == 0 && !totals[0].erased {
			return err
		}
		return markErased(w, link)
	})
}

// eraseSingles rewrites the rows that hold a link's clicks, in a transaction for each few, so that loads go on meanwhile.
func (s *Store) eraseSingles(ctx context.Context, link ref.Link) error {
	var p plan
	err := s.view(ctx, func(r Reader) (err error) {
		p, err = planSingles(r, stats.Query{Links: []ref.Link{link}, From: hour(0).start(), To: hour(math.MaxInt32).start()})
		return err
	})
	for _, span := range p.spans() {
		for err == nil && span.From != nil {
			var next []byte
			err = s.db.Update(ctx, func(w Writer) (err error) {
				next, err = eraseFromRows(w, span, link)
				return err
			})
			span.From = next
		}
	}
	return err
}

// eraseFromRows takes a link's clicks out of the first rows of a span, and returns where the rest starts, or nil.
func eraseFromRows(w Writer, span Span, link ref.Link) (next []byte, err error) {
	rows, next, err := readSingles(w, span)
	if err != nil {
		return nil, err
	}
	var changed []Row
	for _, row := range rows {
		var others click.Builder
		for _, c := range row.batch.All() {
			if c.Link != link {
				others.Add(c)
			}
		}
		if others.Len() < row.batch.Len() { // an empty row stays until it is swept
			changed = append(changed, Row{row.key, others.Close(click.BatchID{}).Bytes()})
		}
	}
	return next, w.Put(Singles, changed)
}

// Sweep implements [stats.Store]. Singles loses whole hours, so a click may leave it up to an hour early.
func (s *Store) Sweep(ctx context.Context, before time.Time) (more bool, err error) {
	now := time.Now()
	end := position(max(before.UnixMicro(), 0))
	// Pending rows are single clicks, so a shard is compacted once they are past the retention, as well as when it is idle.
	idle := max(end, position(now.Add(-maxIdle).UnixMicro()))
	var firstID click.BatchID
	firstKept := click.FirstBatchID(now.Add(-stats.LedgerRetention))

	err = s.db.Update(ctx, func(w Writer) error {
		batches, err := w.Delete(Feed, Span{position(0).key(), end.key()}, batchesPerSweep)
		if err != nil {
			return err
		}
		entries, err := w.Delete(Ledger, Span{firstID[:], firstKept[:]}, entriesPerSweep)
		if err != nil {
			return err
		}
		compacted, err := compactFirst(w, func(_ shard, b backlog) bool { return b.Since < idle })
		if err != nil {
			return err
		}
		singles, err := w.Delete(Singles, Span{hour(0).key(), (hourOf(before.Add(-time.Millisecond)) + 1).key()}, singlesPerSweep)
		more = batches == batchesPerSweep || entries == entriesPerSweep || compacted || singles == singlesPerSweep
		return err
	})
	return more && err == nil, err
}

// compactFirst compacts the first shard that has a backlog and is due, and reports whether there was one.
func compactFirst(w Writer, due func(shard, backlog) bool) (bool, error) {
	st, err := readState(w)
	if err != nil {
		return false, err
	}
	for i, b := range &st.Backlogs {
		if b.Clicks > 0 && due(shard(i), b) {
			if err := st.compact(w, shard(i)); err != nil {
				return false, err
			}
			return true, st.save(w)
		}
	}
	return false, nil
}
