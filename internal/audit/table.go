package audit

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/record"
)

const (
	deleteTries    = 20
	publishTimeout = 2 * time.Second
)

// Table is [record.NewTable] for a table whose every change is recorded, whichever code makes it.
// The entries are the differences between what describe returns for a row before and after.
//
// The versions of its rows do not count up by one, so after a Claim or a Save, read a row again before you write it.
func Table[T any](store record.Store, bucket record.Bucket, describe func(key string, value T) []Thing) record.Table[T] {
	return record.NewTable[T](auditedStore{store, NewLog(store), func(r record.Record) ([]Thing, error) {
		if r.Version == 0 {
			return nil, nil
		}
		row, err := record.Decode[T](r)
		return describe(row.Key, row.Value), err
	}}, bucket)
}

// auditedStore is a store that writes an [intent] before each change, and the change's entries after it.
type auditedStore struct {
	record.Store
	log      Log
	describe func(record.Record) ([]Thing, error) // nothing for a record that is absent
}

func (s auditedStore) Put(ctx context.Context, r record.Record, over int64) error {
	after, err := s.describe(r)
	if err != nil {
		return err
	}
	return s.write(ctx, r, over, after)
}

// Fill writes one record at a time, since the store's own would pass by the log.
func (s auditedStore) Fill(ctx context.Context, records []record.Record) error {
	for _, r := range records {
		if err := s.Put(ctx, r, 0); err != nil && !errors.Is(err, record.ErrConflict) {
			return err
		}
	}
	return nil
}

// Delete overwrites the record with an empty one that has long expired. The store's own Delete takes no
// condition, so two racing removals would both succeed, and both be logged.
func (s auditedStore) Delete(ctx context.Context, bucket record.Bucket, key string) error {
	for range deleteTries {
		old, err := s.log.current(ctx, bucket, key)
		if err != nil || old.Version == 0 {
			return err
		}
		err = s.write(ctx, record.Record{Bucket: bucket, Key: key, ExpiresAt: time.Unix(1, 0)}, old.Version, nil)
		if !errors.Is(err, record.ErrConflict) {
			return err
		}
	}
	return record.ErrConflict
}

func (s auditedStore) write(ctx context.Context, r record.Record, over int64, after []Thing) error {
	old, open, err := s.log.resolveRecord(ctx, r.Bucket, r.Key)
	if err != nil {
		return err
	}
	if old.Version != over {
		return record.ErrConflict
	}
	before, err := s.describe(old)
	if err != nil {
		return err
	}
	// The version is the time in microseconds and three random digits, so it tells whose write was stored.
	at := time.UnixMicro(max(time.Now().UnixMicro(), over/1000+1)).UTC()
	r.Version = at.UnixMicro()*1000 + rand.Int64N(1000)
	mine := intent{Bucket: r.Bucket.Name, Listed: r.Bucket.Listed, Key: r.Key, At: at, Over: over, Version: r.Version}
	if r.Value == nil {
		mine.Removes, mine.ExpiresAt = true, old.ExpiresAt
	}
	for _, e := range differences(before, after) {
		e.ID, e.At, e.By = newID(), at, authorIn(ctx)
		mine.Entries = append(mine.Entries, e)
	}
	if len(mine.Entries) == 0 {
		return s.Store.Put(ctx, r, over)
	}
	if err := s.log.intents.Put(ctx, record.Row[intent]{Key: mine.key(), Value: mine}); err != nil {
		return err
	}
	err = s.Store.Put(ctx, r, over)

	// The outcome no longer depends on these steps. What they leave, the next writer or the sweep finishes.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), publishTimeout)
	defer cancel()
	switch {
	case err == nil:
		_ = s.log.publish(ctx, mine, open)
	case errors.Is(err, record.ErrConflict):
		_ = s.log.intents.Delete(ctx, mine.key())
	}
	return err
}
