package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/shorthop/shorthop/client"
)

type userCommand struct {
	List    userList    `cmd:"" default:"1" help:"List users."`
	Show    userShow    `cmd:"" help:"Show a user, or yourself."`
	Add     userAdd     `cmd:"" aliases:"create" help:"Make a user, and print their first API key."`
	Edit    userEdit    `cmd:"" help:"Change a user's role, default team or rate."`
	Disable userDisable `cmd:"" help:"Stop a user's keys and sign-ins. Their links keep working."`
	Enable  userEnable  `cmd:"" help:"Let a disabled user back in."`
	Join    userJoin    `cmd:"" help:"Let a person at the provider of single sign-on sign in as this user."`
	Unjoin  userUnjoin  `cmd:"" help:"Take a user off single sign-on. They keep their teams, roles and keys."`
}

type userList struct{}

func (userList) Run(ctx context.Context, std *stdio, api *client.Client) error {
	users, err := api.Users(ctx)
	if err != nil {
		return err
	}
	return printUsers(std, users)
}

func printUsers(std *stdio, users []client.User) error {
	return printList(std, users, "No users.", []string{"NAME", "ROLE", "TEAM", "CREATED", "NOTES"}, func(u client.User) []string {
		notes := when(u.Disabled, "disabled ") + when(u.SSOSubject != "", "single sign-on as "+u.SSOSubject+" ") +
			when(u.CreateRate != "", "create rate "+u.CreateRate+" ") + otherTeams(u)
		return []string{u.Name, string(u.Role), u.Team, formatTime(u.CreatedAt), strings.TrimSpace(notes)}
	})
}

func otherTeams(u client.User) string {
	var others []string
	for _, m := range u.Memberships.List() {
		if m.Team != u.Team {
			others = append(others, fmt.Sprintf("%s (%s)", m.Team, m.Role))
		}
	}
	return when(len(others) > 0, "also in "+strings.Join(others, ", "))
}

func printUser(std *stdio, user client.User, err error) error {
	switch {
	case err != nil:
		return err
	case std.json:
		return std.printJSON(user)
	}
	return printUsers(std, []client.User{user})
}

type userShow struct {
	Name string `arg:"" optional:"" help:"The user's name."`
}

func (c *userShow) Run(ctx context.Context, std *stdio, api *client.Client) error {
	if c.Name == "" {
		me, err := api.Me(ctx)
		return printUser(std, me.User, err)
	}
	user, err := api.User(ctx, c.Name)
	return printUser(std, user, err)
}

type userName struct {
	Name string `arg:"" help:"The user's name."`
}

type userAdd struct {
	userName

	Role       client.Role `enum:"admin,member,viewer" default:"member" help:"One of ${enum}."`
	Team       string      `help:"The team to join, which is made if there is none. By default, a team of their own."`
	CreateRate string      `placeholder:"RATE" help:"Their own limit on new links, such as 100/m; 0 for none."`
}

func (c *userAdd) Run(ctx context.Context, std *stdio, api *client.Client) error {
	user, err := api.CreateUser(ctx, client.NewUser{Name: c.Name, Role: c.Role, Team: c.Team, CreateRate: c.CreateRate})
	if err != nil {
		return err
	}
	return std.reveal(user, user.Secret, "Added %s to the team %s as %s. Their API key is shown only now:", user.Name, user.Team, user.Role)
}

type userEdit struct {
	userName

	Role       *client.Role `enum:"admin,member,viewer" help:"One of ${enum}. The last two are for their default team only."`
	Team       *string      `help:"Their default team, among those that they are in."`
	CreateRate *string      `placeholder:"RATE" help:"Their own limit on new links, such as 100/m; 0 for none."`
	Clear      []string     `placeholder:"FIELD" enum:"create-rate" help:"create-rate, to go back to the server's."`
}

func (c *userEdit) Run(ctx context.Context, std *stdio, api *client.Client) error {
	fields := &changes{clear: c.Clear}
	patch := client.UserPatch{
		Role: change(fields, "role", c.Role), Team: change(fields, "team", c.Team), CreateRate: change(fields, "create-rate", c.CreateRate),
	}
	if err := fields.check(); err != nil {
		return err
	}
	user, err := api.EditUser(ctx, c.Name, patch)
	return printUser(std, user, err)
}

type userDisable struct{ userName }

func (c *userDisable) Run(ctx context.Context, std *stdio, api *client.Client) error {
	user, err := api.EditUser(ctx, c.Name, client.UserPatch{Disabled: client.Set(true)})
	return printUser(std, user, err)
}

type userEnable struct{ userName }

func (c *userEnable) Run(ctx context.Context, std *stdio, api *client.Client) error {
	user, err := api.EditUser(ctx, c.Name, client.UserPatch{Disabled: client.Set(false)})
	return printUser(std, user, err)
}

type userJoin struct {
	userName

	Subject string `arg:"" help:"The person's subject, as the page that turns them away shows it."`
}

func (c *userJoin) Run(ctx context.Context, std *stdio, api *client.Client) error {
	user, err := api.JoinSSO(ctx, c.Name, client.SSOJoin{Subject: c.Subject})
	return printUser(std, user, err)
}

type userUnjoin struct{ userName }

func (c *userUnjoin) Run(ctx context.Context, std *stdio, api *client.Client) error {
	user, err := api.UnjoinSSO(ctx, c.Name)
	return printUser(std, user, err)
}
