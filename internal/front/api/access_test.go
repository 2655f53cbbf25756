package api_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/front/api/apitest"
)

// callers is a set of the kinds of caller in a [world].
type callers uint16

const (
	stranger          callers = 1 << iota // has no key
	outsider                              // a member of another team
	removed                               // the same, and of the team until a moment ago
	removedKey                            // their key that is limited to the team
	otherTeamKey                          // of a member of the team, limited to another
	adminOtherTeamKey                     // of an admin, limited to another team
	viewer                                // of the team
	guestViewer                           // of the team, and a member of their default one
	readOnlyOwner                         // the owner, with a key that cannot write
	readOnlyAdmin
	owner        // a member of the team
	guestMember  // of the team, which is not their default one
	adminTeamKey // of an admin, limited to the team
	admin

	// A row of the table nearly always takes admin, or one of these.
	admins    = admin | readOnlyAdmin
	theOwner  = owner | readOnlyOwner | admins
	writers   = owner | guestMember | adminTeamKey | admin // in the team
	readers   = writers | theOwner | viewer | guestViewer
	anyWriter = writers | guestViewer | outsiders // in some team
	anyReader = readers | outsiders
	anyKey    = anyReader | removedKey

	outsiders = outsider | removed | otherTeamKey | adminOtherTeamKey
)

var callerNames = map[callers]string{
	stranger: "stranger", outsider: "outsider", removed: "removed member", removedKey: "removed member's limited key",
	otherTeamKey: "key for another team", adminOtherTeamKey: "admin's key for another team",
	viewer: "viewer", guestViewer: "guest viewer", readOnlyOwner: "read-only owner", readOnlyAdmin: "read-only admin",
	owner: "owner", guestMember: "guest member", adminTeamKey: "admin's key for the team", admin: "admin",
}

// attempt is a request and those who may make it. Everything of the team has "secret" in its name.
type attempt struct {
	path, body string
	may        callers
}

