package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/front/web"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/clicklimit"
	"github.com/shorthop/shorthop/internal/link/linktest"
	"github.com/shorthop/shorthop/internal/stats/statstest"
)

func TestALinksPageShowsEachTargetsTrueShare(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	v := s.signedIn(admin)
	v.post("/-/new", url.Values{"url": {"a.example"}, "alias": {"ab"}, "rule_url": {"b.example"}, "rule_weight": {"50"}}).shows("100% b.example").hides(">a.example")
	v.get("/-/link?code=ab").shows("100% of all visitors · rule 1 → https://b.example/", "0%: the split leaves it no visitors · the link's URL → https://a.example/")

	s.addLink(s.admin(), "mixed", link.Options{URL: "a.example", Rules: []link.Rule{
		{URL: "b.example", Weight: 1}, {URL: "c.example", Weight: 2}, {URL: "de.example", Countries: []string{"DE"}, Systems: []string{"ios"}},
	}})
	const warning = "This server knows no countries"
	v.get("/-/link?code=mixed").shows("Visitors in Germany, on iOS", warning, "33.3% of all other visitors", "66.7% of all other visitors")
	v.get("/-/link/edit?code=mixed").shows(warning)
	s.Places.Countries = true
	v.get("/-/link?code=mixed").hides(warning)
}

func TestALinksPageShowsAllThatIsSet(t *testing.T) {
	t.Parallel()
	s, all := newSite(t, siteOptions{}), linktest.EveryOption(t)
	s.addLink(s.admin(), "all", all)
	page := s.signedIn(admin).get("/-/link?code=all")
	page.body, _, _ = strings.Cut(page.body, "</section>") // the history below it names every option
	for _, target := range all.Targets() {
		page.shows(strings.TrimPrefix(target, "https://"))
	}
	for _, part := range append(all.UTM.Parts(), all.Card.Parts()[:2]...) {
		page.shows(*part.Text)
	}
	page.shows(all.ExternalID, "307", "before it opens", "{path}", "the path", "the query", "Safari", "192.0.2.0/24", "first or second", "?a+Name=a+Value", "until 6 May 2099")
}

func TestTheFormSaysWhatItDid(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	l := s.addLink(s.admin(), "menu", link.Options{URL: "https://example.com/"})
	for range 5 {
		statstest.Load(t, s.clicks, click.Click{At: time.Now().UTC(), Link: l.Key, Team: l.Team})
	}
	v := s.signedIn(admin)
	v.post("/-/new", url.Values{"url": {l.URL}, "reuse": {"on"}, "title": {"Menu"}}).shows("already has this link", "Not applied: the title.")
	v.post("/-/new", url.Values{"url": {l.URL}, "reuse": {"on"}}).hides("Not applied")

	const editor = "/-/link/edit?code=menu"
	v.follow(v.post(editor, url.Values{"url": {l.URL}, "max_clicks": {"3"}})).shows("5 clicks", "3 clicks, 3 left")
	must(s.Links.SpendAttempt(t.Context(), new(s.stored("menu")), clicklimit.NoAttempt))
	v.get("/-/link?code=menu").shows("3 clicks, 2 left")

	v.post(editor, url.Values{"url": {l.URL}, "zone": {"Europe/Berlin"}, "expires_at": {"2030-03-31T02:30"}}).
		want(http.StatusBadRequest).shows("This time does not exist in Europe/Berlin")
	v.post(editor, url.Values{"url": {l.URL}, "password": {"new"}, "remove_password": {"on"}}).want(http.StatusBadRequest).shows("conflicts")
	if got := s.stored("menu"); got.Version != 2 {
		t.Errorf("a refused form changed the link: %+v", got)
	}
}

func TestAnErrorInAPartOfAnOptionIsAtThatPart(t *testing.T) {
	t.Parallel()
	v := newSite(t, siteOptions{}).signedIn(admin)
	for input, value := range map[string]string{"card_image_url": "javascript:x", "card_title": strings.Repeat("x", 513), "utm_term": strings.Repeat("x", 256), "expired_url": "?"} {
		if page := v.post("/-/new", url.Values{"url": {"example.com"}, input: {value}}); !has(page.byID("link-"+input), "aria-invalid") {
			t.Errorf("%s is not marked: %s", input, page.text())
		}
	}
}

func TestTheBookmarkletCutsALongTitle(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	v := s.signedIn(admin)
	v.post("/-/new", v.get("/-/new?url=example.com&title="+url.QueryEscape(strings.Repeat("菜", 200))).form("/-/new")).want(http.StatusOK)
	if got := s.allLinks()[0].Title; got != strings.Repeat("菜", 170) {
		t.Errorf("the title is %q", got)
	}
}

