package record_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/backend/sqlite/sqlitetest"
	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/record"
)

func TestAnOwnedValueIsFoundByItsIDAndListedOnlyForItsOwner(t *testing.T) {
	ctx, store := t.Context(), sqlitetest.Store(t).Records()
	owned := record.NewOwned(
		record.NewTable[string](store, record.Bucket{Name: "values", Listed: true}),
		record.NewTable[int64](store, record.Bucket{Name: "owners"}),
	)
	id := digest.Of("a token").ID()
	for _, value := range []string{"first", "second"} {
		if held, err := owned.Claim(ctx, 1, id, value, time.Time{}); held != "first" || err != nil {
			t.Fatalf("claiming with %q: %q, %v", value, held, err)
		}
	}
	if _, err := owned.Claim(ctx, 11, id, "another's", time.Time{}); !errors.Is(err, record.ErrOtherOwner) {
		t.Errorf("another owner's claim: %v", err)
	}
	for owner, want := range map[int64][]string{1: {"first"}, 11: nil} {
		if got, err := owned.Of(ctx, owner); !slices.Equal(got, want) || err != nil {
			t.Errorf("owner %d has %q, %v", owner, got, err)
		}
	}
	if got, err := owned.Get(ctx, id); got != "first" || err != nil {
		t.Errorf("by its ID: %q, %v", got, err)
	}
	if err := owned.Delete(ctx, 1, id); err != nil {
		t.Fatal(err)
	}
	for _, id := range []string{id, "", "\x00"} {
		if _, err := owned.Get(ctx, id); !errors.Is(err, record.ErrNotFound) {
			t.Errorf("the ID %q: %v", id, err)
		}
	}
}
