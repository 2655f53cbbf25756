package postgres_test

import (
	"database/sql"
	"os"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/shorthop/shorthop/internal/backend/backendtest"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/testenv"
	"github.com/shorthop/shorthop/internal/testenv/daemon"
)

func TestLinksOfVersion1AreReindexed(t *testing.T) { testReindexing(t, testenv.Postgres(t)) }

func testReindexing(t *testing.T, url string) {
	check := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := sql.Open("pgx", daemon.WithoutCitus(url))
	check(nil, err)
	defer db.Close()
	insertV1 := func(l link.Link) {
		exact, words := backendtest.TermsV1(l)
		check(db.ExecContext(t.Context(), `
			WITH indexed AS (INSERT INTO link_terms (term, created, domain, code) SELECT unnest($1::text[]), $2, 0, $3)
			INSERT INTO links (domain, version, created, code, scope, words, body) VALUES (0, 1, $2, $3, '1', $4, $5)`,
			exact, l.CreatedAt.UnixMicro(), []byte(l.Key.Code), words, l.Encode()))
	}

	var store link.Store
	var late link.Link
	backendtest.Reindexing(t, func(links []link.Link) link.Store {
		schema, err := goose.NewProvider(goose.DialectPostgres, db, os.DirFS("migrations/links"), goose.WithTableName("links_migrations"))
		check(nil, err)
		check(schema.UpTo(t.Context(), 1))
		for _, l := range links {
			insertV1(l)
		}
		store, late = openStore(t, url).Links(), links[0]
		return store
	})

	// A node of version 1.0 goes on writing after the first pass, and an hour goes by.
	late.Key.Code = "late"
	insertV1(late)
	check(db.ExecContext(t.Context(), `UPDATE reindex_passes SET due = due - interval '1 hour'`))
	check(store.Reindex(t.Context(), 5000))
	page, err := store.List(t.Context(), link.Filter{Team: 1, ExternalID: late.ExternalID}, "", 10)
	if err != nil || len(page.Links) != 1 {
		t.Errorf("a later pass leaves %+v, %v", page, err)
	}
}
