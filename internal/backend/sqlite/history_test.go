package sqlite_test

import (
	"testing"

	"github.com/shorthop/shorthop/internal/backend/backendtest"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
)

func TestEvents(t *testing.T) {
	backendtest.Events(t, func(t *testing.T) backendtest.EventStore {
		store, file := openWithFile(t)
		return backendtest.EventStore{Links: store.Links(), Records: store.Records(), UpdateAsVersion1: func(l link.Link) error {
			_, err := file.ExecContext(t.Context(), `UPDATE links SET body = ? WHERE code = ?`, l.Encode(), l.Key.Code)
			return err
		}}
	})
}

func TestAnUnreadableLinkDoesNotHoldUpTheEventsOfOthers(t *testing.T) {
	store, file := openWithFile(t)
	links := linktest.Service(t, func(c *link.Config) { c.Store = store.Links() })
	start, err := links.EventHead(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	draft := linktest.To("https://example.com/")
	damaged, whole := linktest.Create(t, links, draft).Key, linktest.Create(t, links, draft).Key
	if _, err := file.ExecContext(t.Context(), `UPDATE links SET body = x'ff' WHERE code = ?`, damaged.Code); err != nil {
		t.Fatal(err)
	}
	got, err := links.EventsSince(t.Context(), start, 10)
	if err != nil || len(got.Events) != 1 || got.Events[0].Key != whole || len(got.Unreadable) != 1 || got.Unreadable[0].Key != damaged {
		t.Errorf("got %+v, %v", got, err)
	}
}
