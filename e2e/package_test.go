package e2e

import (
	"debug/elf"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/testenv"
)

// debianPackage is a built package.
type debianPackage struct {
	path    string
	version string // As the program prints it.
}

// buildPackage makes a snapshot of the clone, whose version follows the clone's tag.
func buildPackage(t *testing.T, clone string) debianPackage {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the package is checked on linux/amd64")
	}
	runIn(t, clone, []string{"ONLY_LINUX_AMD64=1"}, testenv.Program(t, "goreleaser"), "release", "--snapshot", "--skip=archive")
	built, err := filepath.Glob(filepath.Join(clone, "dist", "shorthop_*_amd64.deb"))
	if err != nil || len(built) != 1 {
		t.Fatalf("goreleaser made the packages %q: %v", built, err)
	}
	version := strings.Split(filepath.Base(built[0]), "_")[1]
	return debianPackage{path: built[0], version: "v" + strings.Replace(version, "~", "-", 1)}
}

func installPackage(t *testing.T, deb debianPackage) {
	wantText(t, "the package's version", deb.version, "v7.8.10-snapshot.")
	s := system{t, t.TempDir()}
	s.install(deb)
	program := s.command()[0]
	wantStatic(t, program)

	analyze := testenv.Program(t, "systemd-analyze")
	// A mistake in a unit is mostly a warning, so any output fails.
	if said := runIn(t, s.root, nil, analyze, "verify", "--root="+s.root, "--recursive-errors=no", "shorthop.service"); said != "" {
		t.Errorf("systemd-analyze verify: %s", said)
	}
	runIn(t, s.root, nil, analyze, "security", "--offline=true", "--threshold=20", s.unitFile())
	wantText(t, "the users", readText(t, filepath.Join(s.root, "etc/passwd")), s.unit("User")+":")
	shortenRedirectAndCount(t, s.command(), s.env())

	kept := "Your links are still in /var/lib/" + s.unit("StateDirectory")
	wantText(t, "the purge", s.dpkg("--purge", "shorthop"), kept)
	if _, err := os.Stat(program); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the purge left the program: %v", err)
	}
	n := startNode(t, settings{dataDir: filepath.Join(s.root, "var/lib/shorthop")})
	wantRedirect(t, n.url()+"/"+installedCode, installedTarget)
}

// upgradePackage installs deb over the latest release's package, which has been used and set up. dpkg
// would stop to ask if deb changed the file of settings that the operator has edited.
func upgradePackage(t *testing.T, deb debianPackage) {
	release := testenv.LatestRelease()
	s := system{t, t.TempDir()}
	s.install(buildPackage(t, cloneAs(t, release.Source(t), release.Version)))
	key := shortenRedirectAndCount(t, s.command(), s.env())
	const setting = "SHORTHOP_BASE_URL=https://sho.example\n"
	must(t, os.WriteFile(s.unit("EnvironmentFile"), []byte(setting), 0o600))

	s.install(deb)
	wantText(t, "the settings after an upgrade", readText(t, s.unit("EnvironmentFile")), setting)
	server := startAsUser(t, s.command(), s.env(), key)
	wantRedirect(t, server.url+"/"+installedCode, installedTarget)
	server.awaitClicks(t, s.command()[0], 2)
}

// system is a folder that dpkg takes for the root of a system. No systemd runs there, so tests run the unit's command themselves.
type system struct {
	t    *testing.T
	root string
}

func (s system) dpkg(args ...string) string {
	s.t.Helper()
	return runIn(s.t, s.root, []string{"PATH=" + os.Getenv("PATH") + ":/usr/sbin:/sbin"}, append([]string{
		testenv.Program(s.t, "dpkg"), "--root=" + s.root, "--log=" + os.DevNull, "--force-script-chrootless,not-root,depends",
	}, args...)...)
}

func (s system) install(deb debianPackage) {
	s.t.Helper()
	s.dpkg("--install", deb.path)
	wantText(s.t, "the version", runIn(s.t, s.root, nil, s.command()[0], "version"), "shorthop "+deb.version+" ")
}

func (s system) unitFile() string {
	return filepath.Join(s.root, "lib/systemd/system/shorthop.service")
}

// unit returns a value of the service's unit, with its path moved under the root.
func (s system) unit(key string) string {
	s.t.Helper()
	value := regexp.MustCompile(`(?m)^` + key + `=(.*)$`).FindStringSubmatch(readText(s.t, s.unitFile()))
	if value == nil {
		s.t.Fatalf("the unit has no %s", key)
	}
	return strings.Replace(value[1], "/", s.root+"/", 1)
}

func (s system) command() []string { return strings.Fields(s.unit("ExecStart")) }

func (s system) env() []string { return []string{s.unit("Environment")} }

func wantStatic(t *testing.T, program string) {
	file, err := elf.Open(program)
	must(t, err)
	defer file.Close()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("the program is linked dynamically")
	}
}
