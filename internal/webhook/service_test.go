package webhook_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/webhook"
)

// unused is for hooks that nothing is sent to.
const unused = "http://127.0.0.1:9/"

func codeOf[T any](_ T, err error) string {
	if problem, ok := errors.AsType[*client.Problem](err); ok {
		return problem.Code
	}
	return ""
}

func TestBadInputIsRefused(t *testing.T) {
	s := newSite(t)
	for _, c := range []struct{ url, event, want string }{
		{"nonsense", "link.created", "invalid_url"},
		{"http://10.0.0.1/", "link.created", "address_not_public"},
		{unused, "link.made", "invalid_events"},
		{unused, "webhook.test", "invalid_events"},
		{unused, "report.created", "admin_only"},
	} {
		if got := codeOf(s.sales.CreateWebhook(s.ctx, client.NewWebhook{URL: c.url, Events: []string{c.event}})); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
	r := s.subscribe(s.sales, "link.created")
	for want, events := range map[string][]string{"invalid_events": {}, "admin_only": {"report.created"}} {
		if got := codeOf(s.sales.EditWebhook(s.ctx, r.ID, client.WebhookPatch{Events: client.Set(events)})); got != want {
			t.Errorf("a change to %q gives %q", events, got)
		}
	}
	if got := codeOf(s.sales.Webhook(s.ctx, "a\x00")); got != "webhook_not_found" {
		t.Errorf("a malformed ID gives %q", got)
	}
}

func TestATeamsHooksAndTestsAreBounded(t *testing.T) {
	s := newSite(t)
	r := s.subscribe(s.sales, "link.created")
	var callers sync.WaitGroup
	for range webhook.MaxPerTeam + 5 {
		callers.Go(func() { _, _ = s.sales.CreateWebhook(s.ctx, client.NewWebhook{URL: unused, Events: r.Events}) })
	}
	callers.Wait()
	if held := must(s.sales.Webhooks(s.ctx, "")); len(held) != webhook.MaxPerTeam {
		t.Errorf("the team has %d hooks", len(held))
	}
	for sent := 0; codeOf(s.sales.TestWebhook(s.ctx, r.ID)) != "rate_limited"; sent++ {
		if sent == 100 {
			t.Fatal("tests have no limit")
		}
	}
}

func TestTheURLAndTheSecretStayWithThoseWhoCanChangeTheHook(t *testing.T) {
	s := newSite(t)
	viewer, r := s.user("vera", "sales", client.RoleViewer), s.subscribe(s.sales, "link.created")
	r.status.Store(http.StatusNotFound)
	if sent := must(s.sales.TestWebhook(s.ctx, r.ID)); sent.Status != "failed" || sent.Response != "Cannot POST /path-token" || sent.ID != r.await(1)[0].id {
		t.Errorf("the test is %+v", sent)
	}
	replaced := must(s.sales.ReplaceWebhookSecret(s.ctx, r.ID))
	shown := string(must(json.Marshal([]any{must(viewer.Webhooks(s.ctx, "")), must(viewer.Deliveries(s.ctx, r.ID))})))
	must(0, s.sales.DeleteWebhook(s.ctx, r.ID))

	events := must(s.Admin.AuditPage(s.ctx, client.AuditQuery{Type: "webhook"})).Events
	if len(events) != 3 || events[1].Changes["secret"].To != true || events[1].Actor != "ada" || events[0].Type != "webhook.deleted" {
		t.Errorf("the audit log has %+v", events)
	}
	all := shown + string(must(json.Marshal(events))) + s.Log()
	for _, secret := range []string{"path-token", r.Secret[len("whsec_"):], replaced.Secret[len("whsec_"):]} {
		if strings.Contains(all, secret) || !strings.Contains(shown, `"response_status":404`) {
			t.Errorf("looking for %s in %s", secret, all)
		}
	}
	for _, left := range must(s.Store.Records().Scan(s.ctx, "", 1000)).Records {
		if strings.HasPrefix(left.Bucket.Name, "webhook") {
			t.Errorf("%s is left in %s", left.Key, left.Bucket.Name)
		}
	}
}

func TestAHookForReportsIsKeptFromItsTeamsMembers(t *testing.T) {
	s := newSite(t)
	made := must(s.Admin.CreateWebhook(s.ctx, client.NewWebhook{URL: unused, Events: []string{"report.created"}, Team: "sales"}))
	got := codeOf(s.sales.EditWebhook(s.ctx, made.ID, client.WebhookPatch{Events: client.Set([]string{"link.created"})}))
	if listed := must(s.sales.Webhooks(s.ctx, "")); got != "admin_only" || len(listed) > 0 || codeOf(s.sales.Deliveries(s.ctx, made.ID)) != got {
		t.Errorf("a member's change gives %q, and their list %+v", got, listed)
	}
}

func TestAskingForARetryLeavesTheOwner(t *testing.T) {
	s := newSite(t)
	r := s.subscribe(s.user("bob", "sales", client.RoleMember), "link.created")
	if hook := must(s.sales.EditWebhook(s.ctx, r.ID, switchOn)); hook.Owner != "bob" {
		t.Errorf("the owner is %s", hook.Owner)
	}
}