// accessTable has every route of the OpenAPI document.
var accessTable = map[string][]attempt{
	"POST /api/v1/links": {
		{"/api/v1/links", `{"url": "example.com"}`, anyWriter},
		{"/api/v1/links?team=secret-team", `{"url": "example.com"}`, writers},
		{"/api/v1/links", `{"url": "example.com", "team": "secret-team"}`, writers},
		{"/api/v1/links", `{"url": "example.com", "team": "(none)"}`, admin},
	},
	"PUT /api/v1/links/{code}": {
		{"/api/v1/links/new", `{"url": "example.com"}`, anyWriter},
		{"/api/v1/links/secret-link?team=secret-team", `{"url": "example.com"}`, writers},
		{"/api/v1/links/secret-deleted?team=secret-team", `{"url": "example.com"}`, writers},
	},
	"PATCH /api/v1/links": {
		{"/api/v1/links", `{"links": [{"code": "secret-link", "add_tags": ["x"]}]}`, writers},
	},
	"POST /api/v1/links/batch-delete": {
		{"/api/v1/links/batch-delete", `{"links": [{"code": "secret-link"}]}`, writers},
	},
	"PATCH /api/v1/tags/{name}": {
		{"/api/v1/tags/shared?team=secret-team", `{"name": "new"}`, writers},
	},
	"DELETE /api/v1/tags/{name}": {
		{"/api/v1/tags/shared?team=secret-team", "", writers},
	},
	"POST /api/v1/teams/{name}/links/move": {
		{"/api/v1/teams/secret-team/links/move", `{"team": "outsider"}`, admin},
		{"/api/v1/teams/secret-team/links/move", `{"team": "elsewhere"}`, guestMember | admin},
	},
	"PATCH /api/v1/me": {
		{"/api/v1/me", `{"team": "secret-team"}`, owner | viewer | guestMember | guestViewer | admin},
	},
	"GET /api/v1/teams/{team}/members": {
		{"/api/v1/teams/secret-team/members", "", admins},
	},
	"PUT /api/v1/teams/{team}/members/{user}": {
		{"/api/v1/teams/secret-team/members/outsider", `{"role": "member"}`, admin},
	},
	"DELETE /api/v1/teams/{team}/members/{user}": {
		{"/api/v1/teams/secret-team/members/secret-viewer", "", admin},
	},
	"PUT /api/v1/users/{name}/sso": {
		{"/api/v1/users/secret-owner/sso", `{"subject": "new"}`, admin},
	},
	"DELETE /api/v1/users/{name}/sso": {
		{"/api/v1/users/secret-viewer/sso", "", admin},
	},
	"POST /api/v1/shares": {
		{"/api/v1/shares", `{"code": "secret-link"}`, writers},
		{"/api/v1/shares", `{"tag": "shared", "team": "secret-team"}`, writers},
	},
	"GET /api/v1/tags": {
		{"/api/v1/tags", "", anyReader},
		{"/api/v1/tags?team=secret-team", "", readers},
	},
	"POST /api/v1/webhooks": {
		{"/api/v1/webhooks", `{"url": "http://127.0.0.1:9", "events": ["link.created"], "team": "secret-team"}`, writers},
		{"/api/v1/webhooks", `{"url": "http://127.0.0.1:9", "events": ["report.created"]}`, admin},
	},
	"POST /api/v1/links/batch": {
		{"/api/v1/links/batch", `{"links": [{"url": "example.com"}]}`, anyWriter},
		{"/api/v1/links/batch?team=secret-team", `{"links": [{"url": "example.com"}]}`, writers},
	},
	"POST /api/links":                           {{"/api/links", `{"url": "example.com"}`, anyWriter}},
	"POST /api/v1/urls":                         {{"/api/v1/urls", `{"long_url": "example.com"}`, anyWriter}},
	"DELETE /api/v1/urls/{code}":                {{"/api/v1/urls/secret-link", "", writers}},
	"GET /api/v1/links":                         {{"/api/v1/links", "", anyReader}, {"/api/v1/links?team=secret-team", "", readers}, {"/api/v1/links?team=secret-team&sort=clicks", "", readers}, {"/api/v1/links?team=(all)&sort=clicks", "", admins}, {"/api/v1/links?team=(all)", "", admins}},
	"GET /api/v1/links/{code}":                  {{"/api/v1/links/secret-link", "", readers}},
	"PATCH /api/v1/links/{code}":                {{"/api/v1/links/secret-link", `{"title": "x"}`, writers}, {"/api/v1/links/secret-link", `{}`, writers}, {"/api/v1/links/secret-link", `{"team": "elsewhere"}`, guestMember | admin}},
	"DELETE /api/v1/links/{code}":               {{"/api/v1/links/secret-link", "", writers}},
	"POST /api/v1/links/{code}/undelete":        {{"/api/v1/links/secret-deleted/undelete", "", writers}},
	"GET /api/v1/links/{code}/history":          {{"/api/v1/links/secret-link/history", "", readers}, {"/api/v1/links/secret-deleted/history", "", readers}},
	"POST /api/v1/links/{code}/revert":          {{"/api/v1/links/secret-link/revert", `{"version": 1}`, writers}},
	"GET /api/v1/audit":                         {{"/api/v1/audit", "", admins}, {"/api/v1/audit?team=secret-team&format=csv", "", admins}},
	"GET /api/v1/links/{code}/qr":               {{"/api/v1/links/secret-link/qr", "", readers}},
	"GET /api/v1/links/{code}/stats":            {{"/api/v1/links/secret-link/stats", "", readers}},
	"GET /api/v1/stats":                         {{"/api/v1/stats?tag=shared", "", anyReader}, {"/api/v1/stats", "", anyReader}, {"/api/v1/stats?team=secret-team", "", readers}},
	"GET /api/v1/clicks":                        {{"/api/v1/clicks", "", anyReader}, {"/api/v1/clicks?format=csv", "", anyReader}, {"/api/v1/clicks?team=secret-team", "", readers}, {"/api/v1/clicks?code=secret-link", "", readers}},
	"GET /api/v1/links/{code}/clicks":           {{"/api/v1/links/secret-link/clicks", "", readers}},
	"GET /api/v1/shares":                        {{"/api/v1/shares", "", anyReader}, {"/api/v1/shares?team=secret-team", "", readers}},
	"DELETE /api/v1/shares/{id}":                {{"/api/v1/shares/SHARE", "", writers}},
	"GET /api/v1/webhooks":                      {{"/api/v1/webhooks", "", anyReader}, {"/api/v1/webhooks?team=secret-team", "", readers}},
	"GET /api/v1/webhooks/{id}":                 {{"/api/v1/webhooks/HOOK", "", readers}},
	"GET /api/v1/webhooks/{id}/deliveries":      {{"/api/v1/webhooks/HOOK/deliveries", "", readers}},
	"PATCH /api/v1/webhooks/{id}":               {{"/api/v1/webhooks/HOOK", `{"enabled": false}`, writers}},
	"DELETE /api/v1/webhooks/{id}":              {{"/api/v1/webhooks/HOOK", "", writers}},
	"POST /api/v1/webhooks/{id}/test":           {{"/api/v1/webhooks/HOOK/test", "", writers}},
	"POST /api/v1/webhooks/{id}/secret":         {{"/api/v1/webhooks/HOOK/secret", "", writers}},
	"POST /api/v1/import/visits":                {{"/api/v1/import/visits", `{"parts":[{"code":"new"}]}`, admin}},
	"POST /api/v1/import":                       {{"/api/v1/import", "long url,short code\nexample.com,new\n", admin}},
	"GET /api/v1/export":                        {{"/api/v1/export", "", anyKey}, {"/api/v1/export?team=secret-team", "", readers}},
	"GET /api/v1/me":                            {{"/api/v1/me", "", anyKey}},
	"POST /api/v1/users":                        {{"/api/v1/users", `{"name": "newcomer", "team": "secret-team"}`, admin}},
	"GET /api/v1/users":                         {{"/api/v1/users", "", admins}},
	"GET /api/v1/users/{name}":                  {{"/api/v1/users/secret-owner", "", theOwner}},
	"PATCH /api/v1/users/{name}":                {{"/api/v1/users/secret-owner", `{"role": "admin"}`, admin}},
	"DELETE /api/v1/users/{name}":               {{"/api/v1/users/secret-owner", "", admin}},
	"POST /api/v1/teams":                        {{"/api/v1/teams", `{"name": "new"}`, admin}},
	"GET /api/v1/teams":                         {{"/api/v1/teams", "", anyKey}},
	"GET /api/v1/teams/{name}":                  {{"/api/v1/teams/secret-team", "", readers}},
	"PATCH /api/v1/teams/{name}":                {{"/api/v1/teams/secret-team", `{"name": "new"}`, admin}},
	"POST /api/v1/keys":                         {{"/api/v1/keys", `{}`, anyWriter}, {"/api/v1/keys", `{"team": "secret-team"}`, writers | guestViewer}, {"/api/v1/keys", `{"user": "secret-owner"}`, owner | admin}},
	"GET /api/v1/keys":                          {{"/api/v1/keys", "", anyKey}, {"/api/v1/keys?user=secret-owner", "", theOwner}},
	"DELETE /api/v1/keys/{id}":                  {{"/api/v1/keys/KEY", "", owner | admin}},
	"POST /api/v1/invitations":                  {{"/api/v1/invitations", `{"team": "secret-team"}`, admin}},
	"GET /api/v1/invitations":                   {{"/api/v1/invitations", "", admins}},
	"DELETE /api/v1/invitations/{id}":           {{"/api/v1/invitations/INVITATION", "", admin}},
	"POST /api/v1/password-links":               {{"/api/v1/password-links", `{"user": "secret-owner"}`, admin}},
	"GET /api/v1/password-links":                {{"/api/v1/password-links", "", admins}},
	"DELETE /api/v1/password-links/{id}":        {{"/api/v1/password-links/RESET", "", admin}},
	"POST /api/v1/domains":                      {{"/api/v1/domains", `{"host": "new.example"}`, admin}},
	"GET /api/v1/domains":                       {{"/api/v1/domains", "", anyKey}},
	"GET /api/v1/domains/{host}":                {{"/api/v1/domains/go.example", "", anyKey}},
	"PATCH /api/v1/domains/{host}":              {{"/api/v1/domains/go.example", `{"root_url": "example.com"}`, admin}},
	"DELETE /api/v1/domains/{host}":             {{"/api/v1/domains/go.example", "", admin}},
	"POST /api/v1/blocks":                       {{"/api/v1/blocks", `{"pattern": "new.example"}`, admin}},
	"GET /api/v1/blocks":                        {{"/api/v1/blocks", "", admins}},
	"DELETE /api/v1/blocks/{id}":                {{"/api/v1/blocks/spam.example", "", admin}},
	"GET /api/v1/blocked-links":                 {{"/api/v1/blocked-links", "", admins}, {"/api/v1/blocked-links?q=secret", "", admins}},
	"POST /api/v1/links/{code}/takedown":        {{"/api/v1/links/secret-link/takedown", "", admin}},
	"POST /api/v1/links/{code}/reinstate":       {{"/api/v1/links/secret-down/reinstate", "", admin}},
	"POST /api/v1/users/{name}/links/takedown":  {{"/api/v1/users/secret-owner/links/takedown", "", admin}},
	"POST /api/v1/users/{name}/links/reinstate": {{"/api/v1/users/secret-owner/links/reinstate", "", admin}},
	"POST /api/v1/reports":                      {{"/api/v1/reports", `{"short_url": "https://sho.example/secret-link"}`, anyKey | stranger}},
	"GET /api/v1/reports":                       {{"/api/v1/reports", "", admins}},
	"DELETE /api/v1/reports/{id}":               {{"/api/v1/reports/REPORT", "", admin}},
}

