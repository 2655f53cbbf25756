package e2e

import (
	"context"
	"debug/elf"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/testenv"
	"github.com/shorthop/shorthop/internal/testenv/daemon"
)

// The steps share one clone, since Go compiles the module's own packages again for each folder that they are in.
func TestANewUserCanInstall(t *testing.T) {
	clone := cloneWorkingTree(t)
	t.Run("by the quick start", func(t *testing.T) { followQuickStart(t, clone) })
	t.Run("from the package", func(t *testing.T) { installPackage(t, clone) })
	t.Run("from git", func(t *testing.T) {
		bin := t.TempDir()
		runIn(t, clone, []string{"GOBIN=" + bin}, "go", "install", "./cmd/shorthop")
		must(t, os.RemoveAll(clone)) // The program must need nothing of its source.
		shortenRedirectAndCount(t, []string{filepath.Join(bin, "shorthop"), "serve"}, nil)
	})
}

// cloneWorkingTree commits what git would, changes included, to a repository of its own, and clones that by its URL.
func cloneWorkingTree(t *testing.T) string {
	git, origin, clone := testenv.Program(t, "git"), t.TempDir(), t.TempDir()
	env := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	runIn(t, origin, env, git, "init", "--bare")
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--message=Release"}, {"tag", "v7.8.9"}} {
		repository := []string{git, "--git-dir=" + origin, "--work-tree=.", "-c", "user.name=Test", "-c", "user.email=test@example.com"}
		runIn(t, testenv.ModuleRoot(t), env, append(repository, args...)...)
	}
	runIn(t, clone, env, git, "clone", "file://"+origin, ".")
	return clone
}

// installPackage has dpkg install into an empty root, and runs the command of the unit with its paths moved there.
func installPackage(t *testing.T, clone string) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the package is checked on linux/amd64")
	}
	goreleaser, dpkg, analyze := testenv.Program(t, "goreleaser"), testenv.Program(t, "dpkg"), testenv.Program(t, "systemd-analyze")
	runIn(t, clone, []string{"ONLY_LINUX_AMD64=1"}, goreleaser, "release", "--snapshot", "--skip=archive")
	committed := strings.TrimSpace(runIn(t, clone, nil, testenv.Program(t, "git"), "log", "-1", "--format=%ct"))
	deb := filepath.Join(clone, "dist", "shorthop_7.8.10~snapshot."+committed+"_amd64.deb")

	root := t.TempDir()
	manage := func(args ...string) string {
		return runIn(t, root, []string{"PATH=" + os.Getenv("PATH") + ":/usr/sbin:/sbin"}, append([]string{
			dpkg, "--root=" + root, "--log=" + os.DevNull, "--force-script-chrootless,not-root,depends",
		}, args...)...)
	}
	manage("--install", deb)
	program := filepath.Join(root, "usr/bin/shorthop")
	wantStatic(t, program)
	wantText(t, "the version", runIn(t, root, nil, program, "version"), "shorthop v7.8.10-snapshot."+committed+" ")

	unitFile := filepath.Join(root, "lib/systemd/system/shorthop.service")
	// A mistake in a unit is mostly a warning, so any output fails.
	if said := runIn(t, root, nil, analyze, "verify", "--root="+root, "--recursive-errors=no", "shorthop.service"); said != "" {
		t.Errorf("systemd-analyze verify: %s", said)
	}
	runIn(t, root, nil, analyze, "security", "--offline=true", "--threshold=20", unitFile)
	unitText := readText(t, unitFile)
	unit := func(key string) string {
		value := regexp.MustCompile(`(?m)^` + key + `=(.*)$`).FindStringSubmatch(unitText)
		if value == nil {
			t.Fatalf("the unit has no %s", key)
		}
		return strings.Replace(value[1], "/", root+"/", 1)
	}
	wantText(t, "the users", readText(t, filepath.Join(root, "etc/passwd")), unit("User")+":")
	shortenRedirectAndCount(t, strings.Fields(unit("ExecStart")), []string{unit("Environment")})

	const setting = "SHORTHOP_BASE_URL=https://sho.example\n"
	must(t, os.WriteFile(unit("EnvironmentFile"), []byte(setting), 0o600))
	manage("--install", deb)
	wantText(t, "the settings after an upgrade", readText(t, unit("EnvironmentFile")), setting)

	wantText(t, "the purge", manage("--purge", "shorthop"), "Your links are still in /var/lib/"+unit("StateDirectory"))
	if _, err := os.Stat(program); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the purge left the program: %v", err)
	}
	n := startNode(t, settings{dataDir: filepath.Join(root, "var/lib/shorthop")})
	wantRedirect(t, n.url()+"/installed", "https://example.com/installed")
}

func wantStatic(t *testing.T, program string) {
	file, err := elf.Open(program)
	must(t, err)
	defer file.Close()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("the program is linked dynamically")
	}
}

// shortenRedirectAndCount starts a server with the command serve, and uses it through the same program.
func shortenRedirectAndCount(t *testing.T, serve, env []string) {
	server := startAsUser(t, serve, env)
	defer func() { must(t, server.Stop()) }()
	env = server.envWithKey()
	const target = "https://example.com/installed"
	short := runIn(t, t.TempDir(), env, serve[0], "shorten", target, "--alias=installed")
	wantRedirect(t, strings.TrimSpace(short), target)
	testenv.Eventually(t, "the click to be counted", func() bool {
		return strings.Contains(runIn(t, t.TempDir(), env, serve[0], "show", "installed", "--json"), `"clicks":1,`)
	})
}

// usersServer is a server on its first start, with no setting for the tests but a free port.
type usersServer struct {
	*daemon.Process
	env []string // Leads a command to it.
	key string   // As it was printed.
}

func (s usersServer) envWithKey() []string {
	return slices.Concat(s.env, []string{"SHORTHOP_API_KEY=" + s.key})
}

func startAsUser(t *testing.T, command, env []string) usersServer {
	addr, err := daemon.FreeAddr()
	must(t, err)
	server := usersServer{env: []string{"SHORTHOP_URL=http://" + addr.String()}}
	server.Process, err = daemon.Start(t.Context(), daemon.Spec{
		Program: command[0],
		Args:    command[1:],
		Env:     slices.Concat(userEnv(), env, []string{"SHORTHOP_LISTEN=" + addr.String()}),
		Ready: func(_ context.Context, p *daemon.Process) error {
			if server.key = regexp.MustCompile(`shk_\S+`).FindString(p.Stdout()); server.key == "" {
				return errors.New("it has printed no key")
			}
			return nil
		},
	})
	must(t, err)
	t.Cleanup(server.Close)
	return server
}

// userEnv turns cgo off only so that builds reuse what TestMain has compiled. It drops the variables of a git hook,
// which would lead git to the real repository.
func userEnv() []string {
	env := slices.DeleteFunc(daemon.ShorthopEnv(), func(variable string) bool { return strings.HasPrefix(variable, "GIT_") })
	return append(env, "CGO_ENABLED=0")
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
