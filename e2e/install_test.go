package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/testenv"
	"github.com/shorthop/shorthop/internal/testenv/daemon"
)

func TestANewUserCanInstall(t *testing.T) {
	t.Parallel()
	clone := cloneAs(t, testenv.ModuleRoot(t), "v7.8.9")
	t.Run("by the quick start", func(t *testing.T) { followQuickStart(t, clone) })
	t.Run("from the package", func(t *testing.T) {
		deb := buildPackage(t, clone)
		t.Run("on a new system", func(t *testing.T) { installPackage(t, deb) })
		t.Run("over the latest release", func(t *testing.T) { upgradePackage(t, deb) })
	})
	t.Run("from git", func(t *testing.T) {
		bin := t.TempDir()
		runIn(t, clone, []string{"GOBIN=" + bin}, "go", "install", "./cmd/shorthop")
		must(t, os.RemoveAll(clone)) // The program must need nothing of its source.
		shortenRedirectAndCount(t, []string{filepath.Join(bin, "shorthop"), "serve"}, nil)
	})
}

// cloneAs commits what git would of source, changes included, to a repository of its own, tags it, and clones that by its URL.
func cloneAs(t *testing.T, source, tag string) string {
	git, origin, clone := testenv.Program(t, "git"), t.TempDir(), t.TempDir()
	env := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	runIn(t, origin, env, git, "init", "--bare")
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--message=Release"}, {"tag", tag}} {
		repository := []string{git, "--git-dir=" + origin, "--work-tree=.", "-c", "user.name=Test", "-c", "user.email=test@example.com"}
		runIn(t, source, env, append(repository, args...)...)
	}
	runIn(t, clone, env, git, "clone", "file://"+origin, ".")
	return clone
}

// The link that shortenRedirectAndCount makes.
const installedCode, installedTarget = "installed", "https://example.com/installed"

// shortenRedirectAndCount starts a server with the command serve, uses it through the same program, and returns the admin's key.
func shortenRedirectAndCount(t *testing.T, serve, env []string) (key string) {
	server := startAsUser(t, serve, env, "")
	defer func() { must(t, server.Stop()) }()
	short := runIn(t, t.TempDir(), server.envWithKey(), serve[0], "shorten", installedTarget, "--alias="+installedCode)
	wantRedirect(t, strings.TrimSpace(short), installedTarget)
	server.awaitClicks(t, serve[0], 1)
	return server.key
}

// usersServer is a server with no setting for the tests but a free port.
type usersServer struct {
	*daemon.Process
	url string
	key string // As its first start printed it.
}

// startAsUser runs command. key is what an earlier start on the same data printed, or empty for a first start.
func startAsUser(t *testing.T, command, env []string, key string) usersServer {
	addr, err := daemon.FreeAddr()
	must(t, err)
	server := usersServer{url: "http://" + addr.String()}
	server.Process, err = daemon.Start(t.Context(), daemon.Spec{
		Program: command[0],
		Args:    command[1:],
		Env:     slices.Concat(userEnv(), env, []string{"SHORTHOP_LISTEN=" + addr.String()}),
		Ready: func(ctx context.Context, p *daemon.Process) error {
			if server.key = cmp.Or(key, regexp.MustCompile(`shk_\S+`).FindString(p.Stdout())); server.key == "" {
				return errors.New("it has printed no key")
			}
			return daemon.Listening(addr)(ctx, p)
		},
	})
	must(t, err)
	t.Cleanup(server.Close)
	return server
}

// env leads a command to the server.
func (s usersServer) env() []string { return []string{"SHORTHOP_URL=" + s.url} }

func (s usersServer) envWithKey() []string { return append(s.env(), "SHORTHOP_API_KEY="+s.key) }

// awaitClicks waits until program shows that many clicks for installedCode.
func (s usersServer) awaitClicks(t *testing.T, program string, want int) {
	testenv.Eventually(t, "the click to be counted", func() bool {
		shown := runIn(t, t.TempDir(), s.envWithKey(), program, "show", installedCode, "--json")
		return strings.Contains(shown, fmt.Sprintf(`"clicks":%d,`, want))
	})
}

// userEnv has Go build as daemon.BuildShorthop does, so that a clone in any folder reuses what is compiled,
// and links in half the time. It drops the variables of a git hook, which would lead git to the real repository.
func userEnv() []string {
	env := slices.DeleteFunc(daemon.ShorthopEnv(), func(variable string) bool { return strings.HasPrefix(variable, "GIT_") })
	return append(env, "CGO_ENABLED=0", "GOFLAGS=-trimpath -ldflags=-s")
}

// runIn runs a command to its end, which must be good, and returns all of its output. env adds variables.
func runIn(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(userEnv(), env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(command, " "), err, output)
	}
	return string(output)
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func wantText(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s: got %q, want it to have %q", what, got, want)
	}
}
