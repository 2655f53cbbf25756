// Package postgres is the backend of a self-hosted fleet. Its parts can share a database
// or have one each, since each has its own tables and migrations.
package postgres

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/shorthop/shorthop/internal/foundation/guard"
)

// ErrReadOnly is what a replica answers to a write.
var ErrReadOnly = errors.New("a replica takes no writes")

// role is what a pool needs its server to be.
type role uint8

const (
	primary role = iota
	replica
)

// database is the connections to one server, which follow a failover.
type database struct {
	pool *pools
	role role
	// cluster is nil unless this is the database of the links, and they are sharded.
	cluster *cluster
}

// newDatabase does not wait for the server.
func newDatabase(url string, role role, shares shares) (*database, error) {
	pool, err := newPools(url, role, shares)
	if err != nil {
		return nil, err
	}
	return &database{pool: pool, role: role}, nil
}

// newLinkDatabase is newDatabase for the part that Citus can shard.
func newLinkDatabase(url string, role role, shares shares) (*database, error) {
	db, err := newDatabase(url, role, shares)
	if err == nil && db.pool.citus {
		db.cluster = newCluster(db)
		db.cluster.watch()
	}
	return db, err
}

func (db *database) close() {
	if db.cluster != nil {
		db.cluster.close()
	}
	db.pool.close()
}

// statement is SQL with its arguments. If it has a scan function, that is called for each row.
type statement struct {
	sql  string
	args []any
	scan func(pgx.Rows) error
}

// withoutArgs returns a statement for each piece of SQL.
func withoutArgs(sql ...string) []statement {
	list := make([]statement, len(sql))
	for i := range sql {
		list[i].sql = sql[i]
	}
	return list
}

// into returns a scan function for a statement that yields one row at most.
func into(dest ...any) func(pgx.Rows) error {
	return func(rows pgx.Rows) error { return rows.Scan(dest...) }
}

// Settings are made in each transaction, which outlasts a reload of the server's
// configuration and works through a pooler.
const (
	// A stronger setting, such as remote_apply, stays.
	commitDurably = `SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`
	// Stale statistics, as after an import, must not turn reading a page into reading a table.
	followIndexes = `SELECT set_config('enable_seqscan', 'off', true), set_config('enable_sort', 'off', true), set_config('jit', 'off', true),
		set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true)`
)

// write runs statements as one transaction, in one round trip, and returns once that is durable.
func (db *database) write(ctx context.Context, statements ...statement) error {
	if db.role == replica {
		return ErrReadOnly
	}
	if db.cluster != nil {
		return db.runBlock(ctx, guard.Write, beginDurably, statements...)
	}
	return db.runIn(ctx, guard.Write, append([]statement{{sql: commitDurably}}, statements...)...)
}

// delete runs a DELETE that has no RETURNING clause, and returns how many rows went. It follows indexes, as [database.readByIndex] does.
func (db *database) delete(ctx context.Context, sql string, args ...any) (n int, err error) {
	settings := withoutArgs(followIndexes)
	if db.cluster != nil {
		settings = followIndexesOnWorkers
	}
	count := statement{`WITH deleted AS (` + sql + ` RETURNING true) SELECT count(*) FROM deleted`, args, into(&n)}
	err = db.write(ctx, slices.Concat(settings, []statement{count})...)
	return n, err
}

// readByIndex is run for a statement whose cost is bounded only if it follows its indexes.
func (db *database) readByIndex(ctx context.Context, s statement) error {
	if db.cluster != nil {
		return db.runBlock(ctx, guard.Read, slices.Concat(beginOnWorkers, followIndexesOnWorkers), s)
	}
	return db.run(ctx, statement{sql: followIndexes}, s)
}

// run sends statements in order, in one round trip. None of them may wait for a standby.
func (db *database) run(ctx context.Context, statements ...statement) error {
	return db.runIn(ctx, guard.Read, statements...)
}

func (db *database) runIn(ctx context.Context, lane guard.Lane, statements ...statement) error {
	if db.cluster != nil {
		return db.withSession(ctx, lane, func(conn session) error { return send(ctx, conn, statements...) })
	}
	return db.noteFailure(send(ctx, db.pool.of(ctx, lane), statements...))
}

// session is a pool or a transaction.
type session interface {
	SendBatch(context.Context, *pgx.Batch) pgx.BatchResults
}

func send(ctx context.Context, to session, statements ...statement) error {
	var batch pgx.Batch
	for _, s := range statements {
		queued := batch.Queue(s.sql, s.args...)
		if s.scan == nil {
			continue
		}
		queued.Query(func(rows pgx.Rows) error {
			for rows.Next() {
				if err := s.scan(rows); err != nil {
					return err
				}
			}
			return rows.Err()
		})
	}
	return to.SendBatch(ctx, &batch).Close()
}
