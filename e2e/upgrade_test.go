package e2e

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/click/clicktest"
	"github.com/shorthop/shorthop/internal/testenv"
)

var release = flag.String("release", "", "write the fixtures of this `version` to testdata/releases")

// The files of a release's fixtures.
const (
	dataFile     = "data.zip"
	backupFile   = "shorthop.backup"
	expectedFile = "expected.json"
)

// fixtureFlags turn off what would erase a fixture's deleted links and single clicks as it grows old.
var fixtureFlags = []string{
	"--base-url=https://sho.example", "--country-header=X-Country", "--anonymous", "--purge-after=never", "--click-retention=never",
}

// fixtureEnv holds the settings that came after version 1.0. Nobody signs in through the provider, so it is never called.
func fixtureEnv(t *testing.T, version string) []string {
	if version == "v1.0.0" {
		return nil
	}
	return []string{
		"SHORTHOP_AUDIT_RETENTION=never", "SHORTHOP_GEOIP_DB=" + clicktest.CityDatabase(t), "SHORTHOP_GEOIP_CITIES=true",
		"SHORTHOP_OIDC_ISSUER=https://sso.invalid", "SHORTHOP_OIDC_CLIENT_ID=shorthop", "SHORTHOP_OIDC_CLIENT_SECRET=secret-of-the-client", "SHORTHOP_OIDC_GROUP=it=admin",
	}
}

// allowReceiver is only for the nodes that fill a fixture. One that opens it later cannot call its webhook, whose port may be another's by then.
const allowReceiver = "SHORTHOP_WEBHOOK_ALLOW=loopback"

// expected is what a release answered about its own data.
type expected struct {
	Clicks    map[string]int64 `json:"clicks"` // By code, once every pending click has been loaded.
	Feed      []client.Click   `json:"feed"`   // A restore starts the feed empty.
	Exchanges []exchange       `json:"exchanges"`
}

// exchange is a request and its answer. It is plain HTTP, as a program written against that release would send.
type exchange struct {
	Request  string            `json:"request"` // The method and the path.
	Header   map[string]string `json:"header,omitempty"`
	Send     string            `json:"send,omitempty"`
	Status   int               `json:"status"`
	Location string            `json:"location,omitempty"`
	JSON     any               `json:"json,omitempty"`
}

func TestTheDataOfEveryReleaseOpensWhole(t *testing.T) {
	t.Parallel()
	releases, err := os.ReadDir("testdata/releases")
	if err != nil || len(releases) == 0 {
		t.Fatalf("there are no fixtures: %v", err)
	}
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) {
			openFixtures(t, filepath.Join("testdata/releases", release.Name()), release.Name())
		})
	}
}

// Without -release the fixtures are thrown away, and the test shows only that they can be made.
func TestMakeFixtures(t *testing.T) {
	t.Parallel()
	if slices.ContainsFunc(testenv.Releases, func(r testenv.Release) bool { return r.Version == filepath.Base(*release) }) {
		t.Fatalf("%s is released, so its fixtures stay as they are", *release)
	}
	dir := t.TempDir()
	makeFixtures(t, dir)
	wantEveryStoredKind(t, dir)
	openFixtures(t, dir, today)
	if *release != "" && !t.Failed() {
		kept := filepath.Join("testdata/releases", filepath.Base(*release))
		for _, file := range []string{dataFile, backupFile, expectedFile} {
			content, err := os.ReadFile(filepath.Join(dir, file))
			must(t, err)
			must(t, os.MkdirAll(kept, 0o755))
			must(t, os.WriteFile(filepath.Join(kept, file), content, 0o644))
		}
	}
}

func readExpected(t *testing.T, dir string) (want expected) {
	text, err := os.ReadFile(filepath.Join(dir, expectedFile))
	must(t, err)
	must(t, json.Unmarshal(text, &want))
	return want
}

// unzipData returns a new copy of the fixtures' data directory.
func unzipData(t *testing.T, dir string) string {
	archive, err := zip.OpenReader(filepath.Join(dir, dataFile))
	must(t, err)
	defer archive.Close()
	data := t.TempDir()
	must(t, os.CopyFS(data, archive))
	return data
}

