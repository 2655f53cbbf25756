package link_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/clicklimit"
	"github.com/shorthop/shorthop/internal/link/linktest"
)

func put(t *testing.T, s *linktest.Fixture, d link.Draft, wantMade bool) link.Link {
	t.Helper()
	l, made, err := s.Put(t.Context(), member, d)
	if err != nil || made != wantMade {
		t.Fatalf("putting %s: made %t, %v; want made %t", d.Alias, made, err, wantMade)
	}
	return l
}

func deleteAndPurge(t *testing.T, s *linktest.Fixture, l link.Link) {
	t.Helper()
	check(t, s.Delete(t.Context(), member, l.Key))
	check(t, s.Purge(t.Context(), stored(t, s, l)))
}

func TestASecondPutWritesNothing(t *testing.T) {
	now := time.Now()
	s := linktest.Service(t, clockAt(&now), func(c *link.Config) { c.DefaultExpiry = time.Hour })
	d := aliased("cafe\u0301") // not as it is stored
	d.URL, d.Title, d.Tags, d.Password, d.MaxClicks, d.RedirectStatus = "example.com", " Menu ", []string{"a", " a", "b"}, "sesame", 3, 302
	first := put(t, s, d, true)
	now = now.Add(2 * time.Hour)
	if again := put(t, s, d, false); again.Version != 1 || !again.ExpiresAt.Equal(first.ExpiresAt) {
		t.Errorf("the link is now %+v", again)
	}
	d.Password = "other"
	if l := put(t, s, d, false); l.Version != 2 || l.PasswordHash == first.PasswordHash {
		t.Errorf("with another password the link is %+v", l)
	}
	if l := put(t, s, aliased(d.Alias), false); l.URL != target || l.Title != "" || l.Tags != nil || l.PasswordHash != "" || l.MaxClicks != 0 {
		t.Errorf("what was left out is still in %+v", l)
	}
}

func TestRacingPutsAllSucceedAndOneMakesTheLink(t *testing.T) {
	s := linktest.Service(t)
	for _, state := range []string{"new", "deleted", "purged"} {
		switch state {
		case "deleted":
			check(t, s.Delete(t.Context(), member, create(t, s, aliased(state)).Key))
		case "purged":
			deleteAndPurge(t, s, create(t, s, aliased(state)))
		}
		var makers atomic.Int32
		var racers sync.WaitGroup
		for range 6 {
			racers.Go(func() {
				if _, made, err := s.Put(t.Context(), member, aliased(state)); err != nil {
					t.Errorf("%s: %v", state, err)
				} else if made {
					makers.Add(1)
				}
			})
		}
		if racers.Wait(); makers.Load() != 1 {
			t.Errorf("%s: %d made the link", state, makers.Load())
		}
	}
}

func TestOnlyItsTeamGetsAnAliasBack(t *testing.T) {
	s, ctx := linktest.Service(t), t.Context()
	l := create(t, s, aliased("Menu"))
	refused := func() {
		t.Helper()
		_, _, err := s.Put(ctx, stranger, aliased("Menu"))
		wantCode(t, err, "alias_taken")
		_, _, err = s.Put(ctx, member, aliased("menu"))
		wantCode(t, err, "alias_taken")
		_, _, err = s.Put(ctx, viewer, aliased("Menu"))
		wantCode(t, err, "read_only")
		if _, ok := s.Revivable(ctx, stranger, aliased("Menu")); ok {
			t.Error("another team is offered the alias")
		}
	}
	refused()
	check(t, s.Delete(ctx, member, l.Key))
	refused()
	_, _, err := s.Put(ctx, admin, aliased("Menu")) // for their own team
	wantCode(t, err, "alias_taken")
	if back := put(t, s, aliased("Menu"), true); back.Nonce != l.Nonce || back.Deleted() {
		t.Errorf("before the purge, the link came back as %+v", back)
	}

	deleteAndPurge(t, s, l)
	refused()
	if offered, ok := s.Revivable(ctx, member, aliased("MENU")); !ok || offered.Key != l.Key {
		t.Errorf("the team is offered %v, %t", offered.Key, ok)
	}
	if back := put(t, s, aliased("Menu"), true); back.Nonce == l.Nonce || back.Status(s.Service.Now()) != link.Active {
		t.Errorf("after the purge, the link came back as %+v", back)
	}
	other := aliased("Menu")
	other.Title = "Other"
	_, err = s.TakeBack(ctx, member, other)
	wantCode(t, err, "alias_taken")

	generated := create(t, s, to(target))
	deleteAndPurge(t, s, generated)
	_, _, err = s.Put(ctx, member, aliased(generated.Key.Code))
	wantCode(t, err, "alias_taken")
}

