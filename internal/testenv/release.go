package testenv

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

// Releases lists every released version, oldest first.
var Releases = []Release{
	{"v1.0.0", "f34aa926bb0a76d31a39451303de78ac1f66ef7a"},
}

// Release is a released version, whose source is in the repository's history.
type Release struct {
	Version string
	Commit  string // The whole hash. Unlike a tag it cannot move, so what is built from it can be kept.
}

// LatestRelease returns the one release that may run beside today's code.
func LatestRelease() Release { return Releases[len(Releases)-1] }

// buildingRelease makes parallel tests wait for one build.
var buildingRelease sync.Mutex

// Source returns a temporary folder with the release's source.
func (r Release) Source(t testing.TB) string {
	t.Helper()
	git, root := Program(t, "git"), ModuleRoot(t)
	if exec.CommandContext(t.Context(), git, "-C", root, "cat-file", "-e", r.Commit).Run() != nil {
		unavailable(t, fmt.Errorf("the release %s is built from the commit %.7s, which this copy of the source lacks; "+
			"use a git clone, and run git fetch --unshallow if it is shallow", r.Version, r.Commit))
	}
	archive := output(t, root, git, "archive", "--format=zip", r.Commit)
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	check(t, err)
	dir := t.TempDir()
	check(t, os.CopyFS(dir, files))
	return dir
}

// Binary returns the path of the release's program. It is built once for each version of Go, and
// kept in the user's cache folder.
func (r Release) Binary(t testing.TB) string {
	t.Helper()
	SkipIfShort(t, "needs a release's program")
	cache, err := os.UserCacheDir()
	check(t, err)
	build := fmt.Sprintf("%s-%s-%s-%s", r.Commit, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	binary := filepath.Join(cache, "shorthop-test-releases", build, "shorthop")

	buildingRelease.Lock()
	defer buildingRelease.Unlock()
	if _, err := os.Stat(binary); err != nil {
		buildAtomically(t, r.Source(t), binary)
	}
	return binary
}

// buildAtomically gives the program its name only once it is whole, since another test process may be looking for it.
func buildAtomically(t testing.TB, source, binary string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(binary), 0o755))
	scratch, err := os.MkdirTemp(filepath.Dir(binary), "partial-") //nolint:usetesting // a rename cannot cross file systems
	check(t, err)
	defer os.RemoveAll(scratch)
	built := filepath.Join(scratch, "shorthop")
	output(t, source, "env", "CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-buildvcs=false", "go", "build", "-trimpath", "-o", built, "./cmd/shorthop")
	check(t, os.Rename(built, binary))
}

// output runs a command in dir, and returns its standard output.
func output(t testing.TB, dir, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return stdout
}
