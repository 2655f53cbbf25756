package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// SkipIfShort leaves a test out of go test -short. why completes the sentence "this test".
func SkipIfShort(t testing.TB, why string) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short: this test " + why)
	}
}

// unavailable ends a test that lacks something which CI has, by skipping it or, in CI, by failing it.
func unavailable(t testing.TB, reason error) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	skip(t, reason)
}

// announced holds the reasons that this test binary has already given on the terminal.
var announced sync.Map

// skip skips a test that lacks something. go test discards the output of a package that passes, so
// skip also tells the terminal, once for each reason, and lists the test in $SHORTHOP_TEST_SKIPS if that names a file.
func skip(t testing.TB, reason error) {
	t.Helper()
	pkg := strings.TrimSuffix(filepath.Base(os.Args[0]), ".test")
	if _, repeated := announced.LoadOrStore(reason.Error(), true); !repeated && !testing.Verbose() {
		_ = appendTo("/dev/tty", fmt.Sprintf("skip\tsome tests of %s: %v\n", pkg, reason)) // There may be no terminal.
	}
	if list := os.Getenv("SHORTHOP_TEST_SKIPS"); list != "" {
		if err := appendTo(list, fmt.Sprintf("%v\t%s.%s\n", reason, pkg, t.Name())); err != nil {
			t.Fatal(err)
		}
	}
	t.Skip(reason)
}

func appendTo(path, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.WriteString(line)
	return err
}
