package web_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
	"github.com/shorthop/shorthop/internal/stats"
	"github.com/shorthop/shorthop/internal/stats/statstest"
)

func TestEveryOptionReachesTheLink(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	must(s.Domains.Add(t.Context(), s.admin(), "go.example", domain.Patch{}))
	v := s.signedIn(admin)
	v.post("/-/new", url.Values{
		"url": {"example.com/a%2fb?x=1+2"}, "alias": {"menu"}, "domain": {"go.example"}, "title": {"Menu"}, "tags": {`food, "hot, cold",`},
		"external_id": {"42"}, "zone": {"Asia/Kolkata"}, "starts_at": {"2100-01-01T05:30"}, "expires_at": {"2100-07-01T12:00"},
		"max_clicks": {"5"}, "password": {"open"}, "forward_query": {"on"}, "forward_path": {"on"}, "redirect_status": {"307"},
		"rule_url": {"example.com/de", "", "example.com/b"}, "rule_name": {"German", "", "B"}, "rule_weight": {"", "", "30"},
		"rule_countries": {"de, at", "", ""}, "rule_languages": {"de", "", ""}, "rule_systems": {"iOS", "", ""}, "rule_devices": {"mobile", "", ""},
	}).want(http.StatusOK).shows("go.example/s/menu")

	got := s.allLinks()[0]
	want := link.Options{
		URL: "https://example.com/a%2fb?x=1+2", Title: "Menu", Tags: []string{"food", "hot, cold"}, ExternalID: "42",
		StartsAt: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC), ExpiresAt: time.Date(2100, 7, 1, 6, 30, 0, 0, time.UTC),
		MaxClicks: 5, ForwardQuery: true, ForwardPath: true, RedirectStatus: http.StatusTemporaryRedirect,
		Rules: []link.Rule{
			{Name: "German", URL: "https://example.com/de", Countries: []string{"DE", "AT"}, Languages: []string{"de"}, Systems: []string{"ios"}, Devices: []string{"mobile"}},
			{Name: "B", URL: "https://example.com/b", Weight: 30},
		},
	}
	if diff := cmp.Diff(want, got.Options); diff != "" || got.PasswordHash == "" {
		t.Errorf("password hash %q, details (-want +got):\n%s", got.PasswordHash, diff)
	}

	const editor = "/-/link/edit?code=menu&domain=go.example"
	form := v.get(editor).want(http.StatusOK).form("/-/link/edit")
	v.follow(v.post(editor, form))
	if saved := s.allLinks()[0]; saved.Version != 1 {
		t.Errorf("saving the untouched form changed the link:\n%s", cmp.Diff(got, saved))
	}
	v.follow(v.post(editor, url.Values{"url": {want.URL}, "remove_password": {"on"}}))
	if saved := s.allLinks()[0]; !cmp.Equal(saved.Options, link.Options{URL: want.URL}) || saved.PasswordHash != "" {
		t.Errorf("emptying the form left %+v", saved)
	}
}

func TestAnEditKeepsWhatTheFormCannotShow(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	before := s.addLink(s.admin(), "menu", link.Options{URL: "https://example.com/", ExpiresAt: time.Date(2100, 1, 1, 0, 0, 59, 0, time.UTC)})
	v := s.signedIn(admin)
	form := v.get("/-/link/edit?code=menu").form("/-/link/edit")
	form.Set("title", "New")
	v.follow(v.post("/-/link/edit?code=menu", form)).shows("The link is saved.", "New")
	if after := s.stored("menu"); !after.ExpiresAt.Equal(before.ExpiresAt) {
		t.Errorf("the expiry moved to %v", after.ExpiresAt)
	}
}

func TestAnErrorShowsBesideItsFieldAndKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addLink(s.admin(), "taken", link.Options{URL: "https://example.com/"})
	v := s.signedIn(admin)
	for _, c := range []struct{ input, value, field string }{
		{"url", "javascript:alert(1)", "url"},
		{"url", baseURL + "/taken", "url"},
		{"alias", "TAKEN", "alias"},
		{"alias", "a?b", "alias"},
		{"title", strings.Repeat("x", 513), "title"},
		{"tags", strings.Repeat("x", 129), "tags"},
		{"expires_at", "2001-01-01T00:00", "expires_at"},
		{"starts_at", "soon", "starts_at"},
		{"max_clicks", "0", "max_clicks"},
		{"rule_countries", "Narnia", "rules"},
	} {
		form := url.Values{"url": {"example.com"}, "external_id": {"kept"}, "rule_url": {"example.com/de"}, "rule_countries": {"DE"}}
		form.Set(c.input, c.value)
		got := v.post("/-/new", form)
		if note := got.byID("link-" + c.field + "-note"); got.StatusCode/100 != 4 || attr(note, "role") != "alert" {
			t.Errorf("%s=%.20s: status %d, and no error beside %s", c.input, c.value, got.StatusCode, c.field)
		}
		kept := got.form("/-/new")
		for name := range form {
			if kept.Get(name) != form.Get(name) {
				t.Errorf("%s=%.20s: %s came back as %q", c.input, c.value, name, kept.Get(name))
			}
		}
	}
	v.post("/-/new", url.Values{"url": {"example.com"}, "domain": {"unknown.example"}}).shows("unknown.example is not one of this server's domains")
	v.post("/-/new", url.Values{"url": {strings.Repeat("x", 1<<20)}}).want(http.StatusRequestEntityTooLarge)
}

func TestADoubleSubmitMakesOneLink(t *testing.T) {
	t.Parallel()
	t.Run("signed in", func(t *testing.T) { submitTwice(t, newSite(t, siteOptions{}).signedIn(admin)) })
	t.Run("anonymous", func(t *testing.T) { submitTwice(t, newSite(t, siteOptions{anonymous: true}).stranger()) })
}

