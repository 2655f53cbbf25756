package web_test

import (
	"net/http"
	"testing"

	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
	"github.com/shorthop/shorthop/internal/share"
)

func TestADamagedLinkIsNamedInTheReportsAndTheSharedPages(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	v := s.signedIn(admin)
	s.report(s.addLink(s.admin(), "menu", link.Options{URL: "https://then.example/"}))
	must(s.Shares.Create(t.Context(), s.admin(), share.Draft{Code: "menu"}))
	s.store.Store = linktest.Damaged{Store: s.store.Store, Code: "menu"}

	v.get("/-/admin/reports").want(http.StatusOK).shows("The link is damaged", "it led to then.example", "Dismiss").hides("Take down")
	v.get("/-/shares").want(http.StatusOK).shows("the link is damaged")
}
