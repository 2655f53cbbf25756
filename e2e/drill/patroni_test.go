package drill

import (
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/testenv"
	"github.com/shorthop/shorthop/internal/testenv/daemon"
	"github.com/shorthop/shorthop/internal/testenv/fleet"
)

const failoverWithin = 45 * time.Second

func TestPatroniLosesAMember(t *testing.T) {
	t.Parallel()
	const leader, standby = 0, 1 // The nodes' replica is this standby.
	restart := func(d *drill, m *daemon.Patroni) { d.must(m.Restart(d.ctx())) }
	for name, c := range map[string]struct {
		member    int
		lose      func(*daemon.Patroni)
		bringBack func(*drill, *daemon.Patroni)
	}{
		"the leader is killed": {leader, (*daemon.Patroni).Kill, restart},
		// No connection is closed, as when a machine loses power. It wakes up still taking itself for the leader.
		"the leader hangs":    {leader, (*daemon.Patroni).Freeze, func(_ *drill, m *daemon.Patroni) { m.Thaw() }},
		"a standby is killed": {standby, (*daemon.Patroni).Kill, restart},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, cluster := startOnPatroni(t)
			hot, cold := d.seed(20), d.seed(20)
			for _, n := range d.Redirect {
				d.keepVisiting(n.URL(), hot)
			}
			creates := d.keepTryingToCreate()
			d.pass(2 * time.Second)
			d.edit(hot[0])

			lost := d.now()
			c.lose(cluster.Members[c.member])
			d.emptyValkey()
			d.visitEach(d.Redirect, cold...)
			testenv.Eventually(t, "creates to resume", func() bool { return creates.steadySince(lost, d.now()) })
			atMost(d, "creates resume after the loss in", creates.resumedAfter(lost), failoverWithin)

			// Every node must follow the new leader's change log, and find what only that server has made.
			changeLinks := func(codes []string) {
				d.edit(codes[0])
				d.delete(codes[1])
				fresh := d.seed(5)
				d.emptyValkey()
				d.visitEach(d.Redirect, fresh...)
				d.pass(followWithin + time.Second)
			}
			changeLinks(hot)
			c.bringBack(d, cluster.Members[c.member])
			changeLinks(hot[2:])
			t.Logf("the cluster is whole after another %v", d.timeUntil("the member to rejoin", func() bool { return cluster.Whole(d.ctx()) }))
			if c.member == leader && cluster.Members[leader].Leads(d.ctx()) {
				t.Error("the first leader still leads, so the drill has not tested a failover")
			}
			for _, n := range d.Redirect {
				if got := d.open(n.URL(), "unknown"); got.status != http.StatusNotFound {
					t.Errorf("at %s, an unknown code answered %d, %v; want 404", n.Name, got.status, got.err)
				}
			}

			d.seedAfterRestart()
			d.audit()
			_, lag := d.ledger.review()
			atMost(d, "the last old answer after a change", lag, followWithin)
		})
	}
}

// startOnPatroni starts a fleet whose links, click stream and click store are all in one Patroni cluster.
func startOnPatroni(t *testing.T) (*drill, *fleet.PatroniCluster) {
	t.Helper()
	for _, program := range []string{"haproxy", "etcd", "patroni", daemon.PatroniPostgres()} {
		testenv.Program(t, program)
	}
	servers := &fleet.Servers{Valkey: testenv.ValkeyServer(t)}
	cluster, err := fleet.StartPatroniCluster(t.Context())
	must(t, err)
	t.Cleanup(func() {
		defer cluster.Close()
		for _, m := range cluster.Members {
			if t.Failed() {
				t.Logf("Patroni on %s wrote:\n%s", m.Addr, m.Tail())
			}
		}
	})
	testenv.Eventually(t, "both standbys to be synchronous", func() bool { return cluster.Whole(t.Context()) })
	storage := cluster.Storage()
	storage.Cache = servers.Valkey.URL()
	return startOn(t, servers, fleet.Config{Binary: binary.Path(t), Storage: storage}), cluster
}

// createLog is when each create of a load ended, and how.
type createLog struct {
	mu                    sync.Mutex
	acknowledged, refused []moment
}

// keepTryingToCreate makes links fast enough that a fault finds some under way. Each must be made or get a 503.
func (d *drill) keepTryingToCreate() *createLog {
	log := new(createLog)
	d.repeat(5*createsPerSecond, func(int) {
		_, err := d.tryCreate()
		if err != nil && !unavailable(err) && d.ctx().Err() == nil {
			d.t.Errorf("a create failed with %v, want 503", err)
		}
		log.mu.Lock()
		defer log.mu.Unlock()
		if err == nil {
			log.acknowledged = append(log.acknowledged, d.now())
		} else {
			log.refused = append(log.refused, d.now())
		}
	})
	return log
}

// resumedAfter returns how long after a fault came the first create that no refusal has followed, or never.
func (l *createLog) resumedAfter(fault moment) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	lastBad := slices.Max(append([]moment{fault}, l.refused...))
	i := slices.IndexFunc(l.acknowledged, func(at moment) bool { return at > lastBad })
	if i < 0 {
		return never
	}
	return (l.acknowledged[i] - fault).Round(time.Millisecond)
}

// steadySince reports whether creates have resumed after a fault, for longer than a refusal can take to come.
func (l *createLog) steadySince(fault, now moment) bool {
	return now-fault-l.resumedAfter(fault) > 2*failWithin
}
