package web_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/front/web/browsertest"
	"github.com/shorthop/shorthop/internal/share"
	"github.com/shorthop/shorthop/internal/sso"
	"github.com/shorthop/shorthop/internal/sso/ssotest"
)

var screenshots = flag.String("screenshots", "", "save a picture of every page, at both widths and in both themes, in this `folder`")

const maxPageBytes = 150_000

// The pages that a signed-in admin reaches by address alone.
var tour = []string{
	"/-/new", "/-/links", "/-/links?team=Marketing", "/-/links?q=nothing", "/-/links?tag=launch&status=active&sort=clicks", "/-/link?code=launch", "/-/link/edit?code=app", "/-/stats", "/-/stats?tag=unused",
	"/-/stats?tag=launch", "/-/shares", "/-/shares?code=launch",
	"/-/link?code=app&country=DE&source=qr", "/-/stats?range=all", "/-/stats?domain=sho.example&full=country",
	"/-/stats?referrer=(other)", "/-/stats?country=AQ",
	"/-/settings/keys", "/-/settings/password", "/-/settings/tools", "/-/settings/transfer",
	"/-/admin/users", "/-/admin/user?user=newsletter-bot", "/-/admin/teams", "/-/links/move", "/-/link?code=prize", "/-/links?team=(all)", "/-/admin/domains", "/-/admin/blocks", "/-/admin/reports",
	"/-/link/history?code=cards", "/-/admin/audit",
	"/-/admin/domain?host=sho.example", "/-/link/qr?code=launch",
	"/-/docs", "/-/new/list", "/-/tags", "/-/tag?tag=launch",
}

// notPages are the GET routes that show no page of their own.
var notPages = []string{"/-/assets/{name}", "/{$}", "/-/{$}", "/-/tags.json", "/-/stats.csv", "/-/link.csv", "/-/admin/audit.csv", "/-/share/{token}/csv", "/-/settings/export", sso.StartPath}

func TestEveryPageIsAccessibleLightAndFitsAPhone(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.furnish()
	b := browsertest.Start(t)
	seen := slices.Clone(notPages)
	inspect := func(name string) {
		t.Helper()
		path := strings.TrimPrefix(b.Eval("location.pathname"), basePath)
		if strings.HasPrefix(path, share.Path) {
			path = share.Path + "{token}"
		}
		seen = append(seen, path)
		inspectPage(t, b, name)
	}

	b.Open(s.url + "/")
	inspect("sign-in")
	b.Eval(`document.querySelector("main").append(document.createElement("button"))`)
	if !strings.Contains(b.Violations(), "button-name") {
		t.Fatal("axe-core misses a button without a name, so its silence would prove nothing")
	}
	b.Open(s.url + "/-/report")
	inspect("report")
	b.Open(s.url + "/-/join?token=" + must(s.Auth.Invite(t.Context(), s.admin(), auth.InvitationDraft{Role: auth.Viewer, Team: "Marketing"})).Token)
	inspect("join")
	b.ExpectRefusal(s.url + "/-/nowhere")
	b.Open(s.url + "/-/nowhere")
	inspect("error")
	b.Open(s.url + s.share(s.admin(), share.Draft{Code: "launch"}))
	inspect("shared-link")
	b.Open(s.url + s.share(s.admin(), share.Draft{Tag: "print"}))
	inspect("shared-tag")
	b.ExpectRefusal(s.url + "/-/share/closed")
	b.Open(s.url + "/-/share/closed")
	inspect("shared-closed")
	b.Open(s.url + "/-/password?token=" + s.passwordToken(auth.AdminName))
	inspect("password")
	b.Enter(password)

	for _, path := range tour {
		b.Open(s.url + path)
		inspect(strings.NewReplacer("/", "-", "?", "-", "=", "-", "&", "-").Replace(path[len("/-/"):]))
	}

	b.Open(s.url + "/-/new")
	b.Enter("example.com/a/long/address")
	inspect("new-made")
	b.ExpectRefusal(s.url + "/-/new")
	b.Open(s.url + "/-/new")
	b.Click("#more > summary")
	b.Fill("[name=url]", "example.com")
	b.Fill("[name=alias]", "launch")
	b.Enter("")
	inspect("new-refused")
	b.Open(s.url + "/-/new/list")
	b.Eval(`document.querySelector("textarea").value = "https://example.com/a/long/address/that/goes/on/and/on/and/on\nnot a URL"`)
	b.Follow("button.primary")
	inspect("new-list-made")
	b.Open(s.url + "/-/shares?tag=launch")
	b.Follow("button.primary")
	inspect("shares-made")
	b.Open(s.url + "/-/admin/users")
	b.Click(".adder > summary")
	b.Follow("button.primary")
	inspect("admin-invitation")
	file := filepath.Join(t.TempDir(), "links.csv")
	check(t, os.WriteFile(file, []byte("url,code\nhttps://example.com/lunch,menu\nhttps://example.com/other,launch\n"), 0o600))
	b.Open(s.url + "/-/settings/transfer")
	b.Upload("#file", file)
	b.Click("[data-upload] button")
	b.AwaitText("#outcome", "1 failed")
	inspect("settings-imported")

	date := s.addClicksAroundMidnight(s.stored("launch"))
	s.forgetSingleClicks()
	b.Open(s.url + "/-/stats?from=" + date + "&to=" + date)
	b.AwaitText("#estimated", "estimated")
	inspect("stats-estimated")
	b.Open(s.url + "/-/stats?range=all&country=DE")
	b.AwaitText("#filtered-since", "complete only since")
	inspect("stats-filtered-since")

	tourWebhooks(s, b, inspect)
	tourSingleSignOn(t, b, inspect)

	for _, route := range s.Routes() {
		if path, isGet := strings.CutPrefix(route, "GET "); isGet && !slices.Contains(seen, path) {
			t.Errorf("the tour leaves out %s", route)
		}
	}
}

