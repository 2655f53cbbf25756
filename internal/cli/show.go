package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/shorthop/shorthop/client"
)

type showCommand struct{ linkArgument }

func (c *showCommand) Run(ctx context.Context, std *stdio, api *client.Client) error {
	link, err := api.Link(ctx, c.ref())
	if err != nil {
		return err
	}
	return printLink(std, link)
}

func printLink(std *stdio, l client.Link) error {
	if std.json {
		return std.printJSON(l)
	}
	rows := [][]string{
		{"Short URL", l.ShortURL},
		{"Target", l.URL},
		{"Status", string(l.Status)},
		{"Blocked by", l.BlockedBy},
		{"Reason", l.TakedownReason},
		{"Title", l.Title},
		{"Tags", strings.Join(l.Tags, ", ")},
		{"External ID", l.ExternalID},
		{"Clicks", formatCount(l.Clicks) + when(l.ImportedClicks > 0, fmt.Sprintf(" (%d imported)", l.ImportedClicks))},
		{"Bots", formatCount(l.Bots)},
	}
	rows = append(rows, optionRows(l)...)
	rows = append(rows,
		[]string{"Team", l.Team},
		[]string{"Created", formatTime(l.CreatedAt) + when(l.CreatedBy != "", " by "+l.CreatedBy)},
		[]string{"Updated", when(!l.UpdatedAt.Equal(l.CreatedAt), formatTime(l.UpdatedAt))},
	)
	return std.fields(rows)
}
