package cli

import (
	"context"
	"strings"

	"github.com/shorthop/shorthop/client"
)

type auditCommand struct {
	Actor string `placeholder:"USER" help:"Only what this user did."`
	Team  string `help:"Only events of this team."`
	Type  string `help:"A type such as key.created, or a kind such as key."`
	From  string `placeholder:"DATE" help:"The first day in UTC, or an RFC 3339 time."`
	To    string `placeholder:"DATE" help:"The last day in UTC, or an RFC 3339 time."`
	CSV   bool   `name:"csv" help:"Print all that match as CSV, whatever the limit."`
	limitFlag
}

func (c *auditCommand) Run(ctx context.Context, std *stdio, api *client.Client) error {
	q := client.AuditQuery{Actor: c.Actor, Team: c.Team, Type: c.Type, From: c.From, To: c.To, Limit: pageSize}
	if c.CSV {
		if std.json {
			return errCSVOrJSON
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
