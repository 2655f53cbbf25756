package e2e

import (
	"encoding/json"
	"fmt"
	"iter"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/testenv"
)

// eventsOf collects events, and starts over if a page is shed.
func eventsOf(t *testing.T, all iter.Seq2[client.Event, error]) []client.Event {
	t.Helper()
	return answerOf(t, func() (events []client.Event, _ error) {
		for e, err := range all {
			if err != nil {
				return nil, err
			}
			events = append(events, e)
		}
		return events, nil
	})
}

// editor changes a few links at random, and notes the targets that were acknowledged.
type editor struct {
	site  *site
	links []client.LinkRef

	mu           sync.Mutex
	acknowledged map[string]client.LinkRef // By target.
}

func (e *editor) edits() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.acknowledged)
}

// step reports whether the server answered at all.
func (e *editor) step(int) bool {
	ctx, api, link := e.site.t.Context(), e.site.api(), e.links[rand.N(len(e.links))]
	var err error
	switch n := rand.N(16); n {
	case 0:
		err = api.DeleteLink(ctx, link)
	case 1, 2, 3:
		_, err = api.UndeleteLink(ctx, link)
	case 4:
		_, err = api.TakeDownLink(ctx, link)
	case 5:
		_, err = api.ReinstateLink(ctx, link)
	case 6:
		_, err = api.RevertLink(ctx, link, client.Revert{Version: 1 + rand.Int64N(3)})
	default:
		target := fmt.Sprint("https://example.com/", rand.Uint64())
		_, err = api.EditLink(ctx, link, client.LinkPatch{
			URL: client.Set(target), Tags: client.Set([]string{"a", "b"}[:n%3]), MaxClicks: client.Set(int64(n % 4)),
			ForwardQuery: client.Set(n%2 == 0), RedirectStatus: client.Set([]int{301, 302, 307}[rand.N(3)]),
		})
		if err == nil {
			e.mu.Lock()
			defer e.mu.Unlock()
			e.acknowledged[target] = link
		}
	}
	return err == nil || statusOf(err) != 0
}

// fieldsOf returns those of a link's fields that changes can set, as events write them.
func fieldsOf(t *testing.T, link client.Link) map[string]any {
	encoded, err := json.Marshal(link)
	must(t, err)
	var fields map[string]any
	must(t, json.Unmarshal(encoded, &fields))
	for name, value := range fields {
		if list, isList := value.([]any); value == nil || isList && len(list) == 0 {
			delete(fields, name)
		}
	}
	for _, name := range []string{"code", "domain", "short_url", "status", "created_by", "created_at", "updated_at", "clicks", "bots", "clicks_left"} {
		delete(fields, name)
	}
	return fields
}

// replayHistory returns the fields that a history leads to. Each event must start from where the one before it ended.
func replayHistory(t *testing.T, history []client.Event) (fields map[string]any, deleted bool) {
	t.Helper()
	fields = fieldsOf(t, client.Link{RedirectStatus: 302})
	delete(fields, "url")
	for i, e := range slices.Backward(history) {
		if (e.Type == "link.created") != (i == len(history)-1) || e.Actor != "admin" {
			t.Errorf("event %d of %d is %+v", i, len(history), e)
		}
		for name, change := range e.Changes {
			if !reflect.DeepEqual(fields[name], change.From) {
				t.Errorf("%s was %v before %+v", name, fields[name], e)
			}
			if fields[name] = change.To; change.To == nil {
				delete(fields, name)
			}
		}
	}
	_, deleted = fields["deleted_at"]
	delete(fields, "deleted_at")
	return fields, deleted
}

func TestAfterKillsDuringEditsEachHistoryReplaysToItsLink(t *testing.T) {
	onEveryLayout(t, nil, func(t *testing.T, s *site) {
		ctx, e := t.Context(), &editor{site: s, acknowledged: map[string]client.LinkRef{}}
		for range 6 {
			e.links = append(e.links, client.Code(s.create(client.NewLink{URL: "https://example.com/"}).Code))
		}
		for round := range 3 {
			underLoad(t, s.upTo(8), 1, e.step, func() {
				testenv.Eventually(t, "some edits to be acknowledged", func() bool { return e.edits() >= 25*(round+1) })
				s.each((*node).kill)
			})
			s.each((*node).start)
		}

		api := s.api()
		logged := eventsOf(t, api.Audit(ctx, client.AuditQuery{Type: "link"}))
		for _, link := range e.links {
			history := eventsOf(t, api.History(ctx, link, client.PageQuery{}))
			inLog := slices.DeleteFunc(slices.Clone(logged), func(e client.Event) bool { return e.Code != link.Code })
			if !slices.EqualFunc(history, inLog, func(a, b client.Event) bool { return a.ID == b.ID }) {
				t.Errorf("%s has the history %v, and in the audit log %v", link.Code, history, inLog)
			}
			replayed, deleted := replayHistory(t, history)
			present, err := patiently(func() (client.Link, error) { return api.Link(ctx, link) })
			if deleted != (client.ErrorCode(err) == "link_deleted") {
				t.Fatalf("by its history, deleted is %t for %s, which answers %v", deleted, link.Code, err)
			}
			if deleted { // Only then does the API show it.
				present, err = patiently(func() (client.Link, error) { return api.UndeleteLink(ctx, link) })
			}
			must(t, err)
			if diff := cmp.Diff(fieldsOf(t, present), replayed); diff != "" {
				t.Errorf("%s (-present +replayed):\n%s", link.Code, diff)
			}
			for target, edited := range e.acknowledged {
				if edited == link && !slices.ContainsFunc(history, func(e client.Event) bool { return e.Changes["url"].To == target }) {
					t.Errorf("the acknowledged edit of %s to %s has no event", link.Code, target)
				}
			}
		}
	})
}