// world is an instance with one of everything, and a key for each kind of caller.
type world struct {
	*apitest.Server
	keys map[callers]string
	ids  *strings.Replacer
}

func newWorld(t *testing.T) world {
	t.Helper()
	s, ctx := apitest.Start(t), t.Context()
	s.Auth.UseSSO(auth.SSOPolicy{Issuer: "https://id.example"})
	ownerKey := s.UserKey(t, client.NewUser{Name: "secret-owner", Team: "secret-team"})
	team := s.Client(t, ownerKey)
	readOnly := must(team.CreateKey(ctx, client.NewKey{Name: "secret-key", ReadOnly: true}))(t)
	keys := map[callers]string{
		admin: s.AdminKey, owner: ownerKey, readOnlyOwner: readOnly.Secret,
		readOnlyAdmin: must(s.Admin.CreateKey(ctx, client.NewKey{ReadOnly: true}))(t).Secret,
		viewer:        s.UserKey(t, client.NewUser{Name: "secret-viewer", Team: "secret-team", Role: client.RoleViewer}),
		outsider:      s.UserKey(t, client.NewUser{Name: "outsider"}),
	}
	addMemberships(t, s, keys)
	for _, alias := range []string{"secret-link", "secret-deleted", "secret-down"} {
		made := create(t, team, client.NewLink{URL: "https://example.com/secret", Alias: alias, Tags: []string{"shared"}})
		s.Visit(t, made, click.Click{Agent: person, Referrer: "secret.example"})
	}
	check(t, team.DeleteLink(ctx, client.Code("secret-deleted")))
	must(s.Admin.TakeDownLink(ctx, client.Code("secret-down")))(t)
	must(s.Admin.CreateDomain(ctx, client.NewDomain{Host: "go.example"}))(t)
	must(s.Admin.CreateBlock(ctx, client.NewBlock{Pattern: "spam.example"}))(t)
	check(t, s.Admin.CreateReport(ctx, client.NewReport{ShortURL: apitest.BaseURL + "/secret-link"}))
	invitation := must(s.Admin.CreateInvitation(ctx, client.NewInvitation{Team: "secret-team"}))(t)
	reset := must(s.Admin.CreatePasswordLink(ctx, client.NewPasswordLink{User: "secret-owner"}))(t)
	must(s.Admin.JoinSSO(ctx, "secret-viewer", client.SSOJoin{Subject: "secret-subject"}))(t)
	shared := must(team.CreateShare(ctx, client.NewShare{Code: "secret-link"}))(t)
	hook := must(team.CreateWebhook(ctx, client.NewWebhook{URL: s.URL + "/secret", Events: []string{"link.created"}}))(t)
	return world{s, keys, strings.NewReplacer("KEY", readOnly.ID, "SHARE", shared.ID, "HOOK", hook.ID, "INVITATION", invitation.ID, "RESET", reset.ID, "REPORT", must(s.Admin.Reports(ctx))(t)[0].ID)}
}

