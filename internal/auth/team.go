package auth

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

var (
	errNoTeam    = fault.New(fault.NotFound, "team_not_found", "There is no team with this name.").In("team")
	errTeamTaken = fault.New(fault.Conflict, "name_taken", "A team has or had this name. Choose another.").In("name")
)

// Team owns links.
type Team struct {
	ID        ref.Team  `cbor:"1,keyasint,omitempty"`
	Name      string    `cbor:"2,keyasint,omitempty"`
	CreatedAt time.Time `cbor:"3,keyasint,omitempty"`
}

type teamRecord struct {
	Team
	Founder ref.User `cbor:"10,keyasint,omitempty"` // set on a team that was made as a user's own
}

var teamBucket = record.Bucket{Name: "teams", Listed: true}

// Teams returns the teams that the actor can see, oldest first.
func (s *Service) Teams(ctx context.Context, actor Actor) ([]Team, error) {
	if actor.Anonymous() {
		return nil, ErrNoCredentials
	}
	if actor.Role == Admin {
		return record.All(ctx, s.teams, "", func(row record.Row[teamRecord]) Team { return row.Value.Team })
	}
	var teams []Team
	for _, m := range actor.Memberships() {
		row, err := s.teams.Get(ctx, idKey(m.Team))
		if err != nil {
			return nil, err
		}
		teams = append(teams, row.Value.Team)
	}
	slices.SortFunc(teams, func(a, b Team) int { return cmp.Compare(a.ID, b.ID) })
	return teams, nil
}

// TeamsAfter returns up to limit of the teams in store that are newer than one, oldest first. It checks no permission.
func TeamsAfter(ctx context.Context, store record.Store, after ref.Team, limit int) ([]ref.Team, error) {
	var teams []ref.Team
	for row, err := range record.NewTable[teamRecord](store, teamBucket).Rows(ctx, "", idKey(after)) {
		if err != nil {
			return nil, err
		}
		if teams = append(teams, row.Value.ID); len(teams) == limit {
			break
		}
	}
	return teams, nil
}

// Team returns the team that has or had this name. Only an admin learns whether another team exists.
func (s *Service) Team(ctx context.Context, actor Actor, name string) (Team, error) {
	if actor.Anonymous() {
		return Team{}, ErrNoCredentials
	}
	id, err := s.teamIDs.lookup(ctx, name)
	if err != nil && !errors.Is(err, record.ErrNotFound) {
		return Team{}, err
	}
	if err := actor.MayRead(id); err != nil {
		return Team{}, err
	}
	row, err := s.teams.Get(ctx, idKey(id))
	return row.Value.Team, record.IfAbsent(err, errNoTeam)
}

// Owner is [Service.Team] for a name that may also be [ref.NoTeamName].
func (s *Service) Owner(ctx context.Context, actor Actor, name string) (Team, error) {
	if FoldName(name) == ref.NoTeamName {
		return Team{ID: ref.NoTeam, Name: ref.NoTeamName}, actor.MayRead(ref.NoTeam)
	}
	return s.Team(ctx, actor, name)
}

// TeamName returns the name of a team for display, or "" for [ref.NoTeam]. It is cached.
func (s *Service) TeamName(ctx context.Context, id ref.Team) (string, error) {
	return s.teamNames.Get(id, func() (string, error) {
		row, err := s.teams.Get(ctx, idKey(id))
		return row.Value.Name, record.IfAbsent(err, nil)
	})
}

// CreateTeam makes a team with no users.
func (s *Service) CreateTeam(ctx context.Context, actor Actor, name string) (Team, error) {
	if err := cmp.Or(actor.MayAdminister(), CheckName("name", name)); err != nil {
		return Team{}, err
	}
	id, err := s.teamIDs.reserve(ctx, name)
	if err != nil {
		return Team{}, err
	}
	team := Team{ID: id, Name: name, CreatedAt: now()}
	err = s.teams.Put(ctx, record.Row[teamRecord]{Key: idKey(id), Value: teamRecord{Team: team}})
	if errors.Is(err, record.ErrConflict) {
		return Team{}, errTeamTaken
	}
	return team, err
}

// RenameTeam gives a team a new name. The old one still finds it, so a script that
// names the team never reaches another.
func (s *Service) RenameTeam(ctx context.Context, actor Actor, name, newName string) (Team, error) {
	if err := cmp.Or(actor.MayAdminister(), CheckName("name", newName)); err != nil {
		return Team{}, err
	}
	team, err := s.Team(ctx, actor, name)
	if err != nil {
		return Team{}, err
	}
	holder, err := s.teamIDs.claim(ctx, newName, team.ID)
	if err != nil {
		return Team{}, err
	}
	if holder != team.ID {
		return Team{}, errTeamTaken
	}
	defer s.teamNames.Clear()
	renamed, err := s.teams.Update(ctx, idKey(team.ID), func(t *teamRecord) error {
		t.Name = newName
		return nil
	})
	return renamed.Team, err
}

// ensureTeam returns the team with this name, and makes it if there is none.
func (s *Service) ensureTeam(ctx context.Context, name string, founder ref.User) (teamRecord, error) {
	id, err := s.teamIDs.reserve(ctx, name)
	if err != nil {
		return teamRecord{}, err
	}
	team := teamRecord{Team: Team{ID: id, Name: name, CreatedAt: now()}, Founder: founder}
	row, err := s.teams.Claim(ctx, record.Row[teamRecord]{Key: idKey(id), Value: team})
	return row.Value, err
}
