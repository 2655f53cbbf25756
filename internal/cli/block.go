package cli

import (
	"context"
	"strings"

	"github.com/shorthop/shorthop/client"
)

type blockCommand struct {
	List      blockList      `cmd:"" default:"1" help:"List the admins' blocks."`
	Add       blockAdd       `cmd:"" aliases:"create" help:"Block a domain or a URL, for new links and old."`
	Remove    blockRemove    `cmd:"" aliases:"delete" help:"Remove a block."`
	Links     blockLinks     `cmd:"" help:"List the links that are blocked or taken down, the latest first."`
	Takedown  blockTakedown  `cmd:"" help:"Take down links, or all of a user's."`
	Reinstate blockReinstate `cmd:"" help:"Undo takedowns."`
}

type blockList struct{}

func (blockList) Run(ctx context.Context, std *stdio, api *client.Client) error {
	blocks, err := api.Blocks(ctx)
	if err != nil {
		return err
	}
	header := []string{"ID", "PATTERN", "ADDED", "BY", "REASON"}
	return printList(std, blocks, `No blocks. Add one with "shorthop block add DOMAIN".`, header, func(b client.Block) []string {
		return []string{b.ID, b.Pattern + when(b.Allow, " (allowed)"), formatTime(b.CreatedAt), b.CreatedBy, clip(b.Reason, 60)}
	})
}

type blockAdd struct {
	Pattern string `arg:"" help:"A domain, which covers its subdomains, or a URL, which covers what lies under it."`

	Reason string `help:"Why, for other admins."`
	Allow  bool   `help:"Make an exception to wider blocks and to feeds."`
}

func (c *blockAdd) Run(ctx context.Context, std *stdio, api *client.Client) error {
	block, err := api.CreateBlock(ctx, client.NewBlock{Pattern: c.Pattern, Allow: c.Allow, Reason: c.Reason})
	if err != nil {
		return err
	}
	if block.Allow {
		return std.result(block, "Allowed %s.", block.Pattern)
	}
	return std.result(block, "Blocked %s.", block.Pattern)
}

type blockRemove struct {
	Block string `arg:"" help:"The block's pattern or ID."`
}

func (c *blockRemove) Run(ctx context.Context, std *stdio, api *client.Client) error {
	return std.removed("Removed", c.Block, api.DeleteBlock(ctx, c.Block))
}

type blockLinks struct {
	Words []string `arg:"" optional:"" help:"Words, or their beginnings, to look for in codes, targets and titles."`
	limitFlag
}

func (c *blockLinks) Run(ctx context.Context, std *stdio, api *client.Client) error {
	links, err := take(std, c.Limit, api.LatestBlockedLinks(ctx, strings.Join(c.Words, " "), client.PageQuery{Limit: pageSize}))
	if err != nil {
		return err
	}
	return printList(std, links, "No links are blocked.", []string{"SHORT URL", "BY", "TEAM", "USER", "TARGET", "REASON"}, func(l client.Link) []string {
		return []string{l.ShortURL, l.BlockedBy, l.Team, l.CreatedBy, clip(l.URL, 60), clip(l.TakedownReason, 60)}
	})
}

// takedownTargets are some links, or all of one user's.
type takedownTargets struct {
	optionalLinks
	User string `help:"Every link that this user made."`
}

func (t *takedownTargets) apply(ctx context.Context, std *stdio, done string,
	one func(context.Context, client.LinkRef) (client.Link, error),
	all func(context.Context, string) (client.BulkResult, error),
) error {
	if (t.User == "") == (len(t.Links) == 0) {
		return usagef("name either links or a --user")
	}
	if t.User != "" {
		result, err := all(ctx, t.User)
		if err != nil {
			return err
		}
		return std.result(result, "%s %s.", done, plural(result.Changed, "link"))
	}
	return linkArguments(t.optionalLinks).each(func(ref client.LinkRef) error {
		link, err := one(ctx, ref)
		if err != nil {
			return err
		}
		return std.result(link, "%s %s, which is now %s.", done, link.ShortURL, link.Status)
	})
}

type blockTakedown struct {
	takedownTargets

	Reason string `help:"Why. The links' teams see it, and visitors do not."`
}

func (c *blockTakedown) Run(ctx context.Context, std *stdio, api *client.Client) error {
	one := func(ctx context.Context, link client.LinkRef) (client.Link, error) {
		return api.TakeDownLinkWithReason(ctx, link, c.Reason)
	}
	all := func(ctx context.Context, user string) (client.BulkResult, error) {
		return api.TakeDownUserLinksWithReason(ctx, user, c.Reason)
	}
	return c.apply(ctx, std, "Took down", one, all)
}

type blockReinstate struct{ takedownTargets }

func (c *blockReinstate) Run(ctx context.Context, std *stdio, api *client.Client) error {
	return c.apply(ctx, std, "Reinstated", api.ReinstateLink, api.ReinstateUserLinks)
}
