package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/shorthop/shorthop/client"
)

type webhookCommand struct {
	List       webhookList       `cmd:"" default:"withargs" help:"List the team's webhooks."`
	Add        webhookAdd        `cmd:"" aliases:"create" help:"Add a webhook, and print its secret."`
	Show       webhookShow       `cmd:"" help:"Show a webhook, and why it is off or failing."`
	Edit       webhookEdit       `cmd:"" help:"Change a webhook's URL or events."`
	Enable     webhookEnable     `cmd:"" help:"Switch a webhook on, or have its waiting deliveries tried now."`
	Disable    webhookDisable    `cmd:"" help:"Switch a webhook off."`
	Test       webhookTest       `cmd:"" help:"Send a test, and fail unless the receiver accepts it."`
	Deliveries webhookDeliveries `cmd:"" help:"List a webhook's latest deliveries, with their answers."`
	Secret     webhookSecret     `cmd:"" name:"replace-secret" help:"Print a new secret. The old one signs as well for a day."`
	Delete     webhookDelete     `cmd:"" aliases:"remove" help:"Delete a webhook."`
}

type webhookArg struct {
	ID string `arg:"" help:"The webhook's ID, as the list shows it."`
}

type webhookList struct {
	Team string `help:"Another team than your default one."`
}

func (c *webhookList) Run(ctx context.Context, std *stdio, api *client.Client) error {
	hooks, err := api.Webhooks(ctx, c.Team)
	if err != nil {
		return err
	}
	header := []string{"ID", "URL", "STATE", "OWNER", "EVENTS"}
	return printList(std, hooks, `No webhooks. Make one with "shorthop webhook add URL --events link.created".`, header, func(w client.Webhook) []string {
		return []string{w.ID, clip(w.URL, 50), webhookState(w) + when(!w.MissedAt.IsZero(), ", with a gap"), w.Owner, strings.Join(w.Events, ",")}
	})
}

func webhookState(w client.Webhook) string {
	switch {
	case !w.Enabled:
		return "off"
	case !w.FailingSince.IsZero():
		return "failing"
	}
	return "on"
}

type webhookAdd struct {
	URL string `arg:"" help:"Where to post."`

	Events []string `required:"" aliases:"event" placeholder:"TYPE" help:"What to send, such as link.created,link.updated,link.clicked."`
	Team   string   `help:"Whose links, in place of your default team."`
}

func (c *webhookAdd) Run(ctx context.Context, std *stdio, api *client.Client) error {
	made, err := api.CreateWebhook(ctx, client.NewWebhook{URL: c.URL, Events: c.Events, Team: c.Team})
	if err != nil {
		return err
	}
	return std.reveal(made, made.Secret, "Added the webhook %s. Its secret is shown only now:", made.ID)
}

type webhookShow struct{ webhookArg }

func (c *webhookShow) Run(ctx context.Context, std *stdio, api *client.Client) error {
	w, err := api.Webhook(ctx, c.ID)
	if err != nil {
		return err
	}
	if std.json {
		return std.printJSON(w)
	}
	rows := [][]string{{"ID", w.ID}, {"URL", w.URL}, {"Events", strings.Join(w.Events, ", ")}, {"Team", w.Team}, {"Owner", w.Owner}, {"State", webhookState(w)}}
	for _, row := range [][]string{
		{"Off since", formatTime(w.DisabledAt), w.DisabledReason},
		{"Failing since", formatTime(w.FailingSince), ""},
		{"Last gap", formatTime(w.MissedAt), w.MissedReason},
	} {
		if row[1] != "" {
			rows = append(rows, []string{row[0], row[1] + when(row[2] != "", ": "+row[2])})
		}
	}
	return std.table(rows)
}

type webhookEdit struct {
	webhookArg

	URL    string   `help:"Post here from now on."`
	Events []string `aliases:"event" placeholder:"TYPE" help:"Send these, in place of the present ones."`
}

func (c *webhookEdit) Run(ctx context.Context, std *stdio, api *client.Client) error {
	var patch client.WebhookPatch
	if c.URL != "" {
		patch.URL = client.Set(c.URL)
	}
	if c.Events != nil {
		patch.Events = client.Set(c.Events)
	}
	if patch.URL.IsZero() && patch.Events.IsZero() {
		return usagef("give --url or --events")
	}
	return c.edit(ctx, std, api, patch, "Changed")
}

func (c *webhookArg) edit(ctx context.Context, std *stdio, api *client.Client, patch client.WebhookPatch, verb string) error {
	w, err := api.EditWebhook(ctx, c.ID, patch)
	if err != nil {
		return err
	}
	return std.result(w, "%s the webhook %s.", verb, w.ID)
}

type webhookEnable struct{ webhookArg }

func (c *webhookEnable) Run(ctx context.Context, std *stdio, api *client.Client) error {
	return c.edit(ctx, std, api, client.WebhookPatch{Enabled: client.Set(true)}, "Switched on")
}

type webhookDisable struct{ webhookArg }

func (c *webhookDisable) Run(ctx context.Context, std *stdio, api *client.Client) error {
	return c.edit(ctx, std, api, client.WebhookPatch{Enabled: client.Set(false)}, "Switched off")
}

type webhookTest struct{ webhookArg }

func (c *webhookTest) Run(ctx context.Context, std *stdio, api *client.Client) error {
	d, err := api.TestWebhook(ctx, c.ID)
	if err != nil {
		return err
	}
	if err := std.result(d, "%s", answerText(d)); err != nil || d.Status == "delivered" {
		return err
	}
	return fmt.Errorf("the test %s was not accepted", d.ID)
}

func answerText(d client.Delivery) string {
	if d.ResponseStatus == 0 {
		return d.Error
	}
	return fmt.Sprintf("%d in %d ms%s", d.ResponseStatus, d.DurationMS, when(d.Response != "", ": "+d.Response))
}

type webhookDeliveries struct{ webhookArg }

func (c *webhookDeliveries) Run(ctx context.Context, std *stdio, api *client.Client) error {
	deliveries, err := api.Deliveries(ctx, c.ID)
	if err != nil {
		return err
	}
	header := []string{"ID", "CREATED", "TYPE", "OF", "STATUS", "ATTEMPTS", "NEXT", "ANSWER"}
	return printList(std, deliveries, "No deliveries yet.", header, func(d client.Delivery) []string {
		return []string{
			d.ID, formatTime(d.CreatedAt), d.Type, cmp.Or(d.Subject, "-"), d.Status, strconv.Itoa(d.Attempts),
			cmp.Or(formatTime(d.RetryAt), "-"), clip(answerText(d), 100),
		}
	})
}

type webhookSecret struct{ webhookArg }

func (c *webhookSecret) Run(ctx context.Context, std *stdio, api *client.Client) error {
	w, err := api.ReplaceWebhookSecret(ctx, c.ID)
	if err != nil {
		return err
	}
	return std.reveal(w, w.Secret, "The old secret signs as well for a day. The new one is shown only now:")
}

type webhookDelete struct{ webhookArg }

func (c *webhookDelete) Run(ctx context.Context, std *stdio, api *client.Client) error {
	return std.removed("Deleted", c.ID, api.DeleteWebhook(ctx, c.ID))
}
