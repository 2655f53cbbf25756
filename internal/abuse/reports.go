package abuse

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

const (
	// MaxReports bounds the queue, which anyone can add to.
	MaxReports = 1000

	keptReasons = 5
)

var (
	reportBucket = record.Bucket{Name: "reports", Listed: true}
	reportRate   = limit.Rate{Count: 20, Per: time.Hour}

	errNoReport  = fault.New(fault.NotFound, "report_not_found", "There is no such report. Another admin may have closed it.")
	errQueueFull = fault.New(fault.Unavailable, "report_queue_full", "Too many reports are waiting for an admin. Try again later.").After(time.Hour)
)

// Report gathers what the public has said about one link. It holds nothing about who said it.
type Report struct {
	ID      string    `cbor:"-"`
	Link    ref.Link  `cbor:"1,keyasint"`
	URL     string    `cbor:"2,keyasint"` // the link's target when it was last reported; empty after a purge
	Count   int       `cbor:"3,keyasint"`
	Reasons []string  `cbor:"4,keyasint,omitempty"` // the latest few
	FirstAt time.Time `cbor:"5,keyasint"`
	LastAt  time.Time `cbor:"6,keyasint"`
}

func reporterKey(from netip.Addr) string { return "report:" + limit.AddrKey(from) }

// MayReport returns nil unless an address has sent too many reports. It does not count as one.
func (s *Service) MayReport(ctx context.Context, from netip.Addr) error {
	return limit.Check(ctx, s.limiter, reporterKey(from), reportRate, "reports")
}

// FileReport puts a short link in the admins' queue. It needs no key, and answers
// the same whether or not the link exists, so it cannot be used to find codes.
func (s *Service) FileReport(ctx context.Context, from netip.Addr, shortURL, reason string) error {
	reason, err := normalizeReason(reason)
	if err != nil {
		return err
	}
	key, ours := s.domains.ParseShortURL(shortURL)
	if !ours || key.Code == "" {
		return fault.Field("short_url", "This is not one of this server's short links. Paste the whole link, such as %s/abc1234.", s.domains.Base())
	}
	if err := limit.Spend(ctx, s.limiter, reporterKey(from), reportRate, 1, "reports"); err != nil {
		return err
	}
	queue, err := s.queue(ctx)
	if err != nil {
		return err
	} else if len(queue) >= MaxReports {
		return errQueueFull
	}
	l, _, err := s.links.Reached(ctx, key)
	switch {
	case errors.Is(err, link.ErrNotFound):
		return nil
	case err != nil:
		return err
	case l.Purged || l.Block == link.TakenDown:
		return nil
	}
	return s.addReport(ctx, &l, reason)
}

func (s *Service) addReport(ctx context.Context, l *link.Link, reason string) error {
	defer s.reportCount.Clear()
	id, now := idOf(l.Key.String()), s.links.Now().UTC()
	if _, err := s.reports.Claim(ctx, record.Row[Report]{Key: id, Value: Report{Link: l.Key, FirstAt: now}}); err != nil {
		return err
	}
	_, err := s.reports.Update(ctx, id, func(r *Report) error {
		r.URL, r.Count, r.LastAt = l.URL, r.Count+1, now
		if reason != "" && !slices.Contains(r.Reasons, reason) {
			r.Reasons = append(r.Reasons[max(0, len(r.Reasons)-keptReasons+1):], reason)
		}
		return nil
	})
	return record.IfAbsent(err, nil) // an admin may have closed it just now
}

// DismissReport drops a report and leaves its link alone. [Service.TakeDown] is the other way to close one.
func (s *Service) DismissReport(ctx context.Context, actor auth.Actor, id string) error {
	if err := actor.MayAdminister(); err != nil {
		return err
	}
	if !digest.IsID(id) {
		return errNoReport
	}
	if _, err := s.reports.Get(ctx, id); err != nil {
		return record.IfAbsent(err, errNoReport)
	}
	return s.closeReport(ctx, id)
}

// CloseReportOf drops a link's report, if it has one. It checks no permission.
func (s *Service) CloseReportOf(ctx context.Context, key ref.Link) error {
	return s.closeReport(ctx, idOf(key.String()))
}

func (s *Service) closeReport(ctx context.Context, id string) error {
	defer s.reportCount.Clear()
	return s.reports.Delete(ctx, id)
}

func (s *Service) queue(ctx context.Context) ([]Report, error) {
	return record.All(ctx, s.reports, "", func(row record.Row[Report]) Report {
		row.Value.ID = row.Key
		return row.Value
	})
}
