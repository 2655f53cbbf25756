package web_test

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/abuse"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/share"
	"github.com/shorthop/shorthop/internal/stats/statstest"
)

// confidential is in everything that belongs to the team "sales".
const confidential = "top-secret"

// Who tries each route. The viewer and the member are in sales; the outsider is a member of another team.
const (
	stranger = "stranger"
	outsider = "outsider"
	viewer   = "viewer"
	member   = "member"
	admin    = auth.AdminName

	// These three are members of another team, which is their default.
	guestViewer = "guest viewer" // and a viewer of sales
	guestMember = "guest member" // and a member of sales
	removed     = "removed"      // and was a member of sales until a moment ago
)

var (
	everyone    = slices.Concat([]string{stranger}, anyUser)
	anyUser     = slices.Concat(anyWriter, []string{viewer})
	anyWriter   = []string{outsider, removed, guestViewer, guestMember, member, admin}
	salesReads  = []string{viewer, guestViewer, guestMember, member, admin}
	salesWrites = []string{guestMember, member, admin}
	adminOnly   = []string{admin}
)

// attempt is a request to a route, and who may make it.
type attempt struct {
	route   string
	query   string
	form    string
	allowed []string
}

func accessTable(s *site) []attempt {
	ctx := s.t.Context()
	maker := s.addUser(member, auth.Member, "sales")
	s.addUser(viewer, auth.Viewer, "sales")
	s.addUser(outsider, auth.Member, "")
	s.addUser("spare", auth.Member, "")
	for _, name := range []string{guestViewer, guestMember, removed} {
		s.addUser(name, auth.Member, "elsewhere")
	}
	s.join("sales", guestViewer, auth.Viewer)
	s.join("sales", guestMember, auth.Member)
	s.join("sales", admin, auth.Viewer) // which takes nothing from an admin
	for _, alias := range []string{"plan", "doomed", "reported"} {
		l := s.addLink(maker, alias, link.Options{URL: "https://example.com/" + confidential, Title: confidential, Tags: []string{confidential}})
		statstest.Load(s.t, s.clicks, click.Click{At: time.Now().UTC(), Link: l.Key, Team: l.Team, Referrer: confidential + ".example"})
	}
	must(s.Links.Edit(ctx, maker, s.stored("reported").Key, link.Patch{Options: link.Options{ExternalID: "1"}}))
	key := func() string { return must(s.Auth.CreateKey(ctx, maker, auth.KeyDraft{Name: confidential})).ID }
	invite := func() string {
		return must(s.Auth.Invite(ctx, s.admin(), auth.InvitationDraft{Role: auth.Viewer, Team: "guests"})).Token
	}
	check(s.t, s.Abuse.FileReport(ctx, netip.IPv6Loopback(), s.Domains.ShortURL(s.stored("reported").Key), confidential))
	report := must(s.Abuse.Reports(ctx, auth.System))[0].ID
	block := must(s.Abuse.AddBlock(ctx, auth.System, abuse.Block{Pattern: "spam.example", Reason: confidential})).ID
	invitation, reset := invite(), s.passwordToken("spare")
	invitationID := must(s.Auth.Invitation(ctx, invite())).ID
	s.addLink(maker, "open", link.Options{URL: "https://example.com/" + confidential, Tags: []string{confidential, "open"}})
	s.token = strings.TrimPrefix(s.share(maker, share.Draft{Code: "open"}), share.Path)
	revocable := must(s.Shares.Create(ctx, maker, share.Draft{Tag: confidential})).ID
	hook := "id=" + s.addWebhook(maker, "/"+confidential)

	return []attempt{
		{"GET /-/assets/{name}", "", "", everyone},
		{"GET /-/share/{token}", "code=plan&team=sales&tag=" + confidential, "", everyone},
		{"GET /-/share/{token}/csv", "code=plan&team=sales&tag=" + confidential, "", everyone},
		{"GET /-/link/history", "code=plan", "", salesReads},
		{"POST /-/link/revert", "code=reported", "version=1&if_version=2", salesWrites},
		{"GET /-/admin/audit", "", "", adminOnly},
		{"GET /-/admin/audit.csv", "", "", adminOnly},
		{"GET /-/docs", "", "", everyone},
		{"GET /-/report", "link=" + baseURL + "/plan", "", everyone},
		{"POST /-/report", "", "short_url=" + baseURL + "/plan", everyone},
		{"GET /-/sign-in", "", "", everyone},
		{"POST /-/sign-in", "", "name=member&password=wrong", nil},
		{"GET /-/password", "token=" + reset, "", everyone},
		{"GET /-/password", "token=guess", "", nil},
		{"POST /-/password", "", "token=guess&password=" + password, nil},
		{"GET /-/join", "token=" + invitation, "", everyone},
		{"GET /-/join", "token=guess", "", nil},
		{"POST /-/join", "", "token=guess&name=guest&password=" + password, nil},
		{"GET /-/sso", "", "", everyone},
		{"GET /-/sso", "join=guess", "", nil},
		{"GET /-/sso/callback", "state=guess&code=guess", "", nil},
		{"POST /-/settings/sso/undo", "user=spare", "", nil}, // only for a joined user, about themselves

		{"GET /{$}", "", "", anyUser},
		{"GET /-/{$}", "", "", anyUser},
		{"GET /-/new", "", "", anyUser},
		{"GET /-/new", "team=sales", "", salesReads},
		{"POST /-/new", "", "url=example.com", anyWriter},
		{"POST /-/new", "", "url=example.com&team=sales", salesWrites},
		{"POST /-/new", "", "url=example.com&team=(none)", adminOnly},
		{"GET /-/new/list", "team=sales", "", salesWrites},
		{"POST /-/new/list", "", "list=example.com&team=sales", salesWrites},
		{"GET /-/links", "q=top", "", anyUser},
		{"GET /-/links", "team=sales", "", salesReads},
		{"GET /-/links", "team=(none)", "", adminOnly},
		{"GET /-/links", "team=(all)", "", adminOnly},
		{"GET /-/links", "q=" + baseURL + "/plan", "", anyUser},
		{"GET /-/links", "team=sales&sort=clicks", "", salesReads},
		{"GET /-/tags.json", "", "", anyUser},
		{"GET /-/tags.json", "team=sales", "", salesReads},
		{"GET /-/link", "code=plan", "", salesReads},
		{"GET /-/link/qr", "code=plan", "", salesReads},
		{"GET /-/link.csv", "code=plan", "", salesReads},
		{"GET /-/stats", "", "", anyUser},
		{"GET /-/stats", "team=sales", "", salesReads},
		{"GET /-/stats.csv", "", "", anyUser},
		{"GET /-/stats.csv", "team=sales", "", salesReads},
		{"GET /-/shares", "", "", anyUser},
		{"GET /-/shares", "team=sales", "", salesReads},
		{"GET /-/shares", "code=plan", "", salesReads},
		{"POST /-/shares", "code=plan", "", salesWrites},
		{"POST /-/shares", "team=sales&tag=open", "expires_at=7", salesWrites},
		{"POST /-/shares/revoke", "", "id=" + revocable, salesWrites},
		{"GET /-/link/edit", "code=plan", "", salesWrites},
		{"POST /-/link/edit", "code=plan", "url=example.com/" + confidential + "/2", salesWrites},
		{"POST /-/links", "", "link=0/plan&do=tag&tags=new", salesWrites},
		{"POST /-/links", "", "link=0/doomed&do=delete", salesWrites},
		{"GET /-/links", "team=sales&deleted=1", "", salesReads},
		{"POST /-/links", "", "link=0/doomed&do=restore", salesWrites},
		{"POST /-/links", "", "link=0/plan&do=untag&tags=new", salesWrites},
		{"GET /-/tags", "team=sales", "", salesReads},
		{"GET /-/tag", "team=sales&tag=open", "", salesWrites},
		{"POST /-/tag", "team=sales&tag=open", "name=renamed", salesWrites},
		{"POST /-/tag", "team=sales&tag=renamed", "do=remove", salesWrites},
		{"GET /-/links/move", "team=sales", "", salesWrites},
		{"POST /-/links", "", "link=0/doomed&do=move&to=spare", adminOnly},
		{"POST /-/links/move", "team=spare", "to=sales", adminOnly},

		{"POST /-/settings/team", "", "team=sales", salesReads},
		{"GET /-/settings/keys", "user=member", "", anyUser},
		{"POST /-/settings/keys", "", "name=mine", anyWriter},
		{"POST /-/settings/keys", "", "name=mine&team=sales", slices.Concat(salesWrites, []string{guestViewer})},
		{"POST /-/settings/keys/revoke", "", "id=" + key(), []string{member, admin}},
		{"GET /-/settings/password", "", "", anyUser},
		{"GET /-/settings/tools", "", "", anyUser},
		{"POST /-/settings/sharex", "", "", anyWriter},
		{"POST /-/settings/token/revoke", "", "", anyWriter},
		{"POST /-/settings/token", "", "team=sales", salesWrites},
		{"POST /-/settings/token/revoke", "", "", slices.Concat(salesWrites, anyWriter)},
		{"POST /-/settings/token", "", "", anyWriter},
		{"GET /-/settings/webhooks", "", "", anyUser},
		{"GET /-/settings/webhooks", "team=sales", "", salesReads},
		{"POST /-/settings/webhooks", "team=sales", "url=http://127.0.0.1:9&events=link.created", salesWrites},
		{"POST /-/settings/webhooks", "", "url=http://127.0.0.1:9&events=report.created", adminOnly},
		{"GET /-/settings/webhook", hook, "", salesReads},
		{"POST /-/settings/webhook/test", hook, "", salesWrites},
		{"POST /-/settings/webhook", hook, "url=http://127.0.0.1:9&events=link.updated", salesWrites},
		{"POST /-/settings/webhook/switch", hook, "enabled=false", salesWrites},
		{"POST /-/settings/webhook/secret", hook, "", salesWrites},
		{"POST /-/settings/webhook/delete", hook, "", salesWrites},
		{"GET /-/settings/transfer", "", "", anyUser},
		{"POST /-/settings/import", "", "", adminOnly},
		{"GET /-/settings/export", "", "", anyUser},
		{"GET /-/settings/export", "team=sales", "", salesReads},

		{"GET /-/admin/users", "", "", adminOnly},
		{"POST /-/admin/invitations", "", "role=admin", adminOnly},
		{"POST /-/admin/invitations/revoke", "", "id=" + invitationID, adminOnly},
		{"POST /-/admin/password-links/revoke", "", "id=" + must(s.Auth.CreatePasswordLink(ctx, s.admin(), "spare")).ID, adminOnly},
		{"GET /-/admin/user", "user=member", "", adminOnly},
		{"POST /-/admin/user", "user=spare", "role=admin", adminOnly},
		{"POST /-/admin/user/password-link", "user=member", "", adminOnly},
		{"POST /-/admin/user/team", "user=spare", "team=sales&role=member", adminOnly},
		{"POST /-/admin/user/team/default", "user=spare&team=sales", "", adminOnly},
		{"POST /-/admin/user/team/remove", "user=spare&team=sales", "", adminOnly},
		{"POST /-/admin/user/sso", "user=spare", "subject=new", adminOnly},
		{"POST /-/admin/user/sso/undo", "user=spare", "", adminOnly},
		{"POST /-/admin/user/key", "user=member", "name=theirs", adminOnly},
		{"POST /-/admin/user/key/revoke", "user=member", "id=" + key(), adminOnly},
		{"GET /-/admin/teams", "", "", adminOnly},
		{"POST /-/admin/teams", "", "name=new", adminOnly},
		{"POST /-/admin/teams/rename", "team=sales", "name=growth", adminOnly},
		{"GET /-/admin/domains", "", "", adminOnly},
		{"POST /-/admin/domains", "", "host=go.example", adminOnly},
		{"POST /-/admin/domains/edit", "host=go.example", "root_url=example.com", adminOnly},
		{"GET /-/admin/domain", "host=go.example", "", adminOnly},
		{"POST /-/admin/domain", "host=go.example", "name=Acme", adminOnly},
		{"POST /-/admin/domain/logo", "host=go.example", "", adminOnly},
		{"POST /-/admin/domains/retire", "", "host=go.example", adminOnly},
		{"POST /-/admin/domains/remove", "", "host=go.example", adminOnly},
		{"GET /-/admin/blocks", "", "", adminOnly},
		{"POST /-/admin/blocks", "", "pattern=bad.example", adminOnly},
		{"POST /-/admin/blocks/remove", "", "id=" + block, adminOnly},
		{"GET /-/admin/reports", "", "", adminOnly},
		{"POST /-/admin/reports/dismiss", "", "id=" + report, adminOnly},
		{"POST /-/admin/take-down", "", "link=0/plan", adminOnly},
		{"POST /-/admin/reinstate", "", "link=0/plan", adminOnly},
		{"POST /-/admin/user/links", "user=member", "do=take-down", adminOnly},

		// All that a viewer can change is their own password and default team, and whether they are signed in.
		{"POST /-/settings/password", "", "current_password=" + password + "&password=another long password", anyUser},
		{"POST /-/sign-out", "", "", anyUser},
	}
}

