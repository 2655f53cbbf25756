package dynamodb_test

import (
	"fmt"
	"log/slog"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/backend/dynamodb"
	"github.com/shorthop/shorthop/internal/backend/guarded"
	"github.com/shorthop/shorthop/internal/code"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/testenv"
)

var (
	member = auth.Actor{User: 1, Team: 1, Role: auth.Member}
	plain  = link.Options{URL: "https://example.com/"}
)

// newService returns a node's link service. Its guard waits for a busy test machine.
func newService(t *testing.T, store *dynamodb.Store) *link.Service {
	t.Helper()
	g := guard.New(guard.Config{Name: "store", Timeout: waitTimeout, BulkTimeout: waitTimeout}, slog.New(slog.DiscardHandler))
	records := guarded.Records(g, store.Records())
	codes, err := code.NewGenerator(t.Context(), records)
	if err != nil {
		t.Fatal(err)
	}
	base, err := domain.ParseBaseURL("https://sho.example")
	if err != nil {
		t.Fatal(err)
	}
	return link.NewService(link.Config{
		Store: guarded.Links(g, store.Links()), Records: records, Codes: codes, Domains: domain.NewRegistry(base, records),
	})
}

func create(t *testing.T, links *link.Service, draft link.Draft) link.Link {
	t.Helper()
	result, err := links.Create(t.Context(), member, draft)
	if err != nil {
		t.Fatal(err)
	}
	return result.Link
}

func TestACreateIsOneWriteAndALogEntry(t *testing.T) {
	p := newProxy(t)
	links := newService(t, open(t, p.url))
	create(t, links, link.Draft{Options: plain}) // leases IDs
	for _, tc := range []struct {
		name  string
		draft link.Draft
		want  map[call]int
	}{
		{"plain", link.Draft{Options: plain}, map[call]int{"PutItem log": 1, "PutItem link": 1}},
		{"alias", link.Draft{Options: plain, Alias: "Menu"}, map[call]int{"GetItem link": 1, "PutItem aliases": 1, "PutItem log": 1, "PutItem link": 1}},
		{"idempotency key", link.Draft{Options: plain, IdempotencyKey: "k"}, map[call]int{"PutItem tickets": 1, "PutItem log": 1, "PutItem link": 1}},
		{
			"reuse", link.Draft{Options: link.Options{URL: "https://example.com/new"}, Reuse: true},
			map[call]int{"Query by_target": 16, "PutItem tickets": 1, "PutItem log": 1, "PutItem link": 1},
		},
	} {
		p.take()
		create(t, links, tc.draft)
		if diff := cmp.Diff(tc.want, p.take()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tc.name, diff)
		}
	}
}

func TestTenThousandCreatesTouchTheCounterAtMostTwiceAtScale(t *testing.T) {
	p := newProxy(t)
	store := open(t, p.url)
	p.set(func(c call) fate {
		if c == "PutItem link" {
			return swallow
		}
		return pass
	})
	links := newService(t, store)
	for range 10 {
		results, err := links.CreateBatch(t.Context(), member, slices.Repeat([]link.Draft{{Options: plain}}, 1000))
		if err != nil || results[0].Err != nil {
			t.Fatal(err, results)
		}
	}
	if calls := p.take(); calls["PutItem link"] != 10_000 || calls["UpdateItem counters"] < 1 || calls["UpdateItem counters"] > 2 {
		t.Errorf("calls: %v", calls)
	}
}

func TestARetryFinishesACreateThatCrashedAtAnyWrite(t *testing.T) {
	p := newProxy(t)
	store := open(t, p.url)
	crashing, retrying := newService(t, store), newService(t, store)
	for i, write := range []call{"PutItem tickets", "PutItem aliases", "PutItem link"} {
		for _, f := range []fate{drop, loseReply} {
			for _, alias := range []string{"", fmt.Sprint("Sale", i, "-", f)} {
				if alias == "" && write == "PutItem aliases" {
					continue
				}
				url := fmt.Sprint("https://example.com/", i, "/", f, "/", alias)
				draft := link.Draft{Options: link.Options{URL: url}, Alias: alias, IdempotencyKey: url}
				p.once(write, f)
				if _, err := crashing.Create(t.Context(), member, draft); !fault.Is(err, fault.Unavailable) {
					t.Fatalf("%s failed, and the create returned %v", write, err)
				}
				first, second := create(t, retrying, draft), create(t, crashing, draft)
				page, err := store.Links().List(t.Context(), link.Filter{Team: member.Team, URL: url}, "", 10)
				if err != nil || first.Key != second.Key || len(page.Links) != 1 {
					t.Errorf("after a crash at %s: %v and %v, with %d links stored (%v)", write, first.Key, second.Key, len(page.Links), err)
				}
			}
		}
	}
}

func TestOnlyAThrottledPutIsRepeated(t *testing.T) {
	p := newProxy(t)
	links := newService(t, open(t, p.url))
	batch := []link.Draft{{Options: plain}, {Options: plain}}
	for range 10 { // earns a retry in each lane
		create(t, links, batch[0])
		if _, err := links.CreateBatch(t.Context(), member, batch); err != nil {
			t.Fatal(err)
		}
	}

	p.take()
	p.once("PutItem link", throttle)
	create(t, links, batch[0])
	if puts := p.take()["PutItem link"]; puts != 2 {
		t.Errorf("a throttled create made %d puts, want 2", puts)
	}

	p.once("PutItem link", throttle)
	results, err := links.CreateBatch(t.Context(), member, batch)
	if puts := p.take()["PutItem link"]; err != nil || puts != 3 || results[0].Err != nil || results[1].Err != nil {
		t.Errorf("a throttled batch of two made %d puts and returned %v, %v", puts, results, err)
	}
}

func TestTheSDKDoesNotRetry(t *testing.T) {
	p := newProxy(t)
	store := open(t, p.url)
	for _, f := range []fate{throttle, drop} {
		p.take()
		p.set(func(call) fate { return f })
		_, err := store.Replica().Get(t.Context(), newLink("a").Key)
		if calls := p.take(); err == nil || fault.Is(err, fault.NotFound) || calls["GetItem link eventually"] != 1 {
			t.Errorf("got %v after the calls %v", err, calls)
		}
	}
}

func TestNodesThatStartTogetherShareOneTable(t *testing.T) {
	url := tableURL(testenv.DynamoDB(t))
	errs := make(chan error)
	for range 4 {
		go func() {
			_, err := dynamodb.Open(t.Context(), url)
			errs <- err
		}()
	}
	for range 4 {
		if err := <-errs; err != nil {
			t.Error(err)
		}
	}
}
