package web_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/front/web/browsertest"
	"github.com/shorthop/shorthop/internal/webhook"
)

// receiver returns the URL of a server that accepts only what is sent to /right.
func (s *site) receiver() string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/right" {
			http.Error(w, "<b>Cannot POST "+r.URL.Path, http.StatusNotFound)
		}
	}))
	s.t.Cleanup(server.Close)
	return server.URL
}

func (s *site) addWebhook(owner auth.Actor, path string) (id string) {
	return must(s.Webhooks.Create(s.t.Context(), owner, webhook.Draft{URL: s.receiver() + path, Events: []webhook.Type{webhook.LinkClicked}})).ID
}

func TestAWebhookIsAddedTestedMendedAndDeleted(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	owner := s.addUser(member, auth.Member, "sales")
	s.addUser(viewer, auth.Viewer, "sales")
	v, receiver := s.signedIn(member), s.receiver()
	v.get("/-/settings/webhooks").shows("No webhooks yet", "Link clicked").hides("Report created")
	v.post("/-/settings/webhooks", url.Values{"url": {receiver}}).want(http.StatusBadRequest).shows("Choose one or more")
	made := v.post("/-/settings/webhooks", url.Values{"url": {receiver + "/path-token"}, "events": {"link.created"}}).want(http.StatusOK)
	secret := textOf(made.byID("secret"))
	id := "?id=" + must(s.Webhooks.List(t.Context(), owner, nil))[0].ID
	page := "/-/settings/webhook" + id
	press := func(action string, form url.Values) answer {
		return v.follow(v.post("/-/settings/webhook"+action+id, form))
	}

	press("/test", nil).shows("The test failed", "404 Not Found", "<b>Cannot POST /path-token").hides(secret)
	if seen := s.signedIn(viewer).get(page).shows("404 Not Found").hides("Send a test"); strings.Contains(seen.body, "path-token") {
		t.Error("a viewer sees the URL")
	}
	press("", url.Values{"url": {receiver + "/right"}, "events": {"link.clicked"}}).shows("saved", "link.clicked")
	press("/test", nil).shows("The test was delivered")
	press("/switch", url.Values{"enabled": {"false"}}).shows("Off since", "by hand", "Switch on")
	press("/switch", url.Values{"enabled": {"true"}}).hides("Off since")
	if replaced := textOf(v.post("/-/settings/webhook/secret"+id, nil).byID("secret")); replaced == secret || !strings.Contains(replaced, "whsec_") {
		t.Errorf("the secret %s was replaced by %s", secret, replaced)
	}
	press("/delete", nil).shows("The webhook is deleted", "No webhooks yet")
	press("/delete", nil).shows("There is no such webhook")
}

func tourWebhooks(s *site, b *browsertest.Browser, inspect func(name string)) {
	b.Open(s.url + "/-/settings/webhooks")
	b.Fill("[name=url]", s.receiver()+"/a-long-path-that-the-receiver-repeats-in-its-answer")
	b.Click("[value='link.created']")
	b.Click("[value='link.clicked']")
	b.Follow("button.primary")
	inspect("settings-webhook-made")
	b.Follow("form[action*='/test'] button")
	b.Follow("button[value=false]")
	inspect("settings-webhook-off")
	b.Open(s.url + "/-/settings/webhooks")
	inspect("settings-webhooks")
}
