package cli_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/cli"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/front/api/apitest"
)

// terminal runs commands against a fresh server, as its admin.
type terminal struct {
	*apitest.Server
	t     *testing.T
	stdin string
}

func newTerminal(t *testing.T, options ...apitest.Option) *terminal {
	t.Helper()
	s := apitest.Start(t, options...)
	t.Setenv("SHORTHOP_URL", s.URL)
	t.Setenv("SHORTHOP_API_KEY", s.AdminKey)
	t.Setenv("SHORTHOP_API_KEY_FILE", "")
	return &terminal{Server: s, t: t}
}

type printed struct {
	t        *testing.T
	out, err string
}

// exits runs a command and checks its exit code. Its first argument is split at spaces.
func (term *terminal) exits(want int, words string, more ...string) printed {
	term.t.Helper()
	var stdout, stderr bytes.Buffer
	args := append(strings.Fields(words), more...)
	if got := cli.Run(term.t.Context(), args, strings.NewReader(term.stdin), &stdout, &stderr); got != want {
		term.t.Fatalf("%q exited with %d, want %d\n%s%s", args, got, want, &stdout, &stderr)
	}
	return printed{term.t, stdout.String(), stderr.String()}
}

func (term *terminal) run(words string, more ...string) printed {
	term.t.Helper()
	return term.exits(0, words, more...)
}

// says checks for parts of the output, however its columns are padded.
func (p printed) says(parts ...string) {
	p.t.Helper()
	text := strings.Join(strings.Fields(p.out+p.err), " ")
	for _, part := range parts {
		if !strings.Contains(text, part) {
			p.t.Errorf("%q is not in:\n%s%s", part, p.out, p.err)
		}
	}
}

func parsed[T any](p printed) (value T) {
	p.t.Helper()
	if err := json.Unmarshal([]byte(p.out), &value); err != nil {
		p.t.Fatalf("%v in %q", err, p.out)
	}
	return value
}

