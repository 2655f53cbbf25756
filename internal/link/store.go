package link

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/codec"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// What a [Store] returns when a call cannot apply.
var (
	ErrNotFound  = fault.New(fault.NotFound, "link_not_found", "There is no link with this code. Check its case and its domain.")
	ErrChanged   = fault.New(fault.Conflict, "link_changed", "Someone else changed this link at the same moment. Try again.")
	ErrBadCursor = fault.Field("cursor", "The cursor is not one that this list gave out. Start again without it.")
)

// Reader finds links by key. A replica is a Reader whose answers may be old or missing.
type Reader interface {
	// Get returns the link, even a deleted one, or ErrNotFound.
	Get(ctx context.Context, key ref.Link) (Link, error)

	// GetMany is Get for each of the keys, with the results in their order. An outage fails the whole call.
	GetMany(ctx context.Context, keys []ref.Link) ([]Lookup, error)
}

// Lookup is the answer for one key: its link, ErrNotFound, or the error of a link that cannot be decoded.
type Lookup struct {
	Link Link
	Err  error
}

// IsOutage reports whether an error from a [Reader] leaves open what is stored. [ErrNotFound] and a link
// that cannot be decoded are answers, so no older copy of the link may stand in for them.
func IsOutage(err error) bool {
	return err != nil && !errors.Is(err, ErrNotFound) && !errors.Is(err, codec.ErrUnreadable)
}

// GetEach is [Reader.GetMany] for a store that has to read one key at a time.
func GetEach(ctx context.Context, keys []ref.Link, get func(context.Context, ref.Link) (Link, error)) ([]Lookup, error) {
	results := make([]Lookup, len(keys))
	for i, key := range keys {
		l, err := get(ctx, key)
		if IsOutage(err) {
			return nil, err
		}
		results[i] = Lookup{l, err}
	}
	return results, nil
}

// Store keeps links. It never removes one, and a write is durable when it returns.
// Get sees every finished write; List and Watched may lag a moment.
type Store interface {
	Reader

	// Insert stores each link whose key is free, at whatever version it has, and reports
	// which were stored. Of two with one key, the first wins. Each that is stored is in the
	// log of the [History], but not in the [ChangeLog]. After an error, any may have been stored.
	Insert(ctx context.Context, links []Link) (stored []bool, err error)

	// Restore is Insert for links from a backup. They are not new, so nothing is logged.
	Restore(ctx context.Context, links []Link) (stored []bool, err error)

	// Update stores l over version l.Version-1, or returns ErrChanged. It logs a [Change]
	// no later than the write. The key and creation time of a link never change.
	// Its team can, and then only the new team's lists have it.
	// If l is stored, the [History] has both versions and an entry for the new one.
	Update(ctx context.Context, l Link, by Author) error

	// History returns what is kept for events.
	History() History

	// List returns up to limit of the links that match the filter, newest first. It passes over no
	// match among the first links after the cursor, up to the store's scan limit. Beyond those it may return only
	// the links in which each of the filter's words starts a word, and then the page is Partial.
	List(ctx context.Context, filter Filter, cursor string, limit int) (Page, error)

	// Survey covers the links that match the filter, up to the store's scan limit. The filter is not Blocked. found may be nil.
	Survey(ctx context.Context, filter Filter, found BriefFunc) (Survey, error)

	// Reindex gives up to limit links that an earlier release stored their place in today's indexes,
	// and returns how many it read. The store remembers how far it is.
	Reindex(ctx context.Context, limit int) (int, error)

	// Watched returns up to limit of the links that [Link.Watch] puts under watch
	// with a time before the given one, earliest first.
	Watched(ctx context.Context, watch Watch, before time.Time, cursor string, limit int) (Page, error)

	// AnyOn looks for a link or a tombstone on a domain. It sees every finished write.
	// A store that has to scan bounds the work of one call, and returns a cursor to go on with.
	AnyOn(ctx context.Context, domain ref.Domain, cursor string) (found bool, next string, err error)

	// Scan pages through all links and tombstones, in any order. Its cursors survive a
	// restart, and a link that is there from the first page to the last is returned once.
	Scan(ctx context.Context, cursor string, limit int) (Page, error)
}

// Page is part of a longer result. Next is safe in a URL, and empty on the last page.
// Any other page may be short or empty, since a store bounds the work of one call.
type Page struct {
	Links []Link
	Next  string
	// Partial says that only the newest links were searched in full, or sorted.
	Partial bool
	// Total is how many links all the pages have. It is nil unless [Query.Count] could be met.
	Total *int
	// Unreadable names the links that were skipped since they cannot be decoded. They may not have matched a filter.
	Unreadable []ref.Link
}

// PageBytes is the stored size at which a page of up to limit links ends early.
// One link can be 200 KB, so a number of links alone would not bound a page.
func PageBytes(limit int) int { return max(limit, 256) * 4096 }

// Pages yields what read returns for cursor and for each Next after it. An error ends the sequence.
func Pages(cursor string, read func(cursor string) (Page, error)) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		for next := cursor; ; {
			page, err := read(next)
			if !yield(page, err) || err != nil || page.Next == "" {
				return
			}
			next = page.Next
		}
	}
}

// Position is a place in the change log, or in the log of a [History]. Within one epoch, a later place is a larger number.
type Position int64

// Change says that a link has reached a version, or is about to. A store without
// transactions logs first, so the write can follow a moment later or never.
type Change struct {
	Key     ref.Link
	Version int64
}

// Changes is a page of the change log.
type Changes struct {
	Changes []Change // may repeat some from the page before
	Overlap int      // how many of the last Changes lie after Next, and so will be returned again
	Next    Position // every change up to here has now been returned
	More    bool     // the limit cut the page short
	Lost    bool     // the log no longer reaches back to the position asked for; Next is its head
}

// ChangeLog lets every node follow edits, deletes and takedowns.
type ChangeLog interface {
	// Head returns a position from which Since misses no change made after the call.
	Head(ctx context.Context) (Position, error)

	// Since returns about limit changes after a position. It skips none, in whatever order they committed.
	Since(ctx context.Context, after Position, limit int) (Changes, error)

	// Trim forgets up to limit changes logged before a time, and returns how many.
	// A store that does so by itself, after ChangeRetention, returns 0.
	Trim(ctx context.Context, before time.Time, limit int) (int, error)
}

// ChangeRetention is how long the log is kept: longer than any cache keeps a link.
const ChangeRetention = 25 * time.Hour
