package web_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/front/web/browsertest"
	"github.com/shorthop/shorthop/internal/link"
)

func TestTheListAndTheStatisticsKeepSeveralTags(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.visit(s.addTagged("popular", "a", "b"), click.Click{}, click.Click{})
	s.visit(s.addTagged("first", "a"), click.Click{})
	s.visit(s.addTagged("second", "b"), click.Click{})
	for i := range 25 {
		s.addTagged(fmt.Sprint("item", i), "a", "b")
	}
	v := s.signedIn(admin)
	sorted := v.get("/-/links?tag=a&tag=b&tag=&sort=clicks").shows("25 of 26 links", "popular").hides("item0", "/first")
	v.get(sorted.link("Less clicked →")).shows("1 of 26 links", "item0")

	week := v.get("/-/stats?tag=a&tag=b").counts(2).shows("all of these tags").link("7 days")
	v.get(week).counts(2)
	if meant := v.get("/-/stats?tag=a&tag=B").shows("No link has the tag “B”").link("b"); meant != "/-/stats?tag=a&tag=b" {
		t.Errorf("the tag that was meant is at %s", meant)
	}
}

func TestAListWithoutRowsSaysWhy(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addTagged("menu")
	v := s.signedIn(admin)
	for _, filter := range []string{"q=absent", "status=expired", "external_id=7", "created_to=2020-01-01"} {
		v.get("/-/links?" + filter).shows("No links match").hides("No links yet")
	}
	v.get("/-/links?created_from=2030-01-02&created_to=2030-01-01").want(http.StatusBadRequest).shows("end before they start", "More filters")
}

// shortScans is a store that scans two links at a time.
type shortScans struct{ link.Store }

func (s shortScans) List(ctx context.Context, filter link.Filter, cursor string, limit int) (link.Page, error) {
	filter.ScanLimit = 2
	return s.Store.List(ctx, filter, cursor, limit)
}

func (s shortScans) Survey(ctx context.Context, filter link.Filter, found link.BriefFunc) (link.Survey, error) {
	filter.ScanLimit = 2
	return s.Store.Survey(ctx, filter, found)
}

func TestAListSaysWhenItWasCutShort(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.store.Store = shortScans{s.store.Store}
	for _, alias := range []string{"wintermarket", "market", "one", "two", "supermarket"} {
		s.addLink(s.admin(), alias, link.Options{URL: "https://example.com/"})
	}
	v := s.signedIn(admin)
	v.get("/-/links?q=market").shows("2 links", "Only the newest links were searched in full").hides("wintermarket")
	v.get("/-/links?q=inter").shows("No links match among those searched")
	v.get("/-/links?sort=clicks").shows("too many links to sort")
	v.get("/-/links").hides(`id="partial"`)
}

func TestTagsAreOfferedAsTheyAreTyped(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	l := s.addTagged("menu", "Spring", "print", "hot, cold")
	check(t, s.Links.Delete(t.Context(), s.admin(), s.addTagged("gone", "sprint").Key))
	b := browsertest.Start(t)
	b.Open(s.url + "/-/password?token=" + s.passwordToken(admin))
	b.Enter(password)
	wantOffers := func(input, typed string, offers ...string) {
		t.Helper()
		b.Fill(input, typed)
		b.Await(fmt.Sprintf(`[...document.activeElement.list.options].map((o) => o.value).join("|") === %q`, strings.Join(offers, "|")))
	}
	b.Open(s.url + "/-/stats")
	wantOffers("[name=tag]", "PRI", "print", "Spring")
	b.Open(s.url + "/-/links")
	wantOffers("[name=tag]", "co", "hot, cold")
	b.Open(s.url + "/-/link/edit?code=" + l.Key.Code)
	wantOffers("[name=tags]", "print, t", `print, "hot, cold"`)
}