func submitTwice(t *testing.T, v *visitor) {
	t.Helper()
	s := v.site
	form := v.get("/-/new?url=example.com").form("/-/new")
	shown := make([]string, 5)
	var group sync.WaitGroup
	for i := range shown {
		group.Go(func() { shown[i] = textOf(v.post("/-/new", form).byID("short-url")) })
	}
	group.Wait()
	if made := len(s.allLinks()); made != 1 || shown[0] == "" || len(slices.Compact(shown)) != 1 {
		t.Fatalf("%d links were made, and the answers show %q", made, shown)
	}

	form.Set("title", "after going back")
	v.post("/-/new", form).want(http.StatusOK)
	v.post("/-/new", v.get("/-/new?url=example.com").form("/-/new")).want(http.StatusOK)
	if made := len(s.allLinks()); made != 3 {
		t.Errorf("a changed form and a new one left %d links, want 3", made)
	}
}

func TestTheHomePageIsPublicOnAnAnonymousServer(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{anonymous: true})
	v := s.stranger()
	v.post("/-/new", v.get("/?url=example.com/first").want(http.StatusOK).form("/-/new")).want(http.StatusOK).shows("Your short link")
	if strings.Contains(v.get("/").body, "example.com/first") {
		t.Error("strangers see each other's links")
	}
	s.signedIn(admin).get("/-/links?team=(none)").shows("example.com/first")
}

func TestPagingKeepsTheFiltersAndBulkChangesReportWhatFailed(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	for i := range 30 {
		s.addLink(s.admin(), fmt.Sprint("item", i), link.Options{URL: "https://example.com/", Tags: []string{"a&b"}})
		s.addLink(s.admin(), fmt.Sprint("other", i), link.Options{URL: "https://example.com/"})
	}
	v := s.signedIn(admin)
	var older string
	for node := range v.get("/-/links?tag=a%26b").shows("25 of 30 links", "item29").document().Descendants() {
		if attr(node, "rel") == "next" {
			older = strings.TrimPrefix(attr(node, "href"), basePath)
		}
	}
	v.get(older).shows("5 of 30 links", "item0", "Newest")

	v.follow(v.post("/-/links", url.Values{"do": {"delete"}, "link": {"0/item0", "0/missing", "0/item1"}, "next": {older}})).
		shows("Deleted 2 links. Left 1 link unchanged: There is no link", "3 of 28 links")
	v.follow(v.post("/-/links", url.Values{"do": {"tag"}, "tags": {"new"}, "link": {"0/item2", "0/item3"}})).shows("Tagged 2 links.")
	if tags := s.stored("item3").Tags; !slices.Equal(tags, []string{"a&b", "new"}) {
		t.Errorf("the tags are %q", tags)
	}
}

func TestStatisticsFollowTheViewersZone(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	l := s.addLink(s.admin(), "menu", link.Options{URL: "https://example.com/"})
	evening := click.Click{At: time.Date(2025, 3, 21, 2, 0, 0, 0, time.UTC), Link: l.Key, Team: l.Team, Country: "DE"}
	bot := evening
	bot.Bot = true
	statstest.Load(t, s.clicks, evening, evening, bot)

	v := s.signedIn(admin)
	const day = "code=menu&from=2025-03-20&to=2025-03-20"
	v.get("/-/link?" + day).shows("No clicks in this period")
	v.header.Set("Cookie", "shorthop_zone=America/New_York")
	if got := v.get("/-/link?"+day).shows("Thu 20 Mar, 22:00", "Germany"); textOf(got.byID("clicks")) != "2" || textOf(got.byID("bots")) != "1" {
		t.Errorf("the page says: %s", got.text())
	}
	v.get("/-/link.csv?" + day).want(http.StatusOK).shows("2025-03-20T22:00:00-04:00,2,1")
	v.get("/-/link?code=menu&from=2025-03-20&to=2025-01-01").shows("The period ends before it starts.")
}

type downStore struct{ stats.Store }

var errDown = fault.Down(errors.New("switched off"))

func (downStore) Totals(context.Context, []ref.Link) ([]stats.Totals, error) { return nil, errDown }
func (downStore) Read(context.Context, stats.Query) (stats.Result, error) {
	return stats.Result{}, errDown
}

func TestLinksCanBeManagedWhileTheClickStoreIsDown(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{clicks: func(store stats.Store) stats.Store { return downStore{store} }})
	v := s.signedIn(admin)
	v.post("/-/new", url.Values{"url": {"example.com"}, "alias": {"menu"}}).want(http.StatusOK)
	if got := v.get("/-/links").want(http.StatusOK).shows("menu"); strings.Contains(got.text(), "0 clicks") {
		t.Error("an unknown count shows as none")
	}
	v.get("/-/link?code=menu").want(http.StatusOK).shows("Edit", "Storage is not answering.")
}

func TestASessionThatHasEndedMakesNoAnonymousLink(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{anonymous: true})
	form := s.signedIn(admin).get("/?url=example.com/mine").form("/-/new")
	s.stranger().post("/-/new", form).want(http.StatusForbidden).shows("Your sign-in has ended")
	if made := s.allLinks(); len(made) > 0 {
		t.Fatalf("made %+v", made)
	}
}

func TestAnonymousLinksStayListedWhenNoMoreCanBeMade(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	earlier := s.links.Config
	earlier.Anonymous = true
	must(link.NewService(earlier).Create(t.Context(), auth.Actor{}, linktest.To("example.com")))
	s.signedIn(admin).get("/-/links").shows("Anonymous links")
}
