package cli_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAHintIsGivenOnceForSeveralLinks(t *testing.T) {
	term := newTerminal(t)
	t.Setenv("SHORTHOP_API_KEY", "wrong")
	if got := term.exits(1, "delete a b c").err; strings.Count(got, "Set SHORTHOP_API_KEY") != 1 || strings.Count(got, "shorthop: ") != 3 {
		t.Errorf("it printed:\n%s", got)
	}
}

func TestAWrongAddressIsNamed(t *testing.T) {
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	for _, address := range []string{other.URL, strings.Replace(other.URL, "http:", "https:", 1)} {
		t.Setenv("SHORTHOP_URL", address)
		(&terminal{t: t}).exits(1, "list").says("Check that SHORTHOP_URL", address)
	}
}

func TestAMistakeLeadsToTheHelpThatExplainsIt(t *testing.T) {
	term := &terminal{t: t}
	term.exits(2, "share hello").says(`"shorthop share --help"`)
	term.exits(2, "share list --taem x").says(`"shorthop share list --help"`)
}

func TestBackupsHelpHasOnlyTheSettingsThatItUses(t *testing.T) {
	term := &terminal{t: t}
	if help := term.run("backup --help").out; !strings.Contains(help, "--data-dir") || strings.Contains(help, "--listen") {
		t.Errorf("it printed:\n%s", help)
	}
	term.run("recover --help").says("--since")
	term.exits(1, "backup - --listen :80 --data-dir", t.TempDir()).says("no Shorthop has run")
}