// addMemberships adds the callers who are in two teams, or have a limited key.
func addMemberships(t *testing.T, s *apitest.Server, keys map[callers]string) {
	t.Helper()
	guest := func(name string, role client.Role) string {
		key := s.UserKey(t, client.NewUser{Name: name, Team: "elsewhere"})
		must(s.Admin.SetMember(t.Context(), "secret-team", name, role))(t)
		return key
	}
	limited := func(user, team string) string {
		return must(s.Admin.CreateKey(t.Context(), client.NewKey{User: user, Team: team}))(t).Secret
	}
	keys[guestMember], keys[guestViewer], keys[removed] = guest("guest", client.RoleMember), guest("watcher", client.RoleViewer), guest("leaver", client.RoleMember)
	keys[otherTeamKey], keys[adminOtherTeamKey], keys[adminTeamKey] = limited("guest", "elsewhere"), limited("admin", "elsewhere"), limited("admin", "secret-team")
	keys[removedKey] = limited("leaver", "secret-team")
	check(t, s.Admin.RemoveMember(t.Context(), "secret-team", "leaver"))
	must(s.Admin.SetMember(t.Context(), "secret-team", "admin", client.RoleViewer))(t) // which takes nothing from an admin
}

// removeAgain has the leaver use a key in the team, so that the node has their rights cached, and then removes them.
func (w world) removeAgain(t *testing.T, key string) {
	t.Helper()
	must(w.Admin.SetMember(t.Context(), "secret-team", "leaver", client.RoleMember))(t)
	equal(t, send(t, w.Server, key, "GET /api/v1/teams/secret-team", "").status, 200)
	check(t, w.Admin.RemoveMember(t.Context(), "secret-team", "leaver"))
}

