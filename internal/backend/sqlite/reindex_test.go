package sqlite_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/shorthop/shorthop/internal/backend/backendtest"
	"github.com/shorthop/shorthop/internal/backend/sqlindex"
	"github.com/shorthop/shorthop/internal/backend/sqlite"
	"github.com/shorthop/shorthop/internal/link"
)

func TestLinksOfVersion1AreReindexed(t *testing.T) {
	check := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	file, err := sql.Open("sqlite", filepath.Join(dir, "links.db"))
	check(nil, err)
	defer file.Close()

	backendtest.Reindexing(t, func(links []link.Link) link.Store {
		schema, err := goose.NewProvider(goose.DialectSQLite3, file, os.DirFS("migrations/links"))
		check(nil, err)
		check(schema.UpTo(t.Context(), 1))
		tx, err := file.BeginTx(t.Context(), nil)
		check(nil, err)
		for _, l := range links {
			exact, words := backendtest.TermsV1(l)
			terms := fmt.Sprint(strings.Join(exact, " "), " ", sqlindex.ScopeOf(l.Team, false).All(), words)
			check(tx.ExecContext(t.Context(), `INSERT INTO links (id, domain, code, body) VALUES (?, 0, ?, ?)`, l.CreatedAt.UnixMicro(), l.Key.Code, l.Encode()))
			check(tx.ExecContext(t.Context(), `INSERT INTO search (rowid, terms) VALUES (?, ?)`, l.CreatedAt.UnixMicro(), terms))
		}
		check(nil, tx.Commit())
		store, err := sqlite.OpenStore(t.Context(), dir)
		check(nil, err)
		t.Cleanup(func() { _ = store.Close() })
		return store.Links()
	})

	// A delete with other terms than were put in would leave words of the purged links behind.
	var left string
	check(nil, file.QueryRowContext(t.Context(), `SELECT coalesce(group_concat(term), '') FROM search_entries
		WHERE doc NOT IN (SELECT doc FROM search_entries WHERE term = '1a')`).Scan(&left))
	if left != "" {
		t.Errorf("purged links still have the terms %s", left)
	}
	check(file.ExecContext(t.Context(), `INSERT INTO search (search) VALUES ('integrity-check')`))
}
