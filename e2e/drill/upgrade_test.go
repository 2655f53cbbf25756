package drill

import (
	"testing"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/testenv"
	"github.com/shorthop/shorthop/internal/testenv/fleet"
)

func TestRollingFromTheLatestReleaseFailsNoRequestAndLosesNoClick(t *testing.T) {
	t.Parallel()
	released := testenv.LatestRelease().Binary(t)
	d := start(t, withSpareAPI, func(_ *fleet.Servers, c *fleet.Config) { c.Binary = released })
	busy := d.seed(20)
	d.keepVisiting(d.URL(), busy)
	d.keepCreating()
	d.pass(time.Second)

	// The worker goes first, as docs/upgrading.md says. The rest alternate, so that there is
	// a time when both versions write links and both read them.
	for i, n := range []*fleet.Node{d.Worker, d.API[0], d.Redirect[0], d.API[1], d.Redirect[1]} {
		d.must(n.Stop())
		n.SetProgram(binary.Path(t))
		d.must(n.Restart(d.ctx()))
		d.awaitBalancer()
		d.writeOnEveryAPINode(busy[i])
	}
	d.Binary = binary.Path(t) // For the node that the audit adds.
	d.audit()
}

// writeOnEveryAPINode has each API node create a link, which every redirect node must then find,
// and edit a busy one, which all must follow.
func (d *drill) writeOnEveryAPINode(busy string) {
	d.t.Helper()
	for _, n := range d.API {
		api, err := client.New(n.URL(), d.AdminKey, client.WithHTTPClient(d.http))
		d.must(err)
		code, err := d.createOn(api)
		d.must(err)
		d.visitEach(d.Redirect, code)
		d.editOn(api, busy)
	}
	// A node that missed the edits must show it before it is replaced.
	d.pass(followWithin + 200*time.Millisecond)
	d.visitEach(d.Redirect, busy)
}
