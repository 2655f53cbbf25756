package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
)

func TestADomainIsOfferedOnlyToItsTeams(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{anonymous: true})
	s.addUser("acme", auth.Member, "")
	s.addUser("globex", auth.Member, "")
	boss, acme := s.signedIn(admin), s.signedIn("acme")
	boss.post("/-/admin/domains", url.Values{"host": {"go.acme.example"}, "teams": {"acme, nobody"}}).want(http.StatusBadRequest).shows(`no team called "nobody"`)
	boss.follow(boss.post("/-/admin/domains", url.Values{"host": {"go.acme.example"}, "teams": {"acme "}})).shows("Only for acme")

	globex := s.signedIn("globex")
	for _, path := range []string{"/-/new", "/-/links", "/-/stats", "/-/settings/transfer"} {
		globex.get(path).want(http.StatusOK).hides("go.acme.example")
	}
	s.stranger().get("/-/new").want(http.StatusOK).hides("go.acme.example")
	s.stranger().post("/-/new", url.Values{"url": {"example.com"}, "domain": {"go.acme.example"}}).want(http.StatusBadRequest)

	// With the default domain kept for others, the form takes the only one that is left.
	boss.follow(boss.post("/-/admin/domains/edit?host=sho.example", url.Values{"teams": {"globex"}}))
	form := acme.get("/-/new").form("/-/new")
	form.Set("url", "example.com")
	acme.post("/-/new", form).want(http.StatusOK).shows("go.acme.example/s/")

	boss.follow(boss.post("/-/admin/domains/remove", url.Values{"host": {"go.acme.example"}})).notes("warn", "Retire it instead")
	boss.follow(boss.post("/-/admin/domains", url.Values{"host": {"typo.example"}}))
	boss.follow(boss.post("/-/admin/domains/remove", url.Values{"host": {"typo.example"}})).hides("typo.example").notes("good", "is removed")
}
