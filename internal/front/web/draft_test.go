package web_test

import (
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/link"
)

// signIn sends the sign-in form that is on page.
func (v *visitor) signIn(page answer, name, secret string) answer {
	form := page.form("/-/sign-in")
	form.Set("name", name)
	form.Set("password", secret)
	return v.post("/-/sign-in", form)
}

func TestWhatWasTypedOutlastsTheSignIn(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addUser(member, auth.Member, "")
	s.addLink(s.admin(), "menu", link.Options{URL: "https://example.com/"})
	earlier := s.signedIn(admin)
	for _, c := range []struct{ page, action, typed string }{
		{"/", "/-/new", "url=example.com/typed&title=A+%22title%22&rule_url=https://example.com/de&rule_countries=DE"},
		{"/-/link/edit?code=menu", "/-/link/edit?code=menu", "title=Typed&forward_path=on"},
		{"/-/links?q=menu", "/-/links", "tags=typed"},
		{"/-/new/list", "/-/new/list", "tags=typed&reuse=on"},
		{"/-/tag?tag=old", "/-/tag?tag=old&team=admin", "name=Typed"},
		{"/-/settings/keys", "/-/settings/keys", "name=Typed&expires_at=30"},
		{"/-/admin/users", "/-/admin/invitations", "role=viewer"},
		{"/-/admin/user?user=member", "/-/admin/user?user=member", "create_rate=5/h"},
		{"/-/admin/user?user=member", "/-/admin/user/key?user=member", "name=Typed"},
		{"/-/admin/teams", "/-/admin/teams/rename?team=member", "name=Typed"},
		{brandPage, "/-/admin/domains/edit", "root_url=https://example.com/typed"},
		{"/-/admin/blocks", "/-/admin/blocks", "pattern=typed.example&allow=on"},
	} {
		form, typed := earlier.get(c.page).form(c.action), must(url.ParseQuery(c.typed))
		maps.Copy(form, typed)
		v, before := s.stranger(), s.state()
		asked := v.post(c.action, form).want(http.StatusForbidden).shows("Your sign-in has ended, so nothing was saved.")
		back := v.signIn(asked, admin, password).want(http.StatusOK).shows("Nothing is saved yet").form(c.action)
		for name := range form {
			if back.Get(name) != form.Get(name) {
				t.Errorf("%s: %s was %q, and came back as %q", c.action, name, form.Get(name), back.Get(name))
			}
		}
		changed := slices.DeleteFunc(s.state(), func(record string) bool { return slices.Contains(before, record) })
		if len(changed) != 1 || !strings.HasPrefix(changed[0], "sessions") {
			t.Errorf("%s: signing in changed %q", c.action, changed)
		}
	}
}

func TestADraftHoldsNoPasswordAndComesBackOnlyToItsAuthor(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addUser(member, auth.Member, "")
	s.signedIn(member)
	form := s.signedIn(admin).get("/-/new").form("/-/new")
	form.Set("title", confidential)
	form.Set("password", "sesame")
	v := s.stranger()
	asked := v.post("/-/new", form)
	draft := string(must(base64.RawURLEncoding.DecodeString(asked.form("/-/sign-in").Get("draft"))))
	if strings.Contains(draft+asked.body, "sesame") || strings.Contains(asked.body, confidential) {
		t.Errorf("the sign-in page holds the password, or shows the title. Its draft is %s", draft)
	}

	other := s.stranger()
	if got := other.follow(other.signIn(asked, member, password)).shows("under another account"); strings.Contains(got.body, confidential) {
		t.Error("another user got the draft")
	}
	again := v.signIn(asked, admin, "a slip of the finger").want(http.StatusForbidden)
	if back := v.signIn(again, admin, password).shows("password was not kept").form("/-/new"); back.Get("title") != confidential {
		t.Errorf("after a wrong password, the form came back as %v", back)
	}
}

func TestAnEndedSignInIsExplainedWhereNothingCanBeKept(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	v := s.signedIn(admin)
	tooLong := v.get("/-/new").form("/-/new")
	tooLong.Set("title", strings.Repeat("x", 300<<10))
	s.signedIn(admin) // sets the password again, which ends the other sign-in

	v.follow(v.get("/-/links")).shows("Your sign-in has ended.")
	v.follow(v.post("/-/new", tooLong)).shows("nothing was changed")
	v.header.Set("Referer", s.url+"/-/settings/password")
	got := v.post("/-/settings/password", url.Values{"current_password": {password}, "password": {password}})
	if next := must(got.Location()).Query().Get("next"); next != "/-/settings/password" {
		t.Errorf("signing in leads to %q", next)
	}
	v.follow(got).shows("nothing was changed")
	if first := s.stranger(); strings.Contains(first.follow(first.get("/-/links")).text(), "has ended") {
		t.Error("someone who never signed in is told that their sign-in has ended")
	}
}
