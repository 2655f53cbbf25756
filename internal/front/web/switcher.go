package web

import (
	"slices"

	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// What the menu of teams calls its two entries that are no team.
const (
	allTeams       = "All teams"
	anonymousLinks = "Anonymous links"
)

// teamPages exist for every team, so the switcher stays on them. From any other page it leads to the list of links.
var teamPages = []string{homePath, pastePath, statsPath, sharesPath, tagsPath, webhooksPath}

// switcher is the menu of teams in the header. It is the one place where a page's team is chosen.
type switcher struct {
	Current      string
	Teams        []tab
	Here         string // the same kind of page in the current team
	CanBeDefault bool   // the current team is one of the actor's, and not their default
}

// switcher returns nil if the page is about no team, or if there is no other to choose.
func (a *App) switcher(r *request) *switcher {
	if r.isRefresh() || r.team == nil && !r.allTeams {
		return nil
	}
	teams, _ := a.usableTeams(r, r.actor.MayRead) // the page is of use without them
	path, current := linksPath, ref.AllTeamsName
	if slices.Contains(teamPages, r.pagePath()) {
		path = r.pagePath()
	}
	menu := &switcher{Current: allTeams}
	if r.team != nil {
		if len(teams) < 2 && r.team.param == "" {
			return nil
		}
		current, menu.Current = r.team.name, r.team.name
		menu.CanBeDefault = r.team.id != r.actor.Team && r.actor.Memberships().RoleIn(r.team.id) != ""
	}
	if current == ref.NoTeamName {
		menu.Current = anonymousLinks
	}
	if r.actor.MayOversee() == nil {
		menu.Teams = []tab{{address(linksPath, "team", ref.AllTeamsName), allTeams, r.allTeams}}
	}
	for _, team := range teams {
		menu.Teams = append(menu.Teams, tab{address(path, "team", team.Value), team.Label, team.Value == current})
	}
	menu.Here = address(path, "team", current)
	return menu
}

func (a *App) setDefaultTeam(r *request) error {
	if _, err := a.Auth.SetDefaultTeam(r.Context(), r.actor, r.value("team")); err != nil {
		return err
	}
	return r.redirect(r.next(linksPath), "This is now your default team, also for your API keys that are not limited to one.")
}