func openFixtures(t *testing.T, dir, version string) {
	want := readExpected(t, dir)
	t.Run("data directory", func(t *testing.T) {
		s := openFixture(t, unzipData(t, dir), version, want.Clicks)
		if diff := gocmp.Diff(want.Feed, feedOf(s.first("api"))); diff != "" {
			t.Errorf("single clicks (-then +now):\n%s", diff)
		}
		replay(s, want.Exchanges)
		wantReleasedLinksFound(s)
	})
	t.Run("backup", func(t *testing.T) {
		archive, err := filepath.Abs(filepath.Join(dir, backupFile))
		must(t, err)
		data := t.TempDir()
		shorthop(t, nil, "restore", archive, "--data-dir="+data)
		replay(openFixture(t, data, version, want.Clicks), want.Exchanges)
	})
}

// openFixture starts a node that can have the admin's key only from the data, and waits for the pending clicks.
func openFixture(t *testing.T, dataDir, version string, clicks map[string]int64) *site {
	s := &site{t: t, nodes: []*node{startNode(t, settings{flags: fixtureFlags, env: fixtureEnv(t, version), dataDir: dataDir, withoutKey: true})}}
	s.wantClicks(clicks)
	return s
}

// wantReleasedLinksFound looks for a link of the fixture by what version 1.0 did not index.
func wantReleasedLinksFound(s *site) {
	for _, query := range []client.LinkQuery{{Search: "inter"}, {Search: "food"}, {Search: "MENU 42"}, {ExternalID: "42"}} {
		page := answerOf(s.t, func() (client.LinkPage, error) { return s.first("api").api().LinkPage(s.t.Context(), query) })
		if len(page.Links) != 1 || page.Links[0].Code != "Menü" {
			s.t.Errorf("%+v finds %+v", query, page.Links)
		}
	}
}

// feedOf sorts by ID, since the stream and the spool can be loaded in either order.
func feedOf(n *node) []client.Click {
	page := answerOf(n.t, func() (client.ClickPage, error) { return n.api().ClickPage(n.t.Context(), client.PageQuery{}) })
	for i := range page.Clicks {
		page.Clicks[i].ExternalID = "" // It is stored with the link and compared there. Version 1.0's feed lacks it.
	}
	slices.SortFunc(page.Clicks, func(a, b client.Click) int { return cmp.Compare(a.ID, b.ID) })
	return page.Clicks
}

func replay(s *site, exchanges []exchange) {
	for _, then := range exchanges {
		now := then.sendTo(s)
		now.JSON = fieldsKnownTo(then.JSON, now.JSON)
		if diff := gocmp.Diff(then, now); diff != "" {
			s.t.Errorf("%s (-then +now):\n%s", then.Request, diff)
		}
	}
}

// sendTo returns the same request with the answer of the first node that serves its path.
func (e exchange) sendTo(s *site) exchange {
	method, path, _ := strings.Cut(e.Request, " ")
	n := s.first("redirect")
	if strings.HasPrefix(path, "/api/") || strings.HasPrefix(path, "/-/") || strings.HasPrefix(path, "/yourls-api.php") {
		n = s.first("api")
	}
	return answerOf(n.t, func() (exchange, error) {
		req, err := http.NewRequestWithContext(n.t.Context(), method, n.url()+path, strings.NewReader(e.Send))
		must(n.t, err)
		req.Header.Set("User-Agent", browserAgent)
		for name, value := range e.Header {
			req.Header.Set(name, value)
		}
		req.Host = e.Header["Host"]
		resp, err := httpClient.Do(req)
		must(n.t, err)
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		must(n.t, err)
		if resp.StatusCode == http.StatusServiceUnavailable {
			return e, &client.Problem{Status: resp.StatusCode, Code: "overloaded"}
		}
		e.Status, e.Location, e.JSON = resp.StatusCode, resp.Header.Get("Location"), nil
		if resp.StatusCode/100 == 2 && strings.HasPrefix(resp.Header.Get("Content-Type"), "application/json") {
			must(n.t, json.Unmarshal(body, &e.JSON))
		}
		return e, nil
	})
}

// fieldsKnownTo drops from a JSON value the fields that an older one lacks, since a release may add some.
func fieldsKnownTo(older, newer any) any {
	switch newer := newer.(type) {
	case map[string]any:
		known, _ := older.(map[string]any)
		for name := range newer {
			if field, ok := known[name]; ok {
				newer[name] = fieldsKnownTo(field, newer[name])
			} else {
				delete(newer, name)
			}
		}
	case []any:
		known, _ := older.([]any)
		for i := range min(len(known), len(newer)) {
			newer[i] = fieldsKnownTo(known[i], newer[i])
		}
	}
	return newer
}
