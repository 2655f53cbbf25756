package auth

import (
	"cmp"
	"context"
	"slices"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// MaxMemberships is the most teams that one user can be in.
const MaxMemberships = 500

var (
	errTooManyTeams   = fault.New(fault.Refused, "too_many_teams", "A user can be in %d teams. Remove them from one first.", MaxMemberships)
	errNoMembership   = fault.New(fault.NotFound, "membership_not_found", "This user is not in this team.")
	errNotInTeam      = fault.New(fault.Refused, "not_in_team", "The user is not in this team. An admin can add them to it.").In("team")
	errAdminNeedsTeam = fault.New(fault.Refused, "admin_needs_team", "An admin needs a default team for their new links. Add them to another team first.")
	errRoleNeedsTeam  = fault.New(fault.Refused, "not_in_team", "This user is in no team, so they can have no role. Add them to a team first.").In("role")
)

// Membership is a user's place in a team, as a [Member] or a [Viewer].
type Membership struct {
	Team ref.Team `cbor:"1,keyasint,omitempty"`
	Role Role     `cbor:"2,keyasint,omitempty"`
}

// Memberships are one user's, oldest first.
type Memberships []Membership

// RoleIn returns the role in team, or "" if there is no membership of it.
func (m Memberships) RoleIn(team ref.Team) Role {
	if i := m.index(team); i >= 0 {
		return m[i].Role
	}
	return ""
}

func (m Memberships) index(team ref.Team) int {
	return slices.IndexFunc(m, func(one Membership) bool { return one.Team == team })
}

// with returns a copy that has this role in team.
func (m Memberships) with(team ref.Team, role Role) Memberships {
	changed := slices.Clone(m)
	if i := m.index(team); i >= 0 {
		changed[i].Role = role
		return changed
	}
	return append(changed, Membership{team, role})
}

// soleMembership returns the memberships of someone who is only in their default team, where an admin is a member.
func soleMembership(team ref.Team, role Role) Memberships {
	if role == Admin {
		role = Member
	}
	return Memberships{{team, role}}
}

func (u userRecord) memberships() Memberships {
	if len(u.Teams) > 0 || u.Team == ref.NoTeam {
		return u.Teams
	}
	return soleMembership(u.Team, u.Role)
}

// firstTeam is the team that the user was made in, and the only one that version 1.0 knew them in.
func (u userRecord) firstTeam() ref.Team { return cmp.Or(u.FirstTeam, u.Team) }

// setRights is the only writer of a stored user's role and teams, and keeps them in agreement.
// The default team becomes preferred if that is among teams, and otherwise the oldest.
func (u *userRecord) setRights(admin bool, teams Memberships, preferred ref.Team) error {
	switch {
	case len(teams) > MaxMemberships:
		return errTooManyTeams
	case admin && len(teams) == 0:
		return errAdminNeedsTeam
	}
	first := u.firstTeam()
	u.Team, u.Role = ref.NoTeam, Viewer
	if len(teams) > 0 {
		chosen := teams[max(0, teams.index(preferred))]
		u.Team, u.Role = chosen.Team, chosen.Role
	}
	if admin {
		u.Role = Admin
	}
	u.Teams, u.FirstTeam = nil, ref.NoTeam
	if !slices.Equal(teams, u.memberships()) {
		u.Teams = teams
	}
	if first != u.Team {
		u.FirstTeam = first
	}
	return nil
}

// Members returns the team with this name and its users, oldest user first.
func (s *Service) Members(ctx context.Context, actor Actor, teamName string) (Team, []User, error) {
	if err := actor.MayOversee(); err != nil {
		return Team{}, nil, err
	}
	team, err := s.Team(ctx, actor, teamName)
	if err != nil {
		return Team{}, nil, err
	}
	users, err := s.Users(ctx, actor)
	return team, slices.DeleteFunc(users, func(u User) bool { return u.Memberships.RoleIn(team.ID) == "" }), err
}

// SetMember puts a user in a team, or changes their role in it.
func (s *Service) SetMember(ctx context.Context, actor Actor, teamName, userName string, role Role) (User, error) {
	if err := cmp.Or(actor.MayAdminister(), role.checkInTeam()); err != nil {
		return User{}, err
	}
	return s.changeMembership(ctx, actor, teamName, userName, func(held Memberships, team ref.Team) (Memberships, error) {
		return held.with(team, role), nil
	})
}

// RemoveMember takes a user out of a team, which keeps their links. If it was their default
// team, their oldest other one takes its place. Only an admin cannot be left in no team.
func (s *Service) RemoveMember(ctx context.Context, actor Actor, teamName, userName string) (User, error) {
	if err := actor.MayAdminister(); err != nil {
		return User{}, err
	}
	return s.changeMembership(ctx, actor, teamName, userName, func(held Memberships, team ref.Team) (Memberships, error) {
		i := held.index(team)
		if i < 0 {
			return nil, errNoMembership
		}
		return slices.Concat(held[:i], held[i+1:]), nil
	})
}

func (s *Service) changeMembership(ctx context.Context, actor Actor, teamName, userName string, change func(Memberships, ref.Team) (Memberships, error)) (User, error) {
	team, err := s.Team(ctx, actor, teamName)
	if err != nil {
		return User{}, err
	}
	user, err := s.userByName(ctx, userName)
	if err != nil {
		return User{}, record.IfAbsent(err, errNoUser)
	}
	after, err := s.updateUser(ctx, user.ID, func(u *userRecord) error {
		teams, err := change(u.memberships(), team.ID)
		if err != nil {
			return err
		}
		return u.setRights(u.Role == Admin, teams, u.Team)
	})
	return after.view(), err
}

// SetDefaultTeam makes one of the actor's own teams their default. A viewer may do so too,
// but no key with limits, since it decides where the user's other keys put new links.
func (s *Service) SetDefaultTeam(ctx context.Context, actor Actor, teamName string) (User, error) {
	switch {
	case actor.ReadOnly:
		return User{}, errReadOnly
	case actor.Limited:
		return User{}, errLimited
	}
	team, err := s.Team(ctx, actor, teamName)
	if err != nil {
		return User{}, err
	}
	after, err := s.updateUser(ctx, actor.User, func(u *userRecord) error { return u.setDefaultTeam(team.ID) })
	return after.view(), err
}

func (u *userRecord) setDefaultTeam(team ref.Team) error {
	if u.memberships().RoleIn(team) == "" {
		return errNotInTeam
	}
	return u.setRights(u.Role == Admin, u.memberships(), team)
}

// setRole makes the user an admin, or else gives them this role in their default team and ends their being one.
func (u *userRecord) setRole(role Role) error {
	switch {
	case role == Admin:
		return u.setRights(true, u.memberships(), u.Team)
	case u.Team != ref.NoTeam:
		return u.setRights(false, u.memberships().with(u.Team, role), u.Team)
	case role != u.Role:
		return errRoleNeedsTeam
	}
	return nil
}
