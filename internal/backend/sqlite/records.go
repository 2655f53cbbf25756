package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/shorthop/shorthop/internal/backend/paging"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
)

type recordStore struct{ db *database }

// Both take the present time as their first parameter.
const (
	unexpired     = `(expires_ms IS NULL OR expires_ms > ?)`
	selectRecords = `SELECT bucket, key, listed, version, value, expires_ms FROM records WHERE ` + unexpired
)

func (s recordStore) Get(ctx context.Context, bucket record.Bucket, key string) (record.Record, error) {
	found, err := s.page(uninterruptible(ctx), 1, "", paging.RecordKey, selectRecords+` AND bucket = ? AND key = ?`, bucket.Name, key)
	if len(found.Records) == 0 {
		return record.Record{}, cmp.Or[error](err, record.ErrNotFound)
	}
	return found.Records[0], nil
}

func (s recordStore) Put(ctx context.Context, r record.Record, over int64) error {
	return fault.Wrap("storing a record", s.db.write(ctx, func(tx *transaction) error {
		version, err := recordVersion(tx, r.Bucket, r.Key)
		if err != nil {
			return err
		}
		if version != over {
			return record.ErrConflict
		}
		return replaceRecord(tx, r)
	}))
}

// Fill makes one commit.
func (s recordStore) Fill(ctx context.Context, records []record.Record) error {
	return fault.Wrap("storing records", s.db.write(ctx, func(tx *transaction) error {
		now := time.Now().UnixMilli()
		for _, r := range records {
			_, err := tx.exec(`INSERT INTO records VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
				SET listed = excluded.listed, version = excluded.version, value = excluded.value, expires_ms = excluded.expires_ms
				WHERE expires_ms <= ?`,
				r.Bucket.Name, r.Key, r.Bucket.Listed, r.Version, r.Value, expiryOf(r), now)
			if err != nil {
				return err
			}
		}
		return nil
	}))
}

func (s recordStore) Add(ctx context.Context, bucket record.Bucket, key string, n, ceiling int64) (int64, error) {
	var sum int64
	err := s.db.write(ctx, func(tx *transaction) error {
		count, err := recordVersion(tx, bucket, key)
		if err != nil {
			return err
		}
		if n > ceiling || count > ceiling-n {
			return record.ErrConflict
		}
		sum = count + n
		if count == 0 {
			return replaceRecord(tx, record.Record{Bucket: bucket, Key: key, Version: sum})
		}
		_, err = tx.exec(`UPDATE records SET version = ? WHERE bucket = ? AND key = ?`, sum, bucket.Name, key)
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("raising a counter: %w", err)
	}
	return sum, nil
}

// recordVersion returns 0 for a record that is absent.
func recordVersion(tx *transaction, bucket record.Bucket, key string) (int64, error) {
	var version int64
	err := tx.queryRow(`SELECT version FROM records WHERE `+unexpired+` AND bucket = ? AND key = ?`,
		[]any{time.Now().UnixMilli(), bucket.Name, key}, &version)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, nil
	}
	return version, err
}

func replaceRecord(tx *transaction, r record.Record) error {
	_, err := tx.exec(`REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?)`, r.Bucket.Name, r.Key, r.Bucket.Listed, r.Version, r.Value, expiryOf(r))
	return err
}

func expiryOf(r record.Record) sql.NullInt64 {
	return sql.NullInt64{Int64: r.ExpiresAt.UnixMilli(), Valid: !r.ExpiresAt.IsZero()}
}

func (s recordStore) Delete(ctx context.Context, bucket record.Bucket, key string) error {
	_, err := s.db.exec(ctx, `DELETE FROM records WHERE bucket = ? AND key = ?`, bucket.Name, key)
	return fault.Wrap("deleting a record", err)
}

func (s recordStore) List(ctx context.Context, bucket record.Bucket, prefix, cursor string, limit int) (record.Page, error) {
	from := prefix
	if cursor != "" {
		from = max(prefix, cursor+"\x01") // the least key after it, since none holds a NUL
	}
	return s.page(ctx, limit, prefix, paging.RecordKey, selectRecords+` AND bucket = ? AND key >= ? ORDER BY key`, bucket.Name, from)
}

func (s recordStore) Scan(ctx context.Context, cursor string, limit int) (record.Page, error) {
	from, err := paging.Resume(cursor, paging.Place{Order: paging.AllRecords})
	if err != nil {
		return record.Page{}, err
	}
	return s.page(ctx, limit, "", paging.RecordCursor, selectRecords+` AND (bucket, key) > (?, ?) ORDER BY bucket, key`, from.Bucket, from.Key)
}

// page returns up to limit records of a query that starts with selectRecords, for as long as their keys have the prefix.
func (s recordStore) page(ctx context.Context, limit int, prefix string, cursorAfter func(record.Record) string, query string, args ...any) (page record.Page, err error) {
	err = s.db.query(ctx, query, append([]any{time.Now().UnixMilli()}, args...), func(rows *sql.Rows) error {
		var r record.Record
		var expires sql.NullInt64
		if err := rows.Scan(&r.Bucket.Name, &r.Key, &r.Bucket.Listed, &r.Version, &r.Value, &expires); err != nil {
			return err
		}
		if !strings.HasPrefix(r.Key, prefix) {
			return errEnough
		}
		if n := len(page.Records); n == max(limit, 1) {
			page.Next = cursorAfter(page.Records[n-1])
			return errEnough
		}
		if expires.Valid {
			r.ExpiresAt = time.UnixMilli(expires.Int64).UTC()
		}
		page.Records = append(page.Records, r)
		return nil
	})
	if err != nil {
		return record.Page{}, fmt.Errorf("reading records: %w", err)
	}
	return page, nil
}

func (s recordStore) Sweep(ctx context.Context, limit int) (int, error) {
	n, err := s.db.exec(ctx, `DELETE FROM records WHERE (bucket, key) IN (SELECT bucket, key FROM records WHERE expires_ms <= ? LIMIT ?)`,
		time.Now().UnixMilli(), max(limit, 0))
	return n, fault.Wrap("sweeping records", err)
}
