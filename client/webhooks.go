package client

import (
	"context"
	"net/http"
	"time"
)

// Webhook is a team's subscription to events, which the server posts to a URL.
type Webhook struct {
	ID        string    `json:"id"`
	URL       string    `json:"url" doc:"Only its scheme and host, unless the caller can change the webhook."`
	Events    []string  `json:"events"`
	Team      string    `json:"team"`
	Owner     string    `json:"owner" doc:"Who last chose the URL or switched it on. It is switched off when they lose the right to it."`
	CreatedAt time.Time `json:"created_at"`

	Enabled        bool      `json:"enabled"`
	DisabledAt     time.Time `json:"disabled_at,omitzero"`
	DisabledReason string    `json:"disabled_reason,omitempty" doc:"Why it was switched off, for people."`
	FailingSince   time.Time `json:"failing_since,omitzero" doc:"Set while a delivery has failed and is waiting for another attempt."`
	MissedAt       time.Time `json:"missed_at,omitzero" doc:"The last time that a delivery was given up, or something may have been left out."`
	MissedReason   string    `json:"missed_reason,omitempty" doc:"What that was, for people."`
}

// NewWebhook asks for a webhook.
type NewWebhook struct {
	URL    string   `json:"url" example:"https://example.com/hook"`
	Events []string `json:"events" doc:"Any of link.created, link.updated, link.deleted, link.undeleted, link.taken_down, link.reinstated, link.purged and link.clicked; and for admins, report.created."`
	Team   string   `json:"team,omitempty" doc:"Whose links it hears of, in place of the default team."`
}

// WebhookPatch changes the fields that are set.
type WebhookPatch struct {
	URL     Change[string]   `json:"url,omitzero"`
	Events  Change[[]string] `json:"events,omitzero"`
	Enabled Change[bool]     `json:"enabled,omitzero" doc:"Once it is on again, it goes on from where it stopped. Sending true also has waiting deliveries tried at once."`
}

// WebhookWithSecret is a webhook with its new secret.
type WebhookWithSecret struct {
	Webhook
	Secret string `json:"secret" doc:"Verifies deliveries by the Standard Webhooks specification. It is shown only now."`
}

// WebhookList is a team's webhooks, oldest first.
type WebhookList struct {
	Webhooks []Webhook `json:"webhooks"`
}

// Delivery is one message to a webhook's receiver, and how the last attempt at it went.
type Delivery struct {
	ID        string    `json:"id" doc:"The header webhook-id of every attempt."`
	Type      string    `json:"type"`
	Subject   string    `json:"subject,omitempty" doc:"A short URL, or a number of clicks."`
	CreatedAt time.Time `json:"created_at"`
	Status    string    `json:"status" enum:"pending,delivered,failed" doc:"A failed one is not tried again."`
	Attempts  int       `json:"attempts"`
	RetryAt   time.Time `json:"retry_at,omitzero"`

	AttemptedAt    time.Time `json:"attempted_at,omitzero"`
	DurationMS     int64     `json:"duration_ms,omitempty"`
	ResponseStatus int       `json:"response_status,omitempty" doc:"The HTTP status of the answer, if there was one."`
	Response       string    `json:"response,omitempty" doc:"The start of its body, on one line, for callers who can change the webhook."`
	Error          string    `json:"error,omitempty" doc:"Why there was no answer."`
}

// DeliveryList is a webhook's waiting deliveries and its latest others, newest first.
type DeliveryList struct {
	Deliveries []Delivery `json:"deliveries"`
}

func webhookRequest(method, id, rest string) request {
	return request{method: method, path: v1 + "/webhooks" + segment(id) + rest}
}

// CreateWebhook makes a webhook, which hears of what happens from now on.
func (c *Client) CreateWebhook(ctx context.Context, webhook NewWebhook) (WebhookWithSecret, error) {
	return call[WebhookWithSecret](ctx, c, request{method: http.MethodPost, path: v1 + "/webhooks", body: webhook})
}

// Webhooks returns the webhooks of a team, or of the caller's default one if team is empty.
func (c *Client) Webhooks(ctx context.Context, team string) ([]Webhook, error) {
	list, err := call[WebhookList](ctx, c, request{method: http.MethodGet, path: v1 + "/webhooks", query: query{"team": team}})
	return list.Webhooks, err
}

// Webhook returns one webhook.
func (c *Client) Webhook(ctx context.Context, id string) (Webhook, error) {
	return call[Webhook](ctx, c, webhookRequest(http.MethodGet, id, ""))
}

// EditWebhook changes a webhook, or switches it off or on.
func (c *Client) EditWebhook(ctx context.Context, id string, patch WebhookPatch) (Webhook, error) {
	r := webhookRequest(http.MethodPatch, id, "")
	r.body = patch
	return call[Webhook](ctx, c, r)
}

// DeleteWebhook removes a webhook, with the deliveries that are waiting.
func (c *Client) DeleteWebhook(ctx context.Context, id string) error {
	return c.exec(ctx, webhookRequest(http.MethodDelete, id, ""))
}

// ReplaceWebhookSecret gives a webhook a new secret. For a day, deliveries are signed with the one before as well.
func (c *Client) ReplaceWebhookSecret(ctx context.Context, id string) (WebhookWithSecret, error) {
	return call[WebhookWithSecret](ctx, c, webhookRequest(http.MethodPost, id, "/secret"))
}

// TestWebhook sends a test, and waits for the answer. A receiver that fails is no error: look at the delivery's Status.
func (c *Client) TestWebhook(ctx context.Context, id string) (Delivery, error) {
	return call[Delivery](ctx, c, webhookRequest(http.MethodPost, id, "/test"))
}

// Deliveries returns a webhook's waiting deliveries and its latest others, newest first.
func (c *Client) Deliveries(ctx context.Context, id string) ([]Delivery, error) {
	list, err := call[DeliveryList](ctx, c, webhookRequest(http.MethodGet, id, "/deliveries"))
	return list.Deliveries, err
}
