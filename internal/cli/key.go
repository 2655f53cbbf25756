package cli

import (
	"cmp"
	"context"

	"github.com/shorthop/shorthop/client"
)

type keyCommand struct {
	List   keyList   `cmd:"" default:"withargs" help:"List API keys."`
	Add    keyAdd    `cmd:"" aliases:"create" help:"Make an API key and print it."`
	Revoke keyRevoke `cmd:"" help:"Revoke an API key."`
}

type keyList struct {
	User string `help:"Someone else's keys (admins only)."`
}

func (c *keyList) Run(ctx context.Context, std *stdio, api *client.Client) error {
	keys, err := api.Keys(ctx, c.User)
	if err != nil {
		return err
	}
	return printList(std, keys, "No keys.", []string{"ID", "NAME", "ACCESS", "CREATED", "EXPIRES", "TEAM"}, func(k client.Key) []string {
		name := k.Name + when(k.FromFormerAdmin, " (from a former admin)")
		access := "read" + when(!k.ReadOnly, ", write")
		return []string{k.ID, name, access, formatTime(k.CreatedAt), cmp.Or(formatTime(k.ExpiresAt), "never"), cmp.Or(k.Team, "(all)")}
	})
}

type keyAdd struct {
	Name string `arg:"" optional:"" help:"What the key is for."`

	User     string `help:"Make it for someone else (admins only)."`
	Team     string `help:"Limit it to this team, with no admin's rights."`
	ReadOnly bool   `help:"It cannot make changes."`
	Expires  moment `short:"e" placeholder:"TIME" help:"When it stops working: a date, a time, or a span such as 90d."`
}

func (c *keyAdd) Run(ctx context.Context, std *stdio, api *client.Client) error {
	key, err := api.CreateKey(ctx, client.NewKey{Name: c.Name, User: c.User, Team: c.Team, ReadOnly: c.ReadOnly, ExpiresAt: c.Expires.Time})
	if err != nil {
		return err
	}
	return std.reveal(key, key.Secret, "Added the key %s for %s. It is shown only now:", key.ID, key.User)
}

type keyRevoke struct {
	ID string `arg:"" help:"The key's ID, as the list shows it."`
}

func (c *keyRevoke) Run(ctx context.Context, std *stdio, api *client.Client) error {
	return std.removed("Revoked", c.ID, api.RevokeKey(ctx, c.ID))
}
