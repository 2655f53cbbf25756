package cli

import (
	"cmp"
	"context"

	"github.com/shorthop/shorthop/client"
)

type shareCommand struct {
	List   shareList   `cmd:"" default:"withargs" help:"List the team's shares."`
	Add    shareAdd    `cmd:"" aliases:"create" help:"Share the statistics of a link or a tag, and print the page's address."`
	Revoke shareRevoke `cmd:"" help:"Revoke a share, which closes its page for good."`
}

type shareList struct{ teamFlag }

func (c *shareList) Run(ctx context.Context, std *stdio, api *client.Client) error {
	shares, err := api.Shares(ctx, c.Team)
	if err != nil {
		return err
	}
	header := []string{"ID", "OF", "STATUS", "BY", "CREATED", "EXPIRES"}
	return printList(std, shares, `No shares. Make one with "shorthop share add LINK".`, header, func(s client.Share) []string {
		return []string{s.ID, sharedSubject(s), s.Status, s.CreatedBy, formatTime(s.CreatedAt), cmp.Or(formatTime(s.ExpiresAt), "never")}
	})
}

func sharedSubject(s client.Share) string { return cmp.Or(s.ShortURL, "tag "+s.Tag) }

type shareAdd struct {
	Link string `arg:"" optional:"" help:"A code, or a whole short URL."`

	Domain  string `placeholder:"HOST" help:"The code's domain, if it is not the default one."`
	Tag     string `help:"Share this tag, in place of a link."`
	Team    string `help:"The tag's team, in place of your default team."`
	Expires moment `short:"e" placeholder:"TIME" help:"When the page closes: a date, a time, or a span such as 30d."`
}

func (c *shareAdd) Run(ctx context.Context, std *stdio, api *client.Client) error {
	if (c.Link == "") == (c.Tag == "") {
		return usagef("name either a link or a --tag")
	}
	ref := linkRef(c.Link, c.Domain)
	made, err := api.CreateShare(ctx, client.NewShare{Code: ref.Code, Domain: ref.Domain, Tag: c.Tag, Team: c.Team, ExpiresAt: c.Expires.Time})
	if err != nil {
		return err
	}
	return std.reveal(made, made.URL, "Added the share %s of %s. Anyone who has its address can open it. It is shown only now:", made.ID, sharedSubject(made.Share))
}

type shareRevoke struct {
	ID string `arg:"" help:"The share's ID, as the list shows it."`
}

func (c *shareRevoke) Run(ctx context.Context, std *stdio, api *client.Client) error {
	return std.removed("Revoked", c.ID, api.RevokeShare(ctx, c.ID))
}
