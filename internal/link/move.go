package link

import (
	"cmp"
	"context"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// MoveStep is the most links that one call of [Service.MoveAll] moves.
const MoveStep = 500

var (
	errMovedAway = fault.New(fault.Forbidden, "other_team", "This request made a link before, which now belongs to a team that you are not in.")
	errSameTeam  = fault.Field("team", "These links are in that team already. Name another.")
)

// move leaves it to the caller to check the right to write in l's present team.
func (s *Service) move(actor auth.Actor, l *Link, to ref.Team) error {
	switch {
	case l.Purged:
		return errPurged
	case l.Team == to:
		return nil
	}
	if err := cmp.Or(actor.MayWrite(to), s.domains.CheckTeam(l.Key.Domain, to)); err != nil {
		return err
	}
	l.Team = to
	return nil
}

// MoveAll moves up to [MoveStep] of a team's links, the deleted ones last.
// After an error it can be called again, with the same cursor or with none.
func (s *Service) MoveAll(ctx context.Context, actor auth.Actor, from, to ref.Team, cursor string) (Progress, error) {
	if err := cmp.Or(actor.MayWrite(from), actor.MayWrite(to)); err != nil {
		return Progress{}, err
	}
	if from == to {
		return Progress{}, errSameTeam
	}
	return s.walk(ctx, actor, Filter{Team: from}, cursor, MoveStep, func(l *Link) error { return s.move(actor, l, to) })
}
