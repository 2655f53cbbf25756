package web_test

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/abuse"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/link"
)

// notes checks the notice at the top of the page.
func (a answer) notes(tone, text string) {
	a.t.Helper()
	if notice := a.byID("notice"); attr(notice, "class") != "notice "+tone || !strings.Contains(textOf(notice), text) {
		a.t.Errorf("got the %s %q, want the notice %s %q", attr(notice, "class"), textOf(notice), tone, text)
	}
}

func (s *site) report(l link.Link) {
	check(s.t, s.Abuse.FileReport(s.t.Context(), netip.IPv6Loopback(), s.Domains.ShortURL(l.Key), ""))
}

func TestAFormSentTwiceClaimsSuccessOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	ctx, boss := t.Context(), s.admin()
	s.report(s.addLink(boss, "menu", link.Options{URL: "https://example.com/"}))
	key := must(s.Auth.CreateKey(ctx, boss, auth.KeyDraft{})).ID
	block := must(s.Abuse.AddBlock(ctx, boss, abuse.Block{Pattern: "spam.example"})).ID
	invitation := must(s.Auth.Invitation(ctx, must(s.Auth.Invite(ctx, boss, auth.InvitationDraft{Role: auth.Member})).Token)).ID
	report := must(s.Abuse.Reports(ctx, boss))[0].ID

	v := s.signedIn(admin)
	for _, c := range []struct{ action, form, first, second string }{
		{"/-/settings/keys/revoke", "id=" + key, "The key is revoked.", "revoked already"},
		{"/-/settings/token", "", "token is set", "already have a token"},
		{"/-/settings/token/revoke", "", "token is revoked", "nothing was revoked"},
		{"/-/admin/blocks/remove", "id=" + block, "The block is removed.", "no such block"},
		{"/-/admin/invitations/revoke", "id=" + invitation, "is revoked", "no longer open"},
		{"/-/admin/reports/dismiss", "id=" + report, "is dismissed", "no such report"},
		{"/-/links", "link=0/menu&do=tag&tags=new", "Tagged 1 link.", "unchanged: already tagged."},
		{"/-/links", "link=0/menu&do=delete", "Deleted 1 link.", "unchanged: already deleted."},
		{"/-/links", "link=0/menu&do=restore", "Undeleted 1 link.", "unchanged: not deleted."},
		{"/-/admin/take-down", "link=0/menu", "is taken down", "was already taken down"},
		{"/-/admin/reinstate", "link=0/menu", "is reinstated", "was not taken down"},
		{"/-/admin/user/links?user=admin", "do=take-down", "Took down 1 link.", "No link needed changing."},
		{"/-/admin/user/links?user=admin", "do=reinstate", "Reinstated 1 link.", "No link needed changing."},
	} {
		form := must(url.ParseQuery(c.form))
		v.follow(v.post(c.action, form)).notes("good", c.first)
		v.follow(v.post(c.action, form)).notes("warn", c.second)
	}

	must(s.Abuse.TakeDown(ctx, boss, s.stored("menu").Key, ""))
	check(t, s.Links.Delete(ctx, boss, s.stored("menu").Key))
	v.follow(v.post("/-/admin/reinstate", url.Values{"link": {"0/menu"}})).notes("warn", "but the link is deleted")
}

func TestRevokingAnAcceptedInvitationSaysWhoAcceptedIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	token := must(s.Auth.Invite(t.Context(), s.admin(), auth.InvitationDraft{Role: auth.Admin})).Token
	id := must(s.Auth.Invitation(t.Context(), token)).ID
	must(s.Auth.Accept(t.Context(), token, "Robin", password))
	v := s.signedIn(admin)
	v.follow(v.post("/-/admin/invitations/revoke", url.Values{"id": {id}})).notes("warn", "“Robin” has already accepted")
}

func TestPagesFollowTheBlocklistBeforeAnyRescan(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.report(s.addLink(s.admin(), "menu", link.Options{URL: "https://spam.example/"}))
	v := s.signedIn(admin)
	expect := func(blocked bool) {
		t.Helper()
		for _, path := range []string{"/-/new", "/-/links", "/-/link?code=menu", "/-/admin/reports"} {
			if got := strings.Contains(v.get(path).want(http.StatusOK).text(), "Blocked"); got != blocked {
				t.Errorf("%s says blocked: %t, want %t", path, got, blocked)
			}
		}
	}
	must(s.Abuse.AddBlock(t.Context(), s.admin(), abuse.Block{Pattern: "spam.example"}))
	expect(true)
	check(t, s.Links.Rescreen(t.Context(), s.stored("menu").Key))
	check(t, s.Abuse.RemoveBlock(t.Context(), s.admin(), "spam.example"))
	expect(false)
}

func TestTheQueueShowsWhatBecameOfAReportedLink(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	ctx, v := t.Context(), s.signedIn(admin)
	l := s.addLink(s.admin(), "menu", link.Options{URL: "https://then.example/", Rules: []link.Rule{{URL: "https://rule.example/", Devices: []string{"mobile"}}}})
	s.report(l)
	must(s.Links.Edit(ctx, s.admin(), l.Key, link.Patch{Options: link.Options{URL: "https://now.example/"}}))
	v.get("/-/admin/reports").shows("Leads to now.example", "for visitors on Mobile has the target rule.example", "it led to then.example")

	check(t, s.Links.Delete(ctx, s.admin(), l.Key))
	v.get("/-/admin/reports").shows("Deleted", "then.example")
	check(t, s.Links.Purge(ctx, s.stored("menu")))
	if got := v.get("/-/admin/reports").shows("purged"); strings.Contains(got.body, "then.example") {
		t.Error("the target outlasts the purge")
	}
}

func TestAServiceAccountsPageMarksAKeyFromAFormerAdmin(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addUser("bot", auth.Member, "")
	must(s.Auth.CreateKey(t.Context(), s.addUser("deputy", auth.Admin, ""), auth.KeyDraft{User: "bot"}))
	v := s.signedIn(admin)
	v.follow(v.post("/-/admin/user?user=deputy", url.Values{"role": {"member"}}))
	v.get("/-/admin/user?user=bot").shows("by deputy", "A former admin has seen this key", "This is a service account")
}
