package audit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/record"
)

const (
	// writerTime is how long the sweep leaves an intent to its own writer.
	writerTime = 30 * time.Second
	// latestWrite is how long a write that timed out is still expected to reach the store.
	latestWrite = 24 * time.Hour
)

// An intent announces a conditional write, and holds the entries that it will have.
//
// The store has no transactions, so a crash can come between a write and its entries. The record's version
// then shows whether the write was stored. Every writer resolves a record's intents before it replaces that version.
type intent struct {
	Bucket  string    `cbor:"1,keyasint"`
	Listed  bool      `cbor:"2,keyasint,omitempty"`
	Key     string    `cbor:"3,keyasint"`
	At      time.Time `cbor:"4,keyasint"`
	Over    int64     `cbor:"5,keyasint,omitempty"` // the version to be replaced; 0 for none
	Version int64     `cbor:"6,keyasint"`           // which no other write has
	Entries []Entry   `cbor:"7,keyasint"`

	Removes   bool      `cbor:"8,keyasint,omitempty"`
	ExpiresAt time.Time `cbor:"9,keyasint,omitzero"` // of the record that it removes
}

// intentPrefix keeps a record's intents together. A record's key may leave no room for more, so it is hashed.
func intentPrefix(bucket, key string) string {
	sum := sha256.Sum256([]byte(bucket + "/" + key))
	return fmt.Sprintf("%x/", sum[:16])
}

func (i intent) key() string { return fmt.Sprintf("%s%016x", intentPrefix(i.Bucket, i.Key), i.Version) }

// stored reports whether a record's present version, which is 0 if it is absent, shows that the write took place.
func (i intent) stored(version int64) bool {
	if i.Removes {
		return version == 0 && (i.ExpiresAt.IsZero() || time.Now().Before(i.ExpiresAt))
	}
	return version == i.Version
}

// current returns a record, with version 0 if it is absent.
func (l Log) current(ctx context.Context, bucket record.Bucket, key string) (record.Record, error) {
	r, err := l.store.Get(ctx, bucket, key)
	return r, record.IfAbsent(err, nil)
}

// resolveRecord finishes what earlier writers of a record have left. If one of their intents was stored, it adds that
// one's entries to the log. It drops the intents that can no longer be stored, and returns the record and those that still can.
func (l Log) resolveRecord(ctx context.Context, bucket record.Bucket, key string) (_ record.Record, open []intent, _ error) {
	// The intents are read first, so none of them is for a later version than the one read next.
	others, err := record.All(ctx, l.intents, intentPrefix(bucket.Name, key), func(row record.Row[intent]) intent { return row.Value })
	if err != nil {
		return record.Record{}, nil, err
	}
	r, err := l.current(ctx, bucket, key)
	if err != nil {
		return r, nil, err
	}
	var winner *intent
	var losers []intent
	for _, i := range slices.Backward(others) { // of several removals, the latest counts
		switch {
		case winner == nil && i.stored(r.Version):
			winner = &i
		case i.Over == r.Version:
			open = append(open, i)
		default:
			losers = append(losers, i)
		}
	}
	if winner == nil {
		return r, open, l.drop(ctx, losers)
	}
	return r, open, l.publish(ctx, *winner, losers)
}

// publish stores the entries of a write that took place, and can be repeated. It drops the losers' intents before the
// winner's. Otherwise, after a crash, a losing removal could be left alone with an absent record, and be taken for the winner.
func (l Log) publish(ctx context.Context, winner intent, losers []intent) error {
	for n, e := range winner.Entries {
		if err := l.put(ctx, e, n); err != nil {
			return err
		}
	}
	return l.drop(ctx, append(losers, winner))
}

func (l Log) drop(ctx context.Context, intents []intent) error {
	for _, i := range intents {
		if err := l.intents.Delete(ctx, i.key()); err != nil {
			return err
		}
	}
	return nil
}

// Resolve finishes what crashes and timeouts have left: each change that was stored gets its entries.
func (l Log) Resolve(ctx context.Context, now time.Time) error {
	for row, err := range l.intents.Rows(ctx, "", "") {
		i := row.Value
		if err == nil && now.Sub(i.At) > writerTime {
			_, _, err = l.resolveRecord(ctx, record.Bucket{Name: i.Bucket, Listed: i.Listed}, i.Key)
		}
		if err == nil && now.Sub(i.At) > latestWrite {
			err = l.intents.Delete(ctx, row.Key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
