package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
)

func TestOpenInvitationsShowTheirSenderTheirNoteAndThePresentTeam(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addUser("deputy", auth.Admin, "sales")
	v := s.signedIn("deputy")
	form := url.Values{"team": {"sales"}, "role": {"viewer"}}
	var page answer
	for _, note := range []string{"Ada", "<b>Grace</b>"} {
		form.Set("note", note)
		page = v.post("/-/admin/invitations", form).want(http.StatusOK)
		if form = page.form("/-/admin/invitations"); form.Get("team") != "sales" || form.Get("role") != "viewer" || form.Get("note") != "" {
			t.Errorf("the form comes back with %v", form)
		}
	}
	must(s.Auth.RenameTeam(t.Context(), auth.System, "sales", "growth"))
	v.get("/-/admin/users").shows("growth Viewer For Ada · Made by deputy", "growth Viewer For <b>Grace</b> · Made by deputy").hides("sales")
	join := strings.TrimPrefix(textOf(page.byID("secret")), s.Domains.Base().String())
	s.stranger().get(join).shows("to the team growth").hides("Grace", "You are signed in")
}

func TestJoiningTakesATypographicApostropheAndSaysWhoIsSignedIn(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	token := must(s.Auth.Invite(t.Context(), s.admin(), auth.InvitationDraft{})).Token
	s.signedIn(admin).get("/-/join?token=" + token).shows("You are signed in as admin.")

	v := s.stranger()
	v.follow(v.post("/-/join", url.Values{"token": {token}, "name": {"Pat O’Brien"}, "password": {password}})).shows("Pat O'Brien")
	for _, name := range []string{"Pat O’Brien", "Pat O'Brien"} {
		s.stranger().post("/-/sign-in", url.Values{"name": {name}, "password": {password}}).want(http.StatusSeeOther)
	}
}

func TestNoRefusedFormWritesAUsersPasswordBack(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	v := s.signedIn(admin)
	invitation := must(s.Auth.Invite(t.Context(), s.admin(), auth.InvitationDraft{})).Token
	v.post("/-/join", url.Values{"token": {invitation}, "name": {"a/b"}, "password": {password}}).want(http.StatusBadRequest).hides(password)
	v.post("/-/password", url.Values{"token": {s.passwordToken(admin)}, "password": {"2-short"}}).want(http.StatusBadRequest).hides("2-short")
	v.post("/-/settings/password", url.Values{"current_password": {password}, "password": {"2-short"}}).want(http.StatusBadRequest).hides(password, "2-short")
}

func TestAPasswordLinkIsListedUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addUser("ada", auth.Member, "")
	v := s.signedIn(admin)
	link := strings.TrimPrefix(textOf(v.post("/-/admin/user/password-link?user=ada", nil).byID("secret")), s.Domains.Base().String())
	s.stranger().get(link).want(http.StatusOK)
	v.get("/-/admin/users").shows("For ada Made by admin")

	id := must(s.Auth.PasswordLinks(t.Context(), auth.System))[0].ID
	v.follow(v.post("/-/admin/password-links/revoke", url.Values{"id": {id}})).shows("is revoked").hides("Open password links")
	s.stranger().get(link).want(http.StatusGone)
}
