package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/link"
)

func TestAnAdminFindsAnyTeamsLinkAndSeesWhoseItIs(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{anonymous: true})
	theirs := s.addLink(s.addUser("sam", auth.Member, "Sales"), "menu", link.Options{URL: "https://example.com/theirs"})
	nobodys := s.addLink(auth.Actor{}, "", link.Options{URL: "https://example.com/nobodys"})
	s.addLink(s.admin(), "menu-2", link.Options{URL: "https://example.com/own"})
	v := s.signedIn(admin)
	for team, l := range map[string]link.Link{"Sales": theirs, "No team (anonymous)": nobodys} {
		found := v.get("/-/links?q="+url.QueryEscape(s.Domains.ShortURL(l.Key))).want(http.StatusOK).shows("1 link", team+" · example.com")
		v.get(found.link("sho.example/s/" + l.Key.Code)).shows("Team" + team)
	}
	v.get("/-/links").shows("All teams", "1 link")
	v.get("/-/links?team=(all)&q=example").shows("3 links", "Sales · example.com/theirs", "example.com/nobodys", "example.com/own")
}