func TestCodesAndTimesAreReadable(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	tags := []string{strings.Repeat("a long tag ", 10), strings.Repeat("another ", 10)}
	s.addLink(s.admin(), "菜单/spring-menu", link.Options{URL: "example.com", Tags: tags, ExpiresAt: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)})
	b := s.signedInBrowser()
	b.Resize(800, 600) // about the narrowest window that shows tags
	b.Open(s.url + "/-/links")
	if b.Eval(`((name) => name.scrollWidth > name.clientWidth)(document.querySelector("a.name"))`) == "true" {
		t.Error("the tags cut the code short")
	}
	b.Follow("a.name")
	b.AwaitText("h1", "/菜单/spring-menu")
	b.AwaitText(".facts", "1 Jan 2100, 05:30 (Asia/")
}

func TestTheRulesEditorWorksByKeyboardOnAPhone(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	b := s.signedInBrowser()
	b.Resize(360, 640)
	b.Open(s.url + "/-/new?url=a.example&alias=app")
	press := func(selector, keys string) {
		t.Helper()
		b.TabTo(selector)
		b.Type(keys)
	}
	press("#card summary", "\r")
	press("[name=card_title]", "<b>Spring</b>")
	b.AwaitText(".social", "<b>Spring</b>")
	press("[name=card_image_url]", "img.example/a.png")
	b.AwaitText(".social", "img.example")

	press("#rules summary", "\r")
	press("[data-add-rule]", "\rde.example")
	press("[data-add-condition]", "Cou\r")
	b.Type("Germ\r")
	b.AwaitText(".rule", "knows no countries")
	b.AwaitText("[data-own-share]", "all other visitors")
	press("[data-add-split]", "\rb.example")
	press(".rule:last-child [name=rule_weight]", "150")
	b.AwaitText(".rule:nth-child(2) [data-share]", "25% of all other visitors")
	b.AwaitText("[data-own-share]", "0%")
	press(".rule:last-child [data-raise-rule]", "\r")
	inspectPage(t, b, "new-rules")
	b.FollowByKeyboard("#more button.primary")

	want := link.Options{URL: "https://a.example/", Card: &link.Card{Title: "<b>Spring</b>", ImageURL: "https://img.example/a.png"}, Rules: []link.Rule{
		{Name: "rule 1", URL: "https://de.example/", Countries: []string{"DE"}},
		{Name: "rule 2", URL: "https://b.example/", Weight: 150},
		{Name: "rule 3", URL: "https://a.example/", Weight: 50},
	}}
	if diff := cmp.Diff(want, s.stored("app").Options); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	s.addLink(s.admin(), "all", linktest.EveryOption(t))
	for name, page := range map[string]string{"link-all": "/-/link?code=all", "link-edit-all": "/-/link/edit?code=all"} {
		b.Open(s.url + page)
		inspectPage(t, b, name)
	}
}

func TestAnErrorInARuleIsInViewAndItsFieldHasTheFocus(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	rule := link.Rule{URL: "example.com/ios", Systems: []string{"ios"}}
	s.addLink(s.admin(), "app", link.Options{URL: "example.com", Rules: []link.Rule{rule, rule, rule}})
	b := s.signedInBrowser()
	b.Resize(360, 640)
	b.ExpectRefusal(s.url + "/-/link/edit?code=app")
	for systems, focused := range map[string]string{"amiga": "select:has(+ [name=rule_systems])", "": "[data-add-condition]"} {
		b.Open(s.url + "/-/link/edit?code=app")
		b.Eval(`document.querySelectorAll("[name=rule_systems]")[1].value = "` + systems + `"`)
		b.Follow("button.primary")
		b.AwaitText("#link-rules-note", "Rule 2:")
		b.Await(`document.activeElement.matches(".rule:nth-child(2) ` + focused + `")`)
		b.Await(`((box) => box.top >= 0 && box.bottom <= innerHeight)(document.getElementById("link-rules-note").getBoundingClientRect())`)
	}
}

func TestOnlyThoseWhoCanMakeLinksAreOfferedOne(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addUser("ada", auth.Member, "")
	s.addUser("vic", auth.Viewer, "ada")
	offer := func(v *visitor) string {
		var cookies []string
		for _, cookie := range v.client.Jar.Cookies(must(url.Parse(s.url + "/lunch"))) {
			cookies = append(cookies, cookie.String())
		}
		return web.Offers{Auth: s.Auth, Domains: s.links.Domains}.Offer(t.Context(), strings.Join(cookies, "; "), ref.Link{Code: "team/lunch"})
	}
	member := s.signedIn("ada")
	page := member.get(strings.TrimPrefix(offer(member), s.Domains.Base().String()))
	if page.form("/-/new").Get("alias") != "team/lunch" || !has(page.byID("more"), "open") {
		t.Errorf("the form does not show the code: %s", page.text())
	}
	if got := offer(s.signedIn("vic")) + offer(s.stranger()); got != "" {
		t.Errorf("a viewer or a stranger is offered %s", got)
	}
}
