package testenv

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/shorthop/shorthop/internal/testenv/daemon"
)

// Program returns the path of a program that tools/install-test-servers installs, such as
// "chromium" or "promtool".
func Program(t testing.TB, name string) string {
	t.Helper()
	SkipIfShort(t, "needs "+name)
	path, err := daemon.Find(name)
	check(t, err)
	return path
}

// NPMPackage returns the folder of a package that tools/install-test-servers installs.
func NPMPackage(t testing.TB, name string) string {
	t.Helper()
	SkipIfShort(t, "needs "+name)
	dir, err := daemon.FindNPM(name)
	check(t, err)
	return dir
}

// AxeScript returns the source of axe-core, which checks a page's accessibility from inside it.
func AxeScript(t testing.TB) string {
	t.Helper()
	script, err := os.ReadFile(filepath.Join(NPMPackage(t, "axe-core"), "axe.min.js"))
	check(t, err)
	return string(script)
}

// check ends the test if err is not nil, as unavailable if something is not installed.
func check(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, daemon.ErrNoCitus) {
		skip(t, err)
	}
	if errors.Is(err, daemon.ErrNotInstalled) {
		unavailable(t, err)
	}
	if err != nil {
		t.Fatal(err)
	}
}
