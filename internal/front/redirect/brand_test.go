package redirect_test

import (
	"image/color"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/logo/logotest"
	"github.com/shorthop/shorthop/internal/front/redirect"
	"github.com/shorthop/shorthop/internal/front/server"
	"github.com/shorthop/shorthop/internal/front/web/browsertest"
	"github.com/shorthop/shorthop/internal/link"
)

const goHost = "Host: go.example"

func (s *site) addDomain(host string, patch domain.Patch) {
	s.t.Helper()
	_, err := s.links.Admin.Add(s.t.Context(), admin, host, patch)
	check(s.t, err)
}

func (s *site) editDomain(host string, patch domain.Patch) {
	s.t.Helper()
	_, err := s.links.Admin.Edit(s.t.Context(), admin, host, patch)
	check(s.t, err)
}

func branded(name, fill string) domain.Patch {
	return domain.Patch{Brand: domain.BrandPatch{Name: &name, Color: &fill, Logo: new(logotest.Disc(96, color.Black))}}
}

func TestEveryPageOfADomainHasItsBrandAsText(t *testing.T) {
	s := newSite(t, func(_ *redirect.Config, c *server.Config) { c.BasePath = "/s" })
	s.addDomain("go.example", branded(`<b>A&B</b> <main> FORM-TOKEN`, "#0B5FFF"))
	on := func(draft link.Draft) link.Draft { draft.Domain = "go.example"; return draft }
	s.create(on(link.Draft{Alias: "locked", Password: "sesame"}))
	s.create(on(link.Draft{Alias: "once", Options: link.Options{MaxClicks: 1}}))
	s.create(on(link.Draft{Alias: "bad", Options: link.Options{URL: "https://bad.example/"}}))
	check(t, s.links.Delete(t.Context(), admin, s.create(on(link.Draft{Alias: "gone"}))))
	s.create(on(link.Draft{Alias: "mail", Options: link.Options{Confirm: true}}))
	s.create(on(link.Draft{Alias: "card", Options: link.Options{Card: &link.Card{Title: "<main>"}}}))
	s.block("https://bad.example/")

	var page reply
	for path, status := range map[string]int{"none": 404, "locked": 200, "locked+": 200, "once": 200, "mail": 200, "card": 200, "bad": 410, "gone": 410} {
		page = s.get("/s/"+path, goHost, chatBot).is(status).shows("&lt;b&gt;A&amp;B&lt;/b&gt; &lt;main&gt; FORM-TOKEN").shows("#0b5fff").shows("<img")
	}
	logo := regexp.MustCompile(`<img src="(/s/[^"]+)"`).FindStringSubmatch(page.body)[1]
	s.get(logo, goHost).is(http.StatusOK).has("Content-Type", "image/png").has("Cache-Control", "public, max-age=31536000, immutable")
	s.get(logo).is(http.StatusNotFound)
	if strings.Contains(s.get("/s/none").body, "<header>") {
		t.Error("the default domain shows another's brand")
	}

	s.editDomain("go.example", domain.Patch{Brand: domain.BrandPatch{Name: new("Renamed")}})
	s.store.down.Store(true)
	s.get("/s/other", goHost).is(http.StatusServiceUnavailable).shows("Renamed").shows("<img")
}

func TestABrandedPageIsReadableWhateverTheColour(t *testing.T) {
	s := newSite(t)
	s.alias("open", link.Options{})
	b := browsertest.Start(t)
	b.Resize(360, 740)
	for fill, computed := range map[string]string{"#fff": "255, 255, 255", "#000": "0, 0, 0", "#ff0": "255, 255, 0", "#777": "119, 119, 119"} {
		s.editDomain("sho.example", branded(strings.Repeat("W", domain.MaxBrandName), fill))
		b.Open(s.url + "/open+")
		b.Await(`document.querySelector("header img").naturalWidth == 96 && document.documentElement.scrollWidth <= innerWidth`)
		b.Await(`getComputedStyle(document.querySelector(".go")).backgroundColor == "rgb(` + computed + `)"`)
		for _, scheme := range []string{"light", "dark"} {
			b.Prefer(scheme)
			if violations := b.Violations(); violations != "" {
				t.Errorf("%s, %s: %s", fill, scheme, violations)
			}
		}
	}
}

