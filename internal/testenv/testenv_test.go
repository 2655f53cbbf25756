package testenv_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/shorthop/shorthop/internal/testenv"
)

// ending stands in for a test, and notes how it was ended.
type ending struct {
	testing.TB
	how string
}

func (e *ending) Skip(...any)           { e.end("skipped") }
func (e *ending) Fatal(...any)          { e.end("failed") }
func (e *ending) Fatalf(string, ...any) { e.end("failed") }

func (e *ending) end(how string) {
	e.how = how
	runtime.Goexit()
}

func TestATestOfPublicDataIsSkippedOnlyWithoutTheSharedFolder(t *testing.T) {
	testenv.KeepOffTerminal()
	for beside, want := range map[string]string{
		"other/file":            "skipped",
		"shared/README.md":      "failed",
		"shared/data/other.txt": "failed",
		"shared/data/urls.txt":  "passed",
	} {
		t.Run(beside, func(t *testing.T) {
			dir := t.TempDir()
			for _, name := range []string{"clone/go.mod", "skips", beside} {
				must(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o700))
				must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
			}
			t.Chdir(filepath.Join(dir, "clone"))
			t.Setenv("CI", "true")
			t.Setenv("SHORTHOP_TEST_SKIPS", filepath.Join(dir, "skips"))

			test := &ending{TB: t, how: "passed"}
			var running sync.WaitGroup
			running.Go(func() { testenv.SharedFile(test, "urls.txt") })
			running.Wait()

			skips, err := os.ReadFile(filepath.Join(dir, "skips"))
			must(t, err)
			if listed := strings.Contains(string(skips), t.Name()); test.how != want || listed != (want == "skipped") {
				t.Errorf("the test %s, want %s; the list of skips has %q", test.how, want, skips)
			}
		})
	}
}
