package drill

import (
	"flag"
	"os"
	"testing"

	// The drills run this code in other processes. Importing it voids their cached result when it changes.
	_ "github.com/shorthop/shorthop/internal/cli"
	"github.com/shorthop/shorthop/internal/testenv"
	"github.com/shorthop/shorthop/internal/testenv/daemon"
)

var binary = flag.String("binary", "", "drill the shorthop binary at this absolute `path`, in place of building one")

func TestMain(m *testing.M) {
	if _, err := daemon.Find("postgres"); err != nil {
		m.Run() // Every drill stops for lack of it, so there is nothing to build.
		return
	}
	testenv.RunWithBinary(func() int {
		if status := m.Run(); status != 0 {
			return status // A failure stands, whatever the clock did.
		}
		return stalled.rerun(os.Stdout, func(name string) int { return runOnly(m, name) })
	}, binary)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
