package share

import (
	"context"
	"slices"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/link"
)

// Retagged is what one call of [Service.Retag] did.
type Retagged struct {
	link.Progress
	Revoked int // shares of the tag
}

// Retag is [link.Service.Retag], and also deals with the tag's shares. Those follow a rename. A merge revokes
// them, since their guests would see the other tag's links. So does a removal, since the name can be used again.
func (s *Service) Retag(ctx context.Context, actor auth.Actor, c link.TagChange) (done Retagged, err error) {
	if err := actor.MayWrite(c.Team); err != nil {
		return done, err
	}
	if c, err = c.Normalize(); err != nil {
		return done, err
	}
	var shares int
	// The shares go first: once a link has the new name, a rename that is started again would pass for a merge.
	if c.Cursor == "" {
		if shares, done.Revoked, err = s.retagShares(ctx, actor, c); err != nil {
			return done, err
		}
	}
	done.Progress, err = s.config.Links.Retag(ctx, actor, c)
	if err == nil && c.Cursor == "" && shares == 0 && done.Progress == (link.Progress{}) {
		err = link.ErrNoTag
	}
	return done, err
}

func (s *Service) retagShares(ctx context.Context, actor auth.Actor, c link.TagChange) (found, revoked int, _ error) {
	held, err := s.shares.Of(ctx, c.Team)
	if held = slices.DeleteFunc(held, func(share shareRecord) bool { return share.Tag != c.Tag }); len(held) == 0 {
		return 0, 0, err
	}
	revoke := c.Name == nil
	if !revoke {
		if revoke, err = s.config.Links.HasTag(ctx, actor, c.Team, *c.Name); err != nil {
			return 0, 0, err
		}
	}
	for _, share := range held {
		if revoke {
			err = s.shares.Delete(ctx, c.Team, share.ID)
			revoked++
		} else {
			_, err = s.shares.Update(ctx, c.Team, share.ID, func(share *shareRecord) error {
				share.Tag = *c.Name
				return nil
			})
		}
		if err = record.IfAbsent(err, nil); err != nil {
			return 0, 0, err
		}
	}
	return len(held), revoked, nil
}
