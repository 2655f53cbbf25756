package webhook

import (
	"context"
	"fmt"
	"time"

	"github.com/shorthop/shorthop/internal/abuse"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const (
	// reportLag is how old a report must be to be read. By then every earlier one has been stored.
	reportLag   = 3 * time.Second
	reportBytes = 10_000

	// admins stands for the team that hears of reports.
	admins ref.Team = -1
)

// reportSource reads the open reports by the time at which each was opened. They have no log.
type reportSource struct{ *WorkerConfig }

func (s reportSource) read(ctx context.Context, after position, _ *ref.Team) (page, error) {
	p := page{from: after, to: positionAt(time.Now().Add(-reportLag))}
	if !after.before(p.to) {
		return page{from: after, to: after}, nil
	}
	reports, err := s.Abuse.ReportsOpened(ctx, after.time(), p.to.time())
	for i := range reports {
		r := &reports[i]
		p.add(admins, item{fmt.Sprint(r.ID, "/", r.FirstAt.UnixMicro()), r}, reportBytes) // a link's next report has the same ID
	}
	return p, err
}

func (s reportSource) compose(_ context.Context, _ *hookRecord, items []item) (*message, int, error) {
	r := items[0].value.(*abuse.QueuedReport)
	shortURL := s.Domains.ShortURL(r.Link)
	// The text leaves out the reasons, which anyone can write.
	m, err := newMessage(shortURL, payload{Type: ReportCreated, Timestamp: r.FirstAt, Text: "Someone reported " + quote(shortURL), Data: s.Presenter.Report(*r)})
	return m, 1, err
}
