package redirect_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/front/redirect"
	"github.com/shorthop/shorthop/internal/front/server"
	"github.com/shorthop/shorthop/internal/link"
)

const fallback = "https://other.example/ended"

func (s *site) wantVisits(n int) {
	s.t.Helper()
	if got := len(s.recorded()); got != n {
		s.t.Errorf("%d visits were counted, want %d", got, n)
	}
}

func TestAnEndedLinkLeadsToItsFallbackUncachedAndUncounted(t *testing.T) {
	s := newSite(t, func(c *redirect.Config, _ *server.Config) { c.BrowserCache, c.CDNCache = time.Hour, time.Hour })
	expiring := link.Options{ExpiresAt: time.Now().Add(time.Minute), ExpiredURL: fallback}
	s.alias("old", expiring)
	s.alias("once", link.Options{MaxClicks: 1, ExpiredURL: fallback})
	check(t, s.links.Delete(t.Context(), admin, s.alias("deleted", expiring)))
	_, err := s.links.TakeDown(t.Context(), admin, s.alias("down", expiring), "")
	check(t, err)
	s.get("/old").goesTo(target)
	s.get("/once").goesTo(target)

	s.get("/once").goesTo(fallback).has("Cache-Control", server.NoStore)
	s.send(http.MethodPost, "/once", "").is(http.StatusSeeOther).has("Location", fallback)
	s.ahead.Store(int64(2 * time.Minute))
	s.get("/old").goesTo(fallback).has("Cache-Control", server.NoStore)
	for _, path := range []string{"/old+", "/deleted", "/down"} {
		s.get(path).is(http.StatusGone)
	}
	s.block(fallback)
	s.get("/old").is(http.StatusGone)
	s.wantVisits(2)
}

func TestOnlyALinkPreviewGetsTheCardAndNoCacheKeepsIt(t *testing.T) {
	s := newSite(t, func(c *redirect.Config, _ *server.Config) { c.CDNCache = time.Hour })
	s.alias("a", link.Options{Card: &link.Card{Title: "Spring", Description: "New menu", ImageURL: "img.example/a.png"}})
	s.alias("plain", link.Options{})
	for _, agent := range []string{chatBot, "User-Agent: WhatsApp/2.19.92 i", "User-Agent: facebookexternalhit/1.1"} {
		s.get("/a", agent).is(http.StatusOK).hidesTheTarget().has("Vary", "User-Agent").
			shows(`"og:title" content="Spring"`).shows(`"og:description" content="New menu"`).shows(`"og:image" content="https://img.example/a.png"`)
	}
	for _, agent := range []string{iPhone, iPhone + " [Pinterest/iOS]", "User-Agent: curl/8.5.0", "User-Agent: Googlebot/2.1"} {
		s.get("/a", agent).goesTo(target).has("Cache-Control", "private, max-age=0, stale-if-error=0")
	}
	s.send(http.MethodPost, "/a", "", chatBot).is(http.StatusSeeOther).has("Location", target)
	s.get("/plain", chatBot).goesTo(target)
	s.wantVisits(9)
	s.block("https://img.example/a.png")
	s.get("/a", chatBot).is(http.StatusGone)
}

func TestACardRevealsNoProtectedTargetAndSpendsNothing(t *testing.T) {
	s := newSite(t)
	card := &link.Card{Title: "Secret", Description: "See example.com/target", ImageURL: target}
	s.create(link.Draft{Alias: "locked", Password: "sesame", Options: link.Options{Card: card}})
	s.alias("once", link.Options{MaxClicks: 1, Card: card})
	for _, path := range []string{"/locked", "/once"} {
		s.get(path, chatBot).is(http.StatusOK).shows("Secret").hidesTheTarget()
	}
	s.send(http.MethodPost, "/locked", "", chatBot).is(http.StatusForbidden).hidesTheTarget()
	s.wantVisits(0)
	s.get("/once").goesTo(target)
}

