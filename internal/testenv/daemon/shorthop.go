package daemon

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// BuildShorthop compiles the program into dir, as it is released, and returns its path. The
// working directory must be inside the module.
func BuildShorthop(ctx context.Context, dir string) (string, error) {
	binary := filepath.Join(dir, "shorthop")
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, "github.com/shorthop/shorthop/cmd/shorthop")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build shorthop: %w\n%s", err, output)
	}
	return binary, nil
}

// ShorthopSpec says how to run "shorthop serve".
type ShorthopSpec struct {
	// Command is the binary, after any program that runs it, such as taskset, and its arguments.
	Command []string
	Listen  netip.AddrPort
	Flags   []string
	Env     []string // Added to ShorthopEnv.
}

// StartShorthop starts a node, and waits until it says that it is serving.
func StartShorthop(ctx context.Context, spec ShorthopSpec) (*Process, error) {
	return Start(ctx, Spec{
		Program: spec.Command[0],
		Args:    slices.Concat(spec.Command[1:], []string{"serve", "--listen", spec.Listen.String()}, spec.Flags),
		Env:     append(ShorthopEnv(), spec.Env...),
		Ready: func(_ context.Context, p *Process) error {
			if !strings.Contains(p.Stdout(), "Shorthop is serving at ") {
				return errors.New("it has not said that it is serving")
			}
			return nil
		},
	})
}

// ShorthopEnv returns this process's environment without the settings of whoever runs it, which
// could point a node at their own stores.
func ShorthopEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SHORTHOP_") || strings.HasPrefix(variable, "OTEL_")
	})
}
