package redirect_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/front/redirect"
	"github.com/shorthop/shorthop/internal/front/server"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/resolve"
)

func TestTheLocationIsTheTargetByteForByte(t *testing.T) {
	s := newSite(t)
	long := "https://example.com/?s=" + strings.Repeat("a", 8000)
	for typed, want := range map[string]string{
		"https://example.com/my%20notes/":         "https://example.com/my%20notes/",
		"https://example.com/my notes/":           "https://example.com/my%20notes/",
		"https://example.com/in?key=ab%2fcd%2Bef": "https://example.com/in?key=ab%2fcd%2Bef",
		"https://example.com/?red+blue":           "https://example.com/?red+blue",
		"https://example.com/?draft#p2":           "https://example.com/?draft#p2",
		"https://bücher.example/":                 "https://xn--bcher-kva.example/",
		long:                                      long,
	} {
		s.get("/" + s.create(link.Draft{Options: link.Options{URL: typed}}).Code).goesTo(want)
	}
}

func TestABrowserAsksAgainEveryTime(t *testing.T) {
	s := newSite(t)
	key := s.alias("a", link.Options{})
	for range 3 {
		s.get("/a").goesTo(target).has("Cache-Control", "private, max-age=0")
	}
	if clicks := len(s.recorded()); clicks != 3 {
		t.Errorf("three visits made %d clicks", clicks)
	}
	for _, status := range []int{301, 307, 308} {
		s.edit(key, link.Patch{Options: link.Options{URL: target + "2", RedirectStatus: status}})
		s.get("/a").is(status).has("Location", target+"2").has("Cache-Control", "private, max-age=0")
	}
	check(t, s.links.Delete(t.Context(), admin, key))
	s.get("/a").is(http.StatusGone).hidesTheTarget()
}

func TestStartAndExpiryAreCheckedOnEveryVisit(t *testing.T) {
	s := newSite(t)
	now := time.Now().In(time.FixedZone("", 3*60*60))
	s.alias("a", link.Options{StartsAt: now.Add(5 * time.Minute), ExpiresAt: now.Add(9 * time.Minute)})
	s.get("/a").is(http.StatusNotFound)
	s.get("/a+").is(http.StatusNotFound)
	s.ahead.Store(int64(5 * time.Minute))
	s.get("/a").goesTo(target)
	s.ahead.Store(int64(9 * time.Minute))
	s.get("/a").is(http.StatusGone)
	s.get("/a+").is(http.StatusGone).hidesTheTarget()
}

func TestABlockStopsACachedLink(t *testing.T) {
	s := newSite(t)
	s.alias("listed", link.Options{URL: "https://www.spam.example/"})
	reported := s.alias("reported", link.Options{})
	s.get("/listed").is(http.StatusFound)
	s.get("/reported").is(http.StatusFound)

	s.block("https://www.spam.example/")
	_, err := s.links.TakeDown(t.Context(), admin, reported, "")
	check(t, err)
	for _, path := range []string{"/listed", "/listed+", "/reported"} {
		s.get(path).is(http.StatusGone).shows("stopped for abuse").hidesTheTarget()
	}
	check(t, s.links.Delete(t.Context(), admin, s.alias("deleted", link.Options{})))
	s.get("/deleted").is(http.StatusGone).shows("This link has ended")
}

func TestForwardingLeadsToNothingThatIsBlocked(t *testing.T) {
	s := newSite(t)
	s.alias("files", link.Options{URL: "https://files.example/", ForwardPath: true, ForwardQuery: true})
	s.block("https://files.example/bad")
	s.block("https://files.example/?id=7")
	s.get("/files/bad").is(http.StatusGone)
	s.get("/files?id=7").is(http.StatusGone)
	s.get("/files/good").goesTo("https://files.example/good")
}

func TestAVisitIsRecordedWithWhatItsRulesChose(t *testing.T) {
	s := newSite(t)
	key := s.alias("App", link.Options{Rules: []link.Rule{
		{Name: "apple", URL: target + "/ios", Systems: []string{"ios"}, Devices: []string{"mobile"}},
		{Name: "swiss", URL: target + "/ch", Countries: []string{"CH"}, Languages: []string{"fr"}},
	}})
	s.get("/app", "CF-IPCountry: CH", "Accept-Language: fr-CH,en", "X-Forwarded-For: 203.0.113.7", "Referer: https://news.example/").goesTo(target + "/ch")
	s.get("/app", iPhone).goesTo(target + "/ios")
	s.get("/app", "CF-IPCountry: CH").goesTo(target)
	want := click.Visit{
		Link: key, Team: admin.Team, Variant: "swiss", Addr: netip.MustParseAddr("203.0.113.7"),
		UserAgent: []byte(browser), Referrer: []byte("https://news.example/"), Country: []byte("CH"),
	}
	if diff := cmp.Diff(want, s.recorded()[0], cmpopts.EquateComparable(netip.Addr{})); diff != "" {
		t.Error(diff)
	}
}