// tourSingleSignOn shows the pages that only a server with single sign-on has.
func tourSingleSignOn(t *testing.T, b *browsertest.Browser, inspect func(name string)) {
	s := newSite(t, siteOptions{sso: true})
	s.addUser("ada", auth.Member, "")
	s.addUser("grace", auth.Admin, "")
	must(s.Auth.JoinIdentity(t.Context(), auth.System, "ada", "f3a9c1d2-5b7e-4c60-9d14-0a8e6b2f7c35"))
	b.ExpectRefusal(s.url + sso.CallbackPath + "?*")
	// The browser cannot reach the base URL's host, so the test carries it to the provider and back.
	signOn := func(person ssotest.Claims) {
		s.provider.SignsIn(person)
		attempt := sso.NewAttempt()
		b.Eval(fmt.Sprintf("document.cookie = %q", "shorthop_sso="+attempt.Encode()+"; path="+basePath))
		b.Open(s.url + sso.CallbackPath + "?" + s.provider.Approve(must(s.SSO.Begin(t.Context(), attempt))).RawQuery)
	}

	b.Open(s.url + "/-/sign-in")
	inspect("sso-sign-in")
	signOn(ssotest.Person("guest", "visitors", "contractors"))
	b.AwaitText("main", "no group")
	inspect("sso-no-group")
	signOn(ssotest.Person("grace", "staff"))
	b.AwaitText("main", "separate account")
	inspect("sso-name-clash")
	b.Open(s.url + "/-/password?token=" + s.passwordToken("grace"))
	b.Enter(password)
	for name, path := range map[string]string{
		"sso-settings": "/-/settings/password", "sso-user-joined": "/-/admin/user?user=ada", "sso-user": "/-/admin/user?user=grace",
	} {
		b.Open(s.url + path)
		inspect(name)
	}
}

func inspectPage(t *testing.T, b *browsertest.Browser, name string) {
	t.Helper()
	// Counting each file's own size, cached or not, gives the cost of a first visit.
	size := must(strconv.Atoi(b.Eval(`performance.getEntries().reduce((sum, entry) => sum + (entry.encodedBodySize ?? 0), 0)`)))
	if size == 0 || size > maxPageBytes {
		t.Errorf("%s transfers %d bytes", name, size)
	}
	t.Logf("%s: %d bytes", name, size)
	if foreign := b.Eval(`performance.getEntriesByType("resource").map((r) => r.name).filter((url) => !url.startsWith(location.origin + "/s/"))`); foreign != "" {
		t.Errorf("%s loads %s", name, foreign)
	}
	if *screenshots != "" {
		takeScreenshots(b, name)
	}

	b.Eval(`document.querySelectorAll("details").forEach((d) => d.open = true)`)
	b.Resize(360, 740)
	b.Prefer("dark")
	if b.Eval(`[document.documentElement, ...document.querySelectorAll(".segments")].some((e) => e.scrollWidth > e.clientWidth)`) == "true" {
		t.Errorf("%s is wider than a phone", name)
	}
	dark := b.Violations("color-contrast", "link-in-text-block", "scrollable-region-focusable")
	b.Resize(1280, 800)
	b.Prefer("light")
	if light := b.Violations(); dark+light != "" {
		t.Errorf("%s, dark on a phone:\n%s\nLight on a desktop:\n%s", name, dark, light)
	}
}

func takeScreenshots(b *browsertest.Browser, name string) {
	for _, width := range []int64{360, 1280} {
		b.Resize(width, 740)
		for _, scheme := range []string{"dark", "light"} {
			b.Prefer(scheme)
			b.Screenshot(filepath.Join(*screenshots, fmt.Sprintf("%s.%d.%s.png", name, width, scheme)))
		}
	}
}
