package auth

import (
	"context"
	"errors"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// A key is stored in one of three ways, so that a node of version 1.0 never gives it more rights than this one does:
//
//   - A key that is limited to a team names it. Version 1.0 cannot read the field, and refuses the key.
//   - A key for all of its user's teams has a row in allTeamKeys, and so stays readable to version 1.0.
//   - A key with neither is as version 1.0 made them, and may have been made by it during an upgrade.
//     It is an admin's while its user is an admin, and otherwise limited to the user's first team.

var errWiderKey = fault.New(fault.Forbidden, "other_team", "This key is limited to one team, and that one reaches others.")

// keyTeam returns the team that a stored key is limited to, or [ref.NoTeam].
func (s *Service) keyTeam(ctx context.Context, owner userRecord, key Key) (ref.Team, error) {
	if key.Team != ref.NoTeam || owner.Role == Admin {
		return key.Team, nil
	}
	_, err := s.allTeamKeys.Get(ctx, key.ID)
	if errors.Is(err, record.ErrNotFound) {
		return owner.firstTeam(), nil
	}
	return ref.NoTeam, err
}

// newKeyTeam returns the Team to store in a key that actor makes for owner. With no name, it is
// that of the actor's own key as it is stored, so a key of version 1.0 makes one like itself.
func (s *Service) newKeyTeam(ctx context.Context, actor Actor, owner userRecord, name string) (ref.Team, error) {
	if name == "" {
		if actor.version1 || !actor.Limited {
			return ref.NoTeam, nil
		}
		return actor.Team, nil
	}
	team, err := s.Team(ctx, actor, name)
	if err != nil {
		return ref.NoTeam, err
	}
	if owner.actor().MayRead(team.ID) != nil {
		return ref.NoTeam, errNotInTeam
	}
	return team.ID, nil
}

// mayManageKey keeps a limited key from seeing or revoking a key of owner's that reaches further than itself.
// team is the one that the other key is limited to, or [ref.NoTeam].
func (a Actor) mayManageKey(owner userRecord, team ref.Team) error {
	if team == ref.NoTeam && owner.Role != Admin && len(owner.memberships()) == 1 {
		team = owner.Team
	}
	if a.Limited && team != a.Team {
		return errWiderKey
	}
	return nil
}
