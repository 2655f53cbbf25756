package web

import (
	"net/url"

	"github.com/shorthop/shorthop/internal/webhook"
)

const (
	webhooksPath = "/-/settings/webhooks"
	webhookPath  = "/-/settings/webhook"

	secretTitle = "The webhook's secret"
	secretOnce  = "The receiver needs it to verify deliveries; a chat does not. Copy it now: it cannot be shown again."
)

// webhookForm is the form that makes or changes a hook.
type webhookForm struct {
	Values url.Values
	Types  []choice
}

func newWebhookForm(r *request, values url.Values) webhookForm {
	form := webhookForm{Values: values}
	for _, t := range webhook.Types() {
		if t != webhook.ReportCreated || r.actor.MayOversee() == nil {
			form.Types = append(form.Types, choice{string(t), typeLabel(string(t))})
		}
	}
	return form
}

func (a *App) webhooksPage(r *request) error {
	team, err := a.team(r)
	if err != nil {
		return err
	}
	hooks, err := a.Webhooks.List(r.Context(), r.actor, &team)
	if err != nil {
		return err
	}
	return r.render("webhooks", struct {
		Hooks  []webhook.Status
		Editor webhookForm
	}{hooks, newWebhookForm(r, nil)})
}

func (a *App) createWebhook(r *request) error {
	team, err := a.team(r)
	if err != nil {
		return err
	}
	made, err := a.Webhooks.Create(r.Context(), r.actor, webhook.Draft{URL: r.value("url"), Events: webhook.Named(r.PostForm["events"]), Team: &team})
	if err != nil {
		r.reject("webhook", address(webhooksPath, "team", r.value("team")), err)
		return a.webhooksPage(r)
	}
	r.reveal(address(webhookPath, "id", made.ID), secret{secretTitle, secretOnce, made.Secret})
	return a.showWebhook(r, made.Status)
}

func (a *App) webhookPage(r *request) error {
	hook, err := a.Webhooks.Get(r.Context(), r.actor, r.value("id"))
	if err != nil {
		return err
	}
	return a.showWebhook(r, hook)
}

func (a *App) showWebhook(r *request, hook webhook.Status) error {
	if err := a.enterTeam(r, hook.Team); err != nil {
		return err
	}
	owner, _ := a.Auth.UserName(r.Context(), hook.Owner) // a page with a new secret must not fail for want of a name
	return r.render("webhook", struct {
		Hook   webhook.Status
		Owner  string
		Editor webhookForm
	}{hook, owner, newWebhookForm(r, editable(url.Values{"url": {hook.URL}, "events": webhook.Names(hook.Events)}))})
}

func webhookAt(r *request) string { return address(webhookPath, "id", r.value("id")) }

func (a *App) editWebhook(r *request) error {
	patch := webhook.Patch{URL: when(r.edited("url"), r.value("url")), Events: when(r.edited("events"), webhook.Named(r.PostForm["events"]))}
	if _, err := a.Webhooks.Edit(r.Context(), r.actor, r.value("id"), patch); err != nil {
		r.reject("webhook", webhookAt(r), err)
		return a.webhookPage(r)
	}
	return r.redirect(webhookAt(r), "The webhook is saved.")
}

func (a *App) switchWebhook(r *request) error {
	on := r.value("enabled") == "true"
	if _, err := a.Webhooks.Edit(r.Context(), r.actor, r.value("id"), webhook.Patch{Enabled: &on}); err != nil {
		return err
	}
	if !on {
		return r.redirect(webhookAt(r), "The webhook is switched off.")
	}
	return r.redirect(webhookAt(r), "The webhook is on. Whatever is waiting is about to be sent.")
}

func (a *App) testWebhook(r *request) error {
	sent, err := a.Webhooks.SendTest(r.Context(), r.actor, r.value("id"))
	switch {
	case err != nil:
		return err
	case sent.State != webhook.Delivered:
		return r.warn(webhookAt(r), "The test failed. "+sent.Answer.Summary())
	}
	return r.redirect(webhookAt(r), "The test was delivered. "+sent.Answer.Summary())
}

func (a *App) replaceWebhookSecret(r *request) error {
	issued, err := a.Webhooks.ReplaceSecret(r.Context(), r.actor, r.value("id"))
	if err != nil {
		return err
	}
	r.reveal(webhookAt(r), secret{secretTitle, "For a day, deliveries are signed with the old one as well. " + secretOnce, issued.Secret})
	return a.showWebhook(r, issued.Status)
}

func (a *App) deleteWebhook(r *request) error {
	return r.removed(address(webhooksPath, "team", r.value("team")), "The webhook is deleted.", a.Webhooks.Delete(r.Context(), r.actor, r.value("id")))
}
