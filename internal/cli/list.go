package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/shorthop/shorthop/client"
)

// sortedPageSize is larger than [pageSize], since the server sorts anew for each page.
const sortedPageSize = 1000

type listCommand struct {
	Words []string `arg:"" optional:"" help:"Words, or any parts of them, to look for in codes, titles, targets, tags and external IDs."`

	tagFilter
	Domain      string        `placeholder:"HOST" help:"Only links on this domain."`
	ExternalID  string        `placeholder:"ID" help:"Only links with this external ID."`
	Status      client.Status `enum:",active,scheduled,expired,used_up,blocked,deleted" default:"" placeholder:"STATUS" help:"Only links that are active, scheduled, expired, used_up, blocked or deleted."`
	CreatedFrom string        `placeholder:"DATE" help:"Only links made since this day in UTC, or an RFC 3339 time."`
	CreatedTo   string        `placeholder:"DATE" help:"Only links made up to this day in UTC, or before an RFC 3339 time."`
	Team        string        `help:"Another team's links. Admins can name any, (none) or (all)."`
	Deleted     bool          `help:"List the deleted links that can still be brought back."`
	Sort        string        `enum:"newest,clicks" default:"newest" placeholder:"newest|clicks" help:"The order. By default, newest first."`
	limitFlag
}

func (c *listCommand) query() client.LinkQuery {
	q := client.LinkQuery{
		Search: strings.Join(c.Words, " "), Tags: client.AllTags(c.Tags...), Domain: c.Domain, ExternalID: c.ExternalID, Status: c.Status,
		CreatedFrom: c.CreatedFrom, CreatedTo: c.CreatedTo, Team: c.Team, Deleted: c.Deleted, Sort: c.Sort, Limit: pageSize,
	}
	if c.Sort == client.ByClicks && (c.Limit == 0 || c.Limit >= pageSize) {
		q.Limit = sortedPageSize
	}
	return q
}

// read joins pages until it has all the links, or more than the limit.
func (c *listCommand) read(ctx context.Context, api *client.Client) (all client.LinkPage, _ error) {
	for q := c.query(); ; q.Cursor = all.NextCursor {
		q.Count = q.Cursor == "" && c.Limit > 0
		page, err := api.LinkPage(ctx, q)
		if err != nil {
			return all, err
		}
		all.Links, all.NextCursor = append(all.Links, page.Links...), page.NextCursor
		all.Partial, all.Total = all.Partial || page.Partial, cmp.Or(all.Total, page.Total)
		if page.NextCursor == "" || c.Limit > 0 && uint(len(all.Links)) > c.Limit {
			return all, nil
		}
	}
}

func (c *listCommand) Run(ctx context.Context, std *stdio, api *client.Client) error {
	found, err := c.read(ctx, api)
	if err != nil {
		return err
	}
	links := found.Links
	if c.Limit > 0 && uint(len(links)) > c.Limit {
		links = links[:c.Limit]
		noteFirst(std, c.Limit, found.Total)
	}
	switch {
	case found.Partial && c.Sort == client.ByClicks:
		std.notef("Only the newest links were sorted. Choose others with --tag or --created-to.")
	case found.Partial:
		std.notef("Only the newest links were searched in full, and older ones by the starts of their words. Search those with --created-to.")
	}
	whenEmpty := "No links match."
	if q := c.query(); q == (client.LinkQuery{Team: q.Team, Sort: q.Sort, Limit: q.Limit}) { // no filter
		whenEmpty = `No links found. Make one with "shorthop shorten URL".`
	}
	header := []string{"SHORT URL", "STATUS", "CLICKS", "BOTS", "CREATED", "TARGET", "TITLE"}
	if c.Team == client.AllTeams {
		header = append(header, "TEAM")
	}
	return printList(std, links, whenEmpty, header, func(l client.Link) []string {
		return []string{
			l.ShortURL, string(l.Status), formatCount(l.Clicks), formatCount(l.Bots),
			formatTime(l.CreatedAt), clip(l.URL, 60), clip(l.Title, 40), cmp.Or(l.Team, client.NoTeam),
		}[:len(header)]
	})
}
