package e2e

import (
	"encoding/json"
	"image/color"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/foundation/logo/logotest"
	"github.com/shorthop/shorthop/internal/testenv"
)

// addSecondRelease adds what version 1.1 was the first to store.
func (f *fixture) addSecondRelease() {
	f.addLaterOptions()
	f.addImportedVisits()
	f.addMemberships()
	f.addInvitations()
	f.addFormerAdmin()
	f.addTakedowns()
	f.addShares()
	f.addBrandedDomain()
	f.addWebhook()

	f.call("PUT /links/revived", `{"url": "https://example.com/revived"}`)
	f.use("GET /revived", http.StatusFound, fixtureTarget+"revived")
	for _, code := range []string{"Menü", "moved", "revived", "taken-down", "shlinked"} {
		f.read(adminKey, "/links/"+code+"/history")
	}
	f.useAPI(adminKey, "POST /links/Menü/revert", `{"version": 1}`, http.StatusOK, map[string]any{"url": fixtureTarget + "draft"})
	f.read(adminKey, "/audit?limit=1000&to="+time.Now().UTC().Format(time.RFC3339Nano))
}

func (f *fixture) addLaterOptions() {
	f.site().create(client.NewLink{
		URL: fixtureTarget + "{path}", Alias: "go/bug", Template: true, ExpiredURL: fixtureTarget + "ended",
		UTM:  &client.UTM{Source: "go", Medium: "chat", Campaign: "bugs", Term: "crash", Content: "top"},
		Card: &client.Card{Title: "Bugs", Description: "The tracker", ImageURL: fixtureTarget + "bug.png"},
		Rules: []client.Rule{
			{URL: fixtureTarget + "old/{path}", Query: []client.Parameter{{Name: "old"}}, Before: farOff},
			{
				URL: fixtureTarget + "office", Browsers: []string{"safari"}, Cities: []string{"London, GB"}, Networks: []string{"192.0.2.0/24"},
				Query: []client.Parameter{{Name: "desk", Value: "7"}}, After: farOff,
			},
		},
	})
	f.use("GET /go/bug/123?old", http.StatusFound, fixtureTarget+"old/123?utm_source=go&utm_medium=chat&utm_campaign=bugs&utm_term=crash&utm_content=top")
	f.site().create(client.NewLink{URL: fixtureTarget, Alias: "mailed", Confirm: true})
	f.use("GET /mailed", http.StatusOK, "")
}

// addImportedVisits adds a link with a count of bots, which an update and dated visits give a provenance.
func (f *fixture) addImportedVisits() {
	row := func(target string) string {
		return `{"shortCode": "shlinked", "longUrl": "` + fixtureTarget + target + `", "dateCreated": "2015-03-01T12:00:00Z", ` +
			`"visitsSummary": {"total": 10, "nonBots": 7, "bots": 3}}`
	}
	f.call("POST /import", row("first"))
	f.call("POST /import?update=true", row("second"))
	f.call("POST /import/visits", `{"parts": [{"code": "shlinked", "to": "page-1", "visits": [
		{"time": "2015-03-09T18:30:00Z", "country": "GB", "region": "England", "city": "London", "referrer": "https://news.example/"},
		{"time": "2015-04-09T18:30:00Z"}, {"time": "2015-04-10T18:30:00Z", "bot": true}]}]}`)
	f.clicks["shlinked"] = 7

	f.reads = append(f.reads, exchange{
		Request: "POST /api/v1/import/visits?dry_run=true&counts=true", Header: bearer(adminKey), Send: `{"parts": [{"code": "shlinked"}]}`,
	})
	f.read(adminKey, "/links/shlinked/stats?from=start&to=2015-12-31&interval=month")
	// Without the provenance, the last update would pass for an edit, and the link would be kept as it is.
	f.useAPI(adminKey, "POST /import?update=true", row("third"), http.StatusOK, map[string]any{"updated": 1.0})
}

