package cli_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/shorthop/shorthop/client"
)

func TestAWebhookFromAddToRemove(t *testing.T) {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/right" {
			http.Error(w, "no such hook", http.StatusNotFound)
		}
	}))
	defer receiver.Close()
	term := newTerminal(t)
	term.run("webhook").says("No webhooks.")
	term.exits(2, "webhook add", receiver.URL).says("--event")
	id := parsed[client.WebhookWithSecret](term.run("webhook add --json --event link.clicked,link.created", receiver.URL)).ID

	term.exits(1, "webhook test", id).says("404", "no such hook", "not accepted")
	term.run("webhook edit", id, "--url", receiver.URL+"/right").says("Changed")
	term.run("webhook test", id).says("200 in")
	term.run("webhook deliveries", id).says("webhook.test - delivered 1", "webhook.test - failed 1")
	term.run("webhook disable", id)
	term.run("webhook show", id).says("Status off", "by hand")
	term.run("webhook enable", id)
	term.run("webhook list").says("/right on admin link.created,link.clicked")
	term.run("webhook replace-secret", id).says("whsec_")
	term.run("webhook remove", id).says("Removed")
	term.exits(1, "webhook show", id).says("no such webhook")
}
