package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/shorthop/shorthop/client"
)

type tagCommand struct {
	List   tagList   `cmd:"" default:"withargs" help:"List tags, with how many links have each."`
	Rename tagRename `cmd:"" help:"Rename a tag on every link. If the new name is in use, the two are merged."`
	Remove tagRemove `cmd:"" aliases:"delete" help:"Take a tag off every link."`
}

type tagList struct{ teamFlag }

func (c *tagList) Run(ctx context.Context, std *stdio, api *client.Client) error {
	list, err := api.Tags(ctx, c.Team)
	if err != nil {
		return err
	}
	if list.Partial {
		std.notef("Only the newest links were read, so tags may be missing and counts too low.")
	}
	return printList(std, list.Tags, "No link has a tag.", []string{"TAG", "LINKS"}, func(tag client.Tag) []string {
		return []string{tag.Name, strconv.Itoa(tag.Links)}
	})
}

// tagFilter does not split at commas, since a tag can hold one.
type tagFilter struct {
	Tags []string `name:"tag" short:"t" sep:"none" placeholder:"TAG" help:"Only links with this tag. Repeat it for several, which a link must all have."`
}

// tagArgument names one tag.
type tagArgument struct {
	Tag string `arg:"" help:"The tag. Case matters."`
	teamFlag
}

type tagRename struct {
	tagArgument
	NewName string `arg:"" help:"Its new name."`
}

func (c *tagRename) Run(ctx context.Context, std *stdio, api *client.Client) error {
	done, err := api.RenameTag(ctx, c.Team, c.Tag, c.NewName)
	return printRetagged(std, fmt.Sprintf("Renamed %s to %s on", c.Tag, c.NewName), done, err)
}

type tagRemove struct{ tagArgument }

func (c *tagRemove) Run(ctx context.Context, std *stdio, api *client.Client) error {
	done, err := api.DeleteTag(ctx, c.Team, c.Tag)
	return printRetagged(std, fmt.Sprintf("Removed %s from", c.Tag), done, err)
}

// printRetagged writes the result of a change of a tag, or returns its error.
// what starts a sentence that ends with the number of links, as in "Removed news from".
func printRetagged(std *stdio, what string, done client.TagResult, err error) error {
	if done.RevokedShares > 0 && !std.json {
		std.notef("Revoked %s of the tag.", plural(done.RevokedShares, "share"))
	}
	if err != nil {
		if done.Changed > 0 {
			std.notef("%s at least %s. Repeat the command for the rest.", what, plural(done.Changed, "link"))
		}
		return err
	}
	if err := std.result(done, "%s %s.", what, plural(done.Changed, "link")); err != nil || done.Skipped == 0 {
		return err
	}
	return fmt.Errorf("%s could not be changed: %s", plural(done.Skipped, "link"), done.Reason)
}
