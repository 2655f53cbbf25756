package e2e

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/testenv"
)

// fixture is a deployment that is given every kind of stored thing.
type fixture struct {
	*node      // The first with the API.
	deployment *site
	began      time.Time
	clicks     map[string]int64
	// Reads get whatever answer this release gives. Uses come with theirs, and are sent later, since they add clicks.
	reads, uses []exchange
}

// today is the version of a fixture that today's code fills.
const today = ""

// fill adds what this version can store, but few clicks yet. The nodes must have fixtureFlags and fixtureEnv.
func fill(s *site, version string) *fixture {
	f := &fixture{node: s.first("api"), deployment: s, began: time.Now().UTC(), clicks: map[string]int64{}}
	f.addTombstones()
	f.addLinks()
	f.addClosedLinks()
	f.addDomains()
	f.addUsers()
	f.addPasswordAndToken()
	f.addAnonymousLink()
	if version != "v1.0.0" {
		f.addSecondRelease()
	}
	return f
}

// makeFixtures writes a data directory as a crash leaves it, a backup with the same content, and what both must answer.
func makeFixtures(t *testing.T, dir string) {
	n := startNode(t, settings{flags: fixtureFlags, env: append(fixtureEnv(t, today), allowReceiver)})
	f := fill(&site{t: t, nodes: []*node{n}}, today)
	f.addLoadedClicks()
	f.crash("Menü", "app~qr") // A scan takes the later format of a batch.
	f.zipData(filepath.Join(dir, dataFile))

	f.start()
	f.wantClicks()
	f.command("backup", filepath.Join(dir, backupFile))
	want := expected{Clicks: f.clicks, Feed: feedOf(f.node), Exchanges: append(f.answeredReads(), f.uses...)}
	text, err := json.MarshalIndent(want, "", " ")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, expectedFile), append(text, '\n'), 0o600))
}

const fixtureTarget = "https://example.com/"

// farOff is a time that stays in the future for as long as the fixtures are read.
var farOff = time.Date(2200, time.January, 1, 0, 0, 0, 0, time.UTC)

// site is the fixture's one API node, which sees its own changes at once.
func (f *fixture) site() *site { return &site{t: f.t, nodes: []*node{f.node}} }

// command runs one of the commands that open the stores themselves, with the node's program and settings.
func (f *fixture) command(args ...string) string {
	return runShorthop(f.t, cmp.Or(f.binary, binary.Path(f.t)), nil, slices.Concat(args, f.arguments())...)
}

func bearer(key string) map[string]string { return map[string]string{"Authorization": "Bearer " + key} }

func (f *fixture) read(key, path string) {
	f.reads = append(f.reads, exchange{Request: "GET /api/v1" + path, Header: bearer(key)})
}

func (f *fixture) use(request string, status int, location string) {
	f.uses = append(f.uses, exchange{Request: request, Status: status, Location: location})
}

// useAPI is use for a request to the API, whose answer must have at least these fields.
func (f *fixture) useAPI(key, request, body string, status int, fields any) {
	method, path, _ := strings.Cut(request, " ")
	f.uses = append(f.uses, exchange{Request: method + " /api/v1" + path, Header: bearer(key), Send: body, Status: status, JSON: fields})
}

// period is the query for the days on which the fixture is filled. The default period moves with the clock.
func (f *fixture) period() string {
	return "from=" + f.began.Format(time.DateOnly) + "&to=" + f.began.AddDate(0, 0, 1).Format(time.DateOnly)
}

// call sends a request to the API as the admin, which must succeed.
func (f *fixture) call(request, body string) {
	method, path, _ := strings.Cut(request, " ")
	if got := (exchange{Request: method + " /api/v1" + path, Header: bearer(adminKey), Send: body}).sendTo(f.deployment); got.Status >= 300 {
		f.t.Fatalf("%s answered %d", request, got.Status)
	}
}

func formPost(path string, form url.Values, status int, location string) exchange {
	header := map[string]string{"Content-Type": "application/x-www-form-urlencoded"}
	return exchange{Request: "POST " + path, Header: header, Send: form.Encode(), Status: status, Location: location}
}

func (f *fixture) addTombstones() {
	for _, alias := range []string{"purged", "revived"} {
		f.site().create(client.NewLink{URL: fixtureTarget, Alias: alias})
		f.call("DELETE /links/"+alias, "")
	}
	worker := f.deployment.first("worker")
	usual := worker.flags
	worker.flags = slices.Concat(usual, []string{"--purge-after=1ms"})
	worker.restart()
	testenv.Eventually(f.t, "the purge", func() bool {
		page, err := f.api().LinkPage(f.t.Context(), client.LinkQuery{Deleted: true})
		return err == nil && len(page.Links) == 0
	})
	worker.flags = usual
	worker.restart()
	f.use("GET /purged", http.StatusGone, "")
	f.useAPI(adminKey, "POST /links", `{"url": "https://example.com/", "alias": "PURGED"}`, http.StatusConflict, nil)
}

