package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/link"
)

func TestTickedLinksAndAllOfATeamsAreMoved(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	leaver, heir := s.addUser("leaver", auth.Member, ""), s.addUser("heir", auth.Member, "")
	for _, alias := range []string{"one", "two", "three", "deleted"} {
		s.addLink(leaver, alias, link.Options{URL: "https://example.com/"})
	}
	check(t, s.Links.Delete(t.Context(), leaver, s.stored("deleted").Key))
	s.signedIn("leaver").get("/-/links").want(http.StatusOK).hides(`value="move"`, "/-/links/move")

	v := s.signedIn(admin)
	ticked := url.Values{"link": {"0/one", "0/two"}, "do": {"move"}}
	v.post("/-/links", ticked).want(http.StatusBadRequest).shows("Choose the team")
	ticked.Set("to", "heir")
	v.follow(v.post("/-/links", ticked)).shows("Moved 2 links.")
	v.follow(v.post("/-/links", ticked)).shows("already in that team")

	page := v.get(v.get("/-/links?team=leaver").link("Move all of these links to another team")).shows("Move all links of leaver")
	form := page.form("/-/links/move?team=leaver")
	form.Set("to", "heir")
	v.follow(v.post("/-/links/move?team=leaver", form)).shows("Moved 2 links to heir.", "three")
	for _, l := range s.allLinks() {
		if l.Team != heir.Team {
			t.Errorf("%s is in team %d", l.Key, l.Team)
		}
	}
}
