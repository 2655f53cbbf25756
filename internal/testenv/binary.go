package testenv

import (
	"context"
	"flag"
	"os"
	"sync"
	"testing"

	"github.com/shorthop/shorthop/internal/testenv/daemon"
)

// Binary is the program that a package's tests run. It is built when a test first asks for it.
type Binary struct {
	build     sync.Once
	path, dir string
	err       error
}

// BinaryFlag defines the flag -binary, which names a program to use in place of building one.
// TestMain must remove the result.
func BinaryFlag() *Binary {
	b := new(Binary)
	flag.StringVar(&b.path, "binary", "", "test the shorthop binary at this absolute `path`, in place of building one")
	return b
}

// Path returns where the program is.
func (b *Binary) Path(t testing.TB) string {
	t.Helper()
	SkipIfShort(t, "needs the built program")
	b.build.Do(func() {
		if b.path != "" {
			return
		}
		if b.dir, b.err = daemon.TempDir(); b.err == nil {
			b.path, b.err = daemon.BuildShorthop(context.Background(), b.dir)
		}
	})
	check(t, b.err)
	return b.path
}

// Remove deletes the program, if it was built.
func (b *Binary) Remove() { _ = os.RemoveAll(b.dir) }