func (f *fixture) addMemberships() {
	agent := f.addUser(client.NewUser{Name: "agent"})
	f.call("PUT /teams/growth/members/agent", `{"role": "viewer"}`)
	f.call("PATCH /users/agent", `{"team": "growth"}`)
	limited := answerOf(f.t, func() (client.CreatedKey, error) {
		return f.api().CreateKey(f.t.Context(), client.NewKey{User: "agent", Team: "agent"})
	})
	f.read(agent, "/me")
	f.read(limited.Secret, "/me")
	f.read(adminKey, "/teams/growth/members")

	f.call("PUT /users/agent/sso", `{"subject": "u-1"}`)
	f.useAPI(adminKey, "PUT /users/newsletter/sso", `{"subject": "u-1"}`, http.StatusConflict, nil)
}

// addInvitations also adds records that expire. Only what they leave behind is read back: a user, and the audit log.
func (f *fixture) addInvitations() {
	f.call("POST /invitations", `{"note": "For the new designer"}`)
	f.call("POST /password-links", `{"user": "newsletter"}`)
	f.site().create(client.NewLink{URL: fixtureTarget + "ordered", IdempotencyKey: "order-0"})
	formPost("/-/sign-in", url.Values{"name": {"newsletter"}, "password": {"a wrong password"}}, 0, "").sendTo(f.deployment)

	invitation := answerOf(f.t, func() (client.CreatedInvitation, error) {
		return f.api().CreateInvitation(f.t.Context(), client.NewInvitation{})
	})
	token := tokenInLink.FindStringSubmatch(invitation.URL)[1]
	cookies, _ := f.submit(nil, "/-/join", url.Values{"token": {token}, "name": {"writer"}, "password": {adminPassword}})

	// A YOURLS token names its team only if that is not the user's first.
	f.call("PUT /teams/growth/members/writer", `{"role": "member"}`)
	session := map[string]string{"Cookie": cookies[0].Name + "=" + cookies[0].Value}
	f.submit(session, "/-/settings/token", url.Values{"token": {"9876543210"}, "team": {"growth"}})
	f.reads = append(f.reads, exchange{Request: "GET /yourls-api.php?signature=9876543210&format=json&action=stats&filter=last&limit=5"})
}

// addFormerAdmin leaves a service account with a key that someone has seen who is no longer an admin.
func (f *fixture) addFormerAdmin() {
	deputy := f.apiWith(f.addUser(client.NewUser{Name: "deputy", Role: client.RoleAdmin}))
	answerOf(f.t, func() (client.CreatedUser, error) {
		return deputy.CreateUser(f.t.Context(), client.NewUser{Name: "robot"})
	})
	f.call("PATCH /users/deputy", `{"role": "member"}`)
	f.read(adminKey, "/keys?user=robot")
}

// addTakedowns takes one of a user's links down by itself and then the other with all, which a reinstating of all tells apart.
func (f *fixture) addTakedowns() {
	spammer := f.apiWith(f.addUser(client.NewUser{Name: "spammer"}))
	for _, alias := range []string{"spam-1", "spam-2"} {
		answerOf(f.t, func() (client.Link, error) {
			return spammer.CreateLink(f.t.Context(), client.NewLink{URL: fixtureTarget, Alias: alias})
		})
	}
	f.call("POST /links/spam-1/takedown?reason=phishing", "")
	f.call("POST /users/spammer/links/takedown?reason=spam", "")
	f.useAPI(adminKey, "POST /users/spammer/links/reinstate", "", http.StatusOK, map[string]any{"changed": 1.0})
}

