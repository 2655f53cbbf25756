package web_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/link"
)

const importPath = "/-/settings/import"

func (v *visitor) upload(fields url.Values, file string) answer {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name := range fields {
		check(v.site.t, form.WriteField(name, fields.Get(name)))
	}
	must(io.WriteString(must(form.CreateFormFile("file", "links.csv")), file))
	check(v.site.t, form.Close())
	return v.send(http.MethodPost, importPath, form.FormDataContentType(), &body)
}

func TestAnUploadReportsItsBadRowsAndADryRunChangesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	v := s.signedIn(admin)
	const file = "url,code\nhttps://example.com/a,menu\njavascript:alert(1),<b>bad\n"

	v.upload(url.Values{"dry_run": {"on"}}, file).want(http.StatusOK).shows("1 would be added", "1 failed", "<b>bad")
	if made := s.allLinks(); len(made) > 0 {
		t.Fatalf("a dry run made %v", made)
	}
	v.upload(url.Values{"forward_query": {"on"}}, file).shows("1 added")
	v.upload(nil, file).shows("0 added, 1 already there")
	if l := s.stored("menu"); l.URL != "https://example.com/a" || !l.ForwardQuery {
		t.Errorf("got %+v", l)
	}

	v.upload(url.Values{"map_domain": {"old.example"}}, file).want(http.StatusBadRequest).shows("old.example=new.example")
	v.post(importPath, nil).want(http.StatusBadRequest).shows("Choose a file")
}

func TestAnImportStaysInTheTeamThatItWasBegunIn(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addUser(member, auth.Member, "sales")
	v := s.signedIn(admin)
	if form := v.get(v.get("/-/links?team=sales").link("import them")); !strings.Contains(form.body, `<option value="sales" selected>`) {
		t.Error("the form does not choose the team whose list led to it")
	}
	report := v.upload(url.Values{"team": {"sales"}}, "url\nhttps://example.com/theirs\n")
	v.get(report.link("See the links")).shows("example.com/theirs")
}

func TestAnUploadUpdatesOnRequestAndNamesWhatItKeeps(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	v := s.signedIn(admin)
	v.get("/-/settings/transfer").shows("catch up with the file")
	v.upload(nil, "code,url\nmenu,https://example.com/old\nwine,https://example.com/wine\n").shows("2 added")
	v.upload(url.Values{"update": {"on"}}, "code,url\nmenu,https://example.com/new\n").shows("1 already there (1 updated)")
	if l := s.stored("menu"); l.URL != "https://example.com/new" {
		t.Errorf("got %+v", l)
	}
	v.upload(url.Values{"update": {"on"}, "team": {"(none)"}}, "code,url\nwine,https://example.com/wine\n").shows("Links that are not updated")
}

func TestALongUploadSendsProgressAheadOfItsPage(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	var file strings.Builder
	file.WriteString("url,title\n")
	for i := range 1200 { // more than a form may hold
		fmt.Fprintf(&file, "https://example.com/%d/%s,Page\n", i, strings.Repeat("x", 1000))
	}
	got := s.signedIn(admin).upload(url.Values{"dry_run": {"on"}}, file.String()).shows("1,200 would be added")
	if !strings.HasPrefix(got.body, "<!-- checking 1000 0 -->\n") {
		t.Errorf("the answer starts with %.40q", got.body)
	}
}

func TestADownloadUploadsIntoAnotherServer(t *testing.T) {
	t.Parallel()
	from := newSite(t, siteOptions{})
	want := from.addLink(from.admin(), "menu", link.Options{URL: "https://example.com/", Title: "=2+3"})
	v := from.signedIn(admin)
	for _, format := range []string{"csv", "jsonl"} {
		file := v.get("/-/settings/export?format=" + format).want(http.StatusOK)
		if name := file.Header.Get("Content-Disposition"); !strings.HasPrefix(name, "attachment") || !strings.HasSuffix(name, "."+format) {
			t.Errorf("the file comes as %q", name)
		}
		to := newSite(t, siteOptions{})
		to.signedIn(admin).upload(nil, file.body).shows("1 added")
		if got := to.stored("menu"); got.URL != want.URL || got.Title != want.Title {
			t.Errorf("through %s it became %+v", format, got)
		}
	}
	if got := v.get("/-/settings/export?format=pdf").want(http.StatusBadRequest); got.Header.Get("Content-Disposition") != "" {
		t.Error("an error page is offered as a file")
	}
}

func TestTheUntouchedImportFormKeepsTheDomainsOfAnExport(t *testing.T) {
	t.Parallel()
	from, to := newSite(t, siteOptions{}), newSite(t, siteOptions{})
	must(from.Domains.Add(t.Context(), from.admin(), "go.example", domain.Patch{}))
	for _, domain := range []string{"", "go.example"} {
		must(from.Links.Create(t.Context(), from.admin(), link.Draft{Domain: domain, Alias: "menu", Options: link.Options{URL: "https://example.com/" + domain}}))
	}
	file := from.signedIn(admin).get("/-/settings/export").want(http.StatusOK)

	v := to.signedIn(admin)
	v.upload(v.get("/-/settings/transfer").form(importPath), file.body).shows("2 added")
	v.get("/-/link?code=menu&domain=go.example").want(http.StatusOK).shows("https://example.com/go.example")
}

func TestTheShareXConfigurationHoldsTheUsersToken(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	v := s.signedIn(admin)
	first := v.post("/-/settings/sharex", nil).want(http.StatusOK)
	v.follow(v.post("/-/settings/token", nil)).shows("You already have a token")
	if second := v.post("/-/settings/sharex", nil); first.body != second.body {
		t.Error("the token of the first download was replaced")
	}
	var config struct{ Arguments struct{ Signature string } }
	check(t, json.Unmarshal([]byte(first.body), &config))
	if actor := must(s.Tokens.Authenticate(t.Context(), config.Arguments.Signature, "", netip.IPv6Loopback())); actor.User != s.admin().User {
		t.Errorf("the token stands for %+v", actor)
	}
}
