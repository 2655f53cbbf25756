package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/front/web/browsertest"
	"github.com/shorthop/shorthop/internal/link"
)

// newAgency has sam, who is a member of acme, the default, and of globex, and a viewer of initech.
func newAgency(t *testing.T) *site {
	s := newSite(t, siteOptions{})
	s.addUser("sam", auth.Member, "acme")
	s.join("globex", "sam", auth.Member)
	s.join("initech", "sam", auth.Viewer)
	return s
}

// join makes the team if there is none.
func (s *site) join(team, user string, role auth.Role) {
	if _, err := s.Auth.Team(s.t.Context(), auth.System, team); err != nil {
		must(s.Auth.CreateTeam(s.t.Context(), auth.System, team))
	}
	must(s.Auth.SetMember(s.t.Context(), auth.System, team, user, role))
}

// wantTeam checks that there is exactly one link to example.com/page, and which team has it.
func (s *site) wantTeam(page, want string) {
	s.t.Helper()
	var got []string
	for _, l := range s.allLinks() {
		if l.URL == "https://example.com/"+page {
			got = append(got, must(s.Auth.TeamName(s.t.Context(), l.Team)))
		}
	}
	if len(got) != 1 || got[0] != want {
		s.t.Errorf("the links to %s are in %q, want one in %s", page, got, want)
	}
}

func shortening(page answer, target string) url.Values {
	form := page.form("/-/new")
	form.Set("url", "https://example.com/"+target)
	return form
}

func TestAFormKeepsItsTeamWhateverHappensInAnotherTab(t *testing.T) {
	t.Parallel()
	s := newAgency(t)
	v := s.signedIn("sam")
	acme := v.follow(v.get("/-/new"))
	globex := v.get(acme.link("globex"))
	v.follow(v.post("/-/settings/team", globex.form("/-/settings/team"))).shows("now your default team", "Team: globex")
	must(s.Auth.RenameTeam(t.Context(), auth.System, "acme", "zenith"))

	for range 2 { // a double tap
		v.post("/-/new", shortening(acme, "one")).want(http.StatusOK).shows("Team: zenith").hides("example.com/two")
		v.post("/-/new", shortening(globex, "two")).want(http.StatusOK).shows("Team: globex").hides("example.com/one")
	}
	s.wantTeam("one", "zenith")
	s.wantTeam("two", "globex")
	if got := v.get("/-/new?team=ACME").form("/-/new").Get("team"); got != "zenith" {
		t.Errorf("under its old name, the form is for %q", got)
	}
}

func TestAFormForATeamThatItsUserHasLeftMakesNoLinkInAnother(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addUser("sam", auth.Member, "acme")
	v := s.signedIn("sam")
	page := v.get("/-/new").want(http.StatusOK).hides("switcher")
	s.join("globex", "sam", auth.Member)
	must(s.Auth.RemoveMember(t.Context(), auth.System, "acme", "sam"))
	for range 2 { // also if the form that comes back is sent as it is
		page = v.post("/-/new", shortening(page, "one")).want(http.StatusForbidden)
	}
	form := shortening(page, "one")
	form.Set("team", "globex")
	v.post("/-/new", form).want(http.StatusOK)
	s.wantTeam("one", "globex")

	must(s.Auth.RemoveMember(t.Context(), auth.System, "globex", "sam"))
	v.get("/-/new").want(http.StatusForbidden).shows("You are in no team")
	v.get("/-/settings/keys").want(http.StatusOK)
}

