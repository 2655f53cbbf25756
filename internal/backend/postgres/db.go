// Package postgres is the backend of a self-hosted fleet. Its parts can share a database
// or have one each, since each has its own tables and migrations.
package postgres

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// The defaults of a URL's pool_max_conns and connect_timeout. The timeout is for each
	// host, so it is also what a dead one adds to finding the new primary.
	defaultMaxConns       = 12
	defaultConnectTimeout = 2 * time.Second

	pingTimeout = time.Second
)

// ErrReadOnly is what a replica answers to a write.
var ErrReadOnly = errors.New("a replica takes no writes")

// errBadURL quotes nothing, since there is no telling where a malformed URL has its password.
var errBadURL = errors.New("the PostgreSQL address is not usable: write postgres://USER:PASSWORD@HOST:PORT/DATABASE, " +
	"percent-encode the password, and check its parameters and the files that they name")

// role is what a pool needs its server to be.
type role uint8

const (
	primary role = iota
	replica
)

// database is a pool of connections that follows a failover.
type database struct {
	pool *pgxpool.Pool
	role role
	// writers keeps some connections for reads while commits wait, as for a standby that is gone.
	writers chan struct{}
}

// newDatabase connects to nothing until it is first used.
func newDatabase(url string, role role) (*database, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errBadURL
	}
	conn := config.ConnConfig
	if !strings.Contains(url, "pool_max_conns=") {
		config.MaxConns = defaultMaxConns
	}
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = defaultConnectTimeout
	}
	if role == primary && conn.ValidateConnect == nil {
		conn.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	if role == primary {
		config.BeforeConnect = new(lastPrimary).beforeConnect
	}
	if conn.RuntimeParams["application_name"] == "" {
		conn.RuntimeParams["application_name"] = "shorthop"
	}
	if config.PingTimeout == 0 {
		config.PingTimeout = pingTimeout
	}
	if config.MaxConnLifetimeJitter == 0 {
		config.MaxConnLifetimeJitter = config.MaxConnLifetime / 10
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, err
	}
	return &database{pool: pool, role: role, writers: make(chan struct{}, max(config.MaxConns*2/3, 1))}, nil
}

func (db *database) close() { db.pool.Close() }

// statement is SQL with its arguments. If it has a scan function, that is called for each row.
type statement struct {
	sql  string
	args []any
	scan func(pgx.Rows) error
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
	followIndexes = `SELECT set_config('enable_seqscan', 'off', true), set_config('enable_sort', 'off', true), set_config('jit', 'off', true)`
)

// write runs statements as one transaction, in one round trip, and returns once that is durable.
func (db *database) write(ctx context.Context, statements ...statement) error {
	return db.asWriter(ctx, func() error {
		return db.run(ctx, append([]statement{{sql: commitDurably}}, statements...)...)
	})
}

func (db *database) asWriter(ctx context.Context, write func() error) error {
	if db.role == replica {
		return ErrReadOnly
	}
	select {
	case db.writers <- struct{}{}:
		defer func() { <-db.writers }()
		return write()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// readByIndex is run for a statement whose cost is bounded only if it follows its indexes.
func (db *database) readByIndex(ctx context.Context, s statement) error {
	return db.run(ctx, statement{sql: followIndexes}, s)
}

// run sends statements in order, in one round trip.
func (db *database) run(ctx context.Context, statements ...statement) error {
	return db.noteFailure(send(ctx, db.pool, statements...))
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

// noteFailure drops every pooled connection if err shows that their server has gone or
// has been demoted. Otherwise each of them would fail one more call.
func (db *database) noteFailure(err error) error {
	if err != nil && serverLost(err) {
		db.pool.Reset()
	}
	return err
}

func serverLost(err error) bool {
	const readOnly, adminShutdown, crashShutdown = "25006", "57P01", "57P02"
	if _, connecting := errors.AsType[*pgconn.ConnectError](err); connecting {
		return false // a server that takes no more connections still serves those it has
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code == readOnly || refusal.Code == adminShutdown || refusal.Code == crashShutdown
	}
	if broken, ok := errors.AsType[*net.OpError](err); ok {
		return !broken.Timeout()
	}
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, pgconn.ErrConnClosed)
}
