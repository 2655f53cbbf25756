package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/job"
)

// migrationLock is "shorthop" in ASCII: the advisory lock under which one node migrates while the rest wait.
const migrationLock int64 = 0x73686f7274686f70

const lockRetryInterval = 50 * time.Millisecond

// lockMigrations returns a transaction that holds migrationLock; a pooler would keep a session's lock after its
// client has gone. It waits outside the server, or waiting nodes could fill a pooler and leave the holder no
// connection to migrate on.
func lockMigrations(ctx context.Context, conns *sql.DB) (*sql.Tx, error) {
	for {
		tx, err := conns.BeginTx(ctx, nil)
		if err != nil {
			return nil, err
		}
		var locked bool
		err = tx.QueryRowContext(ctx, `SELECT pg_try_advisory_xact_lock($1)`, migrationLock).Scan(&locked)
		if locked {
			err = checkSecondConnection(ctx, conns)
		}
		if locked && err == nil {
			return tx, nil
		}
		if err := errors.Join(err, tx.Rollback()); err != nil {
			return nil, err
		}
		if !job.Sleep(ctx, lockRetryInterval) {
			return nil, fmt.Errorf("waiting for another node to migrate: %w", ctx.Err())
		}
	}
}

// checkSecondConnection fails within connect_timeout if the lock has taken the only connection.
func checkSecondConnection(ctx context.Context, conns *sql.DB) error {
	if err := conns.PingContext(ctx); err != nil {
		return fmt.Errorf("a migration needs a second connection, so a pooler's pool_size must be 2 or more: %w", err)
	}
	return nil
}
