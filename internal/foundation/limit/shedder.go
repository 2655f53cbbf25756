package limit

import (
	"context"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/metric"
)

// Priority is a class of work that can be shed; the lowest goes first. Cached redirects have
// no class and never ask, since refusing one costs as much as answering it.
type Priority uint8

// The priorities.
const (
	Management Priority = iota // the API and the web app
	Lookup                     // a visit that the process cache cannot answer
	priorities
)

func (p Priority) String() string { return [priorities]string{"management", "lookup"}[p] }

// ErrOverloaded is the error for work that was shed.
var ErrOverloaded = fault.New(fault.Unavailable, "overloaded", "The server is overloaded. Try again in a moment.").After(time.Second)

// OverloadedProblem is [ErrOverloaded] as a body of type application/problem+json, made ahead
// because a refusal must cost far less than the work that it saves.
const OverloadedProblem = `{"title":"Service Unavailable","status":503,"code":"overloaded",` +
	`"detail":"The server is overloaded. Try again in a moment."}` + "\n"

const (
	probeEvery = 5 * time.Millisecond
	// A queue that stays longer than standingDelay for onset is overload. Anything shorter is a burst.
	standingDelay = 20 * time.Millisecond
	onset         = 300 * time.Millisecond
	// Shedding itself empties the queue, so a short queue does not show that overload is over.
	// It ends once calm has passed without a refusal.
	calm = 2 * time.Second
	// A process that is paused or short of CPU has a late probe but a short queue, and refusals would
	// only waste what CPU it gets. So a delay counts only if this many requests came between two probes.
	longQueue = 96
	// For the same reason, this many requests of each priority between two probes are never refused for the delay.
	alwaysAdmitted = 12
	// When refusals take most of the CPU, each admitted request lengthens the next wait by far more
	// than its own cost. So the last wait, divided by this, is added to the present one.
	carriedOver = 4
)

// Shedder refuses work early when the process has more than it can finish.
//
// It watches how long a request that has arrived waits for a CPU.
// Under overload it admits work until that wait passes the limit of the work's priority, and
// refuses it until the queue has drained, so the CPU stays busy and the queue stays short.
// It also caps the work in flight, which is what grows when a backend is slow.
type Shedder struct {
	started    time.Time
	classes    [priorities]class
	probeDue   atomic.Int64 // since started
	lastDelay  atomic.Int64
	overloaded atomic.Bool
}

type class struct {
	maxDelay         time.Duration
	maxInFlight      int64
	overloadInFlight int64

	inFlight   atomic.Int64
	sinceProbe atomic.Int64
	shed       atomic.Uint64
}

// NewShedder returns a Shedder sized for the process's CPUs. Until [Shedder.Run] is called it
// only caps the work in flight.
func NewShedder() *Shedder {
	cpus := int64(runtime.GOMAXPROCS(0))
	return &Shedder{started: time.Now(), classes: [priorities]class{
		Management: {maxDelay: 8 * time.Millisecond, maxInFlight: 1024 * cpus, overloadInFlight: 64 * cpus},
		Lookup:     {maxDelay: 12 * time.Millisecond, maxInFlight: 2048 * cpus, overloadInFlight: 128 * cpus},
	}}
}

// Admit reports whether work of priority p may start. If so, call [Shedder.Done] when it ends.
func (s *Shedder) Admit(p Priority) bool {
	c := &s.classes[p]
	room := c.maxInFlight
	if place := c.sinceProbe.Add(1); s.overloaded.Load() {
		room = c.overloadInFlight
		if place > alwaysAdmitted && s.probeWait()+time.Duration(s.lastDelay.Load())/carriedOver > c.maxDelay {
			room = 0
		}
	}
	if c.inFlight.Add(1) > room {
		c.inFlight.Add(-1)
		c.shed.Add(1)
		return false
	}
	return true
}

// Readmit takes a slot for work that gave its own back while it waited for its client.
// It never refuses, since that would waste what the work has done.
func (s *Shedder) Readmit(p Priority) { s.classes[p].inFlight.Add(1) }

// Done ends work that was admitted.
func (s *Shedder) Done(p Priority) { s.classes[p].inFlight.Add(-1) }

// Run measures the queue until ctx ends.
//
// Its probe is a byte through a pipe, which waits where a request does. Most of that wait is
// in the kernel's list of ready sockets, which the runtime takes 128 at a time. A timer, or
// any measure of the scheduler alone, would jump that queue.
func (s *Shedder) Run(ctx context.Context) {
	out, in, err := os.Pipe()
	if err != nil {
		return // out of descriptors; the caps still hold
	}
	defer out.Close()
	defer context.AfterFunc(ctx, func() { in.Close() })()
	defer s.overloaded.Store(false)

	send := time.AfterFunc(probeEvery, func() { _, _ = in.WriteString(".") })
	defer send.Stop()
	var state overloadState
	for probe := make([]byte, 1); ; send.Reset(probeEvery) {
		s.probeDue.Store(int64(time.Since(s.started) + probeEvery))
		if _, err := out.Read(probe); err != nil {
			return
		}
		delay := s.probeWait()
		s.lastDelay.Store(int64(delay))
		var queued int64
		var shed uint64
		for p := range s.classes {
			queued += s.classes[p].sinceProbe.Swap(0)
			shed += s.classes[p].shed.Load()
		}
		s.overloaded.Store(state.observe(time.Since(s.started), delay, queued, shed))
	}
}

// probeWait returns how long the probe has been waiting for a CPU.
func (s *Shedder) probeWait() time.Duration {
	return time.Since(s.started) - time.Duration(s.probeDue.Load())
}

// overloadState tells overload from a burst or a pause.
type overloadState struct {
	queuedFor time.Duration
	until     time.Duration
	shed      uint64
}

// observe takes one probe's delay, the requests that came meanwhile and the refusals so far,
// and reports whether this is overload.
func (o *overloadState) observe(now, delay time.Duration, queued int64, shed uint64) bool {
	if delay > standingDelay && queued >= longQueue {
		o.queuedFor += min(delay, onset/4) // one long pause is not a standing queue
	} else {
		o.queuedFor /= 2
	}
	if o.queuedFor >= onset || (now < o.until && shed > o.shed) {
		o.until = now + calm
	}
	o.shed = shed
	return now < o.until
}

// Collect reports on overload.
func (s *Shedder) Collect(report metric.Report) {
	report.Gauge("overloaded", "1 while the node has more work than its CPUs can do.", metric.Flag(s.overloaded.Load()))
	report.Gauge("cpu_queue_delay_seconds", "How long work last waited for a CPU.", time.Duration(s.lastDelay.Load()).Seconds())
	for p := range priorities {
		c := &s.classes[p]
		report.Counter("shed_total", "Requests refused because of overload.", float64(c.shed.Load()), "priority", p.String())
		report.Gauge("requests_in_flight", "Requests under way that could have been shed.", float64(c.inFlight.Load()), "priority", p.String())
	}
}