func TestPagesStayInTheirTeamAndOfferWhatItsRoleAllows(t *testing.T) {
	t.Parallel()
	s := newAgency(t)
	for _, team := range []string{"globex", "initech"} {
		maker := s.admin().LimitedTo(must(s.Auth.Team(t.Context(), auth.System, team)).ID)
		s.addLink(maker, team, link.Options{URL: "https://example.com/" + team})
	}
	v := s.signedIn("sam")
	page := v.get("/-/link?code=globex").shows("Team: globex", "Edit")
	for _, step := range []string{"Statistics", "Shared pages", "Links", "New link", "See all", "Shorten"} {
		page = v.get(page.link(step)).want(http.StatusOK).shows("Team: globex")
	}
	for _, path := range []string{"/-/links", "/-/stats"} {
		if got := v.get(path + "?team=globex").form(path).Get("team"); got != "globex" {
			t.Errorf("the filters of %s go to the team %q", path, got)
		}
	}
	v.follow(v.get(page.link("initech"))).shows("Team: initech", "example.com/initech").hides(">Shorten<", "New link", "/-/link/edit")
	v.get("/-/link?code=initech").want(http.StatusOK).hides(">Shorten<", "New link", "/-/link/edit")

	must(s.Auth.EditUser(t.Context(), auth.System, "sam", auth.UserPatch{Team: new("initech")}))
	v.follow(v.get("/-/new?url=example.com/kept")).shows("Team: acme", "Shorten a link")
}

func TestKeysAndTokensAreMadeForOneTeam(t *testing.T) {
	t.Parallel()
	s := newAgency(t)
	v := s.signedIn("sam")
	key := textOf(v.post("/-/settings/keys", url.Values{"name": {"script"}, "team": {"globex"}}).shows("Only globex").byID("secret"))
	actor := must(s.Auth.Authenticate(t.Context(), key, s.admin().Addr))
	if team := must(s.Auth.TeamName(t.Context(), actor.Team)); team != "globex" || !actor.Limited {
		t.Errorf("the key is for %s, limited: %t", team, actor.Limited)
	}
	v.post("/-/settings/token", url.Values{"team": {"initech"}}).want(http.StatusForbidden)
	v.follow(v.post("/-/settings/token", url.Values{"team": {"globex"}})).shows("Your token is for the team globex.")
}

func TestAnAdminChangesMembershipsOnAUsersPage(t *testing.T) {
	t.Parallel()
	s := newAgency(t)
	v := s.signedIn(admin)
	change := func(path string, form url.Values) answer { return v.follow(v.post("/-/admin/user/team"+path, form)) }
	change("?user=sam", url.Values{"team": {"admin"}, "role": {"viewer"}}).shows("admin Viewer", "acme Member Default")
	change("/default?user=sam&team=globex", nil).shows("globex Member Default")
	change("/remove?user=sam&team=acme", nil).shows("no longer in acme").hides("team=acme")
	change("/remove?user=sam&team=acme", nil).shows("not in this team")
	change("/remove?user=admin&team=admin", nil).shows("An admin needs a default team")
	v.post("/-/admin/user/team?user=sam", url.Values{"team": {"acme"}, "role": {"admin"}}).want(http.StatusBadRequest).shows("must be member or viewer")
	v.get("/-/admin/users?q=initech").shows("sam", "globex, initech, admin")
	v.get("/-/admin/teams?q=initech").shows("1 user")
}

func TestBackAndTheSwitcherPutALinkInTheTeamThatIsShown(t *testing.T) {
	t.Parallel()
	s := newAgency(t)
	b := browsertest.Start(t)
	b.Open(s.url + "/-/password?token=" + s.passwordToken("sam"))
	b.Enter(password)
	shorten := func(page, team string) {
		t.Helper()
		b.AwaitText(".switcher summary", team)
		b.Fill("[name=url]", "https://example.com/"+page)
		b.Enter("")
		s.wantTeam(page, team)
	}
	switchTo := func(team string) {
		b.Click(".switcher summary")
		b.Follow(".switcher a[href$=" + team + "]")
	}
	switchTo("globex")
	must(s.Auth.EditUser(t.Context(), auth.System, "sam", auth.UserPatch{Team: new("globex")}))
	b.Back() // to the first page, which was opened without naming a team
	shorten("two", "acme")
	switchTo("globex")
	shorten("one", "globex")
	b.Follow("#main-nav a[href*=links]")
	b.Back() // to the answer to the form
	shorten("again", "globex")

	// An admin's menu has every team.
	b.Open(s.url + "/-/password?token=" + s.passwordToken(admin))
	b.Enter(password)
	b.Open(s.url + "/-/links")
	switchTo("globex")
	b.AwaitText("#results", "example.com/one")
	b.Follow("a.primary")
	shorten("three", "globex")
}
