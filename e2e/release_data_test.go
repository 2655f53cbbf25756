package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/testenv"
)

func TestWhatAReleaseStoredOpensWholeOnEveryLayout(t *testing.T) {
	t.Parallel()
	for _, release := range testenv.Releases {
		for name, layout := range layouts {
			t.Run(release.Version+"/"+name, func(t *testing.T) {
				released, s := release.Binary(t), &site{t: t}
				for _, node := range layout(t) {
					node.binary, node.flags = released, slices.Concat(node.flags, fixtureFlags)
					node.env = slices.Concat(node.env, fixtureEnv(t, release.Version), []string{allowReceiver})
					s.nodes = append(s.nodes, startNode(t, node))
				}
				u := &upgrade{fixture: fill(s, release.Version)}
				u.addExpiringRecords()
				u.recordAnswersAndCrash()

				s.each(func(n *node) {
					n.binary, n.withoutKey = "", true
					n.start()
				})
				u.wantTheSameAnswers()
				wantReleasedLinksFound(s)
				u.goOnEditingAndCounting()
			})
		}
	}
}

// upgrade is a fixture that a release fills, and that today's code then opens in place.
type upgrade struct {
	*fixture
	answers  []exchange     // The release's.
	feed     []client.Click // The single clicks that the release had loaded.
	onTheWay int            // How many it had not.
	edgeLog  string         // The path of a log that it has counted.
}

// addExpiringRecords adds what lasts for hours or days, and so cannot be in testdata.
func (u *upgrade) addExpiringRecords() {
	session := u.signIn()
	u.uses = append(u.uses, exchange{Request: "GET /-/links", Header: session, Status: http.StatusOK})

	_, page := u.submit(session, "/-/admin/invitations", url.Values{"role": {"member"}, "team": {"growth"}})
	invitation := tokenInLink.FindStringSubmatch(page)[1]
	u.uses = append(u.uses,
		formPost("/-/join", url.Values{"token": {invitation}, "name": {"invited"}, "password": {adminPassword}}, http.StatusSeeOther, "/-/new"))

	link := u.site().create(client.NewLink{URL: fixtureTarget + "retried", IdempotencyKey: "order-1"})
	u.uses = append(u.uses, exchange{
		Request: "POST /api/v1/links", Header: bearer(adminKey), Send: fmt.Sprintf(`{"url": %q, "idempotency_key": "order-1"}`, link.URL),
		Status: http.StatusCreated, JSON: map[string]any{"code": link.Code},
	})
}

// recordAnswersAndCrash cannot ask the release about the clicks that it leaves on their way. So each goes
// to a link of its own, in a team that no other answer covers, and must end up like one that it did load.
func (u *upgrade) recordAnswersAndCrash() {
	t := u.t
	user := answerOf(t, func() (client.CreatedUser, error) {
		return u.api().CreateUser(t.Context(), client.NewUser{Name: "courier"})
	})
	for _, alias := range []string{"loaded", "journaled", "streamed", "spooled"} {
		answerOf(t, func() (client.Link, error) {
			return u.apiWith(user.Secret).CreateLink(t.Context(), client.NewLink{URL: fixtureTarget, Alias: alias})
		})
	}
	u.countEdgeLog()
	batchPath, batch := u.loadClickFromSpool("loaded")
	u.addLoadedClicks()
	u.answers, u.feed = u.answeredReads(), feedOf(u.node)

	codes := []string{"streamed", "spooled"}
	// In Kinesis, the failed load would hold up the whole shard for its lease of 30 s.
	if u.onClickHouse() && u.flag("--click-stream") == "" {
		u.journalClick("journaled")
		codes = append(codes, "journaled")
	}
	u.crash("streamed", "spooled")
	must(t, os.WriteFile(batchPath, batch, 0o600)) // It arrives twice, once under each version.

	like := u.answers[slices.IndexFunc(u.answers, func(e exchange) bool { return strings.Contains(e.Request, "/links/loaded/stats") })]
	figures := maps.Clone(like.JSON.(map[string]any))
	delete(figures, "series") // Midnight may have passed.
	for _, code := range codes {
		u.answers = append(u.answers, exchange{
			Request: strings.Replace(like.Request, "loaded", code, 1), Header: like.Header, Status: like.Status, JSON: figures,
		})
	}
	u.onTheWay = len(codes)
}

