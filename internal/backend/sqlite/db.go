// Package sqlite is the embedded backend. Links, the click stream and the rollups each
// have a file of their own, so that a long write to one holds up neither of the others.
// Several processes may have a file open at once.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// lockWaitMillis is how long a statement waits for another process to finish writing.
const lockWaitMillis = 5000

// database is one file, with a single writer and a few readers that never wait for it.
type database struct {
	pool   readers
	writer *committer
}

// openDatabase opens dir/name.db and applies the migrations in migrations/name to it.
// The pragmas, such as "cache_size(-8000)", are set on the writer after the usual ones.
func openDatabase(ctx context.Context, dir, name string, pragmas ...string) (*database, error) {
	path, err := filepath.Abs(filepath.Join(dir, name+".db"))
	if err != nil {
		return nil, err
	}
	db, err := openPath(ctx, path, name, pragmas)
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	return db, nil
}

func openPath(ctx context.Context, path, schema string, pragmas []string) (*database, error) {
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	if err := migrate(ctx, path, schema); err != nil {
		return nil, err
	}
	file := &dataFile{path: path}
	writer, err := startCommitter(ctx, file, pragmas)
	if err != nil {
		return nil, err
	}
	return &database{pool: newReaders(file), writer: writer}, nil
}

// createPrivate makes an empty file that only its owner can read, unless there is one.
// SQLite gives a database's log the same mode. An existing file must not even be opened:
// closing it would drop the locks that this process holds on it.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// close finishes the writes under way. Any later call fails.
func (db *database) close() error {
	return errors.Join(db.pool.close(), db.writer.close())
}

// write runs apply in a transaction that it may share with other writes, and returns once
// that is on disk. If apply fails, none of its changes stay and its error is returned.
//
// apply runs again when a neighbour fails, so it must set its results afresh each time.
// It must return every error that it gets from tx.
func (db *database) write(ctx context.Context, apply func(tx *transaction) error) error {
	return db.writer.submit(ctx, apply)
}

// exec is write for one statement, and returns how many rows that changed.
func (db *database) exec(ctx context.Context, query string, args ...any) (int, error) {
	var changed int64
	err := db.write(ctx, func(tx *transaction) (err error) {
		changed, err = tx.exec(query, args...)
		return err
	})
	return int(changed), err
}

// queryRow reads one row into dest, or returns [sql.ErrNoRows].
func (db *database) queryRow(ctx context.Context, query string, args []any, dest ...any) error {
	return db.pool.of(ctx).queryRow(ctx, query, args, dest)
}

// query calls scan for each row, all from one snapshot. scan must not use db: it holds a connection.
func (db *database) query(ctx context.Context, query string, args []any, scan func(*sql.Rows) error) error {
	return db.pool.of(ctx).query(ctx, query, args, scan)
}

// uninterruptible returns the context for a read by key. To be able to interrupt a query, the driver and
// database/sql each start a goroutine, which costs more than such a read takes.
func uninterruptible(ctx context.Context) context.Context {
	if ctx.Err() != nil {
		return ctx
	}
	return context.WithoutCancel(ctx)
}
