package share

import (
	"context"
	"errors"

	"github.com/shorthop/shorthop/internal/foundation/codec"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/link"
)

// lookupsAtOnce keeps a long list quick on a store that is a round trip away.
const lookupsAtOnce = 4

// status also returns the share's link, if it has one and is active. [LinkUnreadable] comes with the link's error.
//
// A share lasts only while its maker could make it again. Otherwise someone who
// leaves could keep watching the team's figures through an address that they kept.
func (s *Service) status(ctx context.Context, share shareRecord) (Status, link.Link, error) {
	maker, err := s.config.Auth.ActorOf(ctx, share.CreatedBy)
	switch {
	case err != nil:
		return "", link.Link{}, err
	case maker.MayWrite(share.Team) != nil:
		return MakerRemoved, link.Link{}, nil
	case share.Link == nil:
		return Active, link.Link{}, nil
	}
	l, err := s.config.Links.Lookup(ctx, *share.Link)
	switch {
	case errors.Is(err, codec.ErrUnreadable):
		return LinkUnreadable, link.Link{}, err
	case link.IsOutage(err):
		return "", link.Link{}, err
	case err != nil, l.Deleted(), l.Team != share.Team, l.Nonce != share.LinkNonce:
		return LinkGone, link.Link{}, nil
	case s.config.Links.Status(&l) == link.Blocked:
		return LinkBlocked, link.Link{}, nil
	}
	return Active, l, nil
}

// withStatuses drops the error of an unreadable link, so that it does not keep a team from seeing and revoking its shares.
// A guest still gets the error, since the page is not closed and another node may be able to show it.
func (s *Service) withStatuses(ctx context.Context, held []shareRecord) ([]Share, error) {
	return job.Map(ctx, lookupsAtOnce, held, func(ctx context.Context, share shareRecord) (_ Share, err error) {
		share.Status, _, err = s.status(ctx, share)
		if share.Status == LinkUnreadable {
			err = nil
		}
		return share.Share, err
	})
}
