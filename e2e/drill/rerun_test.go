package drill

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	maxReruns   = 2               // For each drill.
	rerunBudget = 5 * time.Minute // No rerun begins after reruns have taken this long.
)

// stalledDrills are those whose clock stopped for long. Such a drill may have passed only because
// its clock missed a delay.
type stalledDrills struct {
	mu      sync.Mutex
	reasons map[string]string // By the test's name.
}

var stalled stalledDrills

func (s *stalledDrills) add(name, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reasons == nil {
		s.reasons = map[string]string{}
	}
	s.reasons[name] = reason
}

// take returns the drills added since the last call.
func (s *stalledDrills) take() (reasons map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	reasons, s.reasons = s.reasons, nil
	return reasons
}

// rerun runs each stalled drill again, alone, until a run fails.
func (s *stalledDrills) rerun(out io.Writer, runOnly func(name string) int) {
	deadline := time.Now().Add(rerunBudget)
	for reruns := 0; ; reruns++ {
		reasons := s.take()
		if len(reasons) == 0 {
			return
		}
		for _, name := range slices.Sorted(maps.Keys(reasons)) {
			if reruns == maxReruns || time.Now().After(deadline) {
				fmt.Fprintf(out, "%s: %s; its times are unconfirmed, so run it on a quieter machine\n", name, reasons[name])
				continue
			}
			fmt.Fprintf(out, "%s: %s; running it again\n", name, reasons[name])
			if runOnly(name) != 0 {
				return
			}
		}
	}
}

// runOnly runs one test or subtest once, whatever the command line chose.
func runOnly(m *testing.M, name string) int {
	levels := strings.Split(name, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	for setting, value := range map[string]string{"test.run": strings.Join(levels, "/"), "test.count": "1"} {
		if err := flag.Set(setting, value); err != nil {
			panic(err) // The testing package defines both.
		}
	}
	return m.Run()
}

func TestAStalledDrillIsRunAgainABoundedNumberOfTimes(t *testing.T) {
	for _, c := range []struct {
		name            string
		stalls, status  int // Of the reruns.
		wantRuns        int
		wantUnconfirmed bool
	}{
		{name: "the rerun is undisturbed", wantRuns: 1},
		{name: "the first rerun stalls too", stalls: 1, wantRuns: 2},
		{name: "every rerun stalls", stalls: 100, wantRuns: maxReruns, wantUnconfirmed: true},
		{name: "a rerun stalls and fails", stalls: 100, status: 1, wantRuns: 1},
	} {
		var (
			drills stalledDrills
			out    strings.Builder
			runs   int
		)
		drills.add("TestDrill", "it stalled")
		drills.rerun(&out, func(name string) int {
			if runs++; runs <= c.stalls {
				drills.add(name, "it stalled")
			}
			return c.status
		})
		if runs != c.wantRuns || strings.Contains(out.String(), "unconfirmed") != c.wantUnconfirmed {
			t.Errorf("%s: %d reruns said:\n%s", c.name, runs, &out)
		}
	}
}
