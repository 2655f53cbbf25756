package pull

import (
	"context"
	"io"

	"github.com/shorthop/shorthop/client"
)

// importLinks sends all links as one file, so that they are checked against each other as the rows of any file are.
func (r *run) importLinks(ctx context.Context) error {
	if r.links.count == 0 {
		return nil
	}
	options := client.ImportOptions{
		DryRun: r.DryRun, Update: r.Update, Team: r.Team, MapDomain: map[string]string{},
		Progress: func(p client.ImportProgress) { r.tellProgress(p.Stage+" links", p.Rows, p.Total) },
	}
	for host, target := range r.hosts {
		if target != host {
			options.MapDomain[host] = target
		}
	}
	var report client.ImportReport
	err := r.retrier.do(ctx, func() error {
		return r.links.upload(func(file io.Reader) (err error) {
			report, err = r.to.Import(ctx, file, options)
			return err
		})
	})
	if err != nil {
		return err
	}
	r.report.Added, r.report.Existing, r.report.Updated, r.report.Kept = report.Added, report.Existing, report.Updated, report.Kept
	r.report.Failed += report.Failed
	for _, warning := range report.Warnings {
		r.warn("%s", warning)
	}
	return r.nameRemarks(report)
}

// nameRemarks passes on what the import says about lines, with their links' names.
func (r *run) nameRemarks(report client.ImportReport) error {
	r.report.ProblemCount += report.Failed - len(report.Problems)
	r.report.NoticeCount += report.Closed + report.Kept - len(report.Notices)
	r.failedLines = map[int]bool{}
	reasons := map[int]string{}
	for _, problem := range report.Problems {
		r.failedLines[problem.Line], reasons[problem.Line] = true, problem.Reason
	}
	for _, notice := range report.Notices {
		reasons[notice.Line] = notice.Reason
	}
	if len(reasons) == 0 {
		return nil
	}
	if report.Failed > 0 && !r.Update {
		r.warn("If a link's target has changed in Shlink since an earlier run, its code counts as taken. Add --update to catch up.")
	}
	return r.links.chunks(func(links []*shortURL) error {
		for _, l := range links {
			if reason := reasons[l.Line]; r.failedLines[l.Line] {
				r.problem(l, "%s", reason)
			} else if reason != "" {
				r.notice(l, "%s", reason)
			}
		}
		return nil
	})
}
