package cli

import (
	"cmp"
	"context"

	"github.com/shorthop/shorthop/client"
)

type invitationCommand struct {
	List   invitationList   `cmd:"" default:"1" help:"List the open invitations."`
	Add    invitationAdd    `cmd:"" aliases:"create" help:"Make an invitation, and print the address to send."`
	Revoke invitationRevoke `cmd:"" help:"Revoke an invitation."`
}

type invitationList struct{}

func (invitationList) Run(ctx context.Context, std *stdio, api *client.Client) error {
	invitations, err := api.Invitations(ctx)
	if err != nil {
		return err
	}
	header := []string{"ID", "ROLE", "TEAM", "BY", "EXPIRES", "NOTE"}
	return printList(std, invitations, "No open invitations.", header, func(i client.Invitation) []string {
		return []string{i.ID, string(i.Role), cmp.Or(i.Team, "(their own)"), i.CreatedBy, formatTime(i.ExpiresAt), i.Note}
	})
}

type invitationAdd struct {
	Note string `arg:"" optional:"" help:"Whom it is for. Only admins see it."`

	Role client.Role `enum:"admin,member,viewer" default:"member" help:"One of ${enum}."`
	Team string      `help:"The team to join, which is made then if there is none. By default, a team of their own."`
}

func (c *invitationAdd) Run(ctx context.Context, std *stdio, api *client.Client) error {
	made, err := api.CreateInvitation(ctx, client.NewInvitation{Role: c.Role, Team: c.Team, Note: c.Note})
	if err != nil {
		return err
	}
	return std.reveal(made, made.URL, "Added the invitation %s. It makes one account, within a week. Its address is shown only now:", made.ID)
}

type invitationRevoke struct {
	ID string `arg:"" help:"The invitation's ID, as the list shows it."`
}

func (c *invitationRevoke) Run(ctx context.Context, std *stdio, api *client.Client) error {
	return std.removed("Revoked", c.ID, api.RevokeInvitation(ctx, c.ID))
}
