package share_test

import (
	"bytes"
	"context"
	"log/slog"
	"net/netip"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
	"github.com/shorthop/shorthop/internal/share"
	"github.com/shorthop/shorthop/internal/stats"
	"github.com/shorthop/shorthop/internal/stats/statstest"
	"github.com/shorthop/shorthop/internal/testenv"
)

var guestAddr = netip.MustParseAddr("192.0.2.1")

type fixture struct {
	*share.Service
	share.Config
	t      *testing.T
	clicks stats.Store
	member auth.Actor
	menu   link.Link // the member's, with the tag "print"
}

func newFixture(t *testing.T, clicks stats.Store, options ...func(*link.Config)) *fixture {
	links, log, limiter := linktest.Service(t, options...), slog.New(slog.DiscardHandler), limit.NewBuckets()
	config := share.Config{
		Records: links.Records, Auth: auth.NewService(links.Records, limiter, log), Links: links.Service, Domains: links.Domains,
		Insight: insight.NewService(links.Service, links.Domains, clicks, log), Limiter: limiter,
	}
	f := &fixture{Service: share.NewService(config), Config: config, t: t, clicks: clicks}
	f.member = f.addUser("member", auth.Member)
	f.menu = f.addLink(link.Draft{Alias: "menu"})
	return f
}

func (f *fixture) addUser(name string, role auth.Role) auth.Actor {
	user, _, err := f.Auth.CreateUser(f.t.Context(), auth.System, auth.UserDraft{Name: name, Role: role, Team: "sales"})
	check(f.t, err)
	return auth.Actor{User: user.ID, Team: user.Team, Role: role}
}

// addLink makes a link with the tag "print" and one click.
func (f *fixture) addLink(draft link.Draft) link.Link {
	draft.URL, draft.Title, draft.Tags = "https://example.com/", "A title", []string{"print"}
	l := must(f.Links.Create(f.t.Context(), f.member, draft)).Link
	statstest.Load(f.t, f.clicks, click.Click{At: time.Now().UTC(), Link: l.Key, Team: l.Team})
	return l
}

func (f *fixture) add(draft share.Draft) share.Issued {
	return must(f.Create(f.t.Context(), f.member, draft))
}

