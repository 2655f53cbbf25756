// Package record keeps the small things that live beside links in the link store: users,
// keys, domains, counters, claims and leases. One conditional key-value interface serves
// them all, so a feature can add a kind of record without touching any backend.
package record

import (
	"context"
	"errors"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/fault"
)

// MaxKeyBytes bounds a key. Hash whatever can be longer.
const MaxKeyBytes = 900

// What a [Store] returns for an absent record, and for a condition that does not hold.
var (
	ErrNotFound = fault.New(fault.NotFound, "not_found", "There is no such thing.")
	ErrConflict = fault.New(fault.Conflict, "conflict", "Someone else changed this at the same moment. Try again.")
)

// IfAbsent returns instead if err is [ErrNotFound], and otherwise err. instead can say what is missing, or be nil.
func IfAbsent(err, instead error) error {
	if errors.Is(err, ErrNotFound) {
		return instead
	}
	return err
}

// Bucket is a namespace of records.
type Bucket struct {
	Name string
	// Listed buckets can be read in key order. A sharded store keeps each in one
	// partition, so a bucket that grows with links or requests must not be listed.
	Listed bool
}

// Record is a value under a key. One that has expired is absent to every method of [Store].
// A counter is a record with no value, whose version is its count.
type Record struct {
	Bucket    Bucket
	Key       string // UTF-8 without NUL, 1 to MaxKeyBytes bytes
	Version   int64  // at least 1
	Value     []byte
	ExpiresAt time.Time // zero for never; kept to the millisecond
}

// Page is part of a longer result. Next is empty on the last one; any other may be short or empty.
type Page struct {
	Records []Record
	Next    string
}

// Store keeps records. Reads see every finished write, and a write is durable when it returns.
type Store interface {
	// Get returns the record, or ErrNotFound.
	Get(ctx context.Context, bucket Bucket, key string) (Record, error)

	// Put stores r if the version now stored is over, where 0 means absent.
	// Otherwise it returns ErrConflict.
	Put(ctx context.Context, r Record, over int64) error

	// Fill stores each record whose key is free, and leaves the others as they are. Of two with one key,
	// either is stored. After an error, such as a [ThrottledError], some may be stored, and it can be repeated.
	Fill(ctx context.Context, records []Record) error

	// Delete removes the record, if it is there.
	Delete(ctx context.Context, bucket Bucket, key string) error

	// Add atomically raises a counter, which starts at 0, by n > 0 and returns the sum.
	// If that would pass ceiling, it changes nothing and returns ErrConflict.
	Add(ctx context.Context, bucket Bucket, key string, n, ceiling int64) (int64, error)

	// List returns up to limit records of a listed bucket whose keys start with prefix,
	// in byte order, from after the key cursor. Next is a key.
	List(ctx context.Context, bucket Bucket, prefix, cursor string, limit int) (Page, error)

	// Scan pages through the records of every bucket, in any order. A record that is
	// there from the first page to the last is returned once.
	Scan(ctx context.Context, cursor string, limit int) (Page, error)

	// Sweep frees the space of up to limit expired records, and returns how many.
	// A store that does so by itself returns 0.
	Sweep(ctx context.Context, limit int) (int, error)
}
