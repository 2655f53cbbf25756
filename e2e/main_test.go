package e2e

import (
	"flag"
	"runtime"
	"strconv"
	"testing"

	// The tests run this code in another process. Importing it voids their cached result when it changes.
	_ "github.com/shorthop/shorthop/internal/cli"
	"github.com/shorthop/shorthop/internal/testenv"
)

var (
	binary     = testenv.BinaryFlag()
	raceBinary = flag.String("race-binary", "", "run nodes on the embedded stores from this absolute `path`, a build with -race")
	everyRoute = flag.Bool("every-route", false, "flood every route that could fill the memory, and not only a sample")
)

func TestMain(m *testing.M) {
	// Scenarios spend much of their time waiting for a node, so by default two run for each core.
	if err := flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0))); err != nil {
		panic(err) // The testing package defines it.
	}
	defer binary.Remove()
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
