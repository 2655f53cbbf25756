package auth

import (
	"cmp"
	"context"
	"slices"
)

// Access is all that a user may do, as their groups at the provider of single sign-on give it.
type Access struct {
	Admin bool
	Teams []TeamRole // a team that is named twice gives the higher role
}

// TeamRole is a role in the team that has or had a name.
type TeamRole struct {
	Team string
	Role Role // Member or Viewer
}

// setAccess replaces a user's memberships, and whether they are an admin, in one write or, if
// nothing differs, in none. It makes the teams that are missing, and leaves a disabled user disabled.
//
// The default team stays if it is among the teams, and otherwise becomes the first. An admin needs
// one, so if access names no team, they keep theirs or else join that of the user admin.
func (s *Service) setAccess(ctx context.Context, user userRecord, access Access) error {
	teams, err := s.ensureTeams(ctx, access.Teams)
	if err != nil {
		return err
	}
	if access.Admin && len(teams) == 0 {
		builtin, err := s.userByName(ctx, AdminName)
		if err != nil {
			return err
		}
		teams = soleMembership(cmp.Or(user.Team, builtin.Team), Admin)
	}
	if access.Admin == (user.Role == Admin) && slices.Equal(teams, user.memberships()) {
		return nil
	}
	_, err = s.updateUser(ctx, user.ID, func(u *userRecord) error {
		if u.Identity != user.Identity { // the join was undone since user was read
			return errNoIdentity
		}
		return u.setRights(access.Admin, teams, u.Team)
	})
	return err
}

func (s *Service) ensureTeams(ctx context.Context, named []TeamRole) (Memberships, error) {
	for _, one := range named {
		if err := cmp.Or(CheckName("team", one.Team), one.Role.checkInTeam()); err != nil {
			return nil, err
		}
	}
	var teams Memberships
	for _, one := range named {
		team, err := s.ensureTeam(ctx, one.Team, 0)
		if err != nil {
			return nil, err
		}
		if teams.RoleIn(team.ID) != Member {
			teams = teams.with(team.ID, one.Role)
		}
		if len(teams) > MaxMemberships {
			return nil, errTooManyTeams
		}
	}
	return teams, nil
}
