package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/link"
)

func TestOnePressGoesBackAndSaysWhatCannot(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	sam := s.addUser("sam", auth.Member, "sales")
	s.addUser("reader", auth.Viewer, "sales")
	menu := must(s.Links.Create(t.Context(), sam, link.Draft{Alias: "menu", Options: link.Options{URL: "https://a.example/"}, Password: "old secret"})).Link
	edit := func(patch link.Patch) { must(s.Links.Edit(t.Context(), s.admin(), menu.Key, patch)) }
	edit(link.Patch{Options: link.Options{URL: "https://b.example/", Title: "<b>bold</b>"}, Password: new("")})
	wantTarget := func(url string, version int64) {
		t.Helper()
		if l := s.stored("menu"); l.URL != url || l.Version != version {
			t.Errorf("version %d leads to %s, want %d and %s", l.Version, l.URL, version, url)
		}
	}

	s.signedIn("reader").get("/-/link/history?code=menu").shows("Link updated", "by admin").hides("Go back")
	v := s.signedIn("sam")
	const lost = "The password that it had then cannot be restored, so anyone can open it"
	page := v.get("/-/link/history?code=menu").shows("https://a.example/ →", "<b>bold</b>", "Revert to before this", lost).hides("<b>bold", "old secret")
	form := page.form("/-/link/revert")
	form.Set("version", "1")
	for range 2 {
		v.follow(v.post("/-/link/revert?code=menu", form)).shows("back to its earlier state. " + lost)
		wantTarget("https://a.example/", 3)
	}
	edit(link.Patch{Options: link.Options{URL: "https://c.example/"}})
	v.follow(v.post("/-/link/revert?code=menu", form)).shows("has changed since you looked")
	wantTarget("https://c.example/", 4)

	check(t, s.Links.Delete(t.Context(), sam, menu.Key))
	if list := v.get("/-/links?deleted=1"); !strings.Contains(list.body, `/-/link/history?code=menu"`) {
		t.Error("the list of deleted links does not lead to the history")
	}
	v.get("/-/link/history?code=menu").want(http.StatusOK).shows("Link deleted", "Link created").hides("Go back")
}

func TestGoingBackWarnsThatItRemovesAPassword(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	menu := s.addLink(s.admin(), "menu", link.Options{URL: "https://a.example/"})
	v := s.signedIn(auth.AdminName)
	const unlocks = "its password is removed and anyone can open it"
	must(s.Links.Edit(t.Context(), s.admin(), menu.Key, link.Patch{Options: link.Options{Title: "Menu"}}))
	v.get("/-/link/history?code=menu").shows("Revert to before this").hides(unlocks)
	must(s.Links.Edit(t.Context(), s.admin(), menu.Key, link.Patch{Password: new("a secret")}))
	if warnings := strings.Count(v.get("/-/link/history?code=menu").text(), unlocks); warnings != 2 {
		t.Errorf("%d of the 2 ways back warn of it", warnings)
	}
}

func TestTheAuditPageNamesWhoUsedAFormAndFiltersAndPages(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	v := s.signedIn(auth.AdminName)
	v.post("/-/admin/blocks", url.Values{"pattern": {"spam.example"}}).want(http.StatusSeeOther)
	for range 30 {
		s.addLink(s.admin(), "", link.Options{URL: "https://a.example/"})
	}
	first := v.get("/-/admin/audit?actor=admin").shows("Link created").hides("spam.example")
	v.get(first.link("Older →")).shows("Block created", "spam.example").hides("(system)")

	blocks := v.get("/-/admin/audit?type=block").shows("by admin").hides("a.example")
	if table := v.get(blocks.link("CSV")).want(http.StatusOK).body; !strings.Contains(table, ",block.created,admin,") || strings.Count(table, "\n") != 2 {
		t.Errorf("the CSV is %q", table)
	}
	v.get("/-/admin/audit?actor=nobody").want(http.StatusNotFound).shows("no user with this name", "Show")
}

func TestTheHistoryShowsAChangeOfWeight(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	split := func(weight int) link.Options {
		return link.Options{URL: "https://a.example/", Rules: []link.Rule{{URL: "https://b.example/", Weight: weight}}}
	}
	menu := s.addLink(s.admin(), "menu", split(50))
	must(s.Links.Edit(t.Context(), s.admin(), menu.Key, link.Patch{Options: split(150)}))
	s.signedIn(auth.AdminName).get("/-/link/history?code=menu").shows("with a weight of 50", "with a weight of 150")
}
