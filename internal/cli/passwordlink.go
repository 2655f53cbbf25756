package cli

import (
	"cmp"
	"context"

	"github.com/shorthop/shorthop/client"
)

type passwordLinkCommand struct {
	List   passwordLinkList   `cmd:"" default:"1" help:"List the password links that still work."`
	Add    passwordLinkAdd    `cmd:"" aliases:"create" help:"Make a link that sets a user's password, and print it."`
	Revoke passwordLinkRevoke `cmd:"" help:"Revoke a password link."`
}

type passwordLinkList struct{}

func (passwordLinkList) Run(ctx context.Context, std *stdio, api *client.Client) error {
	links, err := api.PasswordLinks(ctx)
	if err != nil {
		return err
	}
	return printList(std, links, "No open password links.", []string{"ID", "USER", "BY", "EXPIRES"}, func(l client.PasswordLink) []string {
		return []string{l.ID, l.User, cmp.Or(l.CreatedBy, "(the server)"), formatTime(l.ExpiresAt)}
	})
}

type passwordLinkAdd struct {
	User string `arg:"" help:"The user's name."`
}

func (c *passwordLinkAdd) Run(ctx context.Context, std *stdio, api *client.Client) error {
	made, err := api.CreatePasswordLink(ctx, client.NewPasswordLink{User: c.User})
	if err != nil {
		return err
	}
	return std.reveal(made, made.URL, "Added the password link %s for %s. It works once, within a day. Its address is shown only now:", made.ID, made.User)
}

type passwordLinkRevoke struct {
	ID string `arg:"" help:"The password link's ID, as the list shows it."`
}

func (c *passwordLinkRevoke) Run(ctx context.Context, std *stdio, api *client.Client) error {
	return std.removed("Revoked", c.ID, api.RevokePasswordLink(ctx, c.ID))
}
