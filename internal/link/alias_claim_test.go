package link_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
	"github.com/shorthop/shorthop/internal/testenv"
)

// failCreate claims an alias, and has the write of its link meet fate after skip other writes of links.
func failCreate(t *testing.T, s *linktest.Fixture, alias string, skip int, fate linktest.Fate) *linktest.Faults {
	t.Helper()
	node, faults := faultyNode(s)
	faults.FailFrom("links", skip, fate)
	if _, err := node.Create(t.Context(), stranger, aliased(alias)); !errors.Is(err, linktest.ErrTimeout) {
		t.Fatalf("creating %s: got %v, want a failure", alias, err)
	}
	return faults
}

// wantOnlyAlias checks that every spelling leads to alias, and that no other is a link or can become one.
func wantOnlyAlias(t *testing.T, s *linktest.Fixture, alias string, others ...string) {
	t.Helper()
	for _, other := range others {
		key := ref.Link{Code: other}
		if l, _, err := s.Reached(t.Context(), key); l.Key.Code != alias {
			t.Errorf("%s leads to %q, %v; want %s", other, l.Key.Code, err, alias)
		}
		_, err := s.Get(t.Context(), admin, key)
		wantCode(t, err, "link_not_found")
		_, err = s.Create(t.Context(), member, aliased(other))
		wantCode(t, err, "alias_taken")
	}
}

func TestAFailedCreateLeavesItsAliasFree(t *testing.T) {
	t.Parallel()
	onEveryStore(t, func(t *testing.T, s *linktest.Fixture) {
		faults := failCreate(t, s, "Menu", 0, linktest.Late)
		if l := create(t, s, aliased("menu")); l.Key.Code != "menu" {
			t.Errorf("the code is %s", l.Key.Code)
		}
		faults.Land()
		wantOnlyAlias(t, s, "menu", "Menu", "MENU")
	})
}

func TestAFailedCreateThatLandsInTimeKeepsItsAlias(t *testing.T) {
	t.Parallel()
	s := linktest.Service(t)
	failed := failCreate(t, s, "Menu", 0, linktest.Late)
	node, faults := faultyNode(s)
	faults.Set(func(bucket string, write func() error) error {
		if bucket == "links" {
			failed.Land() // just ahead of the placeholder
		}
		return write()
	})
	_, err := node.Create(t.Context(), member, aliased("menu"))
	wantCode(t, err, "alias_taken")
	wantOnlyAlias(t, s, "Menu", "menu", "MENU")
}

func TestAnAliasIsFreeAfterEverySpellingHasFailed(t *testing.T) {
	t.Parallel()
	testenv.SkipIfShort(t, "waits out several claims")
	onEveryStore(t, func(t *testing.T, s *linktest.Fixture) {
		late := []*linktest.Faults{
			failCreate(t, s, "Q", 0, linktest.Late), failCreate(t, s, "q", 1, linktest.Late), failCreate(t, s, "Q", 1, linktest.Late),
		}
		l := create(t, s, aliased("q"))
		for _, faults := range late {
			faults.Land()
		}
		wantOnlyAlias(t, s, "q", "Q")
		if found := listed(t, s, link.Query{Search: "example"}); len(found) != 1 || found[0].Nonce != l.Nonce {
			t.Errorf("the team's links are %+v", found)
		}
	})
}

func TestOneOfRacingSpellingsTakesOverAFailedClaim(t *testing.T) {
	t.Parallel()
	s := linktest.Service(t)
	failCreate(t, s, "Menu", 0, linktest.Lost)
	spellings := []string{"menu", "MENU", "mEnu"}
	results := slices.DeleteFunc(race(t, s, 12, func(i int) link.Draft { return aliased(spellings[i%3]) }), func(r link.Result) bool {
		if r.Err != nil {
			wantCode(t, r.Err, "alias_taken")
		}
		return r.Err != nil
	})
	if len(results) != 1 {
		t.Fatalf("%d creates won", len(results))
	}
	wantOnlyAlias(t, s, results[0].Link.Key.Code, "Menu")
}

func TestAnImportTakesOverAFailedClaim(t *testing.T) {
	t.Parallel()
	s := linktest.Service(t)
	faults := failCreate(t, s, "Menu", 0, linktest.Late)
	row := link.Imported{Key: ref.Link{Code: "menu"}, Origin: link.Alias, Options: link.Options{URL: target}}
	must[[]link.ImportResult](t)(s.Import(t.Context(), admin, member.Team, []link.Imported{row}, false))
	check(t, s.PointAliases(t.Context(), []ref.Link{row.Key}))
	faults.Land()
	wantOnlyAlias(t, s, "menu", "Menu", "MENU")
}
