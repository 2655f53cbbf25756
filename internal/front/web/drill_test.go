package web_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/qr"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/share"
	"github.com/shorthop/shorthop/internal/stats"
)

var (
	phone   = click.Agent{Device: "Mobile", Browser: "Safari", System: "iOS"}
	desktop = click.Agent{Device: "Desktop", Browser: "Firefox", System: "Linux"}
)

// addMenu makes a link with 4 clicks today, of which 3 are German and 2 of those mobile, and one such click 10 days ago.
func (s *site) addMenu() link.Link {
	l := s.addTagged("menu", "print")
	german := click.Click{Country: "DE", Agent: phone}
	s.visit(l, german, german, click.Click{Country: "DE", Agent: desktop}, click.Click{Country: "US", Agent: phone, Referrer: "news.example"},
		click.Click{Country: "DE", Agent: phone, At: daysAgo(10)})
	return l
}

func TestFiltersCombineAndCarryOnEveryPage(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addMenu()
	v := s.signedIn(admin)
	for _, page := range []string{
		"/-/link?code=menu", "/-/stats", "/-/stats?tag=print", "/-/stats?domain=sho.example",
		s.share(s.admin(), share.Draft{Code: "menu"}), s.share(s.admin(), share.Draft{Tag: "print"}),
	} {
		german := v.get(v.get(page).counts(5).link("Germany")).counts(4).hides("United States", "news.example")
		both := v.get(german.link("Mobile")).counts(3).shows("Country: Germany", "Device: Mobile").hides("Firefox")
		week := v.get(both.link("7 days")).counts(2)
		if file := v.get(week.link("CSV")).want(http.StatusOK).body; !strings.Contains(file, "\ntotal,,2,") {
			t.Errorf("the CSV of %s is:\n%s", page, file)
		}
		v.get(week.link("Remove the filter Country: Germany")).counts(3).shows("United States")
		v.get(week.link("Remove the filters")).counts(4)

		path, _, _ := strings.Cut(page, "?")
		dates := week.lastForm(path)
		dates.Set("from", daysAgo(11).Format(time.DateOnly))
		v.get(path + "?" + dates.Encode()).counts(3)
		if path == "/-/stats" {
			v.get(week.link("sho.example/s/menu")).counts(2).shows("Share statistics", "Device: Mobile")
		}
	}
}

func TestEveryRowOfEveryDimensionFiltersButOther(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	l := s.addTagged("menu")
	var filled click.Click
	for d, value := range filled.Values() {
		*value = "a & b=" + click.Dimension(d).Name()
	}
	filled.Country = "DE"
	s.visit(l, filled, click.Click{}, click.Click{})
	v := s.signedIn(admin)
	page := v.get("/-/link?code=menu")
	for d := range click.Dimensions {
		want := []int{2, 1} // the clicks without a value, and the one with
		if d.Blank() == "" {
			want = want[1:]
		}
		rows := page.linksIn(d.Plural())
		if len(rows) != len(want) {
			t.Fatalf("the %s link to %q", d.Plural(), rows)
		}
		for i, row := range rows {
			if again := v.get(row).counts(want[i]).linksIn(d.Plural()); len(again) > 0 {
				t.Errorf("the row that is the filter links to %q", again)
			}
		}
	}

	many := make([]click.Click, 150)
	for day := range 3 {
		for i := range many {
			many[i].At, many[i].Referrer = daysAgo(day+1), fmt.Sprintf("site%d-%d.example", day, i)
		}
		s.visit(l, many...)
	}
	full := v.get("/-/link?code=menu&full=referrer").shows(stats.Other)
	if slices.ContainsFunc(full.linksIn("referrers"), func(to string) bool { return strings.Contains(to, "other") }) {
		t.Errorf("%s is a link", stats.Other)
	}
}

func TestABreakdownOpensInFull(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	l := s.addTagged("menu")
	for country := range strings.FieldsSeq("AT BE CH DE ES FR GB IT NL ZW") {
		s.visit(l, click.Click{Country: country})
	}
	v := s.signedIn(admin)
	full := v.get(v.get("/-/stats").hides("Zimbabwe").link("Show all 10 countries")).shows("Zimbabwe")
	v.get(full.link("7 days")).shows("Zimbabwe")
	v.get(full.link("Zimbabwe")).counts(1)
	v.get(full.link("Show fewer countries")).hides("Zimbabwe")
}

