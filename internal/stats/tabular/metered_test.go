package tabular

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/click/clicktest"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/stats"
)

// crowded is a database with one link's rollup, and twice maxScanned single clicks in every span.
type crowded struct {
	Database
	Reader
	rollup, singles Row
}

func (c crowded) View(_ context.Context, read func(Reader) error) error { return read(c) }

func (c crowded) Scan(table Table, _ []Span, limit int, visit func(Row) error) (err error) {
	if table == Rollups {
		return visit(c.rollup)
	}
	for n := min(limit, 2*maxScanned/click.MaxBatchClicks); table == Singles && n > 0 && err == nil; n-- {
		err = visit(c.singles)
	}
	return err
}

func TestARecountGivesUpAmongTooManyClicksOfOtherLinksAtScale(t *testing.T) {
	at, quiet := time.Date(2026, 3, 20, 0, 0, 0, 0, time.UTC), ref.Link{Code: "quiet"}
	rollup := stats.Rollup{Link: quiet, Day: stats.DayOf(at)}
	rollup.Add(&click.Click{At: at})
	others := clicktest.Batch(click.BatchID{}, slices.Repeat([]click.Click{{At: at, Link: ref.Link{Code: "busy"}}}, click.MaxBatchClicks)...)
	store := NewStore(crowded{rollup: Row{Value: rollup.Encode()}, singles: Row{hourOf(at).key(), others.Bytes()}})

	_, err := store.Recount(t.Context(), stats.Query{Links: []ref.Link{quiet}, From: at, To: at.Add(time.Hour)})
	if !errors.Is(err, stats.ErrTooManyClicks) {
		t.Errorf("got %v", err)
	}
}
