package api_test

import (
	"testing"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/front/api/apitest"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
)

func TestADamagedLinkHidesNoReportAndNoShare(t *testing.T) {
	t.Parallel()
	store := new(linktest.Damaged)
	s, ctx := apitest.Start(t, func(c *link.Config) { store.Store, c.Store = c.Store, store }), t.Context()
	for _, alias := range []string{"whole", "damaged"} {
		made := create(t, s.Admin, client.NewLink{URL: "https://example.com/" + alias, Alias: alias})
		check(t, s.Admin.CreateReport(ctx, client.NewReport{ShortURL: made.ShortURL}))
		must(s.Admin.CreateShare(ctx, client.NewShare{Code: alias}))(t)
	}
	store.Code = "damaged"

	reports := map[string][]string{}
	for _, r := range must(s.Admin.Reports(ctx))(t) {
		reports[r.Code] = append([]string{string(r.Status), r.URL}, r.Targets...)
	}
	equal(t, reports, map[string][]string{
		"whole":   {"active", "https://example.com/whole", "https://example.com/whole"},
		"damaged": {"", "https://example.com/damaged"},
	})
	shares := map[string]string{}
	for _, share := range must(s.Admin.Shares(ctx, ""))(t) {
		shares[share.Code] = share.Status
	}
	equal(t, shares, map[string]string{"whole": "active", "damaged": "link_unreadable"})
}
