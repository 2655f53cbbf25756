package cli

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/shorthop/shorthop/client"
)

type reportCommand struct {
	List    reportList    `cmd:"" default:"1" help:"List open reports. Taking a link down closes its report."`
	Add     reportAdd     `cmd:"" aliases:"create" help:"Report a link. This needs no key."`
	Dismiss reportDismiss `cmd:"" help:"Drop a report and leave its link alone."`
}

type reportList struct{}

func (reportList) Run(ctx context.Context, std *stdio, api *client.Client) error {
	reports, err := api.Reports(ctx)
	if err != nil {
		return err
	}
	header := []string{"ID", "SHORT URL", "REPORTS", "LATEST", "STATUS", "TARGETS NOW", "TARGET WHEN REPORTED", "REASONS"}
	return printList(std, reports, "No open reports.", header, func(r client.Report) []string {
		targets := make([]string, len(r.Targets))
		for i, target := range r.Targets {
			targets[i] = clip(target, 60)
		}
		return []string{
			r.ID, r.ShortURL, strconv.Itoa(r.Count), formatTime(r.LastAt), cmp.Or(string(r.Status), "unreadable") + when(r.Purged, ", purged"),
			strings.Join(targets, " "), clip(r.URL, 60), clip(strings.Join(r.Reasons, "; "), 60),
		}
	})
}

type reportAdd struct {
	Link   string `arg:"" help:"The whole short URL."`
	Reason string `help:"What is wrong with it."`
}

func (c *reportAdd) Run(ctx context.Context, std *stdio, api *client.Client) error {
	if err := api.CreateReport(ctx, client.NewReport{ShortURL: c.Link, Reason: c.Reason}); err != nil {
		return err
	}
	return std.result(map[string]string{"reported": c.Link}, "Reported %s.", c.Link)
}

type reportDismiss struct {
	ID string `arg:"" help:"The report's ID, as the list shows it."`
}

func (c *reportDismiss) Run(ctx context.Context, std *stdio, api *client.Client) error {
	return std.removed("Dismissed", c.ID, api.DismissReport(ctx, c.ID))
}
