package click_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/metric/metrictest"
	"github.com/shorthop/shorthop/internal/stats/statstest"
)

var quiet = slog.New(slog.DiscardHandler)

func networksFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "networks.txt")
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func openNetworks(t *testing.T, copiesDir string, sources ...string) *click.BotNetworks {
	t.Helper()
	networks, err := click.OpenBotNetworks(sources, copiesDir, quiet)
	check(t, err)
	return networks
}

func wantListed(t *testing.T, networks *click.BotNetworks, verdicts map[string]bool) {
	t.Helper()
	for addr, want := range verdicts {
		if networks.Contains(netip.MustParseAddr(addr)) != want {
			t.Errorf("%s: listed is %t", addr, !want)
		}
	}
}

const mixedNetworks = `Network,Owner
# Mail scanners, once 10.9.0.0/16
; Last modified today

192.0.2.0/25 ; SBL1
  198.51.100.77/30	# host bits are set
"203.0.113.7","One address"
Office;10.1.0.0 / 16 - 3rd floor;
10.2.0.5 - 10.2.0.9
2001:DB8:1::/48 // a note
::ffff:10.3.0.0/112
10.4.0.0 255.255.0.0
,,
`

func TestNetworksAreReadAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(mixedNetworks)
	check(t, err)
	for _, content := range []string{mixedNetworks, "\ufeff" + strings.ReplaceAll(mixedNetworks, "\n", "\r\n"), utf16} {
		wantListed(t, openNetworks(t, "", networksFile(t, content)), map[string]bool{
			"192.0.2.127": true, "192.0.2.128": false, "::ffff:192.0.2.1": true, "198.51.100.76": true, "198.51.100.80": false,
			"203.0.113.7": true, "203.0.113.8": false, "10.1.255.255": true, "10.2.0.7": true, "10.2.0.10": false,
			"2001:db8:1:2::3": true, "2001:db8:2::": false, "10.3.1.1": true, "10.9.0.1": false, "10.4.0.0": false, "255.255.0.0": false,
		})
	}
}

func TestAFileThatIsNoListOfNetworksIsRefusedAtScale(t *testing.T) {
	for content, cause := range map[string]string{
		"# hosts\nexample.com\n192.0.2.0/33\n": "line 2",
		strings.Repeat("::1\n", 500_001):       "more than 500000 entries",
	} {
		if _, err := click.OpenBotNetworks([]string{networksFile(t, content)}, "", quiet); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
	}
}

func TestAChangedListOfNetworksHoldsWithinTwoSecondsAndABrokenOneDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := networksFile(t, "192.0.2.0/24\n")
		networks := openNetworks(t, "", path)
		statstest.Run(t, networks.Run)
		for _, content := range []string{"198.51.100.0/24\n", "<html>\nNot found\n</html>\n"} {
			synctest.Wait()
			check(t, os.WriteFile(path, []byte(content), 0o600))
			pass(2 * time.Second)
			wantListed(t, networks, map[string]bool{"192.0.2.1": false, "198.51.100.1": true})
		}
		entries, failures := metrictest.Value(networks.Collect, "bot_network_entries"), metrictest.Value(networks.Collect, "bot_network_failures_total")
		if entries != 1 || failures != 1 {
			t.Errorf("%v entries and %v failures", entries, failures)
		}
	})
}

func TestRefreshNeedsAURLOrItsKeptCopy(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/list" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprintln(w, "192.0.2.0/24")
	}))
	defer server.Close()
	copies := t.TempDir()
	if err := openNetworks(t, copies, server.URL+"/absent").Refresh(t.Context()); err == nil || !strings.Contains(err.Error(), "404") {
		t.Errorf("got %v", err)
	}
	check(t, openNetworks(t, copies, server.URL+"/list").Refresh(t.Context()))
	server.Close()

	kept, err := filepath.Glob(filepath.Join(copies, "*"))
	check(t, err)
	check(t, os.Chtimes(kept[0], time.Time{}, time.Now().Add(-time.Hour)))
	networks := openNetworks(t, copies, server.URL+"/list")
	check(t, networks.Refresh(t.Context()))
	wantListed(t, networks, map[string]bool{"192.0.2.1": true})
}

func TestABrowserInABotNetworkIsABot(t *testing.T) {
	cfg := click.RecorderConfig{Classifier: click.NewClassifier()}
	cfg.Classifier.Networks = openNetworks(t, "", networksFile(t, "192.0.2.0/24\n"))
	if c, _ := clickFrom(t, cfg, "192.0.2.1"); c.Agent != (click.Agent{Bot: true}) || c.Visitor != 0 {
		t.Errorf("inside, got %+v", c)
	}
	if c, _ := clickFrom(t, cfg, "198.51.100.1"); c.Bot {
		t.Errorf("outside, got %+v", c)
	}
}
