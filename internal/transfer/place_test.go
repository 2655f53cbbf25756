package transfer_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/transfer"
)

func TestATeamThatAnImportAddsGetsNoLinkOnTheImportersDomain(t *testing.T) {
	in := newInstance(t)
	_, err := in.Domains.Add(t.Context(), in.admin, "go.example", domain.Patch{Teams: &[]ref.Team{in.admin.Team}})
	in.check(err)
	const export = `code,domain,url,team,origin,has_password
own,go.example,https://a.example/,admin,alias,false
refused,go.example,https://a.example/,sales,alias,false
open,,https://a.example/,sales,alias,false
`
	for _, dryRun := range []bool{true, false} {
		report := in.load(export, transfer.ImportOptions{DryRun: dryRun})
		if report.Added != 2 || len(report.Problems) != 1 || report.Problems[0].Line != 3 {
			t.Errorf("the report is %+v", report)
		}
	}
}

func TestADryRunAnnouncesTheTeamsThatTheImportThenAdds(t *testing.T) {
	in := newInstance(t)
	const export = "code,url,team,origin,has_password\n" +
		"a,https://a.example/,Café,alias,false\n" +
		"b,https://a.example/,CAFE\u0301,alias,false\n" +
		"c,https://a.example/,sales/east,alias,false\n" +
		"d,https://a.example/,(None),alias,false\n"
	for _, dryRun := range []bool{true, false} {
		report := in.load(export, transfer.ImportOptions{DryRun: dryRun})
		added := slices.DeleteFunc(report.Warnings, func(warning string) bool { return !strings.Contains(warning, "adds the team") })
		if report.Added != 3 || len(report.Problems) != 1 || report.Problems[0].Line != 4 ||
			!slices.Equal(added, []string{"The import adds the team Café."}) {
			t.Errorf("the report is %+v", report)
		}
	}
}
