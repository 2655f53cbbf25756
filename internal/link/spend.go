package link

import (
	"context"
	"errors"

	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link/clicklimit"
)

// Package clicklimit counts the visits of a link with MaxClicks. This file keeps the link's UsedUp in step with that count.

// SpendAttempt takes one of the clicks of a link with MaxClicks, as [clicklimit.Counters.Spend] does.
// While the last clicks are in doubt it waits for the outcome, until ctx ends.
func (s *Service) SpendAttempt(ctx context.Context, l *Link, attempt clicklimit.Attempt) (clicklimit.Admission, error) {
	for {
		limit := l.MaxClicks
		if l.UsedUp {
			limit = 0
		}
		admission, err := s.clickLimits.Spend(ctx, l.Key, limit, attempt)
		if !errors.Is(err, clicklimit.ErrInDoubt) {
			return admission, err
		}
		// Another node may have marked the link as used up meanwhile, or its owner may have changed the limit.
		current, err := s.store.Get(ctx, l.Key)
		l = &current
		switch {
		case err != nil, l.UsedUp, l.Deleted():
			return clicklimit.Refused, err
		case l.MaxClicks == 0:
			return clicklimit.Admitted, nil
		case !job.Sleep(ctx, clicklimit.DoubtPoll):
			return clicklimit.Refused, clicklimit.ErrInDoubt
		}
	}
}

// FinishRefunds waits until the clicks of failed visits are refunded, or ctx ends, and then gives
// up on the rest. A node calls it once it has answered its last visit.
func (s *Service) FinishRefunds(ctx context.Context) { s.clickLimits.Close(ctx) }

// Spent returns how many of a link's MaxClicks are spent.
func (s *Service) Spent(ctx context.Context, key ref.Link) (int64, error) {
	return s.clickLimits.Spent(ctx, key)
}

// ClicksLeft returns how many visits each link with MaxClicks still allows. With an error it returns none.
// It takes no actor: whoever was given the links may see that.
func (s *Service) ClicksLeft(ctx context.Context, links []Link) (map[ref.Link]int64, error) {
	var limited []*Link
	for i := range links {
		if links[i].MaxClicks > 0 {
			limited = append(limited, &links[i])
		}
	}
	counts, err := job.Map(ctx, concurrency, limited, func(ctx context.Context, l *Link) (int64, error) {
		if l.UsedUp {
			return 0, nil
		}
		spent, err := s.Spent(ctx, l.Key)
		return max(l.MaxClicks-spent, 0), err
	})
	if err != nil {
		return nil, err
	}
	left := make(map[ref.Link]int64, len(limited))
	for i, l := range limited {
		left[l.Key] = counts[i]
	}
	return left, nil
}

// setUsedUp makes l agree with its counter.
func (s *Service) setUsedUp(ctx context.Context, l *Link) error {
	spent, err := s.Spent(ctx, l.Key)
	l.UsedUp = l.MaxClicks > 0 && spent >= l.MaxClicks
	return err
}

// markUsedUp stores UsedUp, so that later visits need not read the counter. If it fails, one of them tries again.
func (s *Service) markUsedUp(ctx context.Context, key ref.Link) {
	ctx = context.WithoutCancel(ctx)
	_, _ = s.update(ctx, SystemAuthor, key, func(l *Link) error { return s.setUsedUp(ctx, l) })
}

// afterRefund clears a UsedUp that counted a refunded click. It writes a new version even if UsedUp
// is not set, so that a markUsedUp which read the counter before the refund fails its condition.
func (s *Service) afterRefund(ctx context.Context, key ref.Link) error {
	_, err := s.rewrite(ctx, SystemAuthor, key, func(l *Link) error { return s.setUsedUp(ctx, l) })
	return err
}
