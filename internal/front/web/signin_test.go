package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
)

func TestTheSessionCookieIsAsStrictAsTheBaseURLAllows(t *testing.T) {
	t.Parallel()
	for base, want := range map[string]http.Cookie{
		"https://sho.example":   {Name: "__Host-shorthop_session", Path: "/", Secure: true},
		"https://sho.example/s": {Name: "__Secure-shorthop_session", Path: "/s", Secure: true},
		"http://sho.example":    {Name: "shorthop_session", Path: "/"},
	} {
		s := newSite(t, siteOptions{base: base})
		got := s.stranger().post("/-/password", url.Values{"token": {s.passwordToken(admin)}, "password": {password}}).Cookies()[0]
		if got.Name != want.Name || got.Path != want.Path || got.Secure != want.Secure || !got.HttpOnly || got.SameSite != http.SameSiteLaxMode || got.Domain != "" {
			t.Errorf("under %s the cookie is %s", base, got)
		}
	}
}

func TestSignInLeadsBackToThePageAndNowhereElse(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.signedIn(admin)
	const wanted = "/-/new?url=https%3A%2F%2Fexample.com%2Fa"
	asked := must(s.stranger().get(wanted).want(http.StatusSeeOther).Location()).Query().Get("next")

	for next, want := range map[string]string{
		asked:                     wanted,
		"https://other.example/":  "/-/new",
		"//other.example/-/":      "/-/new",
		"/abc1234":                "/-/new",
		"/-/../abc1234":           "/-/new",
		"/-/%2e%2e/abc1234":       "/-/new",
		`/-/\other.example`:       "/-/new",
		"/-/links?\r\nRefresh: 0": "/-/new",
	} {
		got := s.stranger().post("/-/sign-in", url.Values{"name": {admin}, "password": {password}, "next": {next}})
		if location := got.want(http.StatusSeeOther).Header.Get("Location"); location != basePath+want {
			t.Errorf("next=%q leads to %q", next, location)
		}
	}
}

func TestWrongPasswordsKeepTheNameAndAreLimited(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	form := url.Values{"name": {"someone"}, "password": {"a guess"}}
	got := s.stranger().post("/-/sign-in", form).want(http.StatusForbidden).shows("The name or the password is wrong.")
	if kept := got.form("/-/sign-in"); kept.Get("name") != "someone" || kept.Get("password") != "" {
		t.Errorf("the form comes back with %v", kept)
	}
	for range 50 {
		if got = s.stranger().post("/-/sign-in", form); got.StatusCode != http.StatusForbidden {
			break
		}
	}
	if got.want(http.StatusTooManyRequests).Header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
}

func TestAnInvitedUserJoinsAndADisabledOneIsSignedOut(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	boss, guest := s.signedIn(admin), s.stranger()
	invitation := textOf(boss.post("/-/admin/invitations", url.Values{"role": {"viewer"}, "team": {admin}}).byID("secret"))
	form := guest.get(strings.TrimPrefix(invitation, s.Domains.Base().String())).want(http.StatusOK).form("/-/join")
	form.Set("name", "guest")
	form.Set("password", password)
	guest.post("/-/join", form).want(http.StatusSeeOther)
	guest.get("/-/links").want(http.StatusOK).shows("guest", "No links yet")

	if user := must(s.Auth.User(t.Context(), auth.System, "guest")); user.Role != auth.Viewer || user.Team != s.admin().Team {
		t.Errorf("the guest is %+v", user)
	}
	boss.follow(boss.post("/-/admin/user?user=guest", url.Values{"role": {"viewer"}, "disabled": {"on"}}))
	guest.get("/-/links").want(http.StatusSeeOther)
}

func TestAnUncleanPathDoesNotLoseTheBasePath(t *testing.T) {
	t.Parallel()
	v := newSite(t, siteOptions{}).stranger()
	v.get("/-//links").want(http.StatusNotFound)
	if location := v.get("/-").Header.Get("Location"); location != basePath+"/-/new" {
		t.Errorf("/- leads to %q", location)
	}
}

func TestPagesAreLockedDownAndAssetsAreCached(t *testing.T) {
	t.Parallel()
	v := newSite(t, siteOptions{}).stranger()
	for _, path := range []string{"/-/sign-in", "/-/nowhere"} {
		header := v.get(path).Header
		policy := header.Get("Content-Security-Policy")
		if !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") ||
			header.Get("Cache-Control") != "private, no-store, stale-if-error=0" || header.Get("Referrer-Policy") != "same-origin" {
			t.Errorf("%s has the headers %v", path, header)
		}
	}

	var style string
	for node := range v.get("/-/sign-in").document().Descendants() {
		if attr(node, "rel") == "stylesheet" {
			style = strings.TrimPrefix(attr(node, "href"), basePath)
		}
	}
	if got := v.get(style).want(http.StatusOK); !got.Uncompressed || !strings.Contains(got.Header.Get("Cache-Control"), "immutable") {
		t.Errorf("%s came compressed: %t, with %v", style, got.Uncompressed, got.Header)
	}
	if got := v.get(style + "0").want(http.StatusOK); got.Header.Get("Cache-Control") != "private, no-store, stale-if-error=0" {
		t.Error("an asset can be cached under another release's address")
	}
}
