package transfer_test

import (
	"encoding/csv"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/password"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/clicklimit"
	"github.com/shorthop/shorthop/internal/stats/statstest"
	"github.com/shorthop/shorthop/internal/transfer"
)

func (in *instance) create(actor auth.Actor, draft link.Draft) link.Link {
	in.t.Helper()
	if draft.URL == "" {
		draft.URL = "https://example.com/?a=1,2;3"
	}
	result, err := in.Links.Create(in.t.Context(), actor, draft)
	in.check(err)
	return result.Link
}

// busyInstance has a link of every kind, in several domains and teams.
func busyInstance(t *testing.T) *instance {
	in := newInstance(t, func(c *link.Config) { c.Anonymous = true })
	ctx, sam, soon := t.Context(), in.addUser("sam", auth.Member, "sales"), time.Now().Add(time.Hour)
	in.addDomain("b.example")
	in.addDomain("a.example")
	for _, domain := range []string{"", "a.example", "b.example"} {
		in.create(sam, link.Draft{Domain: domain, Alias: "-menü", Options: link.Options{URL: "https://example.com/" + domain}})
	}
	in.create(auth.Actor{}, link.Draft{})
	in.create(in.admin, link.Draft{Unguessable: true, Options: link.Options{Title: `'=1 "x"`, Tags: []string{"a, b", "@c"}, ExternalID: "n/a"}})
	in.create(sam, link.Draft{Alias: "all", Password: "sesame", Options: link.Options{
		Title: "=2+3", Tags: []string{"a|b", "[c]"}, StartsAt: soon, ExpiresAt: soon.Add(time.Hour), ForwardQuery: true, ForwardPath: true,
		RedirectStatus: 308, Rules: []link.Rule{{Name: "apple", URL: "https://example.com/ios", Systems: []string{"ios"}}},
	}})
	for _, maxClicks := range []int64{1, 3} {
		limited := in.create(sam, link.Draft{Options: link.Options{MaxClicks: maxClicks}})
		_, err := in.Links.SpendAttempt(ctx, &limited, clicklimit.NoAttempt)
		in.check(err)
		visit := click.Click{At: time.Now(), Link: limited.Key, Team: limited.Team}
		statstest.Load(t, in.clicks, visit, visit, visit, visit) // some from before it had a limit
	}
	closed := in.create(sam, link.Draft{Alias: "closed"})
	_, err := in.Links.TakeDown(ctx, in.admin, closed.Key, "")
	in.check(err)
	in.check(in.Links.Delete(ctx, in.admin, closed.Key))
	in.load(`[{"url":"a.org","short_url":"old.example/a/b%25","expires":"2020-01-01","password":true}]`, transfer.ImportOptions{})
	return in
}

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }

func TestAnExportImportsUnchangedIntoAnEmptyInstance(t *testing.T) {
	from := busyInstance(t)
	for _, format := range []transfer.Format{transfer.CSV, transfer.JSONLines} {
		t.Run(string(format), func(t *testing.T) {
			file, to := from.export(from.admin, format), newInstance(t)
			want := [3]int{len(from.all()), 0, 0}
			equal(t, "dry run", tally(to.load(file, transfer.ImportOptions{DryRun: true})), want)
			equal(t, "links and domains after a dry run", len(to.all())+len(to.Domains.All()), 1)

			to.addUser("sam", auth.Member, "")
			equal(t, "import", tally(to.load(file, transfer.ImportOptions{ForwardQuery: true})), want)
			equal(t, "its export", sortedLines(to.export(to.admin, format)), sortedLines(file))
			equal(t, "options", to.link("", "all").Options, from.link("", "all").Options)
			equal(t, "target on another domain", to.link("b.example", "-menü").URL, "https://example.com/b.example")
			opens, err := password.Check(t.Context(), to.link("", "all").PasswordHash, "sesame")
			to.check(err)
			equal(t, "the password opens", opens, true)

			equal(t, "back where it came from", tally(from.load(file, transfer.ImportOptions{})), [3]int{0, want[0], 0})
		})
	}
}

func TestNoCellOfAnExportRunsAsAFormula(t *testing.T) {
	in := busyInstance(t)
	table, err := csv.NewReader(strings.NewReader(in.export(in.admin, transfer.CSV))).ReadAll()
	in.check(err)
	cells := slices.Concat(table...)
	equal(t, "the title is text", slices.Contains(cells, "'=2+3"), true)
	for _, cell := range cells {
		if strings.IndexAny(cell, "=+-@") == 0 {
			t.Errorf("%q can run", cell)
		}
	}
}

func TestAViewersExportHasNoHashAndOpensNothing(t *testing.T) {
	from, to := busyInstance(t), newInstance(t)
	file := from.export(from.addUser("vic", auth.Viewer, "sales"), transfer.CSV)
	if strings.Contains(file, "argon2") || strings.Contains(file, "unguessable") {
		t.Errorf("the export has a hash, or another team's link:\n%s", file)
	}
	to.load(file, transfer.ImportOptions{})
	equal(t, "hash", to.link("", "all").PasswordHash, link.Locked)
}

func TestARefusedExportWritesNothing(t *testing.T) {
	in := newInstance(t)
	member := in.addUser("sam", auth.Member, "")
	for options, want := range map[*transfer.ExportOptions]fault.Kind{
		{Team: "admin"}: fault.Forbidden, {Format: "pdf"}: fault.Invalid, {Domain: "other.example"}: fault.Invalid,
	} {
		var out strings.Builder
		if err := in.Export(t.Context(), member, &out, *options); !fault.Is(err, want) || out.Len() > 0 {
			t.Errorf("%+v: wrote %q, %v", options, out.String(), err)
		}
	}
}

func TestLinksWithoutATeamCanBeImportedAndExportedByThemselves(t *testing.T) {
	in := newInstance(t)
	in.load("code,url\nours,https://example.com/ours\n", transfer.ImportOptions{})
	in.load("code,url\nloose,https://example.com/loose\n", transfer.ImportOptions{Team: ref.NoTeamName})

	var out strings.Builder
	options := transfer.ExportOptions{Team: ref.NoTeamName}
	in.check(in.Export(t.Context(), in.admin, &out, options))
	if text := out.String(); !strings.Contains(text, "/loose") || strings.Contains(text, "/ours") {
		t.Errorf("got %s", text)
	}
	if err := in.Export(t.Context(), in.addUser("member", auth.Member, ""), io.Discard, options); !fault.Is(err, fault.Forbidden) {
		t.Errorf("a member got %v", err)
	}
}

func TestARuleWithAnUnknownConditionIsNotImportedWithoutIt(t *testing.T) {
	report := newInstance(t).load(`{"code":"a","url":"https://example.com","origin":"alias","has_password":false,`+
		`"rules":[{"url":"https://example.com/b","countries":["DE"],"planets":["Mars"]}]}`, transfer.ImportOptions{})
	if report.Added != 0 || len(report.Problems) != 1 || !strings.Contains(report.Problems[0].Reason, "planets") {
		t.Errorf("got %+v", report)
	}
}
