package dynamodb_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/backend/dynamodb"
	"github.com/shorthop/shorthop/internal/backend/guarded"
	"github.com/shorthop/shorthop/internal/code"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
	"github.com/shorthop/shorthop/internal/stats/statstest"
	"github.com/shorthop/shorthop/internal/transfer"
	"github.com/shorthop/shorthop/internal/transfer/backup"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// throttleAThird has p refuse a third of all writes, and fails the test if it never did.
func (p *proxy) throttleAThird(t *testing.T) {
	var mu sync.Mutex
	var writes, throttled int
	random := rand.New(rand.NewPCG(1, 2))
	p.set(func(c call) fate {
		mu.Lock()
		defer mu.Unlock()
		if operation, _, _ := strings.Cut(string(c), " "); operation == "GetItem" || !strings.HasSuffix(operation, "Item") {
			return pass
		}
		if writes++; random.IntN(3) > 0 {
			return pass
		}
		throttled++
		return throttle
	})
	t.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		if t.Logf("%d of %d writes were throttled", throttled, writes); throttled == 0 {
			t.Fail()
		}
	})
}

// breakerWatch is a guard's log, which notes whether a breaker has opened.
type breakerWatch struct{ opened atomic.Bool }

func (w *breakerWatch) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("breaker is open")) {
		w.opened.Store(true)
	}
	return len(line), nil
}

// guardedStores returns a store as a node uses it, and fails the test if one of its breakers opens.
func guardedStores(t *testing.T, store *dynamodb.Store) backup.Stores {
	watch := new(breakerWatch)
	t.Cleanup(func() {
		if watch.opened.Load() {
			t.Error("a breaker opened")
		}
	})
	g := guard.New(guard.Config{Name: "store", Timeout: waitTimeout, BulkTimeout: 10 * waitTimeout}, slog.New(slog.NewTextHandler(watch, nil)))
	return backup.Stores{Links: guarded.Links(g, store.Links()), Records: guarded.Records(g, store.Records()), Stats: statstest.Store(t)}
}

func serviceOn(t *testing.T, stores backup.Stores) *linktest.Fixture {
	t.Helper()
	codes, err := code.NewGenerator(t.Context(), stores.Records)
	check(t, err)
	domains := domain.NewRegistry(domain.BaseURL{Scheme: "https", Host: "sho.example"}, stores.Records)
	return linktest.New(link.Config{Store: stores.Links, Records: stores.Records, Codes: codes, Domains: domains})
}

func aliasedDrafts(n int) (drafts []link.Draft) {
	for i := range n {
		drafts = append(drafts, link.Draft{Alias: fmt.Sprint("Code", i), Options: link.Options{URL: fmt.Sprint("https://example.com/", i)}})
	}
	return drafts
}

// wantLinks checks that the store has a link for each draft, with its alias in any case, and no other link.
func wantLinks(t *testing.T, stores backup.Stores, drafts []link.Draft) {
	t.Helper()
	codes, count := map[string]string{}, 0 // by target
	for page, err := range link.Pages("", func(cursor string) (link.Page, error) { return stores.Links.Scan(t.Context(), cursor, 5000) }) {
		check(t, err)
		for _, l := range page.Links {
			codes[l.URL], count = l.Key.Code, count+1
		}
	}
	if count != len(drafts) {
		t.Errorf("%d links are stored, want %d", count, len(drafts))
	}
	aliases := link.NewAliases(stores.Records)
	for _, draft := range drafts {
		if codes[draft.URL] == "" {
			t.Fatalf("no link leads to %s", draft.URL)
		}
		if draft.Alias == "" {
			continue
		}
		key, err := aliases.Lookup(t.Context(), ref.Link{Code: strings.ToUpper(draft.Alias)})
		if err != nil || key.Code != draft.Alias || codes[draft.URL] != draft.Alias {
			t.Fatalf("%s has the code %q, and in capitals finds %v, %v", draft.Alias, codes[draft.URL], key, err)
		}
	}
}

func TestAnImportGoesOnWhileAThirdOfItsWritesAreThrottledAtScale(t *testing.T) {
	const rows, aliasEvery, limitedEvery = 20_000, 19, 190
	p := newProxy(t)
	stores := guardedStores(t, open(t, p.url))
	links := serviceOn(t, stores)
	var file strings.Builder
	file.WriteString("code,url,clicks,max clicks\n")
	drafts := aliasedDrafts(rows)
	for i := range drafts {
		if i%aliasEvery != 0 {
			drafts[i].Alias = ""
		}
		if fmt.Fprint(&file, drafts[i].Alias, ",", drafts[i].URL); i%limitedEvery == 0 {
			file.WriteString(",3,5")
		}
		file.WriteString("\n")
	}

	p.throttleAThird(t)
	imports := transfer.NewService(transfer.Config{Links: links.Service, Domains: links.Admin, TempDir: t.TempDir()})
	report, err := imports.Import(t.Context(), auth.Actor{User: 1, Team: 1, Role: auth.Admin}, strings.NewReader(file.String()), transfer.ImportOptions{})
	if err != nil || report.Added != rows || report.Rows != rows {
		t.Fatalf("%d added, %d already there and %d failed: %v", report.Added, report.Existing, report.Failed, err)
	}
	wantLinks(t, stores, drafts)
	for i := 0; i < rows; i += limitedEvery {
		if spent, err := links.Spent(t.Context(), ref.Link{Code: fmt.Sprint("Code", i)}); err != nil || spent != 3 {
			t.Errorf("link %d has spent %d clicks, %v", i, spent, err)
		}
	}
}

func TestARestoreGoesOnWhileAThirdOfItsWritesAreThrottled(t *testing.T) {
	const count = 300
	from := linktest.Service(t)
	_, err := from.CreateBatch(t.Context(), member, aliasedDrafts(count))
	check(t, err)
	var archive bytes.Buffer
	_, err = backup.Write(t.Context(), &archive, backup.Stores{Links: from.Store, Records: from.Records, Stats: statstest.Store(t)})
	check(t, err)

	p := newProxy(t)
	stores := guardedStores(t, open(t, p.url))
	p.throttleAThird(t)
	_, _, err = backup.Restore(guard.Background(t.Context()), bytes.NewReader(archive.Bytes()), stores)
	check(t, err)
	wantLinks(t, stores, aliasedDrafts(count))
}

func TestABatchGoesOnWhileAThirdOfItsWritesAreThrottled(t *testing.T) {
	const count = 200
	p := newProxy(t)
	stores := guardedStores(t, open(t, p.url))
	links, drafts := serviceOn(t, stores), aliasedDrafts(count)
	for i := range drafts {
		drafts[i].IdempotencyKey = drafts[i].Alias
	}
	p.throttleAThird(t)
	results, err := links.CreateBatch(t.Context(), member, drafts)
	check(t, err)
	for _, result := range results {
		check(t, result.Err)
	}
	wantLinks(t, stores, drafts)
}
