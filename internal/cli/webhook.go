package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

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
	Remove     webhookRemove     `cmd:"" aliases:"delete" help:"Remove a webhook."`
}

type webhookArg struct {
	ID string `arg:"" help:"The webhook's ID, as the list shows it."`
}

type webhookList struct{ teamFlag }

func (c *webhookList) Run(ctx context.Context, std *stdio, api *client.Client) error {
	hooks, err := api.Webhooks(ctx, c.Team)
	if err != nil {
		return err
	}
	header := []string{"ID", "URL", "STATUS", "OWNER", "EVENTS"}
	return printList(std, hooks, `No webhooks. Make one with "shorthop webhook add URL --event link.created".`, header, func(w client.Webhook) []string {
		return []string{w.ID, clip(w.URL, 50), webhookStatus(w) + when(!w.MissedAt.IsZero(), ", with a gap"), w.Owner, strings.Join(w.Events, ",")}
	})
}

func webhookStatus(w client.Webhook) string {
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

	Events []string `required:"" name:"event" aliases:"events" placeholder:"TYPE" help:"What to send, such as link.created or link.clicked. Repeat it, or separate types with commas."`
	teamFlag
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
	because := func(at time.Time, reason string) string {
		return when(!at.IsZero(), formatTime(at)+when(reason != "", ": "+reason))
	}
	return std.fields([][]string{
		{"ID", w.ID},
		{"URL", w.URL},
		{"Events", strings.Join(w.Events, ", ")},
		{"Team", w.Team},
		{"Owner", w.Owner},
		{"Status", webhookStatus(w)},
		{"Off since", because(w.DisabledAt, w.DisabledReason)},
		{"Failing since", formatTime(w.FailingSince)},
		{"Last gap", because(w.MissedAt, w.MissedReason)},
	})
}

type webhookEdit struct {
	webhookArg

	URL    *string  `help:"Post here from now on."`
	Events []string `name:"event" aliases:"events" placeholder:"TYPE" help:"Replaces all events. Repeat it, or separate types with commas."`
}

func (c *webhookEdit) Run(ctx context.Context, std *stdio, api *client.Client) error {
	fields := &changes{}
	patch := client.WebhookPatch{URL: change(fields, "url", c.URL), Events: change(fields, "events", given(c.Events))}
	if err := fields.check(); err != nil {
		return err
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

type webhookRemove struct{ webhookArg }

func (c *webhookRemove) Run(ctx context.Context, std *stdio, api *client.Client) error {
	return std.removed("Removed", c.ID, api.DeleteWebhook(ctx, c.ID))
}