func (f *fixture) addLinks() {
	s := f.site()
	for _, link := range []client.NewLink{
		{URL: fixtureTarget + "generated"},
		{URL: fixtureTarget + "unguessable", Unguessable: true, ExpiresAt: farOff},
	} {
		f.use("GET /"+s.create(link).Code, http.StatusFound, link.URL)
	}
	s.create(client.NewLink{URL: fixtureTarget + "draft", Alias: "Menü", Title: "The winter menu", Tags: []string{"print", "food"}, ExternalID: "42"})
	f.call("PATCH /links/Menü", `{"url": "https://example.com/menu"}`)
	f.use("GET /MENÜ", http.StatusFound, fixtureTarget+"menu")

	s.create(client.NewLink{URL: fixtureTarget + "docs?a=1", Alias: "docs", ForwardPath: true, ForwardQuery: true, RedirectStatus: http.StatusPermanentRedirect})
	f.use("GET /docs/install?b=2", http.StatusPermanentRedirect, fixtureTarget+"docs/install?a=1&b=2")

	s.create(client.NewLink{URL: fixtureTarget, Alias: "app", Rules: []client.Rule{
		{Name: "iPhone", URL: fixtureTarget + "ios", Systems: []string{"ios"}, Devices: []string{"mobile"}},
		{Name: "Swiss French", URL: fixtureTarget + "fr", Countries: []string{"CH"}, Languages: []string{"fr"}},
		{Name: "A", URL: fixtureTarget + "a", Weight: 1},
	}})
	f.use("GET /app", http.StatusFound, fixtureTarget+"a")

	s.create(client.NewLink{URL: fixtureTarget + "locked", Alias: "locked", Password: "open sesame"})
	f.uses = append(f.uses,
		formPost("/locked", url.Values{"password": {"open barley"}}, http.StatusForbidden, ""),
		formPost("/locked", url.Values{"password": {"open sesame"}}, http.StatusSeeOther, fixtureTarget+"locked"))

	s.create(client.NewLink{URL: fixtureTarget + "twice", Alias: "twice", MaxClicks: 2})
	wantRedirect(f.t, f.deployment.shortURL("twice"), fixtureTarget+"twice")
	f.clicks["twice"] = 1
	f.use("GET /twice", http.StatusFound, fixtureTarget+"twice")
	f.use("GET /twice", http.StatusGone, "")

	f.call("POST /import", "code,url,clicks,created_at,expires_at\n"+
		"imported,https://example.com/imported,1234,2015-03-01T12:00:00Z,\n"+
		"expired,https://example.com/expired,0,2015-03-01T12:00:00Z,2016-03-01T12:00:00Z\n")
	f.clicks["imported"] = 1234
	f.use("GET /imported", http.StatusFound, fixtureTarget+"imported")
	f.use("GET /expired", http.StatusGone, "")
}

// addClosedLinks adds the links that do not redirect, with a block and a report.
func (f *fixture) addClosedLinks() {
	f.site().create(client.NewLink{URL: fixtureTarget, Alias: "scheduled", StartsAt: farOff})
	f.use("GET /scheduled", http.StatusNotFound, "")
	for _, alias := range []string{"deleted", "taken-down", "blocked"} {
		f.site().create(client.NewLink{URL: "https://" + alias + ".example/", Alias: alias})
		f.use("GET /"+alias, http.StatusGone, "")
	}
	f.call("DELETE /links/deleted", "")
	f.call("POST /links/taken-down/takedown", "")
	f.call("POST /blocks", `{"pattern": "blocked.example", "reason": "phishing"}`)
	f.call("POST /blocks", `{"pattern": "good.blocked.example", "allow": true}`)
	f.call("POST /reports", `{"short_url": "https://sho.example/docs", "reason": "It looks odd."}`)
	testenv.Eventually(f.t, "the rescan", func() bool {
		page, err := f.api().BlockedLinkPage(f.t.Context(), client.PageQuery{})
		return err == nil && len(page.Links) == 2
	})
}

func (f *fixture) addDomains() {
	f.call("POST /domains", `{"host": "go.example", "root_url": "https://example.com/home", "not_found_url": "https://example.com/lost"}`)
	f.call("POST /domains", `{"host": "retired.example"}`)
	f.call("DELETE /domains/retired.example", "")
	f.site().create(client.NewLink{URL: fixtureTarget + "other-docs", Domain: "go.example", Alias: "docs"})
	for _, visit := range [][2]string{{"/docs", "other-docs"}, {"/", "home"}, {"/unknown", "lost"}} {
		f.uses = append(f.uses, exchange{
			Request: "GET " + visit[0], Header: map[string]string{"Host": "go.example"}, Status: http.StatusFound, Location: fixtureTarget + visit[1],
		})
	}
}

// addUser returns the new user's key.
func (f *fixture) addUser(user client.NewUser) string {
	return answerOf(f.t, func() (client.CreatedUser, error) { return f.api().CreateUser(f.t.Context(), user) }).Secret
}