func (f *fixture) open(made share.Issued) (share.View, error) {
	return f.Open(f.t.Context(), path.Base(made.URL), guestAddr)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func codeOf[T any](_ T, err error) string {
	if err == nil {
		return ""
	}
	return fault.From(err).Code
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestBadDraftsAreRefused(t *testing.T) {
	f, ctx := newFixture(t, statstest.Store(t)), t.Context()
	must(f.Links.TakeDown(ctx, auth.System, f.addLink(link.Draft{Alias: "spam"}).Key, ""))
	for want, drafts := range map[string][]share.Draft{
		"invalid_code":       {{}, {Tag: " "}, {Code: "menu", Tag: "print"}},
		"invalid_domain":     {{Tag: "print", Domain: "sho.example"}},
		"invalid_tag":        {{Tag: strings.Repeat("x", link.MaxTagBytes+1)}},
		"invalid_team":       {{Code: "menu", Team: new(f.member.Team + 1)}},
		"invalid_expires_at": {{Code: "menu", ExpiresAt: time.Now().Add(-time.Second)}, {Code: "menu", ExpiresAt: time.Now().AddDate(9000, 0, 0)}},
		"unknown_domain":     {{Code: "menu", Domain: "other.example"}},
		"link_not_found":     {{Code: "nothing"}},
		"tag_not_found":      {{Tag: "Print"}},
		"other_team":         {{Tag: "print", Team: new(f.member.Team + 1)}},
		"link_blocked":       {{Code: "spam"}},
	} {
		for _, draft := range drafts {
			same(t, "the error", codeOf(f.Create(ctx, f.member, draft)), want)
		}
	}
	same(t, "a viewer's error", codeOf(f.Create(ctx, f.addUser("viewer", auth.Viewer), share.Draft{Code: "menu"})), "read_only")
	same(t, "the shares", len(must(f.List(ctx, f.member, nil))), 0)
}

func TestAShareClosesWithItsLinkOrItsMakerAndOpensAgainWithThem(t *testing.T) {
	f, ctx := newFixture(t, statstest.Store(t)), t.Context()
	made := f.add(share.Draft{Code: "menu"})
	edit := func(patch auth.UserPatch) func() {
		return func() { must(f.Auth.EditUser(ctx, auth.System, "member", patch)) }
	}
	takeDown := func() { must(f.Links.TakeDown(ctx, auth.System, f.menu.Key, "")) }
	reinstate := func() { must(f.Links.Reinstate(ctx, auth.System, f.menu.Key)) }
	for _, c := range []struct {
		status   share.Status
		do, undo func()
	}{
		{share.LinkGone, func() { check(t, f.Links.Delete(ctx, f.member, f.menu.Key)) }, func() { must(f.Links.Undelete(ctx, f.member, f.menu.Key)) }},
		{share.LinkBlocked, takeDown, reinstate},
		{share.MakerRemoved, edit(auth.UserPatch{Disabled: new(true)}), edit(auth.UserPatch{Disabled: new(false)})},
		{share.MakerRemoved, edit(auth.UserPatch{Role: new(auth.Viewer)}), edit(auth.UserPatch{Role: new(auth.Member)})},
	} {
		c.do()
		same(t, "the error", codeOf(f.open(made)), "share_not_found")
		same(t, "the status", must(f.List(ctx, f.member, nil))[0].Status, c.status)
		c.undo()
		same(t, "the error after the undoing", codeOf(f.open(made)), "")
	}
}

func TestARevocationHoldsAtOnceOnAnotherNodeAndLeavesNothing(t *testing.T) {
	f := newFixture(t, statstest.Store(t))
	stored := func() int { return len(must(f.Records.Scan(t.Context(), "", 1000)).Records) }
	colleague := f.addUser("colleague", auth.Member)
	before := stored()
	made := f.add(share.Draft{Tag: "print"})
	must(f.open(made))
	check(t, share.NewService(f.Config).Revoke(t.Context(), colleague, made.ID))
	same(t, "the error", codeOf(f.open(made)), "share_not_found")
	const auditEntries = 2
	same(t, "the records", stored(), before+auditEntries)
}

func TestAnExpiredShareIsClosedAndSwept(t *testing.T) {
	past := time.Now().Add(-time.Hour)
	f := newFixture(t, statstest.Store(t), func(c *link.Config) { c.Now = func() time.Time { return past } })
	made := f.add(share.Draft{Code: "menu", ExpiresAt: past.Add(time.Minute)})
	same(t, "the error", codeOf(f.open(made)), "share_not_found")
	same(t, "the shares", len(must(f.List(t.Context(), f.member, nil))), 0)
	same(t, "the swept records", must(f.Records.Sweep(t.Context(), 100)), 2)
}

func TestAShareDoesNotOutliveTheKeyThatMadeIt(t *testing.T) {
	f := newFixture(t, statstest.Store(t))
	f.member.Until = time.Now().Add(time.Hour)
	same(t, "the expiry", f.add(share.Draft{Code: "menu"}).ExpiresAt, f.member.Until)
	later := share.Draft{Code: "menu", ExpiresAt: f.member.Until.Add(time.Second)}
	same(t, "the error", codeOf(f.Create(t.Context(), f.member, later)), "invalid_expires_at")
}

func TestTheStoreHoldsNoToken(t *testing.T) {
	f := newFixture(t, statstest.Store(t))
	made := f.add(share.Draft{Code: "menu"})
	token := path.Base(made.URL)
	for _, r := range must(f.Records.Scan(t.Context(), "", 1000)).Records {
		if strings.Contains(r.Key, token) || bytes.Contains(r.Value, []byte(token)) {
			t.Errorf("%s holds the token", r.Bucket.Name)
		}
	}
	same(t, "the error for the ID", codeOf(f.Open(t.Context(), made.ID, guestAddr)), "share_not_found")
}

func TestATeamsSharesAreBounded(t *testing.T) {
	testenv.SkipIfShort(t, "makes hundreds of shares")
	f := newFixture(t, statstest.Store(t))
	var last share.Issued
	for range share.MaxPerTeam {
		last = f.add(share.Draft{Code: "menu"})
	}
	same(t, "the error", codeOf(f.Create(t.Context(), f.member, share.Draft{Code: "menu"})), "too_many_shares")
	check(t, f.Revoke(t.Context(), f.member, last.ID))
	f.add(share.Draft{Code: "menu"})
}

func TestATagsTopLinksGiveNoWayToAGuardedTarget(t *testing.T) {
	f := newFixture(t, statstest.Store(t))
	secret := f.addLink(link.Draft{Unguessable: true})
	f.addLink(link.Draft{Alias: "locked", Password: "open sesame"})
	f.addLink(link.Draft{Alias: "limited", Options: link.Options{MaxClicks: 5}})
	f.addLink(link.Draft{Alias: "later", Options: link.Options{StartsAt: time.Now().Add(time.Hour)}})
	must(f.Links.TakeDown(t.Context(), auth.System, f.addLink(link.Draft{Alias: "spam"}).Key, ""))

	report := must(must(f.open(f.add(share.Draft{Tag: "print"}))).Report(t.Context(), insight.Question{}))
	titles := map[string]string{}
	for _, top := range report.TopLinks {
		titles[top.Link.Key.Code] = top.Link.Title
		same(t, "the link", top.Link, link.Link{Key: top.Link.Key, Options: link.Options{Title: top.Link.Title}})
	}
	same(t, "the titles", titles, map[string]string{"menu": "A title", secret.Key.Code[:4] + "...": "", "locked": "", "limited": "", "later": ""})
	same(t, "the ranked keys", len(report.Top), 0)
}

func TestGuestsAreLimitedByAddressAndByShare(t *testing.T) {
	f := newFixture(t, statstest.Store(t))
	made, other := f.add(share.Draft{Code: "menu"}), f.add(share.Draft{Code: "menu"})
	untilLimited := func(open func(i int) string) {
		t.Helper()
		for i := range 100_000 {
			if open(i) == "rate_limited" {
				return
			}
		}
		t.Fatal("there is no limit")
	}
	untilLimited(func(int) string { return codeOf(f.Open(t.Context(), "wrong", guestAddr)) })
	untilLimited(func(i int) string {
		return codeOf(f.Open(t.Context(), path.Base(made.URL), netip.AddrFrom4([4]byte{10, byte(i >> 16), byte(i >> 8), byte(i)})))
	})
	same(t, "the error for another share and address", codeOf(f.Open(t.Context(), path.Base(other.URL), netip.IPv6Loopback())), "")
}

type slowKey struct{}

// stallingStore holds the reads of a context that is marked as slow until that ends.
type stallingStore struct {
	stats.Store
	stalled chan struct{}
}

func (s stallingStore) Read(ctx context.Context, q stats.Query) (stats.Result, error) {
	if ctx.Value(slowKey{}) != nil {
		s.stalled <- struct{}{}
		<-ctx.Done()
	}
	return s.Store.Read(ctx, q)
}

func TestACrowdOfGuestsLeavesRoomForMembers(t *testing.T) {
	const crowd = 100
	store := stallingStore{statstest.Store(t), make(chan struct{}, crowd)}
	f := newFixture(t, store)
	view := must(f.open(f.add(share.Draft{Tag: "print"})))

	slow, leave := context.WithCancel(context.WithValue(t.Context(), slowKey{}, true))
	var guests sync.WaitGroup
	defer guests.Wait()
	defer leave()
	answers := make(chan string, crowd)
	for range crowd {
		guests.Go(func() { answers <- codeOf(view.Report(slow, insight.Question{})) })
	}
	<-store.stalled
	same(t, "the first answer to a guest", <-answers, "overloaded")

	report := must(f.Insight.Team(t.Context(), f.member, insight.Scope{Tags: []string{"print"}}, insight.Question{}))
	same(t, "the member's clicks", report.Clicks, 1)
	same(t, "further guests at the store", len(store.stalled), 0)
}
