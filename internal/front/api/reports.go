package api

import (
	"context"
	"net/http"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/abuse"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/link"
)

func (h *Handler) reportRoutes() {
	handle(h, route{
		id: "createReport", pattern: "POST /api/v1/reports", tag: tagAbuse, summary: "Report a link",
		about:    "For anyone. The answer is the same whether or not the link exists. Without a key, the Content-Type must be application/json.",
		audience: reporters, status: http.StatusAccepted,
	}, h.createReport)
	handle(h, route{
		id: "listReports", pattern: "GET /api/v1/reports", tag: tagAbuse, summary: "List open reports",
		about: "For admins. One for each link, the most recently reported first.",
	}, h.listReports)
	handle(h, route{
		id: "dismissReport", pattern: "DELETE /api/v1/reports/{id}", tag: tagAbuse, summary: "Dismiss a report",
		about: "For admins. The link is left alone; a takedown is the other way to close a report.", fails: []int{http.StatusNotFound},
	}, h.dismissReport)
}

func (h *Handler) createReport(ctx context.Context, actor auth.Actor, in *body[client.NewReport]) (*nothing, error) {
	return nil, h.Abuse.FileReport(ctx, actor.Addr, in.Body.ShortURL, in.Body.Reason)
}

func (h *Handler) listReports(ctx context.Context, actor auth.Actor, _ *nothing) (*body[client.ReportList], error) {
	reports, err := h.Abuse.Reports(ctx, actor)
	show := func(r abuse.QueuedReport) client.Report { return showReport(h.Links, h.Domains.Registry, r) }
	return reply(client.ReportList{Reports: each(reports, show)}), err
}

func (h *Handler) dismissReport(ctx context.Context, actor auth.Actor, in *idParam) (*nothing, error) {
	return nil, h.Abuse.DismissReport(ctx, actor, in.ID)
}

func showReport(links *link.Service, domains *domain.Registry, r abuse.QueuedReport) client.Report {
	shown := client.Report{
		ID: r.ID, Code: r.Link.Code, Domain: domains.Host(r.Link.Domain), ShortURL: domains.ShortURL(r.Link),
		URL: r.URL, Count: r.Count, Reasons: orEmpty(r.Reasons), FirstAt: r.FirstAt, LastAt: r.LastAt,
		Targets: []string{}, Purged: r.Current.Purged,
	}
	if !r.Unreadable {
		shown.Targets, shown.Status = orEmpty(r.Current.Targets()), client.Status(links.Status(&r.Current))
	}
	return shown
}
