package web_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/abuse"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/link"
)

func TestATakedownIsExplained(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	maker := s.addUser(member, auth.Member, "sales")
	boss, owner := s.signedIn(admin), s.signedIn(member)
	boss.get("/-/links").hides("> waiting<")
	for _, alias := range []string{"first", "second"} {
		s.report(s.addLink(maker, alias, link.Options{URL: "https://" + alias + ".example/"}))
	}
	for _, path := range []string{"/-/new", "/-/links", "/-/settings/keys", "/-/nowhere"} {
		boss.get(path).shows("2 reports waiting")
		owner.get(path).hides("> waiting<")
	}

	boss.follow(boss.post("/-/admin/take-down", url.Values{"link": {"0/first"}, "reason": {"A <b>fake</b> bank"}})).shows("1 report waiting")
	boss.follow(boss.post("/-/admin/take-down", url.Values{"link": {"0/second"}})).hides("> waiting<")
	owner.get("/-/link?code=first").shows("stopped this link for abuse: A <b>fake</b> bank")
	owner.get("/-/link?code=second").shows("gave no reason")

	stopped := boss.get("/-/admin/blocks").shows("sales · first.example", "sales · second.example", "A <b>fake</b> bank").text()
	if strings.Index(stopped, "second.example") > strings.Index(stopped, "first.example") {
		t.Errorf("the latest is not first: %s", stopped)
	}
	boss.get("/-/admin/blocks?q=fir").shows("first.example").hides("second.example")

	s.addLink(maker, "listed", link.Options{URL: "https://spam.example/"})
	must(s.Abuse.AddBlock(t.Context(), s.admin(), abuse.Block{Pattern: "spam.example", Reason: confidential}))
	owner.get("/-/link?code=listed").shows("on this server's blocklist").hides(confidential)
}
