package app_test

import (
	"strings"
	"testing"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/app"
	"github.com/shorthop/shorthop/internal/testenv"
)

func TestAReportOutlastsAPurgeButDoesNotPassToANewLink(t *testing.T) {
	t.Parallel()
	testenv.SkipIfShort(t, "starts a node twice")
	ctx, settings := t.Context(), defaults(t)
	settings.AdminKey, settings.PurgeDeletedAfter = strings.Repeat("the-same-at-each-start", 3), app.Retention(time.Nanosecond)
	start := func(t *testing.T) *client.Client {
		node := serve(t, settings)
		node.AdminKey = settings.AdminKey
		return adminOf(t, node)
	}
	t.Run("before the purge", func(t *testing.T) {
		api := start(t)
		made, err := create(ctx, api, client.NewLink{URL: "phish.example", Alias: "menu"})
		check(t, err)
		testenv.Eventually(t, "the report", func() bool { return api.CreateReport(ctx, client.NewReport{ShortURL: made.ShortURL}) == nil })
		testenv.Eventually(t, "the deletion", func() bool { return api.DeleteLink(ctx, made.Ref()) == nil })
	})

	api := start(t) // which sweeps at once
	testenv.Eventually(t, "the report to show the purge", func() bool {
		reports, _ := api.Reports(ctx)
		return len(reports) == 1 && reports[0].Purged
	})
	testenv.Eventually(t, "the revival", func() bool {
		_, err := api.PutLink(ctx, client.Code("menu"), client.NewLink{URL: "example.com"})
		return err == nil
	})
	testenv.Eventually(t, "an empty queue", func() bool {
		reports, err := api.Reports(ctx)
		return err == nil && len(reports) == 0
	})
}