func TestTheCountryHeaderCountsOnlyFromATrustedProxy(t *testing.T) {
	s := newSite(t, func(_ *redirect.Config, c *server.Config) { c.TrustedProxies = nil })
	s.alias("a", link.Options{Rules: []link.Rule{{URL: target + "/ch", Countries: []string{"CH"}}}})
	s.get("/a", "CF-IPCountry: CH").goesTo(target)
	if country := s.recorded()[0].Country; len(country) > 0 {
		t.Errorf("recorded the country %s", country)
	}
}

var prefetches = []string{"Sec-Purpose: prefetch;prerender", "Purpose: prefetch", "X-Moz: prefetch", "X-Purpose: preview"}

func TestHeadIsNeverCountedAndAPrefetchIsMarked(t *testing.T) {
	s := newSite(t)
	s.alias("a", link.Options{})
	s.send(http.MethodHead, "/a", "").goesTo(target)
	s.send(http.MethodHead, "/a", "", "User-Agent: ").goesTo(target)
	s.send(http.MethodPut, "/a", "").is(http.StatusMethodNotAllowed).has("Allow", "GET, HEAD, POST")
	s.get("/a+").is(http.StatusOK)
	for i, header := range prefetches {
		s.get("/a", header).goesTo(target)
		if visits := s.recorded(); len(visits) != i+1 || !visits[i].Prefetch {
			t.Fatalf("after %q the visits are %+v", header, visits)
		}
	}
}

func TestOnlyPlainLinksAreKeptByACDNAndNonePastExpiry(t *testing.T) {
	now := time.Now().Truncate(time.Second)
	s := newSite(t, func(c *redirect.Config, _ *server.Config) {
		c.BrowserCache, c.CDNCache, c.CacheTag, c.Now = time.Minute, time.Hour, true, func() time.Time { return now }
	})
	for want, all := range map[string][]link.Options{
		"public, max-age=60, s-maxage=3600, stale-if-error=0": {{}, {ExpiresAt: now.Add(time.Hour)}},
		"public, max-age=60, s-maxage=599, stale-if-error=0":  {{ExpiresAt: now.Add(10*time.Minute - time.Millisecond)}},
		"public, max-age=59, s-maxage=59, stale-if-error=0":   {{ExpiresAt: now.Add(59 * time.Second)}},
		"private, max-age=60, stale-if-error=0":               {{ForwardQuery: true}, {ForwardPath: true}, {Rules: []link.Rule{{URL: target, Weight: 1}}}},
		"private, max-age=59, stale-if-error=0":               {{ForwardQuery: true, ExpiresAt: now.Add(59 * time.Second)}},
		"private, no-store, stale-if-error=0":                 {{MaxClicks: 5}},
	} {
		for _, options := range all {
			key, tag := s.create(link.Draft{Options: options}), ""
			if strings.HasPrefix(want, "public") {
				tag = resolve.SurrogateKey(key)
			}
			s.get("/"+key.Code+"/").goesTo(target).has("Cache-Control", want).has("Surrogate-Key", tag).has("Cache-Tag", tag)
		}
	}
}

func TestThePreviewShowsTargetsAsTextUnlessTheyAreGated(t *testing.T) {
	s := newSite(t)
	s.alias("a", link.Options{URL: `https://example.com/?n=&lt;#'x`, Rules: []link.Rule{{URL: target, Weight: 1}}})
	page := s.get("/A+").is(http.StatusOK).shows("?n=&amp;lt;#&#39;x").shows(target).
		shows(`href="https://sho.example/-/report?link=https%3A%2F%2Fsho.example%2Fa"`)

	_, style, _ := strings.Cut(page.body, "<style>")
	style, _, _ = strings.Cut(style, "</style>")
	digest := sha256.Sum256([]byte(style))
	page.has("Content-Security-Policy", fmt.Sprintf("default-src 'none'; style-src 'sha256-%s'; base-uri 'none'; frame-ancestors 'none'",
		base64.StdEncoding.EncodeToString(digest[:])))

	s.alias("once", link.Options{MaxClicks: 1})
	s.create(link.Draft{Alias: "locked", Password: "sesame"})
	s.get("/once+").is(http.StatusOK).hidesTheTarget().shows("Report")
	s.get("/locked+").is(http.StatusOK).hidesTheTarget()
	s.get("/once").goesTo(target)
}
