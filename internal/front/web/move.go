package web

import (
	"fmt"
	"slices"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

const (
	movePath = "/-/links/move"

	moveStepsAPress = 10
)

// destinations returns the teams to which the actor can move links that are not theirs already,
// after a choice that names none. It is nil if there are no such teams.
func (a *App) destinations(r *request, from ...ref.Team) ([]choice, error) {
	if slices.ContainsFunc(from, func(team ref.Team) bool { return r.actor.MayWrite(team) != nil }) {
		return nil, nil
	}
	teams, err := a.Auth.Teams(r.Context(), r.actor)
	teams = slices.DeleteFunc(teams, func(t auth.Team) bool { return r.actor.MayWrite(t.ID) != nil || slices.Contains(from, t.ID) })
	if len(teams) == 0 {
		return nil, err
	}
	return append([]choice{{"", "Choose a team"}}, namedTeams(teams)...), err
}

// destination returns the team that a form moves links to.
func (a *App) destination(r *request) (auth.Team, error) {
	if r.value("to") == "" {
		return auth.Team{}, fault.Field("to", "Choose the team to move to first.")
	}
	return a.Auth.Owner(r.Context(), r.actor, r.value("to"))
}

type moveData struct {
	Team         string // as an address names it, so that the form is about this team whatever changes meanwhile
	From         string // empty for the links made without a key
	Destinations []choice
}

func (a *App) movePage(r *request) error {
	from, err := a.writableTeam(r)
	if err != nil {
		return err
	}
	data := moveData{Team: r.team.name}
	if from != ref.NoTeam {
		data.From = r.team.name
	}
	if data.Destinations, err = a.destinations(r, from); err != nil {
		return err
	}
	return r.render("move", data)
}

// moveAllLinks moves a bounded number of links. If more are left, it leads to a page that goes on with them.
func (a *App) moveAllLinks(r *request) error {
	from, err := a.team(r)
	if err != nil {
		return err
	}
	to, err := a.destination(r)
	if err != nil {
		return err
	}
	all := link.Progress{Next: r.value("cursor")}
	for range moveStepsAPress {
		step, err := a.Links.MoveAll(r.Context(), r.actor, from, to.ID, all.Next)
		if fault.Is(err, fault.Unavailable) {
			message := fmt.Sprintf("Moved at least %s, and then stopped: %s", plural(all.Changed+step.Changed, "link"), a.explain(r, err).Detail)
			return r.warn(address(movePath, "team", r.value("team"), "to", to.Name, "cursor", all.Next), message)
		} else if err != nil {
			return err
		}
		if all.Add(step); all.Next == "" {
			break
		}
	}
	message := fmt.Sprintf("Moved %s to %s.", plural(all.Changed, "link"), to.Name)
	if all.Skipped > 0 {
		message += fmt.Sprintf(" Left %s unchanged: %s", plural(all.Skipped, "link"), a.explain(r, all.Reason).Detail)
	}
	switch {
	case all.Next != "":
		return r.warn(address(movePath, "team", r.value("team"), "to", to.Name, "cursor", all.Next), message+" There are more.")
	case all.Skipped > 0 || all.Changed == 0:
		return r.warn(address(linksPath, "team", r.value("team")), message)
	}
	return r.redirect(address(linksPath, "team", to.Name), message)
}
