package e2e

import (
	"database/sql"
	"encoding/json"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/testenv"
	"github.com/shorthop/shorthop/internal/testenv/daemon"
)

const target = "https://example.com/menu"

var keyPattern = regexp.MustCompile(`shk_\w+`)

func keyIn(t *testing.T, output string) string {
	t.Helper()
	key := keyPattern.FindString(output)
	if key == "" {
		t.Fatalf("no key in:\n%s", output)
	}
	return key
}

func TestServeNeedsNoSettings(t *testing.T) {
	t.Parallel()
	servingAt := regexp.MustCompile(`Shorthop is serving at (http://127\.0\.0\.1:[1-9]\d*)`)
	p := testenv.Start(t, daemon.Spec{Program: binary.Path(t), Args: []string{"serve", "--listen=127.0.0.1:0"}, Env: daemon.ShorthopEnv()})
	testenv.Eventually(t, "the address and the key", func() bool {
		return servingAt.MatchString(p.Stdout()) && keyPattern.MatchString(p.Stdout())
	})

	env := []string{"SHORTHOP_URL=" + servingAt.FindStringSubmatch(p.Stdout())[1], "SHORTHOP_API_KEY=" + keyIn(t, p.Stdout())}
	wantRedirect(t, strings.TrimSpace(shorthop(t, env, "shorten", target)), target)

	must(t, p.Stop())
	for line := range strings.Lines(p.Stderr()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("a log line is not JSON: %s", line)
		}
	}
}

func TestOnlyTheFirstStartPrintsAKey(t *testing.T) {
	t.Parallel()
	n := startNode(t, settings{withoutKey: true})
	n.stop()
	key := keyIn(t, n.process.Stdout())

	n.start()
	_, err := n.apiWith(key).CreateLink(t.Context(), client.NewLink{URL: target})
	must(t, err)
	n.stop()
	if output := n.process.Stdout(); keyPattern.MatchString(output) {
		t.Errorf("the second start printed a key:\n%s", output)
	}
	for place, content := range traces(t, n) {
		if strings.Contains(content, key) {
			t.Errorf("the key is in %s", place)
		}
	}
}

func TestResetAdminReplacesTheKeyOfARunningServer(t *testing.T) {
	t.Parallel()
	n := startNode(t, settings{withoutKey: true})
	testenv.Eventually(t, "the key", func() bool { return keyPattern.MatchString(n.process.Stdout()) })
	lost := n.apiWith(keyIn(t, n.process.Stdout()))
	link, err := lost.CreateLink(t.Context(), client.NewLink{URL: target})
	must(t, err)

	fresh := n.apiWith(keyIn(t, shorthop(t, nil, "reset-admin", "--data-dir="+n.dataDir)))
	_, err = fresh.Link(t.Context(), link.Ref())
	must(t, err)
	testenv.Eventually(t, "the old key to be refused", func() bool {
		_, err := lost.Link(t.Context(), link.Ref())
		return statusOf(err) == http.StatusUnauthorized
	})
}

func TestDataFromANewerVersionIsRefusedAndKept(t *testing.T) {
	t.Parallel()
	n := startNode(t, settings{})
	link, err := n.api().CreateLink(t.Context(), client.NewLink{URL: target})
	must(t, err)
	n.stop()
	files, err := filepath.Glob(filepath.Join(n.dataDir, "*.db"))
	if len(files) == 0 {
		t.Fatalf("no database in %s: %v", n.dataDir, err)
	}

	for _, file := range files {
		execSQLite(t, file, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)")
		if err := n.tryStart(); err == nil {
			t.Fatalf("the node started on a newer %s", file)
		} else if message := err.Error(); !strings.Contains(message, "newer Shorthop") || !strings.Contains(message, "exit status 1") {
			t.Errorf("the refusal of a newer %s does not say so, or has another status than 1: %s", file, message)
		}
		execSQLite(t, file, "DELETE FROM goose_db_version WHERE version_id = 9999")
	}
	n.start()
	wantRedirect(t, link.ShortURL, target)
}

func execSQLite(t *testing.T, file, statement string) {
	t.Helper()
	db, err := sql.Open("sqlite", file)
	must(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), statement)
	must(t, err)
}

func TestLinksFollowAChangedBaseURL(t *testing.T) {
	onEveryLayout(t, nil, func(t *testing.T, s *site) {
		code := s.create(client.NewLink{URL: target}).Code
		for _, base := range []struct{ flag, path, want string }{
			{"https://sho.example", "", "https://sho.example/"},
			{"https://example.org/s", "/s", "https://example.org/s/"},
			{"https://example.org/s/", "/s", "https://example.org/s/"},
		} {
			s.each(func(n *node) {
				n.flags, n.basePath = append(n.flags, "--base-url="+base.flag), base.path // The last one counts.
				n.restart()
			})
			wantRedirect(t, s.shortURL(code), target)
			if links := s.links(); len(links) != 1 || links[0].ShortURL != base.want+code {
				t.Errorf("under %s the links are %+v, want one at %s", base.flag, links, base.want+code)
			}
		}
		s.wantClicks(map[string]int64{code: 3})
	})
}
