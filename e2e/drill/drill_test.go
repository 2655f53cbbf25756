package drill

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/testenv"
	"github.com/shorthop/shorthop/internal/testenv/fleet"
)

// drill is a fleet of its own, with the record of all that it was asked.
type drill struct {
	*fleet.Fleet
	*fleet.Servers
	*clock
	t      *testing.T
	http   *http.Client
	api    *client.Client // Through the balancer.
	ledger ledger
	serial atomic.Int64
	loads  []func() // Each stops a load.
}

// start starts a fleet, after giving adjust the chance to change its settings.
func start(t *testing.T, adjust ...func(*fleet.Servers, *fleet.Config)) *drill {
	t.Helper()
	for _, program := range fleet.Programs() {
		testenv.Program(t, program)
	}
	// A killed process loses nothing for want of fsync; only a lost machine would.
	servers, err := fleet.StartServers(t.Context(), "fsync=off", fleet.LogStatements)
	must(t, err)
	t.Cleanup(servers.Close)
	config := fleet.Config{Binary: binary.Path(t), Storage: servers.Storage()}
	for _, change := range adjust {
		change(servers, &config)
	}
	return startOn(t, servers, config)
}

// startOn starts a fleet on servers that already run.
func startOn(t *testing.T, servers *fleet.Servers, config fleet.Config) *drill {
	t.Helper()
	f, err := fleet.Start(t.Context(), config)
	must(t, err)

	d := &drill{Fleet: f, Servers: servers, clock: startClock(t), t: t, ledger: ledger{links: map[string][]version{}}}
	d.http = &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		// It gives up an idle connection before the balancer does, or a request could cross the close.
		Transport: &http.Transport{MaxIdleConnsPerHost: maxInFlight, IdleConnTimeout: 5 * time.Second},
		Timeout:   time.Minute,
	}
	d.api, err = client.New(f.URL(), f.AdminKey, client.WithHTTPClient(d.http))
	t.Cleanup(d.close)
	must(t, err)
	return d
}

func (d *drill) close() {
	if d.t.Failed() {
		d.t.Logf("HAProxy wrote:\n%s", d.Balancer.Tail())
		if d.ClickHouse != nil {
			d.t.Logf("ClickHouse wrote:\n%s", d.ClickHouse.Tail())
		}
		for _, n := range d.Nodes() {
			d.t.Logf("%s wrote:\n%s", n.Name, n.Stderr())
		}
	}
	d.stopLoad()
	d.Fleet.Close()
	d.http.CloseIdleConnections()
}

func (d *drill) ctx() context.Context { return d.t.Context() }

func (d *drill) must(err error) {
	d.t.Helper()
	must(d.t, err)
}

// addNode starts a redirect node with an empty cache.
func (d *drill) addNode() *fleet.Node {
	d.t.Helper()
	n, err := d.AddNode(d.ctx(), "redirect", d.Fleet.Storage)
	d.must(err)
	return n
}

func (d *drill) emptyValkey() {
	d.t.Helper()
	_, err := d.Valkey.Do(d.ctx(), "FLUSHALL")
	d.must(err)
}

// metric returns a metric's sum over nodes.
func (d *drill) metric(nodes []*fleet.Node, name string, labels ...string) (sum float64) {
	d.t.Helper()
	for _, n := range nodes {
		value, err := n.Metric(d.ctx(), name, labels...)
		d.must(err)
		sum += value
	}
	return sum
}

// hasStore reports whether a node reads from the primary again. One answer from it would not tell:
// a probe can get through while another one opens the breaker anew.
func (d *drill) hasStore(n *fleet.Node) bool {
	return d.open(n.URL(), "unknown").status == http.StatusNotFound &&
		d.metric([]*fleet.Node{n}, "shorthop_backend_breaker_open", `backend="store"`, `lane="read"`) == 0
}

// timeUntil waits for cond, and returns how long that took.
func (d *drill) timeUntil(what string, cond func() bool) time.Duration {
	d.t.Helper()
	began := d.now()
	testenv.Eventually(d.t, what, cond)
	return d.since(began)
}

// atMost reports a figure, and fails the drill if it is over its bound.
func atMost[T ~int | ~int64 | ~float64](d *drill, what string, got, bound T) {
	d.t.Helper()
	if got > bound {
		d.t.Errorf("%s: %v, which is over the bound of %v", what, got, bound)
	} else {
		d.t.Logf("%s: %v (at most %v)", what, got, bound)
	}
}