func TestTheButtonOfACardCanBePressedTwice(t *testing.T) {
	s := newSite(t)
	s.alias("once", link.Options{MaxClicks: 1, Card: &link.Card{Title: "FORM-TOKEN"}})
	_, token, _ := strings.Cut(s.get("/once", chatBot).shows("<title>FORM-TOKEN").body, `name="token" value="`)
	token, _, _ = strings.Cut(token, `"`)
	for range 2 {
		s.send(http.MethodPost, "/once", "token="+token, chatBot).is(http.StatusSeeOther).has("Location", target)
	}
	s.wantVisits(1)
}

func TestMarkupInACardStaysText(t *testing.T) {
	const markup = `"'></title><marquee onstart=x>{{.}}&amp;`
	s := newSite(t)
	s.alias("a", link.Options{Card: &link.Card{Title: markup, Description: markup, ImageURL: "https://img.example/#" + markup}})
	page, err := html.Parse(strings.NewReader(s.get("/a", chatBot).body))
	check(t, err)
	whole := 0
	for node := range page.Descendants() {
		if node.Data == "marquee" {
			t.Error("the card's text became an element")
		}
		if node.Data == "meta" && len(node.Attr) == 2 && node.Attr[1].Val == markup {
			whole++
		}
	}
	if whole != 3 {
		t.Errorf("%d tags hold the text as it was, want the title and both descriptions", whole)
	}
}

func TestConfirmLetsNoScannerCountOrSpend(t *testing.T) {
	s := newSite(t)
	s.alias("mail", link.Options{Confirm: true, ForwardQuery: true})
	s.alias("once", link.Options{Confirm: true, MaxClicks: 1})
	for range 2 {
		s.get("/mail").is(http.StatusOK).shows("Press the button").hidesTheTarget()
		s.get("/once").is(http.StatusOK).shows("limited number").hidesTheTarget()
	}
	s.wantVisits(0)
	s.send(http.MethodPost, "/mail?x=1", "").is(http.StatusSeeOther).has("Location", target+"?x=1")
	s.send(http.MethodPost, "/once", "").is(http.StatusSeeOther).has("Location", target)
	s.get("/once").is(http.StatusGone)
	s.wantVisits(2)
}

func TestEveryVisitorArrivesWithTheUTMValues(t *testing.T) {
	s := newSite(t)
	const added = "utm_source=a%20%26%20b&utm_medium=email"
	key := s.alias("a", link.Options{UTM: &link.UTM{Source: "a & b", Medium: "email"}, ForwardQuery: true})
	s.get("/a?utm_source=forged&x=1").goesTo(target + "?" + added + "&x=1")
	s.edit(key, link.Patch{Options: link.Options{URL: target + "2?utm_medium=own#top"}})
	s.get("/a").goesTo(target + "2?utm_medium=own&utm_source=a%20%26%20b#top")
	s.get("/a+").shows("utm_source=a%20%26%20b")
	s.edit(key, link.Patch{Options: link.Options{Rules: []link.Rule{{URL: target + "/ios", Systems: []string{"ios"}}, {URL: target + "/b", Weight: 1}}}})
	s.get("/a", iPhone).goesTo(target + "/ios?" + added)
	s.get("/a").goesTo(target + "/b?" + added)
}

func TestTheLongestCodeThatTakesAPathWins(t *testing.T) {
	s := newSite(t)
	s.alias("bug", link.Options{URL: target + "/{path}", Template: true})
	s.alias("bug/new", link.Options{URL: target + "-new"})
	mine := s.alias("bug/By/user", link.Options{URL: target + "?owner={path}", Template: true})
	for path, want := range map[string]string{
		"/bug": "/", "/bug/123": "/123", "/BUG~qr/1/2": "/1/2", "/bug/new": "-new", "/Bug/New.": "-new", "/bug/new/x": "/new/x",
		"/bug/by/user/ada": "?owner=ada", "/bug/by/other": "/by/other",
	} {
		s.get(path).goesTo(target + want)
	}
	if l, _, err := s.links.Reached(t.Context(), ref.Link{Code: "bug/by/user/ada"}); l.Key != mine {
		t.Errorf("the service finds %s, %v", l.Key, err)
	}
	s.get("/bug/%2e%2e/admin").is(http.StatusNotFound)
	s.block(target + "/bad")
	s.get("/bug/bad").is(http.StatusGone)
	check(t, s.links.Delete(t.Context(), admin, mine))
	s.get("/bug/by/user/ada").goesTo(target + "/by/user/ada")
}

