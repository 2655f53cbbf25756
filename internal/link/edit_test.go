package link_test

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/clicklimit"
	"github.com/shorthop/shorthop/internal/link/linktest"
)

func TestAPatchKeepsWhatItOmitsAndClearsWhatItZeroes(t *testing.T) {
	s := linktest.Service(t)
	draft := to(target)
	draft.ExpiresAt, draft.Password = time.Now().Add(time.Hour), "open"
	l := create(t, s, draft)
	kept := edit(t, s, l, link.Patch{Options: link.Options{Title: "New"}})
	if kept.Title != "New" || !kept.ExpiresAt.Equal(l.ExpiresAt) || kept.PasswordHash != l.PasswordHash || kept.Version != 2 {
		t.Errorf("after a new title: %+v", kept)
	}
	cleared := edit(t, s, l, link.Patch{Clear: []string{"expires_at"}, Password: new("")})
	if cleared.Title != "New" || !cleared.ExpiresAt.IsZero() || cleared.PasswordHash != "" {
		t.Errorf("after clearing: %+v", cleared)
	}
	if same := edit(t, s, l, link.Patch{Options: link.Options{Title: "New"}}); same.Version != cleared.Version {
		t.Error("an edit that changes nothing made a new version")
	}
	_, err := s.Edit(t.Context(), member, l.Key, link.Patch{Options: link.Options{URL: "https://sho.example/" + l.Key.Code}})
	wantCode(t, err, "target_is_short_link")
}

func TestRacingEditsAllLand(t *testing.T) {
	s := linktest.Service(t)
	l := create(t, s, to(target))
	var editors sync.WaitGroup
	for i := range 10 {
		editors.Go(func() {
			if _, err := s.Edit(t.Context(), member, l.Key, link.Patch{AddTags: []string{fmt.Sprint(i)}}); err != nil {
				t.Error(err)
			}
		})
	}
	editors.Wait()
	if tags := stored(t, s, l).Tags; len(tags) != 10 {
		t.Errorf("tags are %v", tags)
	}
}

func TestADeletedLinkComesBackUntilItIsPurged(t *testing.T) {
	s := linktest.Service(t)
	l := create(t, s, to(target))
	remove := func() link.Link {
		t.Helper()
		if err := s.Delete(t.Context(), member, l.Key); err != nil {
			t.Fatal(err)
		}
		return stored(t, s, l)
	}
	seen := remove()
	_, err := s.Get(t.Context(), member, l.Key)
	wantCode(t, err, "link_deleted")
	wantCode(t, s.Delete(t.Context(), member, l.Key), "link_deleted")
	if back := must[link.Link](t)(s.Undelete(t.Context(), member, l.Key)); back.Status(time.Now()) != link.Active {
		t.Errorf("after undeleting: %+v", back)
	}
	if err := s.Purge(t.Context(), seen); !errors.Is(err, link.ErrChanged) {
		t.Errorf("purging a link that was undeleted meanwhile: %v", err)
	}
	if err := s.Purge(t.Context(), remove()); err != nil || stored(t, s, l).URL != "" {
		t.Errorf("purging: %v, and the target is %q", err, stored(t, s, l).URL)
	}
	_, err = s.Undelete(t.Context(), member, l.Key)
	wantCode(t, err, "link_purged")
}

