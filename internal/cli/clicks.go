package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/click"
)

const noClicks = "No clicks found. A new one takes a few seconds to show, and old ones go after the server's --click-retention."

type clicksCommand struct {
	Link string `arg:"" optional:"" help:"A code, or a whole short URL. Without one, all of the team's links, or for an admin, all teams'."`

	Domain string `placeholder:"HOST" help:"The code's domain, if it is not the default one. Without a code, only this domain's links."`
	Team   string `help:"This team's clicks. By default your default team's, or for an admin, every team's."`
	From   string `placeholder:"DATE" help:"The first day in UTC, or an RFC 3339 time."`
	To     string `placeholder:"DATE" help:"The last day in UTC, or an RFC 3339 time."`
	Cursor string `help:"Go on where an earlier run ended."`
	CSV    bool   `name:"csv" help:"Print CSV."`
	Latest uint16 `placeholder:"N" help:"Only the link's N newest clicks by people, newest first."`

	Filter client.Dimensions `embed:"" group:"Filters for --latest, by a name as its breakdown gives it"`
}

func (c *clicksCommand) Validate() error {
	switch {
	case c.Latest > 0 && c.Link == "":
		return usagef("--latest needs a code")
	case c.Latest > 0 && (c.CSV || c.Cursor != "" || c.Team != ""):
		return usagef("--latest does not go with --csv, --cursor or --team")
	case c.Latest == 0 && c.Filter != client.Dimensions{}:
		return usagef("only a link's --latest clicks can be filtered by %s", describeFilter(c.Filter))
	}
	return nil
}

func (c *clicksCommand) Run(ctx context.Context, std *stdio, api *client.Client) (err error) {
	link := linkRef(c.Link, c.Domain)
	if c.Latest > 0 {
		return c.printLatest(ctx, std, api, link)
	}
	query := client.FeedQuery{Team: c.Team, Domain: link.Domain, Code: link.Code, From: c.From, To: c.To, Cursor: c.Cursor}
	var cursor string
	switch {
	case c.CSV && std.json:
		return errCSVOrJSON
	case c.CSV:
		cursor, err = api.FeedCSV(ctx, std.data(), query)
	default:
		cursor, err = printFeed(ctx, std, api, query)
	}
	if cursor != "" && (err == nil || cursor != c.Cursor) {
		std.notef("To go on from here, add --cursor=%s", cursor)
	}
	return err
}

func (c *clicksCommand) printLatest(ctx context.Context, std *stdio, api *client.Client, link client.LinkRef) error {
	period := client.Period{From: cmp.Or(c.From, client.AllTime), To: c.To, Filter: c.Filter}
	clicks, err := api.LatestClicks(ctx, link, period, int(c.Latest))
	if err != nil {
		return err
	}
	if std.json {
		return printJSONLines(std, clicks)
	}
	return printList(std, clicks, noClicks, withDimensionTitles("TIME"), func(c client.LatestClick) []string {
		return withDimensions(c, formatTime(c.Time))
	})
}

// printFeed prints one page at a time until it has caught up, and returns the cursor after the last that it printed.
func printFeed(ctx context.Context, std *stdio, api *client.Client, query client.FeedQuery) (cursor string, err error) {
	found := false
	for more := true; more; {
		page, err := api.FeedPage(ctx, query)
		if err == nil {
			err = printClicks(std, page.Clicks)
		}
		if err != nil {
			return query.Cursor, err
		}
		query.Cursor, more, found = page.NextCursor, page.More, found || len(page.Clicks) > 0
	}
	if !found && !std.json {
		std.notef(noClicks)
	}
	return query.Cursor, nil
}

// printClicks writes a line of JSON for each click, or a table.
func printClicks(std *stdio, clicks []client.Click) error {
	if std.json || len(clicks) == 0 {
		return printJSONLines(std, clicks)
	}
	return printList(std, clicks, "", withDimensionTitles("TIME", "LINK", "EXTERNAL ID", "VISITOR"), func(c client.Click) []string {
		return withDimensions(c, formatTime(c.Time), c.Domain+"/"+c.Code, c.ExternalID, cmp.Or(when(c.Bot, "bot"), "person"))
	})
}

func printJSONLines[T any](std *stdio, clicks []T) error {
	for _, c := range clicks {
		if err := std.printJSON(c); err != nil {
			return err
		}
	}
	return nil
}

func withDimensionTitles(titles ...string) []string {
	for d := range click.Dimensions {
		titles = append(titles, strings.ToUpper(d.Name()))
	}
	return titles
}

// withDimensions returns cells, and then a click's value in each dimension.
func withDimensions(c any, cells ...string) []string {
	for d := range click.Dimensions {
		cells = append(cells, fieldNamed[string](c, d.Name()))
	}
	return cells
}
