package e2e

import (
	"archive/zip"
	"bytes"
	"database/sql"
	"encoding/json"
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

// fixture is an instance on its way to becoming a release's fixtures.
type fixture struct {
	*node
	began  time.Time
	clicks map[string]int64
	// Reads get whatever answer this release gives. Uses come with theirs, and are sent later, since they add clicks.
	reads, uses []exchange
}

// makeFixtures writes a data directory as a crash leaves it, a backup with the same content, and what both must answer.
func makeFixtures(t *testing.T, dir string) {
	f := &fixture{node: startNode(t, settings{flags: fixtureFlags}), began: time.Now().UTC(), clicks: map[string]int64{}}
	f.addTombstone()
	f.addLinks()
	f.addClosedLinks()
	f.addDomains()
	f.addUsers()
	f.addAnonymousLink()
	f.addClicksAndCrash()
	f.zipData(filepath.Join(dir, dataFile))

	f.start()
	f.site().wantClicks(f.clicks)
	shorthop(t, nil, "backup", filepath.Join(dir, backupFile), "--data-dir="+f.dataDir)
	want := expected{Clicks: f.clicks, Feed: feedOf(f.node), Exchanges: append(f.answeredReads(), f.uses...)}
	text, err := json.MarshalIndent(want, "", " ")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, expectedFile), append(text, '\n'), 0o600))
}

const fixtureTarget = "https://example.com/"

// farOff is a time that stays in the future for as long as the fixtures are read.
var farOff = time.Date(2200, time.January, 1, 0, 0, 0, 0, time.UTC)

func (f *fixture) site() *site { return &site{t: f.t, nodes: []*node{f.node}} }

func bearer(key string) map[string]string { return map[string]string{"Authorization": "Bearer " + key} }

func (f *fixture) read(key, path string) {
	f.reads = append(f.reads, exchange{Request: "GET /api/v1" + path, Header: bearer(key)})
}

func (f *fixture) use(request string, status int, location string) {
	f.uses = append(f.uses, exchange{Request: request, Status: status, Location: location})
}

// call sends a request to the API as the admin, which must succeed.
func (f *fixture) call(request, body string) {
	method, path, _ := strings.Cut(request, " ")
	if got := (exchange{Request: method + " /api/v1" + path, Header: bearer(adminKey), Send: body}).sendTo(f.node); got.Status >= 300 {
		f.t.Fatalf("%s answered %d", request, got.Status)
	}
}

func formPost(path string, form url.Values, status int, location string) exchange {
	header := map[string]string{"Content-Type": "application/x-www-form-urlencoded"}
	return exchange{Request: "POST " + path, Header: header, Send: form.Encode(), Status: status, Location: location}
}