func TestOnlyAdminsReachAnotherTeamAndViewersChangeNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{sso: true})
	table := accessTable(s)
	visitors := map[string]*visitor{stranger: s.stranger()}
	for _, name := range anyUser {
		visitors[name] = s.signedIn(name)
	}
	for _, route := range s.Routes() {
		if route != "/" && !slices.ContainsFunc(table, func(a attempt) bool { return a.route == route }) {
			t.Errorf("the table has no row for %s", route)
		}
	}

	for _, try := range table {
		for _, name := range everyone {
			if !slices.Contains(try.allowed, name) {
				try.mustFail(t, name, visitors[name])
			}
		}
		for _, name := range try.allowed {
			if changes := try.mustWork(t, name, visitors[name]); changes {
				break // what it changed is used up
			}
		}
	}
}

func (try attempt) make(t *testing.T, name string, v *visitor) (got answer, changed bool) {
	t.Helper()
	method, path, _ := strings.Cut(try.route, " ")
	path = strings.NewReplacer("{$}", "", "{name}", "app.css", "{token}", v.site.token).Replace(path) + "?" + try.query
	if name == removed {
		v.site.join("sales", removed, auth.Member)
		v.get("/-/links?team=sales").want(http.StatusOK) // so that the node has their rights cached
		must(v.site.Auth.RemoveMember(t.Context(), auth.System, "sales", removed))
	}
	before := v.site.state()
	switch {
	case method == http.MethodGet:
		got = v.get(path)
	case strings.HasPrefix(path, importPath):
		got = v.upload(nil, "url\nhttps://example.com/imported\n")
	case strings.HasPrefix(path, logoPath):
		got = v.uploadLogo("go.example", disc())
	default:
		got = v.post(path, must(url.ParseQuery(try.form)))
	}
	if !slices.Contains(salesReads, name) && strings.Contains(got.body, confidential) {
		t.Errorf("%+v shows the %s what belongs to another team", try, name)
	}
	return got, !slices.Equal(before, v.site.state())
}

