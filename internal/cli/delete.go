package cli

import (
	"context"

	"github.com/shorthop/shorthop/client"
)

type deleteCommand struct{ linkArguments }

func (c *deleteCommand) Run(ctx context.Context, std *stdio, api *client.Client) error {
	return c.each(func(link client.LinkRef) error {
		return std.removed("Deleted", link.Code, api.DeleteLink(ctx, link))
	})
}

type undeleteCommand struct{ linkArguments }

func (c *undeleteCommand) Run(ctx context.Context, std *stdio, api *client.Client) error {
	return c.each(func(ref client.LinkRef) error {
		link, err := api.UndeleteLink(ctx, ref)
		if err != nil {
			return err
		}
		return std.result(link, "%s is back, and %s.", link.ShortURL, link.Status)
	})
}
