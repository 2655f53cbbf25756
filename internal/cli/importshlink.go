package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/transfer/pull"
)

// waitingNoteEvery spaces out the notes about requests that will be tried again.
const waitingNoteEvery = 30 * time.Second

func (c *importCommand) fromShlink(ctx context.Context, std *stdio, api *client.Client) error {
	key, err := readKey("SHORTHOP_IMPORT_KEY", "SHORTHOP_IMPORT_KEY_FILE")
	switch {
	case err != nil:
		return err
	case key == "":
		return usagef("set SHORTHOP_IMPORT_KEY to an API key of the Shlink server")
	case c.ForwardQuery || c.fileFlags != fileFlags{}:
		return usagef("--forward-query, --date-order and --delimiter are for files, not for --from")
	}
	meter := importMeter{w: std.err}
	var noted time.Time
	options := pull.Options{
		URL: c.File, Key: key, DryRun: c.DryRun, Update: c.Update, Team: c.Team, Domain: c.Domain, MapDomain: c.MapDomain,
		Waiting: func(cause error) {
			if time.Since(noted) > waitingNoteEvery {
				meter.clear()
				std.notef("Waiting to try again: %v", cause)
				noted = time.Now()
			}
		},
	}
	started := false
	options.Progress = func(p client.ImportProgress) {
		if started = true; isTerminal(std.err) {
			meter.show(p)
		}
	}
	report, err := pull.Shlink(ctx, api, options)
	meter.clear()
	if err != nil {
		if started && !c.DryRun {
			std.notef("The import stopped. Running it again goes on from there, and counts nothing twice.")
		}
		return err
	}
	if err := printPull(std, report); err != nil || report.ProblemCount == 0 {
		return err
	}
	if report.ProblemCount == report.RulesLeftOut { // which no further run mends
		return fmt.Errorf("%s cannot be carried over, and no other problem was found", plural(report.RulesLeftOut, "rule"))
	}
	return fmt.Errorf("not everything %s carried over: %s", when(c.DryRun, "would be")+when(!c.DryRun, "was"), plural(report.ProblemCount, "problem"))
}

func printPull(std *stdio, r pull.Report) error {
	if std.json {
		return std.printJSON(r)
	}
	for _, warning := range r.Warnings {
		std.notef("warning: %s", warning)
	}
	name := func(remark pull.Remark) string { return remark.Link + ": " + remark.Reason }
	printRemarks(std, "note", r.Notices, r.NoticeCount, name)
	printRemarks(std, "failed", r.Problems, r.ProblemCount, name)

	added := when(r.DryRun, "would be ") + "added"
	var lines []string
	if len(r.Domains) > 0 {
		lines = append(lines, fmt.Sprintf("Domains: %s %s.", strings.Join(r.Domains, ", "), added))
	}
	lines = append(lines,
		fmt.Sprintf("Links: %d %s, %d already there%s, %d failed.", r.Added, added, r.Existing, updates(r.Updated, r.Kept, r.DryRun), r.Failed),
		fmt.Sprintf("Visits: %d %s.", r.Visits, added))
	if r.DryRun {
		return std.printLines(append(lines, "This was a dry run, so nothing was written.")...)
	}
	lines = append(lines, fmt.Sprintf("Counts: those of %d of %s are the same as Shlink's.", r.Matching, plural(r.Links, "link")))
	if r.NewerVisits > 0 {
		lines = append(lines, "Shlink has had visits since this run began. The next run brings them.")
	}
	return std.printLines(lines...)
}
