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

type auditCommand struct {
	Actor string `help:"Only what this user did."`
	Team  string `help:"Only events of this team."`
	Type  string `help:"A type such as key.created, or a kind such as key."`
	From  string `placeholder:"DATE" help:"A date in UTC, or an RFC 3339 time."`
	To    string `placeholder:"DATE" help:"A date, which is included, or a time, which is not."`
	CSV   bool   `name:"csv" help:"Print all that match as CSV, whatever the limit."`
	limitFlag
}

func (c *auditCommand) Run(ctx context.Context, std *stdio, api *client.Client) error {
	q := client.AuditQuery{Actor: c.Actor, Team: c.Team, Type: c.Type, From: c.From, To: c.To, Limit: pageSize}
	if c.CSV {
		if std.json {
			return usagef("choose either --csv or --json")
		}
		return api.AuditCSV(ctx, std.data(), q)
	}
	events, err := take(std, c.Limit, api.Audit(ctx, q))
	if err != nil {
		return err
	}
	header := []string{"TIME", "ACTOR", "TYPE", "TEAM", "OF", "CHANGES"}
	return printList(std, events, "No events found.", header, func(e client.Event) []string {
		of := strings.Fields(e.User + " " + e.Subject + " " + e.Domain + when(e.Code != "", "/"+e.Code))
		return []string{formatTime(e.LoggedAt), e.Actor, e.Type, e.Team, strings.Join(of, " "), formatChanges(e)}
	})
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
