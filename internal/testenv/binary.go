package testenv

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/shorthop/shorthop/internal/testenv/daemon"
)

// RunWithBinary is a TestMain. It builds Shorthop and sets path to it, unless a flag has set path.
func RunWithBinary(m *testing.M, path *string) {
	flag.Parse()
	if err := buildAndRun(m, path); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M, path *string) error {
	if *path == "" {
		dir, err := daemon.TempDir()
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		if *path, err = daemon.BuildShorthop(context.Background(), dir); err != nil {
			return err
		}
	}
	m.Run()
	return nil
}
