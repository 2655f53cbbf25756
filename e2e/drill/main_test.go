package drill

import (
	"os"
	"testing"

	// The drills run this code in other processes. Importing it voids their cached result when it changes.
	_ "github.com/shorthop/shorthop/internal/cli"
	"github.com/shorthop/shorthop/internal/testenv"
)

var binary = testenv.BinaryFlag()

// TestMain ends with the status of the last M.Run. A failure stands, whatever the clock did.
func TestMain(m *testing.M) {
	defer binary.Remove()
	if m.Run() == 0 {
		stalled.rerun(os.Stdout, func(name string) int { return runOnly(m, name) })
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