func (f *fixture) addTombstone() {
	f.site().create(client.NewLink{URL: fixtureTarget, Alias: "purged"})
	f.call("DELETE /links/purged", "")
	f.flags = slices.Concat(fixtureFlags, []string{"--purge-after=1ms"})
	f.restart()
	testenv.Eventually(f.t, "the purge", func() bool {
		page, err := f.api().LinkPage(f.t.Context(), client.LinkQuery{Deleted: true})
		return err == nil && len(page.Links) == 0
	})
	f.flags = fixtureFlags
	f.restart()
	f.use("GET /purged", http.StatusGone, "")
	f.uses = append(f.uses, exchange{
		Request: "POST /api/v1/links", Header: bearer(adminKey), Send: `{"url": "https://example.com/", "alias": "PURGED"}`, Status: http.StatusConflict,
	})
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
	wantRedirect(f.t, s.shortURL("twice"), fixtureTarget+"twice")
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

func (f *fixture) addUsers() {
	t, ctx, api := f.t, f.t.Context(), f.api()
	keyOf := func(user client.NewUser) string {
		return answerOf(t, func() (client.CreatedUser, error) { return api.CreateUser(ctx, user) }).Secret
	}
	member := keyOf(client.NewUser{Name: "newsletter", Team: "marketing", CreateRate: "100/m"})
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
	revoked, disabled := newKey(client.NewKey{Name: "revoked"}), keyOf(client.NewUser{Name: "former", Role: client.RoleViewer})
	f.call("DELETE /keys/"+revoked.ID, "")
	f.call("PATCH /users/former", `{"disabled": true}`)
	for _, key := range []string{revoked.Secret, disabled} {
		f.uses = append(f.uses, exchange{Request: "GET /api/v1/me", Header: bearer(key), Status: http.StatusUnauthorized})
	}

	const password = "the admin's password"
	token := regexp.MustCompile(`token=(\S+)`).FindStringSubmatch(f.process.Stdout())
	set := formPost("/-/password", url.Values{"token": {token[1]}, "password": {password}}, 0, "").sendTo(f.node)
	f.uses = append(f.uses, formPost("/-/sign-in", url.Values{"name": {"admin"}, "password": {password}}, http.StatusSeeOther, set.Location))
}

// addAnonymousLink expects only the fields that stay the same when such a link ends, two years on.
func (f *fixture) addAnonymousLink() {
	link := answerOf(f.t, func() (client.Link, error) {
		return f.apiWith("").CreateLink(f.t.Context(), client.NewLink{URL: fixtureTarget + "anonymous"})
	})
	f.uses = append(f.uses, exchange{
		Request: "GET /api/v1/links/" + link.Code, Header: bearer(adminKey), Status: http.StatusOK,
		JSON: map[string]any{"url": link.URL, "created_at": link.CreatedAt, "expires_at": link.ExpiresAt},
	})
}

// addClicksAndCrash leaves clicks at every stage: in rollups, in the click store but not settled, in the stream and in the spool.
func (f *fixture) addClicksAndCrash() {
	clicks, stream := f.openDatabase("clicks.db"), f.openDatabase("stream.db")
	f.addClicks()
	f.site().wantClicks(f.clicks)
	shorthop(f.t, nil, "backup", filepath.Join(f.t.TempDir(), "unused"), "--data-dir="+f.dataDir) // It settles every click.

	// A load settles a few shards, which can be the very ones of these links.
	for f.rows(clicks, "click_pending") == 0 {
		f.addClicks()
		f.site().wantClicks(f.clicks)
	}
	f.restart() // A clean stop empties the stream and the spool.

	f.exec(clicks, "BEGIN IMMEDIATE")
	f.addClick("Menü", nil)
	testenv.Eventually(f.t, "a batch in the stream alone", func() bool { return f.rows(stream, "click_batches") > 0 && !f.hasSpooled() })
	f.exec(stream, "BEGIN IMMEDIATE")
	f.addClick("app", nil)
	testenv.Eventually(f.t, "a batch in the spool", f.hasSpooled)
	f.kill()
	if f.rows(clicks, "click_rollups") == 0 || f.rows(clicks, "click_pending") == 0 {
		f.t.Fatal("the click store lacks settled or pending clicks")
	}
	must(f.t, clicks.Close())
	must(f.t, stream.Close())
}

func (f *fixture) hasSpooled() bool {
	batches, err := filepath.Glob(filepath.Join(f.dataDir, "spool", "*.batch"))
	must(f.t, err)
	return len(batches) > 0
}

func (f *fixture) addClicks() {
	f.addClick("Menü", map[string]string{"X-Country": "DE", "Referer": "https://news.example/today"})
	f.addClick("app", map[string]string{"X-Country": "CH", "Accept-Language": "fr"})
	f.addClick("imported", nil)
	exchange{Request: "GET /Menü", Header: map[string]string{"User-Agent": "curl/8.0"}}.sendTo(f.node)
}

func (f *fixture) addClick(code string, header map[string]string) {
	exchange{Request: "GET /" + code, Header: header}.sendTo(f.node)
	f.clicks[code]++
}

func (f *fixture) openDatabase(name string) *sql.DB {
	db, err := sql.Open("sqlite", filepath.Join(f.dataDir, name)+"?_pragma=busy_timeout(60000)")
	must(f.t, err)
	db.SetMaxOpenConns(1) // A transaction lasts from one call to the next.
	f.t.Cleanup(func() { _ = db.Close() })
	return db
}

func (f *fixture) exec(db *sql.DB, statement string) {
	_, err := db.ExecContext(f.t.Context(), statement)
	must(f.t, err)
}

func (f *fixture) rows(db *sql.DB, table string) (n int) {
	must(f.t, db.QueryRowContext(f.t.Context(), "SELECT count(*) FROM "+table).Scan(&n))
	return n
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
	// A fixed period, since the default one moves with the clock.
	period := "from=" + f.began.Format(time.DateOnly) + "&to=" + f.began.AddDate(0, 0, 1).Format(time.DateOnly)
	f.read(adminKey, "/stats?interval=hour&"+period)
	f.read(adminKey, "/stats?tag=print&"+period)
	for _, code := range slices.Sorted(maps.Keys(f.clicks)) {
		f.read(adminKey, "/links/"+code+"/stats?"+period)
	}
	for _, read := range f.reads {
		if read = read.sendTo(f.node); read.JSON == nil {
			f.t.Fatalf("%s answered %d", read.Request, read.Status)
		}
		answered = append(answered, read)
	}
	return answered
}