// loadClickFromSpool returns the file that the click was in.
func (u *upgrade) loadClickFromSpool(code string) (path string, batch []byte) {
	n := u.deployment.first("redirect")
	n.stop()
	u.spoolClick(code)
	path = u.spooled()[0]
	batch, err := os.ReadFile(path)
	must(u.t, err)
	n.start()
	return path, batch
}

func (u *upgrade) countEdgeLog() {
	u.edgeLog = filepath.Join(u.t.TempDir(), "edge.log")
	const line = `{"time":%q,"client":"192.0.2.1","method":"GET","host":"sho.example","path":"/imported","status":"302","handling":"hit","agent":%q}` + "\n"
	must(u.t, os.WriteFile(u.edgeLog, fmt.Appendf(nil, line, time.Now().Format("2006-01-02T15:04:05-0700"), browserAgent), 0o600))
	u.ingestEdgeLog(1)
}

func (u *upgrade) ingestEdgeLog(visits int64) {
	wantText(u.t, "ingest-edge-log", u.command("ingest-edge-log", u.edgeLog), fmt.Sprintf("Visits counted: %d.", visits))
	u.clicks["imported"] += visits
}

func (u *upgrade) wantTheSameAnswers() {
	t := u.t
	u.ingestEdgeLog(0)
	u.wantClicks()
	feed := feedOf(u.node)
	if len(feed) != len(u.feed)+u.onTheWay {
		t.Errorf("there are %d single clicks, want the %d loaded and the %d on their way", len(feed), len(u.feed), u.onTheWay)
	}
	feed = slices.DeleteFunc(feed, func(now client.Click) bool {
		return !slices.ContainsFunc(u.feed, func(then client.Click) bool { return then.ID == now.ID })
	})
	if diff := cmp.Diff(u.feed, feed); diff != "" {
		t.Errorf("single clicks (-then +now):\n%s", diff)
	}
	replay(u.deployment, slices.Concat(u.answers, u.uses))
}

func (u *upgrade) goOnEditingAndCounting() {
	t, ctx, s := u.t, u.t.Context(), u.deployment
	for _, code := range []string{"Menü", "app", "imported"} {
		u.clicks[code]++ // The replay has visited these once.
	}
	u.clicks["twice"]++

	u.call("POST /links/deleted/undelete", "")
	u.call("POST /links/taken-down/reinstate", "")
	u.call("PATCH /users/former", `{"disabled": false}`)
	u.call("PATCH /domains/go.example", `{"root_url": "https://example.com/new-home"}`)
	for _, before := range s.links() {
		after := answerOf(t, func() (client.Link, error) {
			return u.api().EditLink(ctx, before.Ref(), client.LinkPatch{Title: client.Set("Edited")})
		})
		before.Title, before.UpdatedAt, before.Clicks, before.Bots = "Edited", after.UpdatedAt, after.Clicks, after.Bots
		if diff := cmp.Diff(before, after); diff != "" {
			t.Errorf("an edit of its title changed more of %s (-before +after):\n%s", before.Code, diff)
		}
	}

	u.call("PATCH /links/Menü", `{"url": "https://example.com/spring"}`)
	testenv.Eventually(t, "the edit to reach the redirect node", func() bool {
		// HEAD is not counted.
		return exchange{Request: "HEAD /Menü"}.sendTo(s).Location == fixtureTarget+"spring"
	})
	fresh := s.create(client.NewLink{URL: fixtureTarget + "fresh"})
	u.addClick(fresh.Code, nil)
	u.addClicks()
	u.command("backup", filepath.Join(t.TempDir(), "unused")) // It reads everything, and compacts new clicks into the old rollups.
	u.wantClicks()

	period := client.Period{From: u.began.Format(time.DateOnly)}
	stats := answerOf(t, func() (client.Stats, error) { return u.api().LinkStats(ctx, client.Code("Menü"), period) })
	// Only the replay's visit had no country.
	if top := stats.Countries[0]; stats.Clicks != u.clicks["Menü"] || top.Name != "DE" || top.Clicks != stats.Clicks-1 {
		t.Errorf("after %d clicks, the statistics are %+v", u.clicks["Menü"], stats)
	}
}
