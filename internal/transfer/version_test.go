package transfer_test

import (
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/transfer"
)

func TestAnExportOfALaterVersionIsRefusedWhole(t *testing.T) {
	from, to := newInstance(t), newInstance(t)
	from.create(from.admin, link.Draft{Alias: "first"})
	from.create(from.admin, link.Draft{Alias: "second"})
	for format, ending := range map[transfer.Format]string{transfer.CSV: ",1\n", transfer.JSONLines: `,"export_version":1}` + "\n"} {
		file := from.export(from.admin, format)
		equal(t, "links that end in the version", strings.Count(file, ending), 2)
		equal(t, "ignored columns have the version", strings.Contains(
			strings.Join(to.load(file, transfer.ImportOptions{DryRun: true}).IgnoredColumns, " "), "export_version"), false)

		later := strings.TrimSuffix(file, ending) + strings.Replace(ending, "1", "2", 1) // only in the last link
		_, err := to.Import(t.Context(), to.admin, strings.NewReader(later), transfer.ImportOptions{})
		if err == nil || fault.From(err).Code != "export_too_new" || len(to.all()) > 0 {
			t.Errorf("%s: %d links were imported, and the error is %v", format, len(to.all()), err)
		}
	}
}
