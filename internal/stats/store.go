// Package stats counts clicks. A [Loader] moves batches from the stream into a [Store], which keeps
// a [Rollup] for each link and day and for each team and day, so that the time of a report does not grow with the clicks.
// It also keeps single clicks for a while, for what rollups cannot tell: see [Summary].
package stats

import (
	"context"
	"time"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const (
	// LedgerRetention is how long after a batch was made a store still remembers, at least, that it has loaded it.
	// It never drops an ID from [click.DeriveBatchID], since a CDN's log can be sent again at any time.
	LedgerRetention = 35 * 24 * time.Hour

	// MaxLinks bounds the links in one call to a store.
	MaxLinks = 20_000
)

// ErrBadCursor answers a cursor that the store did not give out.
var ErrBadCursor = fault.Field("cursor", "The cursor is not one that this feed gave out. Start again without it.")

// ErrTooManyClicks answers a query that would read more single clicks than the store allows.
var ErrTooManyClicks = fault.New(fault.Invalid, "too_many_clicks",
	"There are too many clicks here to filter. Choose a shorter period or fewer links, or leave the filter out.")

// Store keeps clicks and what they add up to. Any call may be repeated after an error.
// A read sees every write that has returned.
type Store interface {
	// Load counts each batch whose ID is not in the store's ledger, and adds that ID to it. A store with
	// transactions does both or neither. One without may stop in between, and then the next Load on any worker
	// first does the rest. So a batch counts once however batches are grouped, and also when several workers
	// load it at once. It is durable when it returns.
	Load(ctx context.Context, batches []click.Batch) error

	// Totals returns the lifetime figures of each link, in order; zero for one without visits.
	Totals(ctx context.Context, links []ref.Link) ([]Totals, error)

	// Read answers a query from rollups, without its filter. Its time does not grow with the number of clicks, and its
	// memory grows only with the days: see [Sum]. It stops soon after ctx ends.
	Read(ctx context.Context, q Query) (Result, error)

	// Recount answers a query from the single clicks that are kept, or soon returns [ErrTooManyClicks].
	// Its time grows with the clicks, and its memory as that of Read.
	Recount(ctx context.Context, q Query) (Recount, error)

	// Latest returns up to limit of the clicks by people that Recount would count, newest first. q must name one link.
	Latest(ctx context.Context, q Query, limit int) ([]click.Click, error)

	// List returns a page of the single clicks that are kept, newest first, or soon returns [ErrTooManyClicks].
	// Clicks of one moment keep their order from call to call. Its time grows with all the clicks of the query.
	List(ctx context.Context, q ListQuery) (ListPage, error)

	// Feed returns single clicks in load order. Following Next misses none that is loaded later, and repeats none.
	Feed(ctx context.Context, q FeedQuery) (FeedPage, error)

	// Erase removes a link's rollups, totals and single clicks. Its team's figures stay.
	// Clicks that are loaded later count as those of a new link.
	Erase(ctx context.Context, link ref.Link) error

	// Sweep deletes some of the single clicks from before a time, and of the ledger's
	// entries past LedgerRetention, and reports whether more is left. Rollups stay.
	Sweep(ctx context.Context, before time.Time) (more bool, err error)

	// Scan pages through the rollups of all links and teams, in any order. Each comes once,
	// and holds at least what was loaded before the first page.
	Scan(ctx context.Context, cursor string, limit int) (RollupPage, error)

	// Restore puts back a page of rollups from any store's Scan, and works out totals and top
	// links from them. The store must hold no other figures for the same days of those links
	// and teams. A rollup that is restored twice counts once.
	Restore(ctx context.Context, rollups []Rollup) error

	// ScanClicks pages through the single clicks that Recount reads, in any order. Each comes once.
	// It has at least those that were loaded before the first page of the last Scan.
	ScanClicks(ctx context.Context, cursor string) (ClickPage, error)

	// RestoreClicks puts back single clicks whose rollups are restored, for Recount and Latest. It counts
	// nothing, and adds nothing to the feed. Like Load, it skips a batch whose ID is in the ledger.
	RestoreClicks(ctx context.Context, batches []click.Batch) error
}

// Counts are visits by people, and by everything else.
type Counts struct{ Clicks, Bots int64 }

// CountsOf returns what one click counts as.
func CountsOf(c *click.Click) Counts {
	if c.Bot {
		return Counts{Bots: 1}
	}
	return Counts{Clicks: 1}
}

// Add raises both counts.
func (c *Counts) Add(more Counts) {
	c.Clicks += more.Clicks
	c.Bots += more.Bots
}

// Visits returns both counts together.
func (c Counts) Visits() int64 { return c.Clicks + c.Bots }

// Totals are a link's lifetime figures.
type Totals struct {
	Counts
	LastClick Day // of the latest click by a person; 0 if there is none
}

// RollupPage is part of a scan. Next is empty on the last page; any other may be short or empty.
type RollupPage struct {
	Rollups []Rollup
	Next    string
}

// ClickPage is part of a scan of single clicks. Its batches only hold them, and have no IDs. Next is empty on the last page.
type ClickPage struct {
	Batches []click.Batch
	Next    string
}