func (try attempt) mustFail(t *testing.T, name string, v *visitor) {
	t.Helper()
	got, changed := try.make(t, name, v)
	refused := got.StatusCode == http.StatusForbidden || got.StatusCode == http.StatusGone ||
		name == stranger && strings.HasPrefix(got.Header.Get("Location"), basePath+"/-/sign-in")
	if !refused || changed {
		t.Errorf("%+v by the %s: status %d, changed something: %t", try, name, got.StatusCode, changed)
	}
}

// mustWork proves that the request is sound, so that the others were refused for who they are.
func (try attempt) mustWork(t *testing.T, name string, v *visitor) (changes bool) {
	t.Helper()
	changes = strings.HasPrefix(try.route, http.MethodPost)
	got, changed := try.make(t, name, v)
	turnedAway := !changes && strings.Contains(got.Header.Get("Location"), "/-/sign-in")
	if got.StatusCode >= http.StatusBadRequest || turnedAway || changed != changes {
		t.Errorf("%+v by the %s: status %d, changed something: %t. The page says: %s", try, name, got.StatusCode, changed, got.text())
	}
	return changes
}

func TestNoFormIsTakenFromAnotherSite(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	table, v := accessTable(s), s.signedIn(admin)
	for _, header := range []http.Header{
		{"Sec-Fetch-Site": {"cross-site"}},
		{"Sec-Fetch-Site": {"same-site"}},
		{"Origin": {"https://other.example"}},
		{"Origin": {"null"}},
	} {
		v.header = header
		for _, try := range table {
			if strings.HasPrefix(try.route, http.MethodPost) {
				try.mustFail(t, admin, v)
			}
		}
	}
	v.header = http.Header{"Origin": {"http://sho.example"}} // behind a proxy that rewrites Host
	v.post("/-/new", url.Values{"url": {"example.com"}}).want(http.StatusOK)
}
