package api

import (
	"context"
	"net/http"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/webhook"
)

func (h *Handler) webhookRoutes() {
	missing := []int{http.StatusNotFound}
	handle(h, route{
		id: "createWebhook", pattern: "POST /api/v1/webhooks", tag: tagWebhooks, summary: "Add a webhook",
		about:  "It hears of what happens from now on. Its secret is shown only in this answer.",
		status: http.StatusCreated, fails: []int{http.StatusNotFound, http.StatusUnprocessableEntity}, audience: writers,
	}, h.createWebhook)
	handle(h, route{
		id: "listWebhooks", pattern: "GET /api/v1/webhooks", tag: tagWebhooks, summary: "List webhooks",
		about: "One team's, oldest first. Only admins see those that have report.created.", fails: teamFails,
	}, h.listWebhooks)
	handle(h, route{
		id: "getWebhook", pattern: "GET /api/v1/webhooks/{id}", tag: tagWebhooks, summary: "Get a webhook",
		about: "With why it is off, since when it has been failing, and its latest gap.", fails: missing,
	}, h.getWebhook)
	handle(h, route{
		id: "editWebhook", pattern: "PATCH /api/v1/webhooks/{id}", tag: tagWebhooks, summary: "Change a webhook, or switch it off or on",
		about: "Whoever changes its URL or switches it on becomes its owner.",
		fails: []int{http.StatusNotFound, http.StatusUnprocessableEntity}, audience: writers,
	}, h.editWebhook)
	handle(h, route{
		id: "deleteWebhook", pattern: "DELETE /api/v1/webhooks/{id}", tag: tagWebhooks, summary: "Delete a webhook",
		about: "The deliveries that are waiting are dropped.", fails: missing,
	}, h.deleteWebhook)
	handle(h, route{
		id: "listDeliveries", pattern: "GET /api/v1/webhooks/{id}/deliveries", tag: tagWebhooks, summary: "List a webhook's deliveries",
		about: "Those that are waiting, and the last 20 each of link events, clicks, reports and tests, newest first.", fails: missing,
	}, h.listDeliveries)
	handle(h, route{
		id: "testWebhook", pattern: "POST /api/v1/webhooks/{id}/test", tag: tagWebhooks, summary: "Send a test",
		about: "Makes one attempt at a delivery of the type webhook.test. The answer is 200 whatever the receiver did: look at status.", fails: missing,
	}, h.testWebhook)
	handle(h, route{
		id: "replaceWebhookSecret", pattern: "POST /api/v1/webhooks/{id}/secret", tag: tagWebhooks, summary: "Replace a webhook's secret",
		about: "For a day, deliveries are signed with the one before as well.", fails: missing,
	}, h.replaceWebhookSecret)
}

func (h *Handler) createWebhook(ctx context.Context, actor auth.Actor, in *body[client.NewWebhook]) (*body[client.WebhookWithSecret], error) {
	team, err := h.team(ctx, actor, in.Body.Team)
	if err != nil {
		return nil, err
	}
	made, err := h.Webhooks.Create(ctx, actor, webhook.Draft{URL: in.Body.URL, Events: webhook.Named(in.Body.Events), Team: team})
	return reply(client.WebhookWithSecret{Webhook: h.showWebhook(ctx, made.Status), Secret: made.Secret}), err
}

func (h *Handler) listWebhooks(ctx context.Context, actor auth.Actor, in *TeamParam) (*body[client.WebhookList], error) {
	team, err := h.team(ctx, actor, in.Team)
	if err != nil {
		return nil, err
	}
	hooks, err := h.Webhooks.List(ctx, actor, team)
	return reply(client.WebhookList{Webhooks: each(hooks, func(s webhook.Status) client.Webhook { return h.showWebhook(ctx, s) })}), err
}

func (h *Handler) getWebhook(ctx context.Context, actor auth.Actor, in *idParam) (*body[client.Webhook], error) {
	hook, err := h.Webhooks.Get(ctx, actor, in.ID)
	return reply(h.showWebhook(ctx, hook)), err
}

type editWebhookInput struct {
	ID   string `path:"id" doc:"As the list shows it."`
	Body client.WebhookPatch
}

func (h *Handler) editWebhook(ctx context.Context, actor auth.Actor, in *editWebhookInput) (*body[client.Webhook], error) {
	patch := webhook.Patch{URL: in.Body.URL.Value(), Enabled: in.Body.Enabled.Value()}
	if names := in.Body.Events.Value(); names != nil {
		patch.Events = new(webhook.Named(*names))
	}
	if in.Body.Enabled.IsClear() {
		patch.Enabled = new(true) // its default
	}
	hook, err := h.Webhooks.Edit(ctx, actor, in.ID, patch)
	return reply(h.showWebhook(ctx, hook)), err
}

func (h *Handler) deleteWebhook(ctx context.Context, actor auth.Actor, in *idParam) (*nothing, error) {
	return nil, h.Webhooks.Delete(ctx, actor, in.ID)
}

func (h *Handler) listDeliveries(ctx context.Context, actor auth.Actor, in *idParam) (*body[client.DeliveryList], error) {
	hook, err := h.Webhooks.Get(ctx, actor, in.ID)
	return reply(client.DeliveryList{Deliveries: each(hook.Deliveries, showDelivery)}), err
}

func (h *Handler) testWebhook(ctx context.Context, actor auth.Actor, in *idParam) (*body[client.Delivery], error) {
	sent, err := h.Webhooks.SendTest(ctx, actor, in.ID)
	return reply(showDelivery(sent)), err
}

func (h *Handler) replaceWebhookSecret(ctx context.Context, actor auth.Actor, in *idParam) (*body[client.WebhookWithSecret], error) {
	issued, err := h.Webhooks.ReplaceSecret(ctx, actor, in.ID)
	return reply(client.WebhookWithSecret{Webhook: h.showWebhook(ctx, issued.Status), Secret: issued.Secret}), err
}

func (h *Handler) showWebhook(ctx context.Context, s webhook.Status) client.Webhook {
	return client.Webhook{
		ID: s.ID, URL: s.URL, Events: webhook.Names(s.Events), Team: h.teamName(ctx, s.Team), Owner: h.userName(ctx, s.Owner), CreatedAt: s.CreatedAt,
		Enabled: s.Enabled(), DisabledAt: s.Off.At, DisabledReason: s.Off.Reason,
		FailingSince: s.FailingSince, MissedAt: s.Missed.At, MissedReason: s.Missed.Reason,
	}
}

func showDelivery(d webhook.Delivery) client.Delivery {
	return client.Delivery{
		ID: d.ID, Type: string(d.Type), Subject: d.Subject, CreatedAt: d.CreatedAt, Status: string(d.State), Attempts: d.Attempts, RetryAt: d.RetryAt,
		AttemptedAt: d.Answer.At, DurationMS: d.Answer.Took.Milliseconds(), ResponseStatus: d.Answer.Status, Response: d.Answer.Body, Error: d.Answer.Error,
	}
}
