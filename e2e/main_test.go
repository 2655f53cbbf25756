package e2e

import (
	"flag"
	"testing"

	// The tests run this code in another process. Importing it voids their cached result when it changes.
	_ "github.com/shorthop/shorthop/internal/cli"
	"github.com/shorthop/shorthop/internal/testenv"
)

var (
	binary     = flag.String("binary", "", "test the shorthop binary at this absolute `path`, in place of building one")
	raceBinary = flag.String("race-binary", "", "run nodes on the embedded stores from this absolute `path`, a build with -race")
	everyRoute = flag.Bool("every-route", false, "flood every route that takes a body, and not only a sample")
)

func TestMain(m *testing.M) { testenv.RunWithBinary(m.Run, binary) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
