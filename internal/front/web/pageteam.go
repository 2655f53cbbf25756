package web

import (
	"cmp"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

// The team that a page is about is in its address, and in its forms. It is never in a cookie
// or in the session, so nothing that is done in one tab changes what another one does.

// pageTeam is the team that a page is about.
type pageTeam struct {
	id    ref.Team
	name  string // by which a request can name it, whatever is renamed later
	param string // for addresses: the name, or empty if the actor is in no other team
}

// team returns the team that the request names, or else the actor's default one, and makes it the page's.
func (a *App) team(r *request) (ref.Team, error) {
	team := auth.Team{ID: r.actor.Team}
	err := r.actor.MayRead(team.ID)
	if name := r.value("team"); name != "" {
		team, err = a.Auth.Owner(r.Context(), r.actor, name)
	}
	if err != nil {
		return ref.NoTeam, err
	}
	return team.ID, a.enterTeam(r, team.ID)
}

// writableTeam is [App.team] for a page or a form that changes the team's links.
func (a *App) writableTeam(r *request) (ref.Team, error) {
	team, err := a.team(r)
	return team, cmp.Or(err, r.actor.MayWrite(team))
}

// enterTeam makes the page one about a team. It rewrites the request's parameter, so that
// addresses and lists on the page have the team even if the request left it out or used an old name.
func (a *App) enterTeam(r *request, team ref.Team) error {
	name, err := a.Auth.TeamName(r.Context(), team)
	if err != nil {
		return err
	}
	r.team = &pageTeam{id: team, name: cmp.Or(name, ref.NoTeamName)}
	if team != r.actor.Team || len(r.actor.Memberships()) > 1 {
		r.team.param = r.team.name
	}
	r.Form.Set("team", r.team.param)
	return nil
}

// InTeam returns the address of another page about the same team.
func (p *page) InTeam(path string) string {
	if p.r.team == nil {
		return path
	}
	return address(path, "team", p.r.team.param)
}

// namedTeams returns teams as the choices of a list, by name.
func namedTeams(teams []auth.Team) []choice {
	choices := make([]choice, len(teams))
	for i, team := range teams {
		choices[i] = choice{team.Name, team.Name}
	}
	return sortChoices(choices)
}

// usableTeams returns the teams for which may returns no error:
// the actor's own, or for an admin all of them and the anonymous links.
func (a *App) usableTeams(r *request, may func(ref.Team) error) ([]choice, error) {
	if r.actor.MayOversee() != nil {
		return a.ownTeams(r, may)
	}
	teams, err := a.Auth.Teams(r.Context(), r.actor)
	choices := namedTeams(teams)
	if a.Links.TakesAnonymous() || a.hasAnonymousLinks(r) {
		choices = append(choices, choice{ref.NoTeamName, anonymousLinks})
	}
	return choices, err
}

// hasAnonymousLinks reports whether any are left from a time when they could be made.
func (a *App) hasAnonymousLinks(r *request) bool {
	page, _ := a.Links.List(r.Context(), r.actor, link.Query{Team: new(ref.NoTeam), Limit: 1})
	return len(page.Links) > 0
}

// ownTeams returns the teams that the actor is in and for which may returns no error, by name.
func (a *App) ownTeams(r *request, may func(ref.Team) error) ([]choice, error) {
	var choices []choice
	for _, m := range r.actor.Memberships() {
		if may(m.Team) != nil {
			continue
		}
		name, err := a.Auth.TeamName(r.Context(), m.Team)
		if err != nil {
			return nil, err
		}
		choices = append(choices, choice{name, name})
	}
	return sortChoices(choices), nil
}
