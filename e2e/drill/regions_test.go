package drill

import (
	"net/http"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/testenv"
	"github.com/shorthop/shorthop/internal/testenv/daemon"
	"github.com/shorthop/shorthop/internal/testenv/fleet"
)

func TestWritingRegionGoesDarkAndReturns(t *testing.T) {
	t.Parallel()
	w := startWorld(t)
	hot, cold := w.seed(20), w.seed(20)
	w.awaitReplication()
	w.servesReplicatedLinksLocally(hot)
	w.keepVisitingAfar(hot)
	w.resolvesNewLinksEverywhere()

	w.edit(hot[0])
	w.delete(hot[1])
	w.awaitReplication()
	w.darken()
	darkened := w.now()
	w.visitEach(w.farNodes(), cold...) // Only the replicas have these.
	for _, n := range w.farNodes() {
		if got := w.open(n.URL(), "unknown"); got.status != http.StatusServiceUnavailable {
			t.Errorf("without the writing region, an unknown code answered %d, %v; want 503", got.status, got.err)
		}
	}
	starting := w.now()
	late := w.addNodeIn(w.far[0])
	t.Logf("a node starts without the writing region in %v", w.since(starting))
	w.visitEach([]*fleet.Node{late}, slices.Concat(hot, cold)...)

	dark := w.since(darkened)
	w.reconnect()
	t.Logf("the clicks of %v in the dark are counted after %v", dark, w.awaitClicksSoFar())
	w.stopLoad()
	w.awaitSpools(append(w.farNodes(), late))
	w.audit()
}

// awaitClicksSoFar returns how long it takes, while the load goes on, until the count reaches the redirects up to now.
func (w *world) awaitClicksSoFar() time.Duration {
	w.t.Helper()
	_, served := w.ledger.redirects(0, w.now())
	return w.timeUntil("the clicks so far to be counted", func() bool {
		stats, err := w.api.TeamStats(w.ctx(), client.Scope{}, client.Period{})
		return err == nil && stats.Clicks >= served
	})
}

// servesReplicatedLinksLocally goes by what PostgreSQL at home says that it was asked.
func (w *world) servesReplicatedLinksLocally(codes []string) {
	w.t.Helper()
	before := w.LinkReads()
	w.visitEach(w.farNodes(), codes...)
	atMost(w.drill, "reads at home for replicated links", w.LinkReads()-before, 0)
}

// resolvesNewLinksEverywhere visits links the moment they are made, with the replicas keeping up and then held back.
func (w *world) resolvesNewLinksEverywhere() {
	w.t.Helper()
	var slowest highWater
	makeAndVisit := func() {
		for range 4 {
			code := w.seed(1)[0]
			w.inEachRegion(func(r *region) error {
				v := w.visit(r.node.URL(), code)
				slowest.see(v.done - v.sent)
				return v.err
			})
		}
	}
	makeAndVisit()
	w.inEachRegion(func(r *region) error { return r.replica.PauseReplay(w.ctx()) })
	makeAndVisit()
	w.inEachRegion(func(r *region) error { return r.replica.ResumeReplay(w.ctx()) })
	if slowest.get() < roundTrip/2 {
		w.t.Error("no visit took long enough to have crossed regions, so the drill has not tested that")
	}
	w.t.Logf("the slowest first visit to a new link took %v", slowest.get())
}

func TestWritingRegionIsLostAndAnotherPromoted(t *testing.T) {
	t.Parallel()
	// The statistics are in PostgreSQL, so that they are replicated too.
	w := startWorld(t, func(_ *fleet.Servers, config *fleet.Config) { config.Storage.ClickStore = "" })
	hot, cold := w.seed(20), w.seed(20)
	w.awaitReplication()
	w.visitEach(w.farNodes(), hot...)
	w.auditClicks(0)
	w.awaitReplication()
	lost := w.issueUnreplicated(20)

	w.darken()
	w.keepVisitingAfar(hot)
	w.visitEach(w.farNodes(), cold...)

	promoting := w.now()
	heir, other := w.far[0], w.far[1]
	w.must(heir.replica.Promote(w.ctx()))
	w.replicateOver(w.lineTo(heir.replica), other)
	w.moveHomeTo(heir)
	t.Logf("creates resume after %v", w.since(promoting))

	for _, code := range w.seed(2 * len(lost)) {
		if slices.Contains(lost, code) {
			t.Errorf("the code %s, which the lost region issued, was issued again", code)
		}
	}
	// The far nodes were never restarted. They must find the new primary, and forget what it lacks.
	for _, n := range w.farNodes() {
		testenv.Eventually(t, "the node to find the new primary", func() bool { return w.hasStore(n) })
	}
	t.Logf("every region has found the new primary after %v", w.since(promoting))
	w.resolvesNewLinksIn(other)
	w.edit(hot[0])
	w.delete(hot[1])
	w.pass(followWithin + time.Second)
	for _, n := range w.farNodes() {
		if got := w.open(n.URL(), lost[0]); got.status != http.StatusNotFound {
			t.Errorf("a link that was lost with its region answered %d, %v; want 404", got.status, got.err)
		}
	}
	w.stopLoad()
	w.awaitSpools(w.farNodes())
	w.audit()
}

// resolvesNewLinksIn holds a region's replica back, so that its node must ask the primary.
func (w *world) resolvesNewLinksIn(r *region) {
	w.t.Helper()
	w.must(r.replica.PauseReplay(w.ctx()))
	w.visitEach([]*fleet.Node{r.node}, w.seed(4)...)
	w.must(r.replica.ResumeReplay(w.ctx()))
}

// issueUnreplicated stops replication, and returns the codes of n links that home then makes from a
// block of IDs of which no replica has heard. The far nodes have the first in their caches.
func (w *world) issueUnreplicated(n int) (codes []string) {
	w.t.Helper()
	for _, r := range w.far {
		r.replication.Cut()
	}
	w.must(w.API[0].Restart(w.ctx()))
	w.awaitBalancer()
	codes = w.seed(n)
	w.visitEach(w.farNodes(), codes[0])
	w.auditClicks(0)
	w.awaitSpools(w.farNodes())

	// The links and those clicks will be lost with their region, so the ledger must not expect them.
	if faults, _ := w.ledger.review(); len(faults) > 0 {
		w.t.Fatalf("before the loss: %q", faults)
	}
	w.ledger.visits = slices.DeleteFunc(w.ledger.visits, func(v visit) bool { return v.code == codes[0] })
	for _, code := range codes {
		delete(w.ledger.links, code)
	}
	return codes
}

// moveHomeTo runs "shorthop recover" on a region's promoted replica, and starts a fleet there under the old address.
func (w *world) moveHomeTo(r *region) {
	w.t.Helper()
	old := w.Fleet
	w.t.Cleanup(old.Close)
	old.Balancer.Kill()
	for _, n := range slices.Concat(old.Redirect, old.API, []*fleet.Node{old.Worker}) {
		n.Kill()
	}

	config := old.Config
	config.Storage = fleet.Storage{Store: r.storage.Replica, Cache: r.storage.Cache}
	recovery := exec.CommandContext(w.ctx(), binary.Path(w.t), slices.Concat([]string{"recover"}, config.Storage.Flags())...)
	recovery.Dir, recovery.Env = w.t.TempDir(), daemon.ShorthopEnv()
	if output, err := recovery.CombinedOutput(); err != nil {
		w.t.Fatalf("shorthop recover: %v\n%s", err, output)
	}
	f, err := fleet.Start(w.ctx(), config)
	w.must(err)
	w.Fleet, w.Servers = f, &fleet.Servers{Primary: r.replica, Valkey: r.valkey}
}