func (f *fixture) addUsers() {
	t, ctx, api := f.t, f.t.Context(), f.api()
	member := f.addUser(client.NewUser{Name: "newsletter", Team: "marketing", CreateRate: "100/m"})
	answerOf(t, func() (client.Link, error) {
		return f.apiWith(member).CreateLink(ctx, client.NewLink{URL: fixtureTarget + "issue", Alias: "issue"})
	})
	f.call("PATCH /teams/marketing", `{"name": "growth"}`)
	f.read(member, "/me")
	f.read(member, "/links")
	f.read(adminKey, "/teams/marketing")

	newKey := func(key client.NewKey) client.CreatedKey {
		return answerOf(t, func() (client.CreatedKey, error) { return api.CreateKey(ctx, key) })
	}
	f.read(newKey(client.NewKey{Name: "dashboard", ReadOnly: true, ExpiresAt: farOff}).Secret, "/me")
	revoked, disabled := newKey(client.NewKey{Name: "revoked"}), f.addUser(client.NewUser{Name: "former", Role: client.RoleViewer})
	f.call("DELETE /keys/"+revoked.ID, "")
	f.call("PATCH /users/former", `{"disabled": true}`)
	for _, key := range []string{revoked.Secret, disabled} {
		f.useAPI(key, "GET /me", "", http.StatusUnauthorized, nil)
	}
}

const adminPassword = "the admin's password"

func (f *fixture) addPasswordAndToken() {
	var printed strings.Builder
	f.deployment.each(func(n *node) { printed.WriteString(n.process.Stdout()) })
	tokens := tokenInLink.FindAllStringSubmatch(printed.String(), -1)
	set := formPost("/-/password", url.Values{"token": {tokens[len(tokens)-1][1]}, "password": {adminPassword}}, 0, "").sendTo(f.deployment)
	f.uses = append(f.uses, formPost("/-/sign-in", url.Values{"name": {"admin"}, "password": {adminPassword}}, http.StatusSeeOther, set.Location))

	f.submit(f.signIn(), "/-/settings/token", url.Values{"token": {"0123456789"}})
	f.reads = append(f.reads, exchange{Request: "GET /yourls-api.php?signature=0123456789&format=json&action=expand&shorturl=imported"})
}

var tokenInLink = regexp.MustCompile(`token=([\w-]+)`)

// signIn returns the header of a new session of the admin's.
func (f *fixture) signIn() map[string]string {
	cookies, _ := f.submit(nil, "/-/sign-in", url.Values{"name": {"admin"}, "password": {adminPassword}})
	return map[string]string{"Cookie": cookies[0].Name + "=" + cookies[0].Value}
}

// submit posts a form of the web app, which must accept it, and returns the cookies and the page.
func (f *fixture) submit(session map[string]string, path string, form url.Values) ([]*http.Cookie, string) {
	resp := answerOf(f.t, func() (*http.Response, error) {
		req, err := http.NewRequestWithContext(f.t.Context(), http.MethodPost, f.url()+path, strings.NewReader(form.Encode()))
		must(f.t, err)
		req.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Cookie": {session["Cookie"]}}
		resp, err := httpClient.Do(req)
		if err == nil && resp.StatusCode == http.StatusServiceUnavailable {
			return nil, errors.Join(&client.Problem{Status: resp.StatusCode, Code: "overloaded"}, resp.Body.Close())
		}
		return resp, err
	})
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode >= 400 {
		f.t.Fatalf("POST %s answered %d, %v", path, resp.StatusCode, err)
	}
	return resp.Cookies(), string(page)
}

// addAnonymousLink expects only the fields that stay the same when such a link ends, two years on.
func (f *fixture) addAnonymousLink() {
	link := answerOf(f.t, func() (client.Link, error) {
		return f.apiWith("").CreateLink(f.t.Context(), client.NewLink{URL: fixtureTarget + "anonymous"})
	})
	f.uses = append(f.uses, exchange{
		Request: "GET /api/v1/links/" + link.Code, Header: bearer(adminKey), Status: http.StatusOK,
		JSON: map[string]any{"url": link.URL, "created_at": link.CreatedAt.Format(time.RFC3339Nano), "expires_at": link.ExpiresAt.Format(time.RFC3339Nano)},
	})
}

func (f *fixture) zipData(path string) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	must(f.t, archive.AddFS(os.DirFS(f.dataDir)))
	must(f.t, archive.Close())
	must(f.t, os.WriteFile(path, packed.Bytes(), 0o600))
}

func (f *fixture) answeredReads() (answered []exchange) {
	for _, path := range []string{
		"/links", "/links?deleted=true", "/links?tag=print", "/links?q=winter", "/blocked-links",
		"/blocks", "/reports", "/domains", "/users", "/teams", "/keys", "/keys?user=newsletter",
	} {
		f.read(adminKey, path)
	}
	f.read(adminKey, "/stats?interval=hour&"+f.period())
	f.read(adminKey, "/stats?tag=print&"+f.period())
	for _, code := range slices.Sorted(maps.Keys(f.clicks)) {
		f.read(adminKey, "/links/"+code+"/stats?"+f.period())
	}
	for _, read := range f.reads {
		if read = read.sendTo(f.deployment); read.JSON == nil {
			f.t.Fatalf("%s answered %d", read.Request, read.Status)
		}
		answered = append(answered, read)
	}
	return answered
}
