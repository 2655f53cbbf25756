package web_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/abuse"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/share"
	"github.com/shorthop/shorthop/internal/stats/statstest"
	"github.com/shorthop/shorthop/internal/testenv"
)

func TestMarkupShowsAsText(t *testing.T) {
	t.Parallel()
	const markup = `"'></textarea><marquee id=hi>hi</marquee>`
	s := newSite(t, siteOptions{})
	ctx := t.Context()
	l := s.addLink(s.admin(), "menu", link.Options{
		URL: "https://example.com/?n=" + markup, Title: "title" + markup, Tags: []string{"tag" + markup}, ExternalID: markup,
		Rules: []link.Rule{{Name: "rule" + markup, URL: "https://example.com/#" + markup, Weight: 1}},
		Card:  &link.Card{Title: "card" + markup, Description: markup}, UTM: &link.UTM{Source: "utm" + markup},
	})
	statstest.Load(t, s.clicks, click.Click{At: time.Now().UTC(), Link: l.Key, Team: l.Team, Referrer: "referrer" + markup, Variant: "rule" + markup})
	must(s.Auth.CreateKey(ctx, s.admin(), auth.KeyDraft{Name: "key" + markup}))
	must(s.Abuse.AddBlock(ctx, s.admin(), abuse.Block{Pattern: "spam.example", Reason: "block" + markup}))
	check(t, s.Abuse.FileReport(ctx, netip.IPv6Loopback(), s.Domains.ShortURL(l.Key), "report"+markup))

	v, escaped := s.signedIn(admin), url.QueryEscape(markup)
	for _, c := range []struct {
		got   answer
		shows []string
	}{
		{v.get("/-/new?url=" + escaped + "&title=" + escaped), []string{"title" + markup}},
		{v.get("/-/links"), []string{"title" + markup, "tag" + markup, strings.TrimPrefix(l.Rules[0].URL, "https://")}},
		{v.get("/-/links?q=" + escaped + "&tag=" + escaped), nil},
		{v.get("/-/link?code=menu"), []string{l.URL, "title" + markup, "tag" + markup, "referrer" + markup, "rule" + markup, "card" + markup, "utm" + markup}},
		{v.get("/-/link/edit?code=menu"), nil},
		{v.get("/-/stats"), []string{"title" + markup, "referrer" + markup}},
		{v.get("/-/stats?tag=" + escaped + "&from=" + escaped + "&raw=<marquee>"), nil},
		{v.get(s.share(s.admin(), share.Draft{Tag: "tag" + markup})), []string{"tag" + markup, "title" + markup, "referrer" + markup}},
		{v.get("/-/shares?tag=" + escaped), []string{"tag" + markup}},
		{v.get("/-/settings/keys"), []string{"key" + markup}},
		{v.get("/-/admin/blocks"), []string{"block" + markup}},
		{v.get("/-/admin/reports"), []string{"report" + markup}},
		{v.post("/-/report", url.Values{"short_url": {markup}, "reason": {markup}}), []string{markup}},
		{v.post("/-/new", url.Values{"url": {markup}, "alias": {markup}, "rule_url": {markup}}), nil},
	} {
		if !strings.Contains(c.got.shows(c.shows...).body, "marquee") {
			t.Errorf("%s does not hold the text at all", c.got.Request.URL)
		}
		for node := range c.got.document().Descendants() {
			if node.Data == "marquee" {
				t.Errorf("%s has the text as an element", c.got.Request.URL)
			}
		}
	}
	if kept := v.get("/-/link/edit?code=menu").form("/-/link/edit"); kept.Get("title") != l.Title || kept.Get("url") != l.URL {
		t.Errorf("the editor holds %v", kept)
	}
}

// noise is text that does not compress much.
func noise(n int) string {
	var text strings.Builder
	for text.Len() < n {
		text.WriteString(rand.Text())
	}
	return text.String()[:n]
}

func TestPagesFullOfTheLongestInputStaySmall(t *testing.T) {
	t.Parallel()
	testenv.SkipIfShort(t, "fills every page")
	s := newSite(t, siteOptions{})
	ctx := t.Context()
	for i := range 30 {
		options := link.Options{URL: "https://example.com/" + noise(8000), Title: noise(link.MaxTitleBytes)}
		for range link.MaxTags {
			options.Tags = append(options.Tags, noise(link.MaxTagBytes))
		}
		l := s.addLink(s.admin(), fmt.Sprint("long", i), options)
		for range 5 {
			check(t, s.Abuse.FileReport(ctx, netip.AddrFrom4([4]byte{192, 0, 2, byte(i)}), s.Domains.ShortURL(l.Key), noise(1000)))
		}
	}
	for range 110 {
		must(s.Abuse.AddBlock(ctx, s.admin(), abuse.Block{Pattern: "https://spam.example/" + noise(2000), Reason: noise(1000)}))
	}

	v := s.signedIn(admin)
	v.header.Set("Accept-Encoding", "gzip") // asking for it oneself keeps the body as it was sent
	size := func(path string) int { return len(v.get(path).want(http.StatusOK).body) }
	assets := size("/-/assets/app.css") + size("/-/assets/app.js") + size("/-/assets/icon.svg")
	for _, path := range []string{
		"/-/new", "/-/links", "/-/link?code=long0&from=2023-01-01&to=2025-12-31", "/-/link/edit?code=long0", "/-/admin/reports", "/-/admin/blocks",
	} {
		if total := assets + size(path); total > maxPageBytes {
			t.Errorf("%s transfers %d bytes", path, total)
		}
	}
}
