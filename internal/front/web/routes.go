package web

import (
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/front/server"
	"github.com/shorthop/shorthop/internal/share"
	"github.com/shorthop/shorthop/internal/sso"
)

const (
	homePath   = "/-/new" // "/" shows the same page, unless the domain's root leads elsewhere
	linksPath  = "/-/links"
	signInPath = "/-/sign-in"
)

// audience says whom a route is for. It decides who is sent to sign in and who sees a page's
// frame; what they can read or change is still decided by the services.
type audience uint8

const (
	static audience = iota // the same for everyone, so no session is looked up
	guests                 // whoever has a share's address, shown none of the app around the page
	anyone
	users
	admins
)

func (a audience) allows(actor auth.Actor) error {
	switch {
	case a == users && actor.Anonymous():
		return auth.ErrNoCredentials
	case a == admins:
		return actor.MayOversee()
	}
	return nil
}

type route struct {
	pattern  string
	audience audience
	handle   func(*request) error
}

func noRoute() route { return route{"/", anyone, func(*request) error { return errNoPage }} }

func (a *App) routes() []route {
	return []route{
		noRoute(),
		{"GET /-/assets/{name}", static, a.assets.serve},
		{"GET /-/docs", anyone, a.referencePage},
		{"GET /-/report", anyone, a.reportPage},
		{"POST /-/report", anyone, a.fileReport},
		{"GET " + share.Path + "{token}", guests, a.sharedPage},
		{"GET " + share.Path + "{token}/csv", guests, a.statsCSV(a.sharedSubject)},

		{"GET /-/sign-in", anyone, a.signInPage},
		{"POST /-/sign-in", anyone, a.signIn},
		{"POST /-/sign-out", anyone, a.signOut},
		{"GET /-/password", anyone, a.setPasswordPage},
		{"POST /-/password", anyone, a.setPassword},
		{"GET /-/join", anyone, a.joinPage},
		{"POST /-/join", anyone, a.join},
		{"GET " + sso.StartPath, anyone, a.startSSO},
		{"GET " + sso.CallbackPath, anyone, a.finishSSO},

		{"GET /{$}", anyone, a.homePage},
		{"GET /-/{$}", anyone, a.homePage},
		{"GET /-/new", anyone, a.homePage},
		{"POST /-/new", anyone, a.createLink},
		{"GET /-/new/list", users, a.pastePage},
		{"POST /-/new/list", users, a.shortenList},
		{"GET /-/links", users, a.linksPage},
		{"POST /-/links", users, a.changeLinks},
		{"GET /-/tags", users, a.tagsPage},
		{"GET /-/tag", users, a.tagPage},
		{"POST /-/tag", users, long(a.changeTag)},
		{"GET /-/tags.json", users, a.tagNames},
		{"GET /-/links/move", users, a.movePage},
		{"POST /-/links/move", users, long(a.moveAllLinks)},
		{"GET /-/stats", users, a.statsPage},
		{"GET /-/stats.csv", users, a.statsCSV(a.teamSubject)},
		{"GET /-/link", users, a.linkPage},
		{"GET /-/link.csv", users, a.statsCSV(a.linkSubject)},
		{"GET /-/link/qr", users, a.qrPage},
		{"GET /-/link/edit", users, a.editLinkPage},
		{"POST /-/link/edit", users, a.editLink},
		{"GET /-/link/history", users, a.historyPage},
		{"POST /-/link/revert", users, a.revertLink},
		{"GET /-/shares", users, a.sharesPage},
		{"POST /-/shares", users, a.createShare},
		{"POST /-/shares/revoke", users, a.revokeShare},

		{"POST /-/settings/team", users, a.setDefaultTeam},
		{"GET /-/settings/keys", users, a.keysPage},
		{"POST /-/settings/keys", users, a.createKey},
		{"POST /-/settings/keys/revoke", users, a.revokeKey},
		{"GET /-/settings/password", users, a.changePasswordPage},
		{"POST /-/settings/password", users, a.changePassword},
		{"POST /-/settings/sso/undo", users, a.unjoinOwnIdentity},
		{"GET /-/settings/tools", users, a.toolsPage},
		{"POST /-/settings/sharex", users, a.shareX},
		{"POST /-/settings/token", users, a.setToken},
		{"POST /-/settings/token/revoke", users, a.revokeToken},
		{"GET /-/settings/webhooks", users, a.webhooksPage},
		{"POST /-/settings/webhooks", users, a.createWebhook},
		{"GET /-/settings/webhook", users, a.webhookPage},
		{"POST /-/settings/webhook", users, a.editWebhook},
		{"POST /-/settings/webhook/switch", users, a.switchWebhook},
		{"POST /-/settings/webhook/test", users, a.testWebhook},
		{"POST /-/settings/webhook/secret", users, a.replaceWebhookSecret},
		{"POST /-/settings/webhook/delete", users, a.deleteWebhook},
		{"GET /-/settings/transfer", users, a.transferPage},
		{"POST /-/settings/import", admins, long(a.importFile)},
		{"GET /-/settings/export", users, long(a.export)},

		{"GET /-/admin/users", admins, a.usersPage},
		{"POST /-/admin/invitations", admins, a.invite},
		{"POST /-/admin/invitations/revoke", admins, a.revokeInvitation},
		{"POST /-/admin/password-links/revoke", admins, a.revokePasswordLink},
		{"GET /-/admin/user", admins, a.userPage},
		{"POST /-/admin/user", admins, a.editUser},
		{"POST /-/admin/user/password-link", admins, a.issuePasswordLink},
		{"POST /-/admin/user/team", admins, a.setMember},
		{"POST /-/admin/user/team/remove", admins, a.removeMember},
		{"POST /-/admin/user/team/default", admins, a.setUserDefaultTeam},
		{"POST /-/admin/user/sso", admins, a.joinIdentity},
		{"POST /-/admin/user/sso/undo", admins, a.unjoinIdentity},
		{"POST /-/admin/user/key", admins, a.createUserKey},
		{"POST /-/admin/user/key/revoke", admins, a.revokeUserKey},
		{"POST /-/admin/user/links", admins, long(a.changeUserLinks)},
		{"GET /-/admin/teams", admins, a.teamsPage},
		{"POST /-/admin/teams", admins, a.createTeam},
		{"POST /-/admin/teams/rename", admins, a.renameTeam},
		{"GET /-/admin/domains", admins, a.domainsPage},
		{"POST /-/admin/domains", admins, a.addDomain},
		{"POST /-/admin/domains/edit", admins, a.editDomain},
		{"POST /-/admin/domains/retire", admins, a.retireDomain},
		{"POST /-/admin/domains/remove", admins, long(a.removeDomain)},
		{"GET /-/admin/domain", admins, a.domainPage},
		{"POST /-/admin/domain", admins, a.saveBrand},
		{"POST /-/admin/domain/logo", admins, a.uploadLogo},
		{"GET /-/admin/audit", admins, a.auditPage},
		{"GET /-/admin/audit.csv", admins, long(a.auditCSV)},
		{"GET /-/admin/blocks", admins, a.blocksPage},
		{"POST /-/admin/blocks", admins, a.addBlock},
		{"POST /-/admin/blocks/remove", admins, a.removeBlock},
		{"GET /-/admin/reports", admins, a.reportQueuePage},
		{"POST /-/admin/reports/dismiss", admins, a.dismissReport},
		{"POST /-/admin/take-down", admins, a.takeDown},
		{"POST /-/admin/reinstate", admins, a.reinstate},
	}
}

// long marks a handler whose work grows with the whole store, and may be silent for longer than others.
func long(handle func(*request) error) func(*request) error {
	return func(r *request) error {
		server.SetTimeout(r.Context(), server.LongTimeout)
		return handle(r)
	}
}

// Routes returns the pattern of every page and form, in the syntax of [http.ServeMux].
func (a *App) Routes() []string {
	var patterns []string
	for _, route := range a.routes() {
		patterns = append(patterns, route.pattern)
	}
	return patterns
}
