package web

import (
	"net/url"
	"strings"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const usersPath = "/-/admin/users"

var (
	memberRole = choice{string(auth.Member), "Member: makes and edits links"}
	viewerRole = choice{string(auth.Viewer), "Viewer: only looks"}
	roles      = []choice{memberRole, viewerRole, {string(auth.Admin), "Admin: runs the server"}}
)

type userRow struct {
	auth.User
	Teams []string
}

func (a *App) usersPage(r *request) error {
	all, err := a.Auth.Users(r.Context(), r.actor)
	if err != nil {
		return err
	}
	teams, err := a.Auth.Teams(r.Context(), r.actor)
	if err != nil {
		return err
	}
	open, err := a.openLinks(r, all)
	if err != nil {
		return err
	}
	teamNames := map[ref.Team]string{}
	for _, team := range teams {
		teamNames[team.ID] = team.Name
	}
	rows := make([]userRow, len(all))
	for i, user := range all {
		rows[i].User = user
		for _, m := range user.Memberships {
			rows[i].Teams = append(rows[i].Teams, teamNames[m.Team])
		}
	}
	return r.render("users", struct {
		Users        shortlist[userRow]
		Open         openLinks
		Roles, Teams []choice
	}{
		narrow(rows, r.value("q"), func(u userRow) string { return u.Name + " " + strings.Join(u.Teams, " ") }),
		open, roles, append([]choice{{"", "A team of their own"}}, namedTeams(teams)...),
	})
}

// userAddress returns the path of a page or form about the user whom r names.
func userAddress(r *request, suffix string) string {
	return address("/-/admin/user"+suffix, "user", r.value("user"))
}

func (a *App) userPage(r *request) error {
	user, err := a.Auth.User(r.Context(), r.actor, r.value("user"))
	if err != nil {
		return err
	}
	teams, err := a.membershipList(r, user)
	if err != nil {
		return err
	}
	keys, err := a.keyList(r, user, userAddress(r, "/key"), userAddress(r, "/key/revoke"))
	if err != nil {
		return err
	}
	switch {
	case user.Disabled:
		keys.Hint = "This user is disabled, so none of their keys works."
	case user.ID == r.actor.User:
	case user.IsServiceAccount():
		keys.Hint = "This is a service account: it has no password and is no admin. So the key goes on working if you stop being an admin."
	default:
		keys.Hint = "The key ends if you stop being an admin. One that they make themselves does not."
	}
	values := url.Values{"role": {string(user.Role)}, "disabled": {checked(user.Disabled)}}
	if user.CreateRate != nil {
		values.Set("create_rate", user.CreateRate.String())
	}
	return r.render("user", struct {
		auth.User
		Teams  membershipList
		Values url.Values
		Roles  []choice
		Keys   keyList
	}{user, teams, editable(values), roles, keys})
}

func (a *App) editUser(r *request) error {
	patch, err := readUserPatch(r)
	if err == nil {
		_, err = a.Auth.EditUser(r.Context(), r.actor, r.value("user"), patch)
	}
	if err != nil {
		r.reject("user", userAddress(r, ""), err)
		return a.userPage(r)
	}
	return r.redirect(userAddress(r, ""), "The user is saved.")
}

func readUserPatch(r *request) (auth.UserPatch, error) {
	patch := auth.UserPatch{
		Role:     when(r.edited("role"), auth.Role(r.value("role"))),
		Disabled: when(r.edited("disabled"), r.value("disabled") != ""),
	}
	if !r.edited("create_rate") {
		return patch, nil
	}
	text := strings.TrimSpace(r.value("create_rate"))
	if text == "" {
		patch.ClearCreateRate = true
		return patch, nil
	}
	rate, err := limit.ParseRate(text)
	if err != nil {
		return patch, fault.Field("create_rate", "Write a count per s, m, h or d, such as 600/h, or 0 for no limit.")
	}
	patch.CreateRate = &rate
	return patch, nil
}

func (a *App) createUserKey(r *request) error {
	a.issueKey(r, r.value("user"), userAddress(r, ""))
	return a.userPage(r)
}

func (a *App) revokeUserKey(r *request) error { return a.revokeKeyFrom(r, userAddress(r, "")) }