func (f *fixture) addShares() {
	page := func(share client.NewShare) (id, request string) {
		made := answerOf(f.t, func() (client.CreatedShare, error) { return f.api().CreateShare(f.t.Context(), share) })
		_, path, _ := strings.Cut(made.URL, "/-/")
		return made.ID, "GET /-/" + path
	}
	for _, share := range []client.NewShare{{Code: "docs", Domain: "go.example"}, {Tag: "print", ExpiresAt: farOff}} {
		_, request := page(share)
		f.use(request, http.StatusOK, "")
	}
	id, request := page(client.NewShare{Code: "docs"})
	f.call("DELETE /shares/"+id, "")
	f.use(request, http.StatusNotFound, "")
	f.read(adminKey, "/shares")
}

func (f *fixture) addBrandedDomain() {
	made := answerOf(f.t, func() (client.Domain, error) {
		return f.api().CreateDomain(f.t.Context(), client.NewDomain{
			Host: "acme.example", Teams: &[]string{"growth"}, ExpiredURL: fixtureTarget + "ended",
			Brand:                   client.NewBrand{Name: "Acme", Color: "#0b5fff", Logo: client.EncodeLogo(logotest.Disc(16, color.Black))},
			AppleAppSiteAssociation: `{"applinks": {}}`, AssetLinks: `[{"include": "https://example.com/assetlinks.json"}]`,
		})
	})
	f.read(adminKey, "/domains/acme.example")
	_, logoPath, _ := strings.Cut(made.Brand.Logo, made.Host)
	f.uses = append(f.uses, exchange{Request: "GET " + logoPath, Header: map[string]string{"Host": made.Host}, Status: http.StatusOK})

	f.call("POST /domains", `{"host": "removed.example"}`)
	f.call("DELETE /domains/removed.example?remove=true", "")
}

// addMovedLink gives a link a click in each of two teams on one day. The second is a scan from a city.
func (f *fixture) addMovedLink() {
	f.site().create(client.NewLink{URL: fixtureTarget + "moved", Alias: "moved", Team: "growth"})
	f.addClick("moved", fromGermany)
	f.call("PATCH /links/moved", `{"team": "admin"}`)
	f.addClick("moved~qr", map[string]string{"X-Forwarded-For": "81.2.69.142"})
	f.wantClicks()
	f.read(adminKey, "/stats?team=growth&"+f.period())
	f.read(adminKey, "/links/moved/stats?source=qr&"+f.period())
	f.read(adminKey, "/links/moved/clicks?"+f.period())
}

// addWebhook leaves a webhook switched off, with a queue for each source, and deliveries that are done, waiting and failed.
func (f *fixture) addWebhook() {
	t, ctx := f.t, f.t.Context()
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var delivery struct{ Type string }
		if json.NewDecoder(r.Body).Decode(&delivery) != nil || delivery.Type == "link.updated" || delivery.Type == "webhook.test" {
			http.Error(w, "Not now.", http.StatusInternalServerError)
		}
	}))
	t.Cleanup(receiver.Close)
	hook := answerOf(t, func() (client.WebhookWithSecret, error) {
		return f.api().CreateWebhook(ctx, client.NewWebhook{URL: receiver.URL, Events: []string{"link.updated", "link.clicked", "report.created"}})
	})
	path := "/webhooks/" + hook.ID
	f.call("POST "+path+"/secret", "")
	f.call("POST "+path+"/test", "")
	f.call("POST /reports", `{"short_url": "https://sho.example/mailed"}`)
	f.addMovedLink()
	testenv.Eventually(t, "an attempt at a delivery of each type", func() bool {
		statuses := map[string]string{}
		for _, d := range answerOf(t, func() ([]client.Delivery, error) { return f.api().Deliveries(ctx, hook.ID) }) {
			if d.Attempts > 0 {
				statuses[d.Type] = d.Status
			}
		}
		return statuses["link.updated"] == "pending" && statuses["webhook.test"] == "failed" &&
			statuses["link.clicked"] == "delivered" && statuses["report.created"] == "delivered"
	})
	f.call("PATCH "+path, `{"enabled": false}`)
	f.read(adminKey, "/webhooks")
	f.read(adminKey, path+"/deliveries")
}