func TestOnlyTheTeamsWritersAndAdminsChangeALink(t *testing.T) {
	s := linktest.Service(t)
	l := create(t, s, to(target))
	readOnlyAdmin := admin
	readOnlyAdmin.ReadOnly = true
	for _, actor := range []auth.Actor{{}, viewer, stranger, readOnlyAdmin} {
		inTeam := to(target)
		inTeam.Team = &member.Team
		_, createErr := s.Create(t.Context(), actor, inTeam)
		_, editErr := s.Edit(t.Context(), actor, l.Key, link.Patch{Options: link.Options{Title: "x"}})
		_, undeleteErr := s.Undelete(t.Context(), actor, l.Key)
		_, blockErr := s.TakeDown(t.Context(), actor, l.Key, "")
		for _, err := range []error{createErr, editErr, undeleteErr, blockErr, s.Delete(t.Context(), actor, l.Key)} {
			if !fault.Is(err, fault.Forbidden) && !fault.Is(err, fault.Unauthenticated) {
				t.Errorf("%+v: got %v", actor, err)
			}
		}
	}
	for actor, sees := range map[auth.Actor]bool{{}: false, stranger: false, viewer: true, readOnlyAdmin: true} {
		_, getErr := s.Get(t.Context(), actor, l.Key)
		_, listErr := s.List(t.Context(), actor, link.Query{Team: &member.Team})
		if (getErr == nil) != sees || (listErr == nil) != sees {
			t.Errorf("%+v: got %v and %v", actor, getErr, listErr)
		}
	}
}

func TestProbingForCodesDrawsOnTheMissLimit(t *testing.T) {
	s := linktest.Service(t, func(c *link.Config) { c.Limiter, c.MissRate = limit.NewBuckets(), limit.Rate{Count: 1, Per: time.Hour} })
	l := create(t, s, to(target))
	_, err := s.Get(t.Context(), stranger, ref.Link{Code: "absent"})
	wantCode(t, err, "link_not_found")
	_, realErr := s.Get(t.Context(), stranger, l.Key)
	for _, err := range []error{realErr, s.Delete(t.Context(), stranger, ref.Link{Code: "absent"})} {
		if !fault.Is(err, fault.RateLimited) {
			t.Errorf("over the limit: got %v", err)
		}
	}
	must[link.Link](t)(s.Get(t.Context(), member, l.Key)) // from the same address
}

func TestRacingVisitsSpendExactlyTheLimit(t *testing.T) {
	s := linktest.Service(t)
	draft := to(target)
	draft.MaxClicks = 10
	rush := func(l link.Link) int64 {
		var passed atomic.Int64
		var visitors sync.WaitGroup
		for range 200 {
			visitors.Go(func() {
				if got, err := s.SpendAttempt(t.Context(), &l, clicklimit.NoAttempt); err != nil {
					t.Error(err)
				} else if got == clicklimit.Admitted {
					passed.Add(1)
				}
			})
		}
		visitors.Wait()
		return passed.Load()
	}
	l := create(t, s, draft)
	if passed := rush(l); passed != 10 || !stored(t, s, l).UsedUp {
		t.Fatalf("%d visits passed", passed)
	}
	if l = edit(t, s, l, link.Patch{Options: link.Options{MaxClicks: 13}}); l.UsedUp || rush(l) != 3 {
		t.Error("raising the limit by 3 did not let 3 more through")
	}
}

func TestSearchFindsLinksThatHaveEveryWord(t *testing.T) {
	s := linktest.Service(t)
	draft := to("https://www.bücher.example/k%C3%B6ln/guide?x=1")
	draft.Alias, draft.Title = "Spring-Sale", "Größe 2030"
	create(t, s, draft)
	create(t, s, to(target))
	for search, want := range map[string]int{
		"sale": 1, "SPR gui": 1, "büch": 1, "köln": 1, "grösse": 1, "example": 2, "https://sho.example/Spring-Sale": 1,
		"ring": 1, "sale absent": 0, `sale" OR "example`: 0,
	} {
		if got := len(listed(t, s, link.Query{Search: search})); got != want {
			t.Errorf("%q finds %d links, want %d", search, got, want)
		}
	}
}

func TestASearchWithoutAWordDoesNotMatchEverything(t *testing.T) {
	s := linktest.Service(t)
	create(t, s, to(target))
	for _, search := range []string{"??", "🌱", "https://sho.example/--"} {
		if found := listed(t, s, link.Query{Search: search}); len(found) > 0 {
			t.Errorf("%q finds %s", search, found[0].URL)
		}
	}
}
