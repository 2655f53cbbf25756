package app_test

import (
	"bytes"
	"context"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/app"
	"github.com/shorthop/shorthop/internal/testenv"
)

// importTwoVisits returns the error of importing the same two visits as ever into the link "menu".
func importTwoVisits(ctx context.Context, api *client.Client) error {
	visit := client.ImportedVisit{Time: time.Date(2021, 3, 4, 5, 6, 7, 0, time.UTC)}
	parts := []client.VisitPart{{Code: "menu", To: "end", Visits: []client.ImportedVisit{visit, visit}}}
	for {
		if _, err := api.ImportVisits(ctx, parts, client.VisitOptions{}); client.ErrorCode(err) != "overloaded" {
			return err
		}
	}
}

func TestAnAPINodeWithoutTheClickStreamFailsOnlyToImportVisits(t *testing.T) {
	postgres := testenv.Postgres(t)
	refusing, err := url.Parse(postgres)
	check(t, err)
	refusing.Path = "/absent"
	settings := defaults(t)
	settings.Store, settings.AdminKey = postgres, strings.Repeat("the-same-on-each-node", 3)
	start := func(t *testing.T, stream string, role app.Role) app.Welcome {
		own := settings
		own.ClickStream, own.Roles, own.DataDir = stream, []app.Role{role}, t.TempDir()
		node := serve(t, own)
		node.AdminKey = settings.AdminKey
		return node
	}
	api := adminOf(t, start(t, postgres, app.RoleAPI))
	_, err = create(t.Context(), api, client.NewLink{URL: "example.com", Alias: "menu"})
	check(t, err)

	for name, stream := range map[string]string{"refusing": refusing.String(), "embedded": "embedded", "malformed": "kinesis://"} {
		t.Run(name, func(t *testing.T) {
			api := adminOf(t, start(t, stream, app.RoleAPI))
			_, err := create(t.Context(), api, client.NewLink{URL: "example.com"})
			check(t, err)
			if err := importTwoVisits(t.Context(), api); client.ErrorCode(err) != "no_click_stream" {
				t.Errorf("got %v", err)
			}
		})
	}

	start(t, postgres, app.RoleWorker)
	check(t, importTwoVisits(t.Context(), api))
	testenv.Eventually(t, "the visits to arrive through a node with the stream", func() bool { return clicksOf(t.Context(), api, "menu") == 2 })
}

func TestAnImportOfVisitsAfterARestoreCountsNothingTwice(t *testing.T) {
	t.Parallel()
	testenv.SkipIfShort(t, "starts two nodes, and waits for their statistics")
	settings := defaults(t)
	settings.AdminKey = strings.Repeat("outlasts-the-restore", 3)
	start := func(t *testing.T) *client.Client {
		node := serve(t, settings)
		node.AdminKey = settings.AdminKey
		return adminOf(t, node)
	}
	t.Run("before", func(t *testing.T) {
		api := start(t)
		_, err := api.Import(t.Context(), strings.NewReader("code,url,clicks\nmenu,https://example.com/,1\n"), client.ImportOptions{})
		check(t, err)
		check(t, importTwoVisits(t.Context(), api))
		testenv.Eventually(t, "the visits to be counted", func() bool { return clicksOf(t.Context(), api, "menu") == 2 })
	})

	var archive bytes.Buffer
	_, err := app.Maintenance{Settings: settings, Log: quiet}.Backup(t.Context(), &archive, t.TempDir())
	check(t, err)
	settings.DataDir = t.TempDir()
	_, _, err = app.Maintenance{Settings: settings, Log: quiet}.Restore(t.Context(), bytes.NewReader(archive.Bytes()))
	check(t, err)

	api := start(t)
	check(t, importTwoVisits(t.Context(), api))
	later := client.VisitPart{Code: "menu", From: "end", To: "later", Visits: []client.ImportedVisit{{Time: time.Now(), Bot: true}}}
	var state client.VisitState
	testenv.Eventually(t, "a later visit to be counted", func() bool {
		states, err := api.ImportVisits(t.Context(), []client.VisitPart{later}, client.VisitOptions{Counts: true})
		if err == nil {
			state = states[0]
		}
		return state.Counted.Bots > 0
	})
	want := client.VisitCounts{Clicks: 2, Bots: 1}
	if clicks := clicksOf(t.Context(), api, "menu"); state.Imported != want || state.Counted != want || clicks != 2 {
		t.Errorf("got %+v, and the link shows %d clicks", state, clicks)
	}
}