// crowdedStore has too many clicks for any filter, or to count a part of a day.
type crowdedStore struct{ stats.Store }

func (crowdedStore) Recount(context.Context, stats.Query) (stats.Recount, error) {
	return stats.Recount{}, stats.ErrTooManyClicks
}

func TestARefusedFilterGivesAdviceAndAWayBack(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{clicks: func(store stats.Store) stats.Store { return crowdedStore{store} }})
	s.addMenu()
	v := s.signedIn(admin)
	for query, advice := range map[string]string{"country=DE": "Choose a shorter period", "referrer=(other)": "cannot be a filter"} {
		refused := v.get("/-/link?code=menu&range=7d&" + query).want(http.StatusOK).shows(advice).hides(`id="clicks"`)
		v.get(refused.link("Remove the filters")).counts(4)
	}
}

// forgetSingleClicks does what the end of their retention does.
func (s *site) forgetSingleClicks() {
	check(s.t, stats.Sweeper(s.clicks, -time.Hour)(s.t.Context()))
}

// addClicksAroundMidnight visits a link on both sides of a midnight in India that is within one UTC day, and returns the date after it.
func (s *site) addClicksAroundMidnight(l link.Link) string {
	day := daysAgo(5).Truncate(24 * time.Hour)
	s.visit(l, click.Click{At: day.Add(18 * time.Hour), Country: "DE"}, click.Click{At: day.Add(19 * time.Hour), Country: "IN"})
	return day.AddDate(0, 0, 1).Format(time.DateOnly)
}

func TestThePageSaysWhenSingleClicksAreMissing(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	date := s.addClicksAroundMidnight(s.addTagged("menu"))
	v := s.signedIn(admin)
	v.header.Set("Cookie", "shorthop_zone=Asia/Kolkata")
	day, filtered := "/-/stats?from="+date+"&to="+date, "/-/stats?country=DE"
	v.get(day).counts(1).shows("India").hides("Germany", "estimated")
	v.get(filtered).counts(1).hides("complete only since")

	s.forgetSingleClicks()
	v.get(day).counts(1).shows("Visitors and breakdowns are estimated")
	v.get(filtered).counts(0).shows("complete only since", "No clicks match")
	v.get("/-/link?code=menu").counts(2).shows("single clicks of this period are no longer kept")
}

func TestAllTimeIsByMonthWithImportedClicksBesideIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	v := s.signedIn(admin)
	v.upload(nil, "code,url,clicks,tags\nold,https://example.com/,1234,print\n").want(http.StatusOK)
	longAgo := daysAgo(1500)
	s.visit(s.stored("old"), click.Click{At: longAgo}, click.Click{})
	for _, page := range []string{"/-/link?code=old", "/-/stats", "/-/stats?tag=print"} {
		all := v.get(v.get(page).counts(1).hides(`id="undated"`).link("All time")).counts(2).shows(longAgo.Format("January 2006") + "10")
		if got := textOf(all.byID("undated")); got != "1,234" {
			t.Errorf("%s has %q imported clicks", page, got)
		}
		path, _, _ := strings.Cut(page, "?")
		v.get(path + "?" + all.lastForm(path).Encode()).counts(2) // its own dates, which are too far apart for days
	}
}

func TestOneDomainsFigures(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addMenu()
	v := s.signedIn(admin)
	v.get("/-/stats").hides("All domains")
	must(s.Domains.Add(t.Context(), s.admin(), "go.example", domain.Patch{}))
	other := link.Draft{Domain: "go.example", Alias: "menu", Options: link.Options{URL: "https://example.com/"}}
	s.visit(must(s.Links.Create(t.Context(), s.admin(), other)).Link, click.Click{})

	v.get("/-/stats").counts(6).shows("All domains")
	v.get("/-/stats?domain=sho.example").counts(5)
	v.get(v.get("/-/stats?domain=go.example").counts(1).shows("Deleted links are left out").link("go.example/s/menu")).counts(1)
}