func TestAppFilesAreServedAtTheTopOfTheirOwnHost(t *testing.T) {
	const apple, google = "/.well-known/apple-app-site-association", "/.well-known/assetlinks.json"
	s := newSite(t, func(_ *redirect.Config, c *server.Config) { c.BasePath = "/s" })
	files := map[string]string{apple: `{"applinks": {"details": []}}`, google: `[{"include": "https://example.com/a.json"}]`}
	s.addDomain("go.example", domain.Patch{NotFoundURL: new(target), AppleAppSiteAssociation: new(files[apple]), AssetLinks: new(files[google])})
	for path, content := range files {
		got := s.get(path, goHost).is(http.StatusOK).has("Content-Type", "application/json").has("Cache-Control", "public, max-age=300")
		if got.body != content {
			t.Errorf("%s is %s", path, got.body)
		}
		s.send(http.MethodHead, path, "", goHost).is(http.StatusOK)
		s.send(http.MethodPost, path, "", goHost).is(http.StatusMethodNotAllowed)
		s.get(path, goHost, "If-None-Match: "+got.Header.Get("ETag")).is(http.StatusNotModified)
		s.get(path).is(http.StatusNotFound).has("Cache-Control", server.NoStore)
	}
	s.editDomain("go.example", domain.Patch{AppleAppSiteAssociation: new(""), AssetLinks: new("[]")})
	s.get(apple, goHost).is(http.StatusNotFound)
	s.get(google, goHost).shows("[]")
}

func TestAnEndedLinkWithoutAFallbackLeadsToItsDomains(t *testing.T) {
	const ended = "https://example.com/ended"
	s := newSite(t)
	s.editDomain("sho.example", domain.Patch{ExpiredURL: new(ended)})
	expiring := link.Options{ExpiresAt: time.Now().Add(time.Minute)}
	s.alias("plain", expiring)
	s.alias("once", link.Options{MaxClicks: 1})
	s.alias("own", link.Options{ExpiresAt: expiring.ExpiresAt, ExpiredURL: fallback})
	check(t, s.links.Delete(t.Context(), admin, s.alias("deleted", expiring)))
	_, err := s.links.TakeDown(t.Context(), admin, s.alias("down", expiring), "")
	check(t, err)
	s.get("/once").goesTo(target)

	s.ahead.Store(int64(2 * time.Minute))
	for path, want := range map[string]string{"/plain": ended, "/once": ended, "/own": fallback} {
		s.get(path).goesTo(want).has("Cache-Control", server.NoStore)
	}
	for _, path := range []string{"/plain+", "/deleted", "/down"} {
		s.get(path).is(http.StatusGone)
	}
	s.block(ended)
	s.get("/plain").is(http.StatusGone)
	s.wantVisits(1)
}

func TestWWWMeansItsDomainUnlessItIsRegisteredItself(t *testing.T) {
	const www, home = "Host: www.go.example", "https://www.go.example/home"
	s := newSite(t)
	s.addDomain("go.example", domain.Patch{NotFoundURL: new(home)})
	s.alias("menu", link.Options{})
	s.create(link.Draft{Alias: "menu", Domain: "go.example", Options: link.Options{URL: target + "2"}})
	for _, host := range []string{www, "Host: WWW.go.example.:8080"} {
		s.get("/menu", host).goesTo(target + "2")
	}
	s.get("/menu", "Host: www.other.example").goesTo(target)

	s.get("/none", goHost).goesTo(home)
	s.get("/home", www).is(http.StatusNotFound) // and not a loop

	s.addDomain("www.go.example", domain.Patch{})
	s.get("/menu", www).is(http.StatusNotFound)
}

func TestACachedRedirectOnABrandedDomainAllocatesNothing(t *testing.T) {
	s := hotSite(t, 302)
	s.addDomain("go.example", branded("Acme", "#0b5fff"))
	s.create(link.Draft{Alias: "hot", Domain: "go.example"})
	s.get("/hot", goHost).goesTo(target)
	for _, host := range []string{"go.example", "www.go.example"} {
		var ctx fasthttp.RequestCtx
		ctx.Request.Header.SetHost(host)
		visit := server.Visit{Path: []byte("hot")}
		if allocations := testing.AllocsPerRun(1000, func() { s.handler.Serve(&ctx, visit) }); allocations != 0 || ctx.Response.StatusCode() != 302 {
			t.Errorf("%s: status %d took %v allocations", host, ctx.Response.StatusCode(), allocations)
		}
	}
}
