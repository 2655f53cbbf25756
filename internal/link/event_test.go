package link_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
)

// The conformance suite in backendtest has the tests of events that depend on the store.

func eventsOf(t *testing.T, s *linktest.Fixture, key ref.Link) []link.Event {
	t.Helper()
	return must[link.EventPage](t)(s.Events(t.Context(), admin, key, "", 0)).Events
}

// setSample gives a field a value other than zero.
func setSample(v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC)))
	case v.Kind() == reflect.Struct:
		setSample(v.Field(0))
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		setSample(v.Index(0))
	case v.Kind() == reflect.String:
		v.SetString("sample")
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		setSample(v.Elem())
	default:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}

func TestEveryFieldThatCanChangeAppearsInEvents(t *testing.T) {
	s := linktest.Service(t)
	fixed := []string{"Key", "Version", "Nonce", "Origin", "CreatedBy", "CreatedAt", "UpdatedAt", "Options"}
	var names []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[link.Link]()) {
		if slices.Contains(fixed, field.Name) {
			continue
		}
		l := link.Link{Key: ref.Link{Code: field.Name}, Version: 1}
		must[[]bool](t)(s.Store.Insert(t.Context(), []link.Link{l}))
		l.Version, l.UpdatedAt = 2, time.Now()
		value := reflect.ValueOf(&l).Elem().FieldByIndex(field.Index)
		setSample(value)
		check(t, s.Store.Update(t.Context(), l, link.SystemAuthor))

		want := link.FieldChange{From: reflect.Zero(field.Type).Interface(), To: value.Interface()}
		if field.Name == "PasswordHash" {
			want = link.FieldChange{From: false, To: true}
		}
		events := eventsOf(t, s, l.Key)
		if len(events) == 0 || events[0].Version != 2 || len(events[0].Changes) != 1 {
			t.Fatalf("changing %s gave %+v", field.Name, events)
		}
		for name, got := range events[0].Changes {
			if names = append(names, name); !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %v, want %v", name, got, want)
			}
		}
	}
	for _, name := range []string{"url", "external_id", "password", "expires_when_idle", "deleted_at"} {
		if !slices.Contains(names, name) {
			t.Errorf("%s is not among %v", name, names)
		}
	}
}

func TestOnlyALinksTeamAndAdminsReadItsEvents(t *testing.T) {
	s := linktest.Service(t)
	l := create(t, s, to(target))
	check(t, s.Delete(t.Context(), member, l.Key))
	if page, err := s.Events(t.Context(), viewer, l.Key, "", 0); err != nil || len(page.Events) != 2 {
		t.Errorf("a viewer got %+v, %v", page, err)
	}
	_, err := s.Events(t.Context(), stranger, l.Key, "", 0)
	wantCode(t, err, "other_team")
	_, err = s.Events(t.Context(), auth.Actor{}, l.Key, "", 0)
	wantCode(t, err, "unauthenticated")
	_, err = s.Events(t.Context(), member, ref.Link{Code: "absent"}, "", 0)
	wantCode(t, err, "link_not_found")
	_, err = s.Events(t.Context(), member, l.Key, "yesterday", 0)
	wantCode(t, err, link.ErrBadCursor.Code)
}

func TestALinkMadeWithoutAKeyHasAnAnonymousAuthor(t *testing.T) {
	s := linktest.Service(t, func(c *link.Config) { c.Anonymous = true })
	l := must[link.Result](t)(s.Create(t.Context(), auth.Actor{}, to(target))).Link
	if events := eventsOf(t, s, l.Key); len(events) != 1 || events[0].By != link.AnonymousAuthor {
		t.Errorf("got %+v", events)
	}
}

func TestOnlyTheLinkThatReplacesAPlaceholderHasAnEvent(t *testing.T) {
	s := linktest.Service(t)
	start := must[link.Position](t)(s.EventHead(t.Context()))
	then := time.Now().Add(-time.Hour)
	placeholder := link.Link{Key: ref.Link{Code: "menu"}, Version: 1, Origin: link.Placeholder, CreatedAt: then, DeletedAt: then, Purged: true}
	must[[]bool](t)(s.Store.Insert(t.Context(), []link.Link{placeholder}))
	l := create(t, s, aliased("menu"))

	events := must[link.EventBatch](t)(s.EventsSince(t.Context(), start, 10)).Events
	if len(events) != 1 || !reflect.DeepEqual(events, eventsOf(t, s, l.Key)) {
		t.Fatalf("got %+v", events)
	}
	if e := events[0]; e.Type != link.EventCreated || e.By != link.Author(member.User) || !e.At.Equal(l.UpdatedAt) || len(e.Changes) != 2 {
		t.Errorf("got %+v", e)
	}
}

func TestErasingReachesEveryRevisionOfALongHistory(t *testing.T) {
	const edits = 120
	s := linktest.Service(t)
	l := create(t, s, to(target))
	for i := range edits {
		l = edit(t, s, l, link.Patch{Options: link.Options{Title: fmt.Sprint(i)}})
	}
	check(t, s.Purge(t.Context(), l))
	check(t, s.Erase(t.Context(), stored(t, s, l)))
	revisions := must[[]link.Revision](t)(s.Store.History().Revisions(t.Context(), l.Key, math.MaxInt64, 2*edits))
	if len(revisions) != edits+2 || slices.ContainsFunc(revisions, func(r link.Revision) bool { return r.URL != "" }) {
		t.Errorf("the %d revisions are %v", len(revisions), revisions)
	}
}
