package cli

import (
	"context"
	"fmt"

	"github.com/shorthop/shorthop/client"
)

type moveCommand struct {
	optionalLinks
	From string `placeholder:"TEAM" help:"Every link of this team, deleted ones too."`
	To   string `required:"" placeholder:"TEAM" help:"The team that gets the links."`
}

func (c *moveCommand) Run(ctx context.Context, std *stdio, api *client.Client) error {
	switch {
	case (c.From == "") == (len(c.Links) == 0):
		return usagef("name either links or a team with --from")
	case c.From != "" && c.Domain != "":
		return usagef("--domain goes with codes: --from moves a team's links on every domain")
	case c.From != "":
		return c.moveAll(ctx, std, api)
	}
	return linkArguments(c.optionalLinks).each(func(ref client.LinkRef) error {
		link, err := api.EditLink(ctx, ref, client.LinkPatch{Team: client.Set(c.To)})
		if err != nil {
			return err
		}
		return std.result(link, "Moved %s to %s.", link.ShortURL, c.To)
	})
}

func (c *moveCommand) moveAll(ctx context.Context, std *stdio, api *client.Client) error {
	done, err := api.MoveLinks(ctx, c.From, c.To)
	if err != nil {
		if done.Changed > 0 {
			std.notef("Moved at least %s. Repeat the command for the rest.", plural(done.Changed, "link"))
		}
		return err
	}
	if err := std.result(done, "Moved %s to %s.", plural(done.Changed, "link"), c.To); err != nil || done.Skipped == 0 {
		return err
	}
	return fmt.Errorf("%s could not be moved: %s", plural(done.Skipped, "link"), done.Reason)
}
