package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/sso"
	"github.com/shorthop/shorthop/internal/sso/ssotest"
)

// leave follows a link that starts a single sign-on, and returns the path that the provider sends the visitor back to.
func (v *visitor) leave(start string, person ssotest.Claims) string {
	s := v.site
	s.provider.SignsIn(person)
	page := v.get(strings.TrimPrefix(start, s.Domains.Base().String())).want(http.StatusSeeOther).Header.Get("Location")
	return strings.TrimPrefix(s.provider.Approve(page).String(), s.Domains.Base().String())
}

func (v *visitor) signOn(start string, person ssotest.Claims) answer {
	return v.get(v.leave(start, person))
}

func TestASingleSignOnLeadsBackToThePageWithACookieOfTwelveHours(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{sso: true})
	ada := ssotest.Person("ada", "staff")
	for next, want := range map[string]string{
		"/-/links?q=a+b":                       "/-/links?q=a+b",
		"//other.example/-/":                   "/-/new",
		"/-/new?" + strings.Repeat("%41", 999): "/-/new", // too long for a cookie
	} {
		v := s.stranger()
		callback := v.leave(v.get("/-/sign-in?next="+url.QueryEscape(next)).link("Sign in with single sign-on"), ada)
		s.stranger().get(callback).want(http.StatusForbidden).shows("another tab or browser")
		v.get(sso.CallbackPath + "?state=wrong").want(http.StatusForbidden)

		got := v.get(callback)
		lives := map[string]int{}
		for _, cookie := range got.Cookies() {
			lives[cookie.Name] = cookie.MaxAge
		}
		if location := got.Header.Get("Location"); location != basePath+want || lives["shorthop_session"] != 12*60*60 || lives["shorthop_sso"] >= 0 {
			t.Errorf("next=%.30q leads to %q, with the cookies %v", next, location, lives)
		}
		v.follow(got).shows("ada")
	}
}

func TestTheAttemptsCookieIsGuardedLikeTheSessions(t *testing.T) {
	t.Parallel()
	got := newSite(t, siteOptions{base: "https://sho.example", sso: true}).stranger().get(sso.StartPath).Cookies()[0]
	if got.Name != "__Host-shorthop_sso" || !got.Secure || !got.HttpOnly || got.SameSite != http.SameSiteLaxMode || got.MaxAge != 15*60 {
		t.Errorf("the cookie is %s", got)
	}
}

func TestARefusedPersonIsToldWhyInPlainText(t *testing.T) {
	t.Parallel()
	v := newSite(t, siteOptions{sso: true}).stranger()
	v.signOn(sso.StartPath, ssotest.Person("<b>eve</b>", "<i>visitors</i>")).want(http.StatusForbidden).
		shows("You are in no group", "Subject: id-<b>eve</b>", "Groups: <i>visitors</i>").hides("<b>", "<i>")
	v.get("/-/links").want(http.StatusSeeOther)
}

func TestANameClashOffersAJoinOrASeparateAccount(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{sso: true})
	s.addUser("ada", auth.Member, "")
	ada, namesake := ssotest.Person("ada", "staff"), ssotest.Claims{"sub": "2", "preferred_username": "ada", "groups": "staff"}

	v := s.stranger()
	clash := v.signOn(sso.StartPath, namesake).want(http.StatusConflict).shows("already has your name")
	v.follow(v.signOn(clash.link("It is not mine: make a separate account"), namesake)).shows("ada-")
	v.get("/-/settings/password").shows("as the subject 2").hides("Undo the join", "Current password")

	v = s.signedIn("ada")
	join := v.get("/-/settings/password").link("Join with single sign-on")
	v.signOn(join, namesake).want(http.StatusConflict).shows("Nothing was joined", "joined to the account “ada-")
	v.follow(v.signOn(join, ada)).shows("Your account is joined", "as the subject id-ada", "Undo the join")
	credentials := url.Values{"name": {"ada"}, "password": {password}}
	s.stranger().post("/-/sign-in", credentials).want(http.StatusUnprocessableEntity).shows("uses no password")

	v.follow(v.post("/-/settings/sso/undo", nil)).shows("The join is undone")
	v.post("/-/sign-in", credentials).want(http.StatusSeeOther)
}

func TestAJoinBelongsToTheSessionThatBeganIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{sso: true})
	s.addUser("ada", auth.Member, "")
	s.addUser("grace", auth.Member, "")
	v := s.signedIn("ada")
	join := v.get("/-/settings/password").link("Join with single sign-on")
	s.signedIn("grace").get(strings.TrimPrefix(join, s.Domains.Base().String())).want(http.StatusForbidden)

	callback := v.leave(join, ssotest.Person("ada", "staff"))
	v.post("/-/sign-in", url.Values{"name": {"grace"}, "password": {password}}).want(http.StatusSeeOther)
	v.get(callback).want(http.StatusForbidden).shows("nothing was joined")
	for _, user := range must(s.Auth.Users(t.Context(), auth.System)) {
		if user.Identity.Subject != "" {
			t.Errorf("%s is joined", user.Name)
		}
	}
}

func TestUnderSSOOnlyAnAdminJoinsAccountsAndNoPageOffersAPassword(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{sso: true, ssoOnly: true})
	s.addUser("ada", auth.Member, "")
	boss, v := s.signedIn(admin), s.stranger()
	v.get("/-/sign-in").shows("Sign in as admin")
	boss.get("/-/admin/users").hides("Make an invitation")
	boss.get("/-/admin/user?user=ada").hides("Make a password link")
	boss.get("/-/settings/password").shows("Change your password").hides("Join with")

	ada := ssotest.Person("ada", "staff")
	subject := textOf(v.signOn(sso.StartPath, ada).hides("its password").byID("subject"))
	boss.post("/-/admin/user/sso?user=ada", nil).want(http.StatusBadRequest).shows("A subject is one line")
	boss.follow(boss.post("/-/admin/user/sso?user=ada", url.Values{"subject": {subject + " "}})).shows("Joined to the subject id-ada")
	v.follow(v.signOn(sso.StartPath, ada)).shows("ada")
	boss.follow(boss.post("/-/admin/user/sso/undo?user=ada", nil)).shows("The join is undone")
	v.get("/-/links").want(http.StatusSeeOther)
}

func TestWhatWasTypedComesBackAfterASingleSignOnInAnotherTab(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{sso: true})
	v, ada := s.stranger(), ssotest.Person("ada", "staff")
	form := v.follow(v.signOn(sso.StartPath, ada)).form("/-/new")
	form.Set("url", "https://example.com/typed")
	v.post("/-/sign-out", nil)

	const resume = "/-/sign-in?resume=1"
	ended := v.post("/-/new", form).want(http.StatusForbidden)
	early := v.post(resume, ended.form(resume)).want(http.StatusForbidden).shows("not signed in yet")
	v.signOn(early.link("Single sign-on, in a new tab"), ada).want(http.StatusSeeOther)
	if got := v.post(resume, early.form(resume)).want(http.StatusOK).form("/-/new"); got.Get("url") != form.Get("url") || len(s.allLinks()) != 0 {
		t.Errorf("the form comes back with %v, and there are %d links", got, len(s.allLinks()))
	}
}

func TestWithoutAProviderThereIsNoSingleSignOn(t *testing.T) {
	t.Parallel()
	v := newSite(t, siteOptions{}).stranger()
	v.get("/-/sign-in").hides("sign-on")
	v.get(sso.StartPath).want(http.StatusNotFound)
	v.get(sso.CallbackPath).want(http.StatusNotFound)
}
