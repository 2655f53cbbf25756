package web_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/testenv"
)

func TestEveryRedButtonAsksFirstAndEveryPageMarksItsTab(t *testing.T) {
	t.Parallel()
	testenv.SkipIfShort(t, "it draws every page")
	s := newSite(t, siteOptions{})
	s.furnish()
	v, asked := s.signedIn(admin), 0
	for _, path := range slices.Concat(tour, []string{"/-/admin/domain?host=go.example.org", "/-/settings/webhook?id=" + s.addWebhook(s.admin(), "/")}) {
		for node := range v.get(path).document().Descendants() {
			switch class := attr(node, "class"); {
			case class == "danger" && attr(node, "type") != "button":
				if asked++; attr(node, "data-confirm") == "" {
					t.Errorf("%s: %q does not ask first", path, textOf(node))
				}
			case class == "tabs":
				var current []string
				for tab := range node.ChildNodes() {
					if has(tab, "aria-current") {
						current = append(current, textOf(tab))
					}
				}
				if len(current) != 1 {
					t.Errorf("%s: the current tabs are %q", path, current)
				}
			}
		}
	}
	if asked == 0 {
		t.Error("no page has a red button")
	}
}

func TestAnAdminChoosesAnyTeamInTheHeader(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	v := s.signedIn(admin)
	v.get("/-/links").hides("switcher")

	s.addLink(s.addUser(member, auth.Member, "sales"), "menu", link.Options{URL: "https://example.com/theirs"})
	for _, path := range []string{"/-/new", "/-/links", "/-/tags", "/-/stats", "/-/shares", "/-/settings/webhooks"} {
		if got := v.get(path).want(http.StatusOK).link("sales"); got != path+"?team=sales" {
			t.Errorf("from %s, the menu leads to %s", path, got)
		}
	}
	all := v.get(v.get("/-/stats").link("All teams")).shows("Team: All teams", "example.com/theirs").hides(`href="` + basePath + `/-/tags`)
	if deleted := all.link("Deleted"); !strings.Contains(deleted, "team=%28all%29") {
		t.Errorf("the deleted links of all teams are at %s", deleted)
	}
	s.signedIn(member).get("/-/links").hides("switcher", "All teams")
}

func TestTheDeletedLinksDoNotOfferToMoveTheCurrentOnes(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addUser(member, auth.Member, "sales")
	s.addLink(s.admin(), "menu", link.Options{URL: "https://example.com/"})
	check(t, s.Links.Delete(t.Context(), s.admin(), s.addLink(s.admin(), "old", link.Options{URL: "https://example.com/old"}).Key))
	v := s.signedIn(admin)
	v.get("/-/links").shows("Move all of these links")
	v.get("/-/links?deleted=1").shows("example.com/old").hides("Move all")
}

func TestAFormThatIsSentBackIsUnfolded(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	v := s.signedIn(admin)
	const open = `class="adder" open`
	for _, path := range []string{"/-/admin/teams", "/-/admin/domains", "/-/admin/blocks"} {
		v.get(path).hides(open)
		if refused := v.post(path, nil).want(http.StatusBadRequest); !strings.Contains(refused.body, open) {
			t.Errorf("%s hides its error", path)
		}
	}
}