func TestTheChangeAgainstThePeriodBefore(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addMenu()
	v := s.signedIn(admin)
	lastWeek := "from=" + daysAgo(9).Format(time.DateOnly) + "&to=" + daysAgo(3).Format(time.DateOnly)
	for query, want := range map[string]string{
		"range=7d": "Up 300% from 1", "range=7d&country=DE&device=Mobile": "Up 100% from 1", "range=30d": "Up from 0",
		lastWeek: "Down 100% from 1", "range=7d&country=FR": "No change", "range=all": "",
	} {
		if got := textOf(v.get("/-/stats?" + query).byID("change")); got != want {
			t.Errorf("with %s the change is %q, want %q", query, got, want)
		}
	}
}

func TestLatestClicksFollowTheFiltersAndAreNotShared(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	l := s.addTagged("menu")
	s.visit(l, click.Click{At: daysAgo(2), Country: "US", Agent: desktop}, click.Click{At: daysAgo(1), Country: "DE", Agent: phone, Source: click.SourceQR})
	v := s.signedIn(admin)
	newer := " Germany · Mobile · Safari · iOS · QR code"
	older := " United States · Desktop · Firefox · Linux"
	all := textOf(v.get("/-/link?code=menu").byID("latest"))
	if i := strings.Index(all, newer); i < 0 || !strings.Contains(all[i:], older) {
		t.Errorf("the latest clicks are %q", all)
	}
	if got := textOf(v.get("/-/link?code=menu&source=link").byID("latest")); !strings.HasSuffix(got, older) || strings.Contains(got, newer) {
		t.Errorf("the latest clicks by link are %q", got)
	}
	s.stranger().get(s.share(s.admin(), share.Draft{Code: "menu"})).counts(2).hides("Latest", newer)
}

func TestQRCodesAreTrackedUnlessAskedOtherwise(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{anonymous: true})
	v := s.signedIn(admin)
	holds := func(a answer, text string) answer {
		t.Helper()
		want := "data:" + qr.SVG.ContentType() + ";base64," + base64.StdEncoding.EncodeToString(must(qr.Image(text, qr.SVG, 1024, qr.Plain())))
		if a.link("QR as SVG") != want {
			t.Errorf("the QR code on %s does not hold %s", a.Request.URL, text)
		}
		return a
	}
	made := v.post("/-/new", map[string][]string{"url": {"example.com"}, "alias": {"menu"}})
	short := s.Domains.ShortURL(s.stored("menu").Key)
	holds(made, short+link.QRMark)
	holds(v.get("/-/link?code=menu"), short+link.QRMark)
	holds(v.get("/-/link/qr?code=menu&qr=plain"), short).shows("Its scans count as any other click")

	anonymous := s.stranger().post("/-/new", map[string][]string{"url": {"example.com"}})
	holds(anonymous, attr(anonymous.byID("short-url"), "href"))
}

func TestDrillingDownByKeyboardAndFingerInABrowser(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	l := s.addMenu()
	b := s.signedInBrowser()
	b.Resize(360, 740)
	b.Open(s.url + "/-/stats?range=7d")
	b.FollowByKeyboard("#countries a")
	b.AwaitText("#clicks", "3")
	b.Tap("#devices li b") // beside the name
	b.AwaitText(".chips", "Mobile")
	b.AwaitText("#clicks", "2")
	b.Back()
	b.AwaitText("#clicks", "3")

	s.endSignIns()
	b.FollowByKeyboard("#top-links a")
	b.Fill("[name=name]", auth.AdminName)
	b.Fill("[name=password]", password)
	b.Enter("")
	b.AwaitText("h1", "/menu")
	b.AwaitText("#clicks", "3")

	refreshOften(b)
	s.visit(l, click.Click{Country: "US"}, click.Click{Country: "DE", Referrer: "fresh.example"})
	b.AwaitText("#latest", "fresh.example")
	b.AwaitText("#clicks", "4")
	b.FollowByKeyboard(".chip")
	b.AwaitText("#clicks", "6")
}
