package client

import (
	"context"
	"net/http"
	"time"
)

// Report gathers the public's complaints about one link.
type Report struct {
	ID       string    `json:"id"`
	Code     string    `json:"code"`
	Domain   string    `json:"domain"`
	ShortURL string    `json:"short_url"`
	URL      string    `json:"url" doc:"The link's target when it was last reported. Empty once the link is purged."`
	Count    int       `json:"count" doc:"How often it was reported."`
	Reasons  []string  `json:"reasons" doc:"The latest few."`
	FirstAt  time.Time `json:"first_at"`
	LastAt   time.Time `json:"last_at"`

	Targets []string `json:"targets" doc:"Where the link leads now: its target, then those of its rules."`
	Status  Status   `json:"status,omitempty" doc:"The link's status now. Left out, and with no targets, if the link is damaged or from a newer release."`
	Purged  bool     `json:"purged" doc:"The link is deleted for good, and its targets are erased."`
}

// NewReport complains about a link.
type NewReport struct {
	ShortURL string `json:"short_url" doc:"The whole short URL." example:"https://sho.example/aB3dE9z"`
	Reason   string `json:"reason,omitempty"`
}

// ReportList is the queue of reports, the latest first.
type ReportList struct {
	Reports []Report `json:"reports"`
}

// CreateReport puts a link in the admins' queue. It needs no key, and does not tell whether the link exists.
func (c *Client) CreateReport(ctx context.Context, report NewReport) error {
	return c.exec(ctx, request{method: http.MethodPost, path: v1 + "/reports", body: report})
}

// Reports returns the queue, the latest first. It is for admins.
func (c *Client) Reports(ctx context.Context) ([]Report, error) {
	list, err := call[ReportList](ctx, c, request{method: http.MethodGet, path: v1 + "/reports"})
	return list.Reports, err
}

// DismissReport drops a report and leaves its link alone. It is for admins.
func (c *Client) DismissReport(ctx context.Context, id string) error {
	return c.exec(ctx, request{method: http.MethodDelete, path: v1 + "/reports" + segment(id)})
}
