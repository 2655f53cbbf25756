package e2e

import (
	"cmp"
	"context"
	"net/netip"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/testenv/daemon"
)

const adminKey = "admin-key-of-the-end-to-end-tests"

// settings say how a node starts. The zero value is a complete node on the embedded stores.
type settings struct {
	binary     string // Empty for today's.
	flags      []string
	env        []string // NAME=value.
	roles      string   // Empty for all.
	dataDir    string   // Empty for a new one.
	basePath   string   // That of a --base-url among the flags.
	atOnce     int      // The most requests that its store can take together; 0 for any number.
	withoutKey bool     // Leave SHORTHOP_ADMIN_KEY unset.
	// withoutRace keeps -race-binary from a test that measures memory, or whose requests would
	// outlast their deadlines on a server ten times slower.
	withoutRace bool
}

// outsideStore matches a flag or a variable that puts a store on a server.
var outsideStore = regexp.MustCompile(`(?i)^(--|SHORTHOP_)(store|cache|click[-_]stream|click[-_]store)=\w+://`)

// program returns the build that the node runs.
func (s settings) program(t *testing.T) string {
	if s.withoutRace || slices.ContainsFunc(slices.Concat(s.flags, s.env), outsideStore.MatchString) {
		return cmp.Or(s.binary, binary.Path(t))
	}
	return cmp.Or(s.binary, *raceBinary, binary.Path(t))
}

// arguments returns the flags for the node's program. No release knows Citus, so one fills plain
// tables, which today's code then distributes.
func (s settings) arguments() []string {
	flags := append([]string{"--data-dir=" + s.dataDir}, s.flags...)
	if s.binary != "" {
		for i, flag := range flags {
			flags[i] = daemon.WithoutCitus(flag)
		}
	}
	return flags
}

// node is a "shorthop serve" process. It keeps its address and data from one start to the next, and
// its settings can be changed in between.
type node struct {
	settings
	t       *testing.T
	addr    netip.AddrPort
	process *daemon.Process   // The latest start's.
	starts  []*daemon.Process // Every start's, for their output.
}

func startNode(t *testing.T, s settings) *node {
	t.Helper()
	addr, err := daemon.FreeAddr()
	must(t, err)
	s.dataDir = cmp.Or(s.dataDir, t.TempDir())
	n := &node{settings: s, t: t, addr: addr}
	t.Cleanup(func() {
		if _, report, found := strings.Cut(n.logs(), "WARNING: DATA RACE"); found {
			t.Errorf("the race detector reported:%s", report)
		}
		for i, p := range n.starts {
			if t.Failed() {
				t.Logf("start %d of the node at %s wrote:\n%s", i+1, n.addr, p.Tail())
			}
			p.Kill()
			p.Close()
		}
	})
	n.start()
	return n
}

func (n *node) start() {
	n.t.Helper()
	must(n.t, n.tryStart())
}

func (n *node) tryStart() error {
	spec := daemon.ShorthopSpec{
		Command: []string{n.program(n.t)},
		Listen:  n.addr,
		Flags:   n.arguments(),
		Env:     append([]string{"GORACE=atexit_sleep_ms=0"}, n.env...), // Or each stop of a race build takes 1 s.
	}
	if n.roles != "" {
		spec.Flags = append(spec.Flags, "--roles="+n.roles)
	}
	if !n.withoutKey {
		spec.Env = append([]string{"SHORTHOP_ADMIN_KEY=" + adminKey}, spec.Env...)
	}
	p, err := daemon.StartShorthop(n.t.Context(), spec)
	if err == nil {
		n.process, n.starts = p, append(n.starts, p)
	}
	return err
}

// stop sends SIGTERM, and fails the test unless the node then ends well.
func (n *node) stop() {
	n.t.Helper()
	must(n.t, n.process.Stop())
}

func (n *node) kill() { n.process.Kill() }

func (n *node) restart() {
	n.t.Helper()
	n.stop()
	n.start()
}

func (n *node) has(role string) bool {
	return n.roles == "" || slices.Contains(strings.Split(n.roles, ","), role)
}

// url returns where the node is reached, whatever host its short URLs name.
func (n *node) url() string { return "http://" + n.addr.String() + n.basePath }

func (n *node) api() *client.Client { return n.apiWith(adminKey) }

func (n *node) apiWith(key string) *client.Client {
	api, err := client.New(n.url(), key, client.WithHTTPClient(httpClient))
	if err != nil {
		panic(err) // url makes only valid ones.
	}
	return api
}

// logs returns what every start so far has written to standard error.
func (n *node) logs() string {
	var logs strings.Builder
	for _, p := range n.starts {
		logs.WriteString(p.Stderr())
	}
	return logs.String()
}

// shorthop runs another command to its end and returns its standard output. env adds variables.
func shorthop(t *testing.T, env []string, args ...string) string {
	t.Helper()
	return runShorthop(t, binary.Path(t), env, args...)
}

// runShorthop is shorthop with another build of the program.
func runShorthop(t *testing.T, program string, env []string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = t.TempDir(), append(daemon.ShorthopEnv(), env...), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("shorthop %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(stdout)
}
