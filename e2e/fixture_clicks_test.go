package e2e

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/testenv"
	"github.com/shorthop/shorthop/internal/testenv/daemon"
)

// This file leaves a fixture's clicks at each stage between a visit and a rollup. It reads tables by
// name, so after a release that renames one it must know both names.

// addLoadedClicks adds clicks to the rollups, and where the click store has that stage, clicks that are pending.
func (f *fixture) addLoadedClicks() {
	f.addClicks()
	f.command("backup", filepath.Join(f.t.TempDir(), "unused")) // It compacts every click.
	// A load compacts a few shards, which can be the very ones of these links.
	for f.addClicks(); !f.onClickHouse() && f.rows("click_pending") == 0; {
		f.addClicks()
	}
}

func (f *fixture) addClicks() {
	f.addClick("Menü", fromGermany)
	f.addClick("app", map[string]string{"X-Country": "CH", "Accept-Language": "fr"})
	f.addClick("imported", nil)
	exchange{Request: "GET /Menü", Header: map[string]string{"User-Agent": "curl/8.0"}}.sendTo(f.deployment)
	f.wantClicks()
}

// wantClicks waits until every click is counted, on the links of any team, and fails if there are more.
func (f *fixture) wantClicks() {
	for code, want := range f.clicks {
		var link client.Link
		testenv.Eventually(f.t, fmt.Sprintf("%s to have %d clicks", code, want), func() bool {
			link = answerOf(f.t, func() (client.Link, error) { return f.api().Link(f.t.Context(), client.Code(code)) })
			return link.Clicks != nil && *link.Clicks >= want
		})
		if *link.Clicks != want {
			f.t.Errorf("%s has %d clicks, want %d", code, *link.Clicks, want)
		}
	}
}

// fromGermany is the headers of a visitor with a country and a referrer.
var fromGermany = map[string]string{"X-Country": "DE", "Referer": "https://news.example/today"}

func (f *fixture) addClick(code string, header map[string]string) {
	exchange{Request: "GET /" + code, Header: header}.sendTo(f.deployment)
	f.clicks[strings.TrimSuffix(code, "~qr")]++
}

// crash ends every node, with a click on one link in the stream and a click on another in the spool.
func (f *fixture) crash(streamed, spooled string) {
	if f.flag("--store") == "" {
		f.crashEmbedded(streamed, spooled)
	} else {
		f.deployment.each((*node).stop)
		f.streamClick(streamed)
		f.spoolClick(spooled)
	}
	if !f.onClickHouse() && (f.rows("click_rollups") == 0 || f.rows("click_pending") == 0) {
		f.t.Fatal("the click store lacks compacted or pending clicks")
	}
}

// crashEmbedded holds the clicks up with write locks, since an embedded node cannot run without its worker.
func (f *fixture) crashEmbedded(streamed, spooled string) {
	f.restart() // A clean stop empties the stream and the spool.
	clicks, stream := f.openSQLite("clicks.db"), f.openSQLite("stream.db")
	defer clicks.Close()
	defer stream.Close()

	f.exec(clicks, "BEGIN IMMEDIATE")
	f.addClick(streamed, fromGermany)
	testenv.Eventually(f.t, "a batch in the stream alone", func() bool { return f.count(stream, "click_batches") > 0 && !f.hasSpooled() })
	f.exec(stream, "BEGIN IMMEDIATE")
	f.addClick(spooled, fromGermany)
	testenv.Eventually(f.t, "a batch in the spool", f.hasSpooled)
	f.kill()
}

// streamClick takes a click while no worker runs. Every node must be stopped, and is so again afterwards.
func (f *fixture) streamClick(code string) {
	n := f.deployment.first("redirect")
	defer func(usual settings) { n.settings = usual }(n.settings)
	n.roles = "redirect"
	n.start()
	f.addClick(code, fromGermany)
	// On a busy machine the batch goes by way of the spool.
	for n.stop(); f.hasSpooled(); n.stop() {
		n.start()
		testenv.Eventually(f.t, "the spool to empty", func() bool { return !f.hasSpooled() })
	}
}

// spoolClick takes a click while the stream is unreachable. The first redirect node must be stopped, and is killed afterwards.
func (f *fixture) spoolClick(code string) {
	n := f.deployment.first("redirect")
	defer func(usual settings) { n.settings = usual }(n.settings)
	unreachable := testenv.NewProxy(f.t, n.addr.String())
	unreachable.Cut()
	n.flags = append(slices.Clip(n.flags), "--click-stream=postgres://postgres@"+unreachable.Addr()+"/stream")
	n.start()
	f.addClick(code, fromGermany)
	testenv.Eventually(f.t, "a batch in the spool", f.hasSpooled)
	n.kill()
}

// journalClick stops the worker with a click in ClickHouse's journal, and not yet in its tables.
func (f *fixture) journalClick(code string) {
	db, worker := f.open("clickhouse", f.flag("--click-store")), f.deployment.first("worker")
	defer db.Close()
	f.exec(db, "ALTER TABLE clicks ADD CONSTRAINT refuse_inserts CHECK position < 0")
	f.addClick(code, fromGermany)
	testenv.Eventually(f.t, "the insert to fail", func() bool { return strings.Contains(worker.logs(), "refuse_inserts") })
	worker.stop()
	f.exec(db, "ALTER TABLE clicks DROP CONSTRAINT refuse_inserts")
}

// spooled returns the paths of the batches in the first redirect node's spool.
func (f *fixture) spooled() []string {
	batches, err := filepath.Glob(filepath.Join(f.deployment.first("redirect").dataDir, "spool", "*.batch"))
	must(f.t, err)
	return batches
}

func (f *fixture) hasSpooled() bool { return len(f.spooled()) > 0 }

// flag returns the value of one of the layout's flags, or "".
func (f *fixture) flag(name string) string {
	for _, flag := range f.flags {
		if value, found := strings.CutPrefix(flag, name+"="); found {
			return value
		}
	}
	return ""
}

func (f *fixture) onClickHouse() bool {
	return strings.HasPrefix(f.flag("--click-store"), "clickhouse:")
}

// rows counts a table of the click store, which must be on SQLite or PostgreSQL.
func (f *fixture) rows(table string) int {
	var db *sql.DB
	if url := f.flag("--store"); url != "" {
		db = f.open("pgx", daemon.WithoutCitus(url))
	} else {
		db = f.openSQLite("clicks.db")
	}
	defer db.Close()
	return f.count(db, table)
}

func (f *fixture) openSQLite(name string) *sql.DB {
	return f.open("sqlite", filepath.Join(f.dataDir, name)+"?_pragma=busy_timeout(60000)")
}

func (f *fixture) open(driver, address string) *sql.DB {
	db, err := sql.Open(driver, address)
	must(f.t, err)
	db.SetMaxOpenConns(1) // A transaction lasts from one call to the next.
	return db
}

func (f *fixture) exec(db *sql.DB, statement string) {
	_, err := db.ExecContext(f.t.Context(), statement)
	must(f.t, err)
}

func (f *fixture) count(db *sql.DB, table string) (rows int) {
	must(f.t, db.QueryRowContext(f.t.Context(), "SELECT count(*) FROM "+table).Scan(&rows))
	return rows
}
