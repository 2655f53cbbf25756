package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/front/web/browsertest"
	"github.com/shorthop/shorthop/internal/link"
)

func TestAPastedListIsShortenedOnceAndSaysWhichLinesFailed(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	v := s.signedIn(admin)
	form := v.get("/-/new/list").form("/-/new/list")
	form.Set("list", "https://example.com/café\r\n\r\nhttps://example.com/map/1,2\r\njavascript:alert(1)\r\n")
	for range 2 {
		v.post("/-/new/list", form).shows("example.com/café", "example.com/map/1,2", "Line 4:").notes("warn", "1 of 3 URLs")
	}
	if made := s.allLinks(); len(made) != 2 {
		t.Errorf("there are %d links", len(made))
	}
	form.Set("list", strings.Repeat("https://example.com/\n", link.MaxBatch+1))
	v.post("/-/new/list", form).want(http.StatusRequestEntityTooLarge).shows("more than 1000 URLs", "https://example.com/")
}

func TestSeveralURLsThatArePastedIntoOneFieldBecomeAList(t *testing.T) {
	t.Parallel()
	s, b := newSite(t, siteOptions{}), browsertest.Start(t)
	b.Open(s.url + "/-/password?token=" + s.passwordToken(admin))
	b.Enter(password)
	b.Open(s.url + "/-/new")
	b.Eval(`(() => {
		const clipboardData = new DataTransfer();
		clipboardData.setData("text", "https://example.com/a\nhttps://example.com/b");
		setTimeout(() => document.querySelector("[name=url]").dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true })));
	})()`)
	b.Await(`document.querySelector("textarea[name=list]")?.value.endsWith("/b")`)
	b.Follow("button.primary")
	b.AwaitText("#notice", "Shortened 2 URLs.")
}

func TestATeamIsOfferedItsDeletedAlias(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	maker := s.addUser(member, auth.Member, "")
	check(t, s.Links.Delete(t.Context(), maker, s.addLink(maker, "Menu", link.Options{URL: "https://example.com/old"}).Key))
	form := url.Values{"url": {"example.com/new"}, "alias": {"menu"}}
	s.signedIn(admin).post("/-/new", form).want(http.StatusConflict).hides("Take it back")

	v := s.signedIn(member)
	v.post("/-/new", form).want(http.StatusConflict).shows("Take it back", "/Menu", "keeps its statistics")
	check(t, s.Links.Purge(t.Context(), s.stored("Menu")))
	v.post("/-/new", form).shows("Take it back", "starts with none")
	form.Set("take_back", "Menu")
	for range 2 {
		v.post("/-/new", form).want(http.StatusOK).shows("Your short link")
	}
	form.Set("url", "example.com/from-another-tab")
	v.post("/-/new", form).want(http.StatusConflict).hides("Take it back")
	if l := s.stored("Menu"); l.Deleted() || l.URL != "https://example.com/new" {
		t.Errorf("the link is %+v", l)
	}
}
