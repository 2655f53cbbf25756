package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/schollz/progressbar/v3"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/transfer/source"
)

// fileFlags decide what a file of links leaves ambiguous.
type fileFlags struct {
	DateOrder string `enum:",dmy,mdy" default:"" placeholder:"dmy|mdy" help:"For a file whose dates do not show whether the day or the month comes first."`
	Delimiter string `enum:",comma,semicolon,tab,pipe,none" default:"" placeholder:"NAME" help:"For a file that does not show it: comma, semicolon, tab, pipe or none."`
}

type importCommand struct {
	File string `arg:"" help:"The file, or - for standard input. Its format is recognised from what is in it. With --from, the old server's address."`

	From         string            `enum:",shlink" default:"" placeholder:"shlink" help:"Read a running server, with its domains, rules and visits. Its API key goes in SHORTHOP_IMPORT_KEY, or in the file that SHORTHOP_IMPORT_KEY_FILE names."`
	Update       bool              `help:"Links that an import made, and nobody has edited since, catch up: target, fields and counts."`
	DryRun       bool              `help:"Report what would happen, and write nothing."`
	Team         string            `help:"The team to get the links."`
	Domain       string            `placeholder:"HOST" help:"The domain for rows whose own is not registered."`
	MapDomain    map[string]string `placeholder:"OLD=NEW" mapsep:"," help:"Put the rows of a host in the file on a registered domain. Repeatable."`
	ForwardQuery bool              `help:"Forward visitors' queries, for rows that do not say."`
	fileFlags
}

func (c *importCommand) Run(ctx context.Context, std *stdio, api *client.Client) error {
	if c.From != "" {
		return c.fromShlink(ctx, std, api)
	}
	options := client.ImportOptions{
		DryRun: c.DryRun, Update: c.Update, Team: c.Team, Domain: c.Domain, MapDomain: c.MapDomain, ForwardQuery: c.ForwardQuery,
		FileName: when(c.File != "-", filepath.Base(c.File)), DateOrder: c.DateOrder, Delimiter: c.Delimiter,
	}
	upload, err := std.open(c.File)
	if err != nil {
		return err
	}
	defer upload.Close()
	meter := importMeter{w: std.err}
	if isTerminal(std.err) {
		options.Progress = meter.show
	}
	report, err := api.Import(ctx, upload, options)
	meter.clear()
	if err != nil {
		if report.Added > 0 && !report.DryRun {
			std.notef("The import stopped after adding %s. Run it again to finish.", plural(report.Added, "link"))
		}
		return err
	}
	if err := printImport(std, report); err != nil || report.Failed == 0 {
		return err
	}
	return fmt.Errorf("%d of %s failed", report.Failed, plural(report.Rows, "row"))
}

func printImport(std *stdio, r client.ImportReport) error {
	if std.json {
		return std.printJSON(r)
	}
	for _, warning := range r.Warnings {
		std.notef("warning: %s", warning)
	}
	if len(r.IgnoredColumns) > 0 {
		std.notef("warning: %s", source.IgnoredWarning(r.IgnoredColumns))
	}
	name := func(remark client.ImportRemark) string {
		return fmt.Sprintf("line %d%s: %s", remark.Line, when(remark.Code != "", " ("+remark.Code+")"), remark.Reason)
	}
	printRemarks(std, "note", r.Notices, r.Closed+r.Kept, name)
	printRemarks(std, "failed", r.Problems, r.Failed, name)
	added := when(r.DryRun, "would be ") + "added"
	return std.printf("%s: %d %s, %d already there%s, %d failed.%s",
		r.Format, r.Added, added, r.Existing, updates(r.Updated, r.Kept, r.DryRun), r.Failed, when(r.DryRun, " This was a dry run, so nothing was written."))
}

// updates says what became of the links that were already there, if anything did.
func updates(updated, kept int, dryRun bool) string {
	return when(updated+kept > 0, fmt.Sprintf(" (%d %supdated%s)", updated, when(dryRun, "would be "), when(kept > 0, fmt.Sprintf(", %d kept as edited", kept))))
}

func printRemarks[T any](std *stdio, kind string, remarks []T, total int, text func(T) string) {
	for _, remark := range remarks {
		std.notef("%s: %s", kind, text(remark))
	}
	if more := total - len(remarks); more > 0 {
		std.notef("%s: and %d more", kind, more)
	}
}

// importMeter draws a bar for each stage of an import in turn.
type importMeter struct {
	w     io.Writer
	stage string
	bar   *progressbar.ProgressBar
}

func (m *importMeter) show(p client.ImportProgress) {
	if m.bar == nil || p.Stage != m.stage {
		m.clear()
		total := cmp.Or(p.Total, -1) // -1 draws a spinner
		m.stage, m.bar = p.Stage, progressbar.NewOptions(total,
			progressbar.OptionSetWriter(m.w),
			progressbar.OptionSetDescription(inert(p.Stage)),
			progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionShowCount(),
			progressbar.OptionClearOnFinish(),
		)
	}
	_ = m.bar.Set(p.Rows)
}

func (m *importMeter) clear() {
	if m.bar != nil {
		_ = m.bar.Finish()
		m.bar = nil
	}
}
