package web_test

import (
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/front/web/browsertest"
	"github.com/shorthop/shorthop/internal/link"
)

// These tests leave a page open in a browser, or come back to it, while things change behind it.

func (s *site) signedInBrowser() *browsertest.Browser {
	b := browsertest.Start(s.t)
	b.Open(s.url + "/-/password?token=" + s.passwordToken(admin))
	b.Enter(password)
	return b
}

// endSignIns sets the admin's password again.
func (s *site) endSignIns() {
	must(s.Auth.SetPassword(s.t.Context(), s.passwordToken(admin), password))
}

func TestBackMovesNoTickAndTheQuestionNamesTheLinks(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	for _, alias := range []string{"one", "two", "three"} {
		s.addLink(s.admin(), alias, link.Options{URL: "https://example.com/"})
	}
	b := s.signedInBrowser()
	tick := func() {
		b.Click("[value='0/one']")
		b.Click("[value='0/two']")
	}
	b.Open(s.url + "/-/links")
	tick()
	b.Follow("a.name")
	s.addLink(s.admin(), "four", link.Options{URL: "https://example.com/"})
	b.Back()
	switch ticked := b.Eval(`[...document.querySelectorAll("[name=link]:checked")].map((box) => box.value)`); ticked {
	case "":
		tick()
	case "0/two,0/one":
	default:
		t.Fatalf("after going back, the ticks are on %s", ticked)
	}
	b.Follow("[value=delete]")
	if question := b.Question(); !strings.HasSuffix(question, "\n\nsho.example/s/two\nsho.example/s/one") {
		t.Errorf("the question is %q", question)
	}
	b.AwaitText("#notice", "Deleted 2 links.")
}

func TestBackMovesNoTypingToAnotherRuleOrTeam(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	german := link.Rule{URL: "https://example.com/de", Countries: []string{"DE"}}
	french := link.Rule{URL: "https://example.com/fr", Countries: []string{"FR"}}
	l := s.addLink(s.admin(), "menu", link.Options{URL: "https://example.com/", Rules: []link.Rule{german, french}})
	must(s.Auth.CreateTeam(t.Context(), s.admin(), "Sales"))
	must(s.Auth.CreateTeam(t.Context(), s.admin(), "Support"))
	b := s.signedInBrowser()

	b.Open(s.url + "/-/link/edit?code=menu")
	b.Fill("[name=rule_url]", "https://example.com/de/new")
	b.Follow("a.brand")
	must(s.Links.Edit(t.Context(), s.admin(), l.Key, link.Patch{Options: link.Options{Rules: []link.Rule{french, german}}}))
	b.Back()
	if got := b.Eval(`document.querySelector("[name=rule_countries][value=FR]").closest(".rule").elements.rule_url.value`); got != french.URL {
		t.Errorf("the rule for France now leads to %s", got)
	}

	const support = "[action*=Support] [name=name]"
	b.Open(s.url + "/-/admin/teams?q=s")
	b.Click(".list summary")
	b.Fill("[action*=Sales] [name=name]", "Growth")
	b.Follow("a.brand")
	must(s.Auth.RenameTeam(t.Context(), s.admin(), "Sales", "Trade"))
	b.Back()
	if got := b.Eval(`document.querySelector("` + support + `").value`); got != "Support" {
		t.Errorf("Support is about to be renamed %s", got)
	}
}

func TestAFormComesBackAfterSigningInAgainInABrowser(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	b := s.signedInBrowser()
	b.Click("#more > summary")
	b.Fill("[name=url]", "example.com/typed")
	b.Fill("[name=alias]", "typed")
	s.endSignIns()
	b.ExpectRefusal(s.url + "/-/new")
	b.Enter("")
	b.AwaitText("main", "Your sign-in has ended")
	inspectPage(t, b, "sign-in-ended")

	b.Fill("[name=name]", auth.AdminName)
	b.Fill("[name=password]", password)
	b.Enter("")
	inspectPage(t, b, "new-restored")
	b.Follow("button.primary")
	if got := s.stored("typed").URL; got != "https://example.com/typed" {
		t.Errorf("the link leads to %s", got)
	}
}

func TestOpenStatisticsSayWhyTheyHaveStopped(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	b := s.signedInBrowser()
	b.Open(s.url + "/-/stats")
	refreshOften(b)
	s.endSignIns()
	b.AwaitText("#stale", "Your sign-in has ended.")
	if *screenshots != "" {
		takeScreenshots(b, "stats-stale")
	}

	b.Eval(`fetch("sign-in", {method: "POST", body: new URLSearchParams({name: "admin", password: "` + password + `"})})`)
	b.Await(`!document.getElementById("stale")`)

	b.ExpectRefusal(s.url + "/-/stats")
	s.server.Close()
	b.AwaitText("#stale", "The server cannot be reached.")
}
