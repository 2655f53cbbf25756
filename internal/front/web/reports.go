package web

import (
	"net/url"

	"github.com/shorthop/shorthop/internal/abuse"
)

const (
	reportPath  = "/-/report"
	reportsPath = "/-/admin/reports"

	shownReports = 15 // each can hold 5 KB of strangers' text
)

func (a *App) reportPage(r *request) error {
	return r.render("report", url.Values{"short_url": {r.value("link")}})
}

func (a *App) fileReport(r *request) error {
	if err := a.Abuse.FileReport(r.Context(), r.actor.Addr, r.value("short_url"), r.value("reason")); err != nil {
		r.reject("report", reportPath, err)
		return a.reportPage(r)
	}
	return r.redirect(reportPath, "Thank you. If the link exists and is not stopped already, it is now in the admins' queue.")
}

type reportRow struct {
	abuse.QueuedReport
	Row linkRow
}

func (a *App) reportQueuePage(r *request) error {
	reports, more, err := a.Abuse.LatestReports(r.Context(), r.actor, shownReports)
	if err != nil {
		return err
	}
	queue := shortlist[reportRow]{Hidden: more}
	for _, report := range reports {
		queue.Rows = append(queue.Rows, reportRow{report, a.row(report.Current)})
	}
	return r.render("reports", queue)
}

func (a *App) dismissReport(r *request) error {
	return r.removed(reportsPath, "The report is dismissed.", a.Abuse.DismissReport(r.Context(), r.actor, r.value("id")))
}