func writeTemp(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestALinkFromShortenToUndelete(t *testing.T) {
	term := newTerminal(t)
	term.run("list").says("No links")
	if got := term.run("shorten example.com/lunch --alias menu --title Lunch -t a,b --expires 7d --forward-query"); got.out != "https://sho.example/menu\n" || got.err != "" {
		t.Errorf("shorten printed %q and %q", got.out, got.err)
	}
	term.run("list lun").says("https://sho.example/menu active 0 0", "Lunch")
	term.run("show menu").says("Target https://example.com/lunch", "Tags a, b", "Expires", "Forwards query yes")

	link := parsed[client.Link](term.run("edit menu --json --url example.org --no-forward-query --tag c --tag d"))
	if link.URL != "https://example.org/" || link.ForwardQuery || link.Title != "Lunch" || !slices.Equal(link.Tags, []string{"c", "d"}) ||
		time.Until(link.ExpiresAt).Round(24*time.Hour) != 7*24*time.Hour {
		t.Errorf("got %+v", link)
	}
	term.stdin = "open sesame\n"
	link = parsed[client.Link](term.run("edit menu --json --clear expires,title --password - --rules", `[{"systems":["ios"],"url":"example.com/app"}]`))
	if !link.ExpiresAt.IsZero() || link.Title != "" || !link.HasPassword || len(link.Tags) != 2 {
		t.Errorf("got %+v", link)
	}
	term.run("show menu").says("ios -> https://example.com/app")

	term.exits(1, "delete absent menu").says("absent: There is no link", "Deleted menu.")
	term.run("list --deleted").says("menu deleted")
	term.run("undelete menu").says("is back")
}

func TestAShortURLNamesItsLinkOnAnyDomain(t *testing.T) {
	term := newTerminal(t, apitest.WithBaseURL(t, "https://sho.example/s"))
	term.run("domain add go.example")
	for _, domain := range []string{"sho.example", "go.example"} {
		short := strings.TrimSpace(term.run("shorten example.com --alias 菜单 --domain", domain).out)
		for _, args := range [][]string{{short}, {"菜单", "--domain", domain}} {
			if got := parsed[client.Link](term.run("show --json", args...)).ShortURL; got != short {
				t.Errorf("%q found %s, want %s", args, got, short)
			}
		}
	}
}

func TestListSaysWhenItLeavesLinksOut(t *testing.T) {
	term := newTerminal(t)
	term.stdin = "long url,short code\nexample.com,a\nexample.com,b\nexample.com,c\n"
	term.run("import -")
	term.run("list -n 2").says("first 2")
	for limit, want := range map[string]int{"2": 2, "0": 3} {
		if got := parsed[[]client.Link](term.run("list --json -n", limit)); len(got) != want {
			t.Errorf("limit %s gave %d links", limit, len(got))
		}
	}
}

func TestMistakesInUsageExitWith2(t *testing.T) {
	term := newTerminal(t)
	for args, says := range map[string]string{
		"shroten x":                      "shorten",
		"shorten":                        "shorthop shorten --help",
		"shorten example.com -e someday": "not a time",
		"shorten example.com/caf\xe9":    "not UTF-8",
		"edit a":                         "nothing to change",
		"edit a --title x --clear title": "not both",
		"edit a --clear code":            "must be one of",
		"stats a --tag x":                "leave out the code",
		"stats --csv --json":             "choose",
		"block takedown":                 "either links or a --user",
		"completion tcsh":                "must be one of",
	} {
		term.exits(2, args).says(says)
	}
	for _, args := range []string{"", "--help", "help"} {
		term.run(args).says("shorten", "SHORTHOP_URL")
	}
	term.run("import --help").says("--map-domain")
	term.run("help import").says("--map-domain")
	term.run("version").says("shorthop")
	term.run("--version").says("shorthop")
}

func TestFailuresSayWhatToSet(t *testing.T) {
	term := newTerminal(t)
	var problem client.Problem
	if err := json.Unmarshal([]byte(term.exits(1, "show absent --json").err), &problem); err != nil || problem.Code != "link_not_found" {
		t.Errorf("got %+v, %v", problem, err)
	}
	t.Setenv("SHORTHOP_API_KEY_FILE", writeTemp(t, "key", term.AdminKey+"\n"))
	term.exits(2, "list").says("not both")
	t.Setenv("SHORTHOP_API_KEY", "")
	term.run("list")
	t.Setenv("SHORTHOP_API_KEY_FILE", writeTemp(t, "key", "\ufeff"+term.AdminKey+"\r\n"))
	term.run("list")
	term.exits(1, "delete absent gone --json").says(`"link":"absent"`, `"link":"gone"`, `"code":"link_not_found"`)
	t.Setenv("SHORTHOP_API_KEY_FILE", writeTemp(t, "key", "\n"))
	term.exits(2, "list").says("is empty")
	t.Setenv("SHORTHOP_API_KEY_FILE", "")
	term.exits(1, "list").says("Set SHORTHOP_API_KEY")

	t.Setenv("SHORTHOP_URL", "sho.example")
	term.exits(2, "list").says("SHORTHOP_URL")
	stopped := httptest.NewServer(nil)
	stopped.Close()
	t.Setenv("SHORTHOP_URL", stopped.URL)
	term.exits(1, "list").says("No server answers at " + stopped.URL)
}

func TestStatsDrawsClicksAndExplainsBots(t *testing.T) {
	term := newTerminal(t)
	link := parsed[client.Link](term.run("shorten example.com --alias a --json"))
	term.run("stats a").says("No visits")
	term.Visit(t, link, click.Click{Agent: click.Agent{Bot: true}})
	term.run("stats a").says("0 clicks", "1 bot ", "curl")

	day := time.Date(2025, 3, 20, 12, 0, 0, 0, time.UTC)
	term.Visit(t, link, click.Click{At: day, Country: "DE"}, click.Click{At: day, Country: "DE"}, click.Click{At: day.AddDate(0, 0, 1), Country: "FR"})
	const period = " --from 2025-03-01 --to 2025-03-21"
	drawn := term.run("stats" + period)
	drawn.says("3 clicks", "from 2025-03-01 to 2025-03-21 (UTC)", "https://sho.example/a 3 100%", "DE 2 67%",
		"2025-03-20 2 0 "+strings.Repeat("█", 30)+" 2025-03-21 1 0 "+strings.Repeat("█", 15)+" ")
	if strings.Contains(drawn.out, "curl") {
		t.Error("people's clicks were explained away")
	}
	term.run("stats a --csv" + period).says("country,DE,2")
	if got := parsed[client.Stats](term.run("stats a --json" + period)); got.Clicks != 3 {
		t.Errorf("got %+v", got)
	}
}

func TestTheListOfReportsShowsWhereALinkLeadsNow(t *testing.T) {
	term := newTerminal(t)
	link := parsed[client.Link](term.run("shorten https://phish.example/ --json"))
	term.run("report add", link.ShortURL)
	_, err := term.Admin.EditLink(t.Context(), link.Ref(), client.LinkPatch{
		URL:   client.Set("https://example.com/"),
		Rules: client.Set([]client.Rule{{URL: "https://mobile.example/", Devices: []string{"mobile"}}}),
	})
	if err != nil {
		t.Fatal(err)
	}
	term.run("block add mobile.example")
	term.run("report").says("blocked https://example.com/ https://mobile.example/ https://phish.example/")
	term.run("export").says(",blocked,")
	term.run("delete", link.Code)
	term.run("report").says("deleted https://example.com/")
}

func TestUsersTextCannotSteerTheTerminal(t *testing.T) {
	const hostile = "a\x1b[2J\u009b31m\u202e\r\n\tb"
	term := newTerminal(t)
	link := parsed[client.Link](term.run("shorten example.com --json --title", "a\u202eb"))
	term.Visit(t, link, click.Click{Referrer: hostile})
	term.run("report add", link.ShortURL, "--reason", hostile)
	term.run("block add spam.example --reason", hostile)
	for _, got := range []printed{
		term.run("report"), term.run("report list --json"), term.run("block"), term.run("stats"), term.run("list"), term.run("show", link.Code),
		term.exits(1, "delete", hostile), term.exits(2, "list", "--"+hostile),
	} {
		if text := got.out + got.err; strings.ContainsAny(text, "\x1b\u009b\u202e\r\t") {
			t.Errorf("control characters in %q", text)
		}
	}
	if got := parsed[[]client.Report](term.run("report list --json"))[0].Reasons[0]; got != hostile {
		t.Errorf("JSON changed the text to %q", got)
	}
}

func TestQRTakesItsFormatFromTheFileName(t *testing.T) {
	term := newTerminal(t)
	term.run("shorten example.com --alias a")
	if !strings.HasPrefix(term.run("qr a").out, "\x89PNG") {
		t.Error("a pipe did not get a PNG")
	}
	if term.run("qr a -o -").out != term.run("qr a").out {
		t.Error("- is not standard output")
	}
	file := filepath.Join(t.TempDir(), "a.svg")
	term.run("qr a --size 100 -o", file)
	if image, err := os.ReadFile(file); err != nil || !bytes.Contains(image, []byte(`width="100"`)) {
		t.Errorf("got %.60q, %v", image, err)
	}
}

func TestImportNamesBadRowsAndExitsWith1(t *testing.T) {
	term := newTerminal(t)
	term.run("domain add go.example")
	term.run("team add sales")
	file := writeTemp(t, "links.csv", "long url;short code;domain\nexample.com/a;promo;old.example\njavascript:x;bad;old.example\n")
	const flags = "import --team sales --forward-query --map-domain old.example=go.example"
	term.exits(1, flags+" --dry-run", file).says("1 would be added", "nothing was written")
	term.exits(1, flags, file).says("line 3 (bad)", "1 added, 0 already there, 1 failed")
	term.run("show https://go.example/promo").says("Team sales", "Forwards query yes")
	if got := parsed[client.ImportReport](term.exits(1, flags+" --json", file)); got.Added != 0 || got.Existing != 1 {
		t.Errorf("got %+v", got)
	}
	term.run("import", writeTemp(t, "extra.csv", "url,Cost centre\nexample.com/b,B7\n")).says("were ignored: Cost centre.")
	term.exits(1, "import", writeTemp(t, "dates.csv", "url,expires\nexample.com/c,01/02/2099\n")).says("Line 2", "--date-order dmy")
	term.exits(1, "import", file+".absent").says("no such file")
}

func TestAFailedExportLeavesTheOldFile(t *testing.T) {
	term := newTerminal(t)
	term.run("shorten example.com --alias kept")
	term.run("export").says("kept,")
	file := writeTemp(t, "links.jsonl", "old")
	term.run("export -o", file)
	term.exits(1, "export --team nobody -o", file)
	if content, err := os.ReadFile(file); err != nil || !bytes.Contains(content, []byte(`"kept"`)) {
		t.Errorf("got %q, %v", content, err)
	}
	if files, _ := os.ReadDir(filepath.Dir(file)); len(files) != 1 {
		t.Errorf("left %v", files)
	}
}

func TestAdministration(t *testing.T) {
	term := newTerminal(t)
	key := strings.TrimSpace(term.run("user add writer --team sales --create-rate 5/m").out)
	term.run("team rename sales growth")
	term.run("team").says("growth")
	term.run("user").says("writer member growth", "5/m")

	t.Setenv("SHORTHOP_API_KEY", key)
	term.run("user show").says("writer")
	term.run("shorten example.com --alias a")
	second := parsed[client.CreatedKey](term.run("key add reports --read-only --expires 90d --json"))
	term.run("key").says(second.ID + " reports read ")
	term.run("key revoke", second.ID)
	term.exits(1, "user list").says("Only an admin")
	t.Setenv("SHORTHOP_API_KEY", term.AdminKey)

	if got := parsed[client.User](term.run("user edit writer --role viewer --clear create-rate --json")); got.Role != client.RoleViewer || got.CreateRate != "" {
		t.Errorf("got %+v", got)
	}
	term.run("user disable writer").says("disabled")
	if parsed[client.User](term.run("user enable writer --json")).Disabled {
		t.Error("still disabled")
	}

	term.run("report add https://sho.example/a")
	term.run("report dismiss", parsed[[]client.Report](term.run("report --json"))[0].ID)
	term.run("block takedown --user writer").says("Took down 1 link.")
	term.run("block links").says("https://sho.example/a takedown growth writer")
	term.run("block reinstate a").says("now active")
	term.run("block add spam.example")
	term.exits(1, "shorten www.spam.example")
	term.run("block remove spam.example")
	term.run("shorten www.spam.example")

	term.run("domain add go.example --root-url example.com/root")
	term.run("domain edit go.example --clear root-url --not-found-url example.com/lost")
	term.run("domain retire go.example")
	term.run("domain").says("sho.example default", "go.example retired https://example.com/lost")
}

func TestHealthcheckFollowsReadiness(t *testing.T) {
	var draining atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/-/readyz" || draining.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	term := &terminal{t: t}
	term.run("healthcheck --timeout 1m", server.URL)
	draining.Store(true)
	term.exits(1, "healthcheck --timeout 1m", server.URL).says("503")
}

func TestCompletionOffersWhatCanComeNext(t *testing.T) {
	term := &terminal{t: t}
	for typed, want := range map[string]string{
		"sho":                "shorten show",
		"compl":              "completion",
		"team ":              "list add rename members add-member remove-member default",
		"import --d":         "--dry-run --domain --date-order --delimiter",
		"user add x --role ": "admin member viewer",
		"import ":            "",
		"--js":               "--json",
		"--help":             "--help",
	} {
		if got := strings.Join(strings.Fields(term.run("complete", append([]string{"--"}, strings.Split(typed, " ")...)...).out), " "); got != want {
			t.Errorf("%q offers %q, want %q", typed, got, want)
		}
	}
}

func TestTheBashScriptPassesOnTheWordsUpToTheCursor(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not installed")
	}
	script := (&terminal{t: t}).run("completion bash").out +
		`shorthop() { printf '<%s>\n' "$@"; }; COMP_WORDS=(shorthop user "" later); COMP_CWORD=2; _shorthop; echo "${COMPREPLY[@]}"`
	if got, err := exec.CommandContext(t.Context(), "bash", "-c", script).CombinedOutput(); err != nil || string(got) != "<complete> <--> <user> <>\n" {
		t.Errorf("got %q, %v", got, err)
	}
}
