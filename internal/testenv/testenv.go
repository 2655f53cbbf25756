// Package testenv gives tests what lies outside the module: public data files, programs and real
// servers. A test that asks for a missing program or server is skipped with a message that says how
// to get it, except under CI=true, where it fails (but see [Citus]). Under -short it is always skipped.
package testenv

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// waitTimeout bounds every wait. It is long because tests must pass on a busy machine.
const waitTimeout = time.Minute

var errNoSharedFolder = errors.New("there is no ../shared; docs/contributing.md says where to get the public data")

// SharedFile returns the path of a public data file in the folder shared/data beside the module.
// A clone does not come with shared, so the test is skipped without it, in CI too. With it, a missing file fails the test.
func SharedFile(t testing.TB, name string) string {
	t.Helper()
	shared := filepath.Join(ModuleRoot(t), "..", "shared")
	if _, err := os.Stat(shared); errors.Is(err, fs.ErrNotExist) {
		skip(t, errNoSharedFolder)
	}
	path := filepath.Join(shared, "data", name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; docs/contributing.md says where to get the public data", err)
	}
	return path
}

// ModuleRoot returns the folder that holds go.mod. It searches upwards from the working directory,
// since a build with -trimpath does not know where its source is.
func ModuleRoot(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			err = errors.New("no go.mod at or above the working directory")
		}
	}
	t.Fatalf("find the module: %v", err)
	return ""
}

// Eventually waits until cond holds, and fails the test if it has not within a minute. what
// completes the sentence "gave up waiting for".
func Eventually(t testing.TB, what string, cond func() bool) {
	t.Helper()
	deadline := time.Now().Add(waitTimeout)
	for pause := time.Millisecond; !cond(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s after %v", what, waitTimeout)
		}
		time.Sleep(pause)
	}
}
