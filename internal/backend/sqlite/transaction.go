package sqlite

import (
	"context"
	"database/sql"
	"strings"
)

// transaction is what a write works through. Its calls take no context, since
// interrupting one would undo the neighbours' work too.
type transaction struct {
	statements *statements
	changed    bool // the current write may have changed something
	unindexed  []indexEntry
	unlogged   []byte // entries for the event log
}

// exec runs a statement and returns how many rows it changed.
func (tx *transaction) exec(query string, args ...any) (int64, error) {
	stmt, err := tx.statements.get(context.Background(), query)
	if err != nil {
		return 0, err
	}
	result, err := stmt.ExecContext(context.Background(), args...)
	if err != nil {
		return 0, err
	}
	n, err := result.RowsAffected()
	tx.changed = tx.changed || n > 0
	return n, err
}

// queryRow reads one row into dest, or returns [sql.ErrNoRows].
func (tx *transaction) queryRow(query string, args []any, dest ...any) error {
	tx.noteQuery(query)
	return tx.statements.queryRow(context.Background(), query, args, dest)
}

// query calls scan for each row.
func (tx *transaction) query(query string, args []any, scan func(*sql.Rows) error) error {
	tx.noteQuery(query)
	return tx.statements.query(context.Background(), query, args, scan)
}

func (tx *transaction) noteQuery(query string) {
	tx.changed = tx.changed || strings.Contains(query, "RETURNING")
}
