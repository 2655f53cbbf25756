package tabular

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/stats"
)

const (
	// batchesPerScan is few, since one batch can fill a page.
	batchesPerScan = 16
	// maxSkipped ends a page whose filter passes over most clicks. A batch counts as batchCost more, for its row.
	maxSkipped = 2_000_000
	batchCost  = 50
)

func appendToFeed(w Writer, st *state, batches []click.Batch) error {
	rows := make([]Row, len(batches))
	for i, batch := range batches {
		rows[i] = Row{st.advance().key(), batch.Bytes()}
	}
	return w.Put(Feed, rows)
}

// Feed implements [stats.Store]. Its cursor is the next click to read: the one at a place in the batch at a position, or the first after.
func (s *Store) Feed(ctx context.Context, q stats.FeedQuery) (stats.FeedPage, error) {
	next, err := stats.ParseFeedCursor(q.Cursor)
	if err != nil {
		return stats.FeedPage{}, err
	}
	if first := q.FirstLoad(); next.Position < first && first < time.Now().UnixMicro() {
		next = stats.FeedCursor{Position: first}
	}
	f := feedReader{FeedQuery: q, next: next}
	var page stats.FeedPage
	err = s.view(ctx, func(r Reader) error {
		for !f.full() {
			before := f.next
			if err := r.Scan(Feed, []Span{{position(f.next.Position).key(), endOfTime.key()}}, batchesPerScan, f.take); err != nil {
				return err
			}
			if f.next == before {
				break
			}
		}
		page.Next, page.More = f.next.String(), f.full()
		page.Clicks, err = withoutErased(r, f.clicks, f.positions)
		return err
	})
	return page, err
}

type feedReader struct {
	stats.FeedQuery
	next      stats.FeedCursor
	skipped   int
	clicks    []stats.FeedClick
	positions []position // of each event
}

func (f *feedReader) full() bool { return len(f.clicks) >= f.Limit || f.skipped >= maxSkipped }

func (f *feedReader) take(row Row) error {
	if f.full() {
		return nil
	}
	batch, err := click.ParseBatch(row.Value)
	if err != nil {
		return err
	}
	if at := int64(binary.BigEndian.Uint64(row.Key)); at != f.next.Position {
		f.next = stats.FeedCursor{Position: at}
	}
	for place, c := range batch.All() {
		if f.full() {
			return nil
		}
		if place < int(f.next.Place) {
			continue
		}
		if f.next.Place = uint32(place) + 1; f.Matches(c) {
			f.clicks = append(f.clicks, stats.FeedClick{ID: stats.ClickID(batch.ID(), place), Click: c.Clone()})
			f.positions = append(f.positions, position(f.next.Position))
		} else {
			f.skipped++
		}
	}
	f.skipped += batchCost
	f.next = stats.FeedCursor{Position: f.next.Position + 1}
	return nil
}
