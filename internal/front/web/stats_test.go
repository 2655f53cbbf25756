package web_test

import (
	"cmp"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/front/web/browsertest"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/share"
	"github.com/shorthop/shorthop/internal/stats/statstest"
)

// visit counts clicks on a link. Those without a time happen now.
func (s *site) visit(l link.Link, clicks ...click.Click) {
	for i := range clicks {
		c := &clicks[i]
		c.Link, c.Team, c.At = l.Key, l.Team, cmp.Or(c.At, time.Now().UTC())
	}
	statstest.Load(s.t, s.clicks, clicks...)
}

func (s *site) addTagged(alias string, tags ...string) link.Link {
	return s.addLink(s.admin(), alias, link.Options{URL: "https://example.com/", Tags: tags})
}

func daysAgo(n int) time.Time { return time.Now().UTC().AddDate(0, 0, -n) }

// counts checks the page's figure for clicks.
func (a answer) counts(clicks int) answer {
	a.t.Helper()
	if got := textOf(a.byID("clicks")); got != strconv.Itoa(clicks) {
		a.t.Errorf("%s counts %q clicks, want %d", a.Request.URL, got, clicks)
	}
	return a
}

// refreshOften makes a page that has just loaded refresh five times a second, after its first time.
func refreshOften(b *browsertest.Browser) {
	b.Eval(`document.getElementById("figures").dataset.refresh = 0.2`)
}

func TestATagThatNobodyHasIsNoZero(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.visit(s.addTagged("menu", "Spring", "print"), click.Click{})
	gone := s.addTagged("gone", "Spring", "old")
	s.visit(gone, click.Click{})
	check(t, s.Links.Delete(t.Context(), s.admin(), gone.Key))
	v := s.signedIn(admin)

	miscased := v.get("/-/stats?tag=spring&range=7d").want(http.StatusOK).shows("No link has the tag “spring”", "Did you mean").hides(`id="clicks"`)
	if got := miscased.link("Spring"); got != "/-/stats?range=7d&tag=Spring" {
		t.Errorf("the tag that was meant is at %s", got)
	}
	v.get(miscased.link("Spring")).counts(1).shows("Deleted links are left out")
	v.get("/-/stats?tag=old").shows("No link has the tag “old”", "printSpring").hides(`id="clicks"`)
}

func TestAllTimeFollowsAndATapOnTheChartDoesNotStopTheRefresh(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	l := s.addTagged("menu")
	s.visit(l, click.Click{})
	b := s.signedInBrowser()
	b.Resize(360, 740)
	b.Open(s.url + "/-/link?code=menu")
	refreshOften(b)
	s.visit(l, click.Click{})
	b.AwaitText("#clicks", "2")
	b.AwaitText("#all-time", "2 clicks")

	// It records the readout once the finger has lifted, so that a slow test cannot miss it.
	b.Eval(`document.addEventListener("pointerout", () => window.readout = document.querySelector(".tip:not([hidden])")?.textContent)`)
	b.Tap(".chart")
	b.Await(`window.readout?.includes("Clicks: 0")`)
	s.visit(l, click.Click{})
	b.AwaitText("#clicks", "3")
}

func TestATopLinkOpensOnTheChosenPeriod(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.visit(s.addTagged("menu", "print"), click.Click{}, click.Click{At: daysAgo(12)}, click.Click{At: daysAgo(13)})
	v := s.signedIn(admin)
	week := "from=" + daysAgo(16).Format(time.DateOnly) + "&to=" + daysAgo(10).Format(time.DateOnly)
	for query, clicks := range map[string]int{"range=7d": 1, week: 2, "tag=print&" + week: 2} {
		v.get(v.get("/-/stats?" + query).counts(clicks).link("sho.example/s/menu")).counts(clicks).shows("Share statistics")
	}
}

func TestEachFileNamesItsSubjectAndPeriod(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addTagged("menu", `Spring/"Café"`)
	v := s.signedIn(admin)
	for page, want := range map[string]string{
		"/-/stats?":                    "team-admin",
		"/-/stats?team=(none)&":        "team-none",
		"/-/stats?domain=sho.example&": "team-admin-sho-example",
		"/-/stats?tag=" + url.QueryEscape(`Spring/"Café"`) + "&": "tag-Spring-Café",
		"/-/link?code=menu&": "link-menu",
		s.share(s.admin(), share.Draft{Code: "menu"}) + "?": "link-menu",
	} {
		file := v.get(v.get(page + "from=2025-03-01&to=2025-03-07").link("CSV")).want(http.StatusOK)
		_, params, err := mime.ParseMediaType(file.Header.Get("Content-Disposition"))
		if want += "-2025-03-01-to-2025-03-07.csv"; params["filename"] != want {
			t.Errorf("the file of %s is named %q (%v), want %q", page, params["filename"], err, want)
		}
	}
}

func TestCountriesSayHowToGetThem(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	l := s.addTagged("menu")
	s.visit(l, click.Click{})
	v := s.signedIn(admin)
	v.get("/-/link?code=menu").shows("--geoip-db", "--country-header")
	s.visit(l, click.Click{Country: "DE"})
	v.get("/-/link?code=menu").shows("Germany").hides("--geoip-db")
}
