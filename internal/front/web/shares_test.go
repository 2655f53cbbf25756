package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/share"
)

func TestALinkIsSharedFromItsPageAndRevokedFromTheList(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	maker := s.addUser(member, auth.Member, "sales")
	s.visit(s.addLink(maker, "menu", link.Options{URL: "https://example.com/"}), click.Click{}, click.Click{})

	for _, name := range []string{member, admin} { // the admin is in another team
		v, guest := s.signedIn(name), s.stranger()
		at := v.get("/-/link?code=menu").link("Share statistics")
		made := v.post(at, v.get(at).shows("Share the statistics of sho.example/s/menu").form("/-/shares")).want(http.StatusOK).shows("by "+name, "expires")
		page := strings.TrimPrefix(textOf(made.byID("secret")), "http://sho.example"+basePath)
		guest.get(page).want(http.StatusOK).counts(2)

		v.get("/-/shares?team=sales").hides(page)
		id := must(s.Shares.List(t.Context(), maker, nil))[0].ID
		revoke := func() answer { return v.follow(v.post("/-/shares/revoke?team=sales", url.Values{"id": {id}})) }
		revoke().shows("The shared page is revoked", "Nothing is shared yet")
		revoke().shows("There is no such share")
		guest.get(page).want(http.StatusNotFound).shows("not shared, or no longer")
		guest.get(page + "/csv").want(http.StatusNotFound)
	}
}

func TestAShareThatIsRefusedSaysWhy(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addLink(s.admin(), "menu", link.Options{URL: "https://example.com/"})
	v := s.signedIn(admin)
	v.post("/-/shares?tag=nobody", nil).want(http.StatusNotFound).shows("No link of the team has this tag")
	v.post("/-/shares?code=menu", url.Values{"expires_at": {"soon"}}).want(http.StatusBadRequest).shows("Choose an expiry")
	v.post("/-/shares", nil).want(http.StatusBadRequest).shows("Give either")
}

func TestASharedPageShowsNothingBeyondItsSubject(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	maker := s.addUser(confidential+"-user", auth.Member, confidential+"-team")
	target := "https://example.com/" + confidential
	s.visit(s.addLink(maker, "menu", link.Options{URL: target, Title: "The menu", Tags: []string{"client", confidential}, ExternalID: confidential}), click.Click{})
	s.visit(s.addLink(maker, confidential, link.Options{URL: target, Tags: []string{confidential}}), click.Click{Referrer: confidential + ".example"})
	locked := link.Draft{Alias: "locked", Password: password, Options: link.Options{URL: target, Title: target, Tags: []string{"client"}}}
	s.visit(must(s.Links.Create(t.Context(), maker, locked)).Link, click.Click{})

	others := "?code=" + confidential + "&tag=" + confidential + "&team=" + confidential + "-team&domain=go.example"
	for page, clicks := range map[string]int{
		s.share(maker, share.Draft{Code: "menu"}):   1,
		s.share(maker, share.Draft{Code: "locked"}): 1,
		s.share(maker, share.Draft{Tag: "client"}):  2,
	} {
		for _, v := range []*visitor{s.stranger(), s.signedIn(confidential + "-user")} {
			v.get(page + "/csv" + others).want(http.StatusOK).hides(confidential).keepsItsAddress()
			v.get(page+others).want(http.StatusOK).counts(clicks).hides(confidential, "Sign in", "Sign out", "geoip").keepsItsAddress().leadsOnlyTo(page)
			v.get(page + "x").want(http.StatusNotFound).keepsItsAddress().leadsOnlyTo(page)
		}
	}
}

// keepsItsAddress checks that no cache, search engine or other site learns of the page.
func (a answer) keepsItsAddress() answer {
	a.t.Helper()
	for name, want := range map[string]string{"Referrer-Policy": "no-referrer", "X-Robots-Tag": "noindex", "Cache-Control": "no-store"} {
		if got := a.Header.Get(name); !strings.Contains(got, want) {
			a.t.Errorf("%s has %s: %s", a.Request.URL, name, got)
		}
	}
	return a
}

func (a answer) leadsOnlyTo(page string) {
	a.t.Helper()
	for node := range a.document().Descendants() {
		to := attr(node, "href") + attr(node, "action")
		if (node.Data == "a" || node.Data == "form") && to != "" && to[0] != '#' && !strings.HasPrefix(to, basePath+page) {
			a.t.Errorf("%s leads to %s", a.Request.URL, to)
		}
	}
}

func TestAnOpenSharedPageSaysWhenItIsRevoked(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addLink(s.admin(), "menu", link.Options{URL: "https://example.com/"})
	b := s.signedInBrowser()
	b.Open(s.url + "/-/link?code=menu")
	b.FollowByKeyboard("[href*='/-/shares']")

	s.endSignIns()
	b.ExpectRefusal(s.url + "/-/shares?code=menu")
	b.FollowByKeyboard("button.primary")
	b.Fill("[name=name]", auth.AdminName)
	b.Fill("[name=password]", password)
	b.Enter("")
	b.AwaitText("main", "Nothing is saved yet")
	b.FollowByKeyboard("button.primary")

	page := s.url + strings.TrimPrefix(b.Eval(`document.getElementById("secret").textContent`), "http://sho.example"+basePath)
	b.Open(page)
	refreshOften(b)
	b.ExpectRefusal(page)
	shares := must(s.Shares.List(t.Context(), s.admin(), nil))
	if len(shares) != 1 {
		t.Fatalf("there are %d shares", len(shares))
	}
	check(t, s.Shares.Revoke(t.Context(), s.admin(), shares[0].ID))
	b.AwaitText("#stale", "not shared, or no longer")
}