func TestATakedownIsNeverPutAside(t *testing.T) {
	s, ctx := linktest.Service(t), t.Context()
	for _, alias := range []string{"today", "release"} {
		l := create(t, s, aliased(alias))
		must[link.Link](t)(s.TakeDown(ctx, admin, l.Key, "phishing"))
		if put(t, s, aliased(alias), false).Block != link.TakenDown {
			t.Error("a put lifted the takedown")
		}
		check(t, s.Delete(ctx, member, l.Key))
		_, _, err := s.Put(ctx, member, aliased(alias))
		wantCode(t, err, "link_blocked")

		if l = stored(t, s, l); alias == "today" {
			check(t, s.Purge(ctx, l))
			check(t, s.Erase(ctx, stored(t, s, l)))
		} else { // its tombstone has no Block, and it writes no revision
			tombstone := link.Link{Key: l.Key, Version: l.Version + 1, Origin: l.Origin, Team: l.Team, CreatedAt: l.CreatedAt, DeletedAt: l.DeletedAt, Purged: true}
			check(t, s.Store.Update(ctx, tombstone, link.UnknownAuthor))
		}
		_, _, err = s.Put(ctx, member, aliased(alias))
		wantCode(t, err, "link_blocked")
	}
}

func TestARevivedAliasIsANewLinkInItsHistory(t *testing.T) {
	s, ctx := linktest.Service(t), t.Context()
	d := aliased("menu")
	d.URL, d.MaxClicks = "https://example.com/old", 1
	l := create(t, s, d)
	must[clicklimit.Admission](t)(s.SpendAttempt(ctx, &l, clicklimit.NoAttempt))
	edit(t, s, l, link.Patch{Options: link.Options{Title: "Old"}})
	deleteAndPurge(t, s, l) // and nothing has been erased yet

	d.URL = target
	back := put(t, s, d, true)
	if spent := must[int64](t)(s.Spent(ctx, l.Key)); spent != 0 || back.UsedUp {
		t.Errorf("the new link has spent %d clicks", spent)
	}
	page := must[link.EventPage](t)(s.Events(ctx, member, l.Key, "", 0))
	if e := page.Events[0]; e.Type != link.EventCreated || e.Erased || e.Changes["url"].To != target {
		t.Errorf("the latest event is %+v", e)
	}
	for _, e := range page.Events[1:] {
		if _, shown := e.Changes["url"]; shown || !e.Erased {
			t.Errorf("the old link's event is %+v", e)
		}
	}
	if len(page.Events) < 4 || len(page.Reverts) > 0 {
		t.Errorf("there are %d events, and the ways back %v", len(page.Events), page.Reverts)
	}
	_, _, err := s.Revert(ctx, member, l.Key, 1, 0)
	wantCode(t, err, "version_not_found")
}

func TestOnlyAPutThatMakesALinkSpendsQuota(t *testing.T) {
	s := linktest.Service(t, func(c *link.Config) {
		c.Limiter, c.CreateRate = limit.NewBuckets(), limit.Rate{Count: 2, Per: time.Hour}
	})
	l := put(t, s, aliased("menu"), true)
	deleteAndPurge(t, s, l)
	put(t, s, aliased("menu"), true)
	put(t, s, aliased("menu"), false)
	check(t, s.Delete(t.Context(), member, l.Key))
	_, _, err := s.Put(t.Context(), member, aliased("menu"))
	wantCode(t, err, "rate_limited")
}

func TestASecondPutOfEveryOptionWritesNothing(t *testing.T) {
	s, d := linktest.Service(t), link.Draft{Alias: "menu", Options: linktest.EveryOption(t)}
	put(t, s, d, true)
	if again := put(t, s, d, false); again.Version != 1 {
		t.Errorf("the link is now %+v", again)
	}
	bare := put(t, s, aliased("menu"), false)
	for _, o := range link.AllOptions[1:] {
		if o.IsSet(&bare.Options) {
			t.Errorf("%s was left out, and is still set", o.Name)
		}
	}
}
