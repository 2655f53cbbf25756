package abuse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/link"
)

// bulkBucket has an empty row for each user for whom [Service.TakeDownAll] has been called. Version 1.0 wrote none.
var bulkBucket = record.Bucket{Name: "bulk-takedowns"}

// TakeDownAll takes down every link that user made, in any team, and returns how many that
// changed. If it is cut short, calling it again does the rest.
func (s *Service) TakeDownAll(ctx context.Context, actor auth.Actor, user auth.User, reason string) (int, error) {
	reason, err := link.NormalizeReason(reason)
	if err := cmp.Or(actor.MayAdminister(), err); err != nil {
		return 0, err
	}
	if _, err := s.bulkTakedowns.Claim(ctx, record.Row[struct{}]{Key: fmt.Sprint(user.ID)}); err != nil {
		return 0, err
	}
	reports, err := s.queue(ctx)
	if err != nil {
		return 0, err
	}
	return s.changeAll(ctx, user, link.TakenDown, func(ctx context.Context, l link.Link) (changed bool, err error) {
		if l.Block != link.TakenDown {
			changed, err = s.links.TakeDownInBulk(ctx, actor, l.Key, reason)
		}
		// Also for a link that is down already, since an earlier run may have ended between the two steps.
		if err == nil && (changed || slices.ContainsFunc(reports, func(r Report) bool { return r.Link == l.Key })) {
			err = s.CloseReportOf(ctx, l.Key)
		}
		return changed, err
	})
}

// ReinstateAll undoes [Service.TakeDownAll], and leaves the links that were taken down one by one.
//
// Version 1.0 did not tell the two apart. So its takedowns are undone too,
// unless TakeDownAll has since been called for user, and found them already there.
func (s *Service) ReinstateAll(ctx context.Context, actor auth.Actor, user auth.User) (int, error) {
	if err := actor.MayAdminister(); err != nil {
		return 0, err
	}
	_, err := s.bulkTakedowns.Get(ctx, fmt.Sprint(user.ID))
	unnoted := errors.Is(err, record.ErrNotFound)
	if err != nil && !unnoted {
		return 0, err
	}
	return s.changeAll(ctx, user, link.NotBlocked, func(ctx context.Context, l link.Link) (bool, error) {
		if l.Block != link.TakenDown {
			return false, nil
		}
		return s.links.ReinstateInBulk(ctx, actor, l.Key, unnoted)
	})
}
