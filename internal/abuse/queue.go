package abuse

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/codec"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

const (
	lookupConcurrency = 4

	countMaxAge  = 10 * time.Second // of the cached length of the queue
	countTimeout = time.Second
)

// QueuedReport is a report together with its link as that is now, which may no longer be what was reported.
type QueuedReport struct {
	Report
	Current    link.Link // a tombstone once the link is purged
	Unreadable bool      // the link is damaged or from a newer release, so Current has only its key
}

// Reports returns the queue, with the most recently reported link first.
func (s *Service) Reports(ctx context.Context, actor auth.Actor) ([]QueuedReport, error) {
	reports, _, err := s.LatestReports(ctx, actor, MaxReports)
	return reports, err
}

// LatestReports returns the first n of [Service.Reports], and how many more there are.
func (s *Service) LatestReports(ctx context.Context, actor auth.Actor, n int) (_ []QueuedReport, more int, _ error) {
	if err := actor.MayOversee(); err != nil {
		return nil, 0, err
	}
	reports, err := s.queue(ctx)
	if err != nil {
		return nil, 0, err
	}
	slices.SortFunc(reports, func(a, b Report) int { return b.LastAt.Compare(a.LastAt) })

	latest, err := job.Map(ctx, lookupConcurrency, reports[:min(n, len(reports))], s.withLink)
	if err != nil {
		return nil, 0, err
	}
	return latest, len(reports) - len(latest), nil
}

// WaitingReports returns how many reports are in the queue. It is for showing on every page, so it can
// miss other nodes' changes for 10 s, and is 0 for anyone but an admin and while the store is down or slow.
func (s *Service) WaitingReports(ctx context.Context, actor auth.Actor) int {
	if actor.MayOversee() != nil {
		return 0
	}
	count, _ := s.reportCount.Get(struct{}{}, func() (int, error) {
		// A failure is cached too, as 0. So one caller who hangs up must not cause a failure.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), countTimeout)
		defer cancel()
		reports, _ := s.queue(ctx)
		return len(reports), nil
	})
	return count
}

// ReportsOpened returns the open reports that were first made after one time and no later than another,
// oldest first. Times count to the microsecond. It checks no permission.
func (s *Service) ReportsOpened(ctx context.Context, after, upTo time.Time) ([]QueuedReport, error) {
	reports, err := s.queue(ctx)
	if err != nil {
		return nil, err
	}
	reports = slices.DeleteFunc(reports, func(r Report) bool {
		return r.FirstAt.UnixMicro() <= after.UnixMicro() || r.FirstAt.UnixMicro() > upTo.UnixMicro()
	})
	slices.SortStableFunc(reports, func(a, b Report) int { return a.FirstAt.Compare(b.FirstAt) })
	return job.Map(ctx, lookupConcurrency, reports, s.withLink)
}

// withLink fails only if the store does, so that one bad link hides no other report.
func (s *Service) withLink(ctx context.Context, report Report) (QueuedReport, error) {
	l, err := s.links.Lookup(ctx, report.Link)
	switch {
	case errors.Is(err, codec.ErrUnreadable):
		return QueuedReport{Report: report, Current: link.Link{Key: report.Link}, Unreadable: true}, nil
	case errors.Is(err, link.ErrNotFound): // a backup taken during writes can hold a report without its link
		l, err = link.Link{Key: report.Link, DeletedAt: report.LastAt, Purged: true}, nil
	}
	if l.Purged && report.URL != "" {
		// The eraser has not come to it. If this attempt fails too, the next reading of the queue tries again.
		_ = s.EraseTarget(ctx, report.Link)
		report.URL = ""
	}
	return QueuedReport{Report: report, Current: l}, err
}

// EraseTarget takes a purged link's target out of its report.
func (s *Service) EraseTarget(ctx context.Context, key ref.Link) error {
	_, err := s.reports.Update(ctx, idOf(key.String()), func(r *Report) error {
		r.URL = ""
		return nil
	})
	return record.IfAbsent(err, nil)
}
