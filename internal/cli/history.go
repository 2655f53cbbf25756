package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shorthop/shorthop/client"
)

type historyCommand struct {
	linkArgument
	limitFlag
}

func (c *historyCommand) Run(ctx context.Context, std *stdio, api *client.Client) error {
	events, err := take(std, c.Limit, api.History(ctx, c.ref(), client.PageQuery{}))
	if err != nil {
		return err
	}
	header := []string{"VERSION", "TIME", "ACTOR", "TYPE", "CHANGES"}
	return printList(std, events, "No events of this link are kept.", header, func(e client.Event) []string {
		return []string{fmt.Sprint(e.Version), formatTime(e.At), e.Actor, e.Type, formatChanges(e)}
	})
}

type revertCommand struct {
	linkArgument
	Version   int64 `arg:"" help:"The version to go back to, as \"shorthop history\" lists it."`
	IfVersion int64 `placeholder:"VERSION" help:"Change nothing if the link is no longer at this version."`
}

func (c *revertCommand) Run(ctx context.Context, std *stdio, api *client.Client) error {
	link, err := api.RevertLink(ctx, c.ref(), client.Revert{Version: c.Version, IfVersion: c.IfVersion})
	if err != nil {
		return err
	}
	if len(link.NotRestored) > 0 && !std.json {
		std.notef("These cannot be restored, and stay as they were just now: %s.", strings.Join(link.NotRestored, ", "))
	}
	return std.result(link, "%s has the options of version %d. It leads to %s, and is %s.", link.ShortURL, c.Version, link.URL, link.Status)
}

func formatChanges(e client.Event) string {
	var parts []string
	for _, field := range slices.Sorted(maps.Keys(e.Changes)) {
		from, to := formatValue(e.Changes[field].From), cmp.Or(formatValue(e.Changes[field].To), "(none)")
		if from == "true" && to == "true" {
			from, to = "", "replaced"
		}
		parts = append(parts, field+": "+when(from != "", from+" → ")+to)
	}
	if e.Erased {
		parts = append(parts, "options erased")
	}
	return strings.Join(parts, "; ")
}

func formatValue(value any) string {
	text, isText := value.(string)
	if value != nil && !isText {
		encoded, _ := json.Marshal(value) // it was decoded from JSON
		text = string(encoded)
	}
	return clip(text, 100)
}
