package audit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/record"
)

// entryBucket is listed though it grows, since only people's sign-ins and changes of settings write to it.
var entryBucket = record.Bucket{Name: "audit", Listed: true}

// Log holds the entries, newest first. It keeps nothing in memory, so any number can share a store.
type Log struct {
	store    record.Store
	entries  record.Table[Entry]
	intents  record.Table[intent]
	failures record.Table[Entry] // by user: the entry that is counting failed sign-ins
}

// NewLog returns the log in store.
func NewLog(store record.Store) Log {
	return Log{
		store:    store,
		entries:  record.NewTable[Entry](store, entryBucket),
		intents:  record.NewTable[intent](store, record.Bucket{Name: "audit-intents", Listed: true}),
		failures: record.NewTable[Entry](store, record.Bucket{Name: "audit-failures"}),
	}
}

// Before returns the cursor from which [Log.Read] returns the entries that are earlier than t.
func Before(t time.Time) string { return timeKey(t.Add(-time.Microsecond)) }

var keyPattern = regexp.MustCompile(`^([0-7][0-9a-f]{15})/[0-9a-f]{8}/evt_[0-9a-f]{32}$`)

// TimeOf returns the time of the entry with this key, or false if no entry can have it.
func TimeOf(key string) (time.Time, bool) {
	parts := keyPattern.FindStringSubmatch(key)
	if parts == nil {
		return time.Time{}, false
	}
	countdown, err := strconv.ParseInt(parts[1], 16, 64)
	return time.UnixMicro(math.MaxInt64 - countdown), err == nil
}

// timeKey counts down, since a bucket is listed only in ascending order.
func timeKey(t time.Time) string { return fmt.Sprintf("%016x", math.MaxInt64-max(t.UnixMicro(), 0)) }

// keyOf returns the key of the nth of the entries that one write has.
func keyOf(e Entry, n int) string {
	return fmt.Sprintf("%s/%08x/%s", timeKey(e.At), math.MaxInt32-n, e.ID)
}

func newID() string {
	var id [16]byte
	rand.Read(id[:])
	return fmt.Sprintf("evt_%x", id)
}

// put stores an entry unless it is there already.
func (l Log) put(ctx context.Context, e Entry, n int) error {
	if err := l.entries.Put(ctx, record.Row[Entry]{Key: keyOf(e, n), Value: e}); !errors.Is(err, record.ErrConflict) {
		return err
	}
	return nil
}

// Read returns up to limit entries after a cursor, newest first. Each row's key is a cursor.
// Next is empty on the last page; any other may be short or empty.
func (l Log) Read(ctx context.Context, cursor string, limit int) (rows []record.Row[Entry], next string, err error) {
	page, err := l.store.List(ctx, entryBucket, "", cursor, limit)
	if err != nil {
		return nil, "", err
	}
	for _, r := range page.Records {
		row, err := record.Decode[Entry](r)
		if err != nil {
			return nil, "", err
		}
		rows = append(rows, row)
	}
	return rows, page.Next, nil
}

// Trim forgets up to limit entries from before a time, and returns how many.
func (l Log) Trim(ctx context.Context, before time.Time, limit int) (int, error) {
	page, err := l.store.List(ctx, entryBucket, "", Before(before), limit)
	if err != nil {
		return 0, err
	}
	for i, r := range page.Records {
		if err := l.entries.Delete(ctx, r.Key); err != nil {
			return i, err
		}
	}
	return len(page.Records), nil
}