// state returns everything that an admin can see.
func (w world) state(t *testing.T) (all []string) {
	t.Helper()
	for _, path := range []string{
		"export?format=jsonl", "users", "teams", "domains", "blocks", "reports", "invitations", "password-links", "shares?team=secret-team",
		"webhooks?team=secret-team", "keys", "keys?user=secret-owner", "keys?user=secret-viewer", "keys?user=outsider",
	} {
		got := send(t, w.Server, w.AdminKey, "GET /api/v1/"+path, "")
		equal(t, got.status, 200)
		all = append(all, got.body)
	}
	return all
}

// try makes an attempt and returns its status, which for a batch is that of its item.
func (w world) try(t *testing.T, who callers, method string, a attempt) int {
	t.Helper()
	if who&(removed|removedKey) != 0 {
		w.removeAgain(t, w.keys[who])
	}
	got := send(t, w.Server, w.keys[who], method+" "+w.ids.Replace(a.path), a.body, "Content-Type", "application/json")
	shown := got.body
	if who&(removed|removedKey) != 0 && (a.path == "/api/v1/me" || a.path == "/api/v1/keys") {
		shown = strings.ReplaceAll(shown, `team":"secret-team"`, "") // their key still names the team that it is limited to
	}
	if who&readers == 0 && strings.Contains(shown, "secret") {
		t.Errorf("the %s saw the team's things: %s", callerNames[who], got.body)
	}
	var batch client.BatchResults
	if json.Unmarshal([]byte(got.body), &batch) == nil && len(batch.Results) > 0 && batch.Results[0].Error != nil {
		return batch.Results[0].Error.Status
	}
	return got.status
}

func TestEveryRouteKeepsToItsCallers(t *testing.T) {
	t.Parallel()
	unchanged, added := newWorld(t), newWorld(t)
	operations := map[string]operation{}
	for path, methods := range parseDocument(t, unchanged.OpenAPI()).Paths {
		for method, op := range methods {
			operations[strings.ToUpper(method)+" "+path] = op
		}
	}
	equal(t, slices.Sorted(maps.Keys(accessTable)), slices.Sorted(maps.Keys(operations)))

	before := unchanged.state(t)
	for route, attempts := range accessTable {
		method, _, _ := strings.Cut(route, " ")
		for _, a := range attempts {
			for who, name := range callerNames {
				allowed := a.may&who != 0
				tryIn := func(t *testing.T, w world) {
					status := w.try(t, who, method, a)
					switch {
					case allowed && status/100 != 2, !allowed && who == stranger && status != 401, !allowed && who != stranger && status != 403:
						t.Errorf("%s %s by the %s: status %d, allowed %t", method, a.path, name, status, allowed)
					case operations[route].Responses[strconv.Itoa(status)] == nil:
						t.Errorf("%s: status %d is not documented", route, status)
					}
				}
				switch {
				case !allowed || method == "GET":
					tryIn(t, unchanged)
				case strings.Contains(route, "{"), method == "PATCH", strings.HasSuffix(route, "delete"): // it may use up or change the thing that it names
					t.Run(route+" by the "+name, func(t *testing.T) {
						t.Parallel()
						tryIn(t, newWorld(t))
					})
				default:
					tryIn(t, added)
				}
			}
		}
	}
	equal(t, unchanged.state(t), before)
}
