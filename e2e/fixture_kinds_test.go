package e2e

import (
	"database/sql"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/link"
)

// bucketsLeftOut says why the fixtures hold no record of a bucket.
var bucketsLeftOut = map[string]string{
	"audit-intents":      "only while a write is under way",
	"click-receipts":     "only while a visit is under way",
	"job-leases":         "only while a job is under way",
	"restore":            "only while a restore is under way",
	"first-key":          "only on a server that was given no admin key",
	"edge-positions":     "only behind a CDN",
	"edge-logs":          "in the test of every layout",
	"secrets":            "in the test of every layout, with Valkey",
	"clickhouse-journal": "in the test of every layout, with ClickHouse",
	"kinesis-positions":  "in the test of every layout, with Kinesis",
}

// wantEveryStoredKind fails unless the fixtures in dir have a row in every table and a record in every bucket that
// today's code names, and answers that show every option of a link and every dimension of a click.
func wantEveryStoredKind(t *testing.T, dir string) {
	data := unzipData(t, dir)
	for _, file := range []string{"links.db", "clicks.db", "stream.db"} {
		path := filepath.Join(data, file)
		for _, table := range queryTexts(t, path, "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%'") {
			if len(queryTexts(t, path, "SELECT 'row' FROM "+table+" LIMIT 1")) == 0 {
				t.Errorf("the fixtures have no row in the table %s", table)
			}
		}
	}
	held := queryTexts(t, filepath.Join(data, "links.db"), "SELECT DISTINCT bucket FROM records")
	for _, bucket := range declaredBuckets(t) {
		if !slices.Contains(held, bucket) && bucketsLeftOut[bucket] == "" {
			t.Errorf("the fixtures have no record in the bucket %s", bucket)
		}
	}

	want := readExpected(t, dir)
	links := want.Exchanges[slices.IndexFunc(want.Exchanges, func(e exchange) bool {
		return e.Request == "GET /api/v1/links" && e.Header["Authorization"] == "Bearer "+adminKey
	})].JSON
	for _, option := range link.AllOptions {
		wantSetField(t, links, option.Name)
	}
	for dimension := range click.Dimensions {
		wantSetField(t, want.Feed, dimension.Name())
	}
}

// wantSetField fails unless the JSON of answer has a field of this name that is neither false, zero nor empty.
func wantSetField(t *testing.T, answer any, name string) {
	text, err := json.Marshal(answer)
	must(t, err)
	if !regexp.MustCompile(`"` + name + `":(true|[1-9]|"[^"]|\[[^]]|\{[^}])`).Match(text) {
		t.Errorf("nothing in the fixtures has a %s", name)
	}
}

var bucketLiteral = regexp.MustCompile(`\bBucket\{Name: "([\w-]+)"`)

// declaredBuckets finds the buckets in the source, since each package keeps its own to itself.
func declaredBuckets(t *testing.T) (names []string) {
	must(t, filepath.WalkDir("../internal", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") || strings.HasSuffix(filepath.Dir(path), "test") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range bucketLiteral.FindAllSubmatch(source, -1) {
			names = append(names, string(match[1]))
		}
		return err
	}))
	for bucket := range bucketsLeftOut {
		if !slices.Contains(names, bucket) {
			t.Errorf("the bucket %s was not found in the source", bucket)
		}
	}
	return names
}

// queryTexts returns the one column of a query on an SQLite file.
func queryTexts(t *testing.T, file, query string) (texts []string) {
	db, err := sql.Open("sqlite", file)
	must(t, err)
	defer db.Close()
	rows, err := db.QueryContext(t.Context(), query)
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		var text string
		must(t, rows.Scan(&text))
		texts = append(texts, text)
	}
	must(t, rows.Err())
	return texts
}
