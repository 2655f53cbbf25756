package web

import (
	"net/url"
	"strings"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const teamsPath = "/-/admin/teams"

type teamRow struct {
	auth.Team
	Users  int
	Values url.Values
}

func (a *App) teamsPage(r *request) error {
	teams, err := a.Auth.Teams(r.Context(), r.actor)
	if err != nil {
		return err
	}
	all, err := a.Auth.Users(r.Context(), r.actor)
	if err != nil {
		return err
	}
	sizes := map[ref.Team]int{}
	for _, user := range all {
		for _, m := range user.Memberships {
			sizes[m.Team]++
		}
	}
	var rows []teamRow
	for _, team := range teams {
		rows = append(rows, teamRow{team, sizes[team.ID], url.Values{"name": {team.Name}}})
	}
	return r.render("teams", narrow(rows, r.value("q"), func(t teamRow) string { return t.Name }))
}

func (a *App) createTeam(r *request) error {
	if _, err := a.Auth.CreateTeam(r.Context(), r.actor, strings.TrimSpace(r.value("name"))); err != nil {
		r.reject("team", teamsPath, err)
		return a.teamsPage(r)
	}
	return r.redirect(teamsPath, "The team is made. Invite or add people to it under Users.")
}

func (a *App) renameTeam(r *request) error {
	if _, err := a.Auth.RenameTeam(r.Context(), r.actor, r.value("team"), strings.TrimSpace(r.value("name"))); err != nil {
		r.reject(r.value("form"), address(teamsPath, "q", r.value("q")), err)
		return a.teamsPage(r)
	}
	return r.redirect(teamsPath, "The team is renamed.")
}