func TestAnAliasInAnotherCaseTakesNoPathFromAGeneratedCode(t *testing.T) {
	s := newSite(t)
	key := s.create(link.Draft{Unguessable: true, Options: link.Options{ForwardPath: true}})
	lower := strings.ToLower(key.Code)
	if lower == key.Code {
		t.Skip("the code has no capital")
	}
	s.alias(lower+"/pay", link.Options{URL: fallback, ForwardPath: true})
	s.alias(key.Code+"/own", link.Options{URL: target + "-own"})
	for path, want := range map[string]string{
		key.Code + "/pay": target + "/pay", key.Code + "/pay/now": target + "/pay/now", key.Code + "/OWN": target + "-own", lower + "/PAY": fallback,
	} {
		s.get("/" + path).goesTo(want)
	}
	if l, _, err := s.links.Reached(t.Context(), ref.Link{Code: key.Code + "/pay"}); l.Key != key {
		t.Errorf("the service finds %s, %v", l.Key, err)
	}
}

func TestAPathWithManySlashesCostsFewLookups(t *testing.T) {
	for _, slashes := range []int{6, 100, 10_000} {
		s := newSite(t)
		s.get(strings.Repeat("/a", slashes)).is(http.StatusNotFound)
		if reads := s.store.reads.Load(); reads > 6 {
			t.Errorf("%d slashes took %d reads of links", slashes, reads)
		}
	}
}

func TestWhatIsInvisibleAfterACodeIsPassedOver(t *testing.T) {
	s := newSite(t)
	s.alias("menu", link.Options{})
	for _, path := range []string{"/menu%E2%80%8B", "/MENU%E2%80%8B.", "/menu.%EF%BB%BF", "/menu%C2%A0", "/menu~qr%E2%81%A0"} {
		s.get(path).goesTo(target)
	}
}

func TestRulesSeeTheVisitAndAreNotCachedPastTheirTime(t *testing.T) {
	now := time.Now().Truncate(time.Second)
	s := newSite(t, func(c *redirect.Config, _ *server.Config) {
		c.BrowserCache, c.Now = time.Hour, func() time.Time { return now }
	})
	s.alias("a", link.Options{Rules: []link.Rule{
		{URL: target + "/later", After: now.Add(time.Minute)},
		{URL: target + "/safari", Browsers: []string{"safari"}, Before: now.Add(time.Hour)},
		{URL: target + "/office", Networks: []string{"203.0.113.0/24"}},
		{URL: target + "/mail", Query: []link.Parameter{{Name: "ref", Value: "mail"}}},
		{URL: target + "/paris", Cities: []string{"Paris"}},
	}})
	s.get("/a").goesTo(target).has("Cache-Control", "private, max-age=60")
	s.get("/a", iPhone).goesTo(target + "/safari")
	s.get("/a", "X-Forwarded-For: 203.0.113.7").goesTo(target + "/office")
	s.get("/a?ref=mail").goesTo(target + "/mail")
}

type offerToMembers struct{}

func (offerToMembers) Offer(_ context.Context, cookies string, key ref.Link) string {
	if cookies != "session=member" {
		return ""
	}
	return "https://sho.example/-/new?alias=" + key.Code
}

func TestOnlyAMemberIsOfferedAnUnknownCode(t *testing.T) {
	s := newSite(t, func(c *redirect.Config, _ *server.Config) { c.Offerer = offerToMembers{} })
	s.alias("soon", link.Options{StartsAt: time.Now().Add(time.Hour)})
	const member = "Cookie: session=member"
	s.get("/team/lunch.", member).is(http.StatusNotFound).shows(`href="https://sho.example/-/new?alias=team/lunch"`).has("Cache-Control", server.NoStore)
	for _, r := range []reply{s.get("/lunch"), s.get("/lunch", "Cookie: session=other"), s.get("/soon", member), s.get("/a%20b", member)} {
		if strings.Contains(r.is(http.StatusNotFound).body, "Make this link") {
			t.Errorf("%s makes the offer", r.what)
		}
	}
}
