package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
	"github.com/shorthop/shorthop/internal/share"
)

func TestATagIsRenamedAndMergedOnlyOnRequest(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addTagged("one", "a&b")
	s.addTagged("two", "print")
	shared := s.share(s.admin(), share.Draft{Tag: "a&b"})
	v := s.signedIn(admin)
	page := v.get(v.get("/-/links").link("Tags")).shows("a&b", "1 link").link("Rename or remove a&b")
	v.get(page).shows("Rename the tag “a&b”")
	v.post(page, url.Values{"name": {"  "}}).want(http.StatusBadRequest).shows("Give the tag's new name.")
	v.follow(v.post(page, url.Values{"name": {"flyer"}})).notes("good", "to “flyer” on 1 link.")
	v.follow(v.post(page, url.Values{"name": {"flyer"}})).notes("warn", "No link of the team has this tag.")
	s.stranger().get(shared).want(http.StatusOK).shows("flyer")

	v.post("/-/tag?tag=flyer", url.Values{"name": {"print"}}).want(http.StatusConflict).shows("cannot be undone")
	v.follow(v.post("/-/tag?tag=flyer", url.Values{"name": {"print"}, "do": {"merge"}})).shows("2 links").notes("good", "Revoked 1 shared page")
	s.stranger().get(shared).want(http.StatusNotFound)
	v.follow(v.post("/-/tag?tag=print", url.Values{"do": {"remove"}})).shows("No tags yet").notes("good", "from 2 links.")
}

func TestARenameThatWasCutShortOffersTheRest(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	for i := range 3 {
		s.addTagged(fmt.Sprint("item", i), "old")
	}
	var faults linktest.Faults
	faulty := link.Config{Store: s.store.Store}
	faults.Inject(&faulty)
	s.store.Store = faulty.Store
	v := s.signedIn(admin)
	faults.FailFrom("links", 1, linktest.Lost)
	page := v.follow(v.post("/-/tag?tag=old", url.Values{"name": {"new"}}))
	page.notes("warn", "on 1 link. Then it stopped")
	faults.Set(nil)
	const action = "/-/tag?tag=old&team=admin"
	v.follow(v.post(action, page.form(action))).shows("3 links").notes("good", "on 2 links.")
}
