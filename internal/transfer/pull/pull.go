// Package pull moves a Shlink server's domains, links and visits to a Shorthop server, through the APIs of both.
// It runs in the import command, so that the Shorthop server fetches nothing.
//
// It keeps nothing between runs. Links are imported as one file, which adds nothing twice,
// and each link's place in its visits is a [cursor] that the Shorthop server stores with them.
package pull

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/shorthop/shorthop/client"
)

const (
	// requestsAtOnce is how many requests Shlink gets at a time. It is still serving visitors.
	requestsAtOnce = 8

	defaultPause = 500 * time.Millisecond
)

// Options are the choices of one run.
type Options struct {
	URL string // of the Shlink server
	Key string // one of its API keys

	DryRun    bool
	Update    bool
	Team      string
	Domain    string            // for links whose domain is neither registered nor mapped; if empty, their domain is added
	MapDomain map[string]string // from a domain of Shlink's to a registered one

	// These are optional, and are never called at the same time.
	Progress func(client.ImportProgress)
	Waiting  func(cause error) // a request failed, and will be tried again

	// Pause is the wait before the first retry, and all other waits are multiples of it. It is half a second if 0.
	Pause time.Duration
}

// run is the state of one call to [Shlink].
type run struct {
	Options
	from    *source
	to      *client.Client
	retrier *retrier // of requests to Shorthop; from has its own

	links          *spool
	defaultHost    string            // Shlink's default domain
	hosts          map[string]string // for each of Shlink's domains, the one that gets its links in Shorthop
	cutoff         time.Time         // this run takes the visits from before then, by Shlink's clock
	storedAt       time.Time         // when Shlink will have stored all of those, by this machine's clock
	failedLines    map[int]bool      // of the links that the import named as failed
	importedBefore int64             // visits that earlier runs had imported
	stalled        bool              // Shorthop's statistics have stopped moving, so nothing waits for them any more

	mu     sync.Mutex // guards the report's lists, and the callbacks
	report Report
}

// Shlink imports all that a Shlink server has, and then compares the counts. What could not be carried over is
// in the report, and is not an error. After an error, running it again finishes the work and counts nothing twice.
func Shlink(ctx context.Context, to *client.Client, options Options) (Report, error) {
	options.Pause = cmp.Or(options.Pause, defaultPause)
	r := &run{Options: options, to: to, report: Report{DryRun: options.DryRun, Domains: []string{}, Problems: []Remark{}, Notices: []Remark{}, Warnings: []string{}}}
	r.retrier = &retrier{pause: r.Pause, waiting: r.tellWaiting}
	var err error
	if r.from, err = newSource(r.URL, r.Key, &retrier{pause: r.Pause, waiting: r.tellWaiting}); err != nil {
		return r.report, err
	}
	defer r.from.http.CloseIdleConnections()
	if r.links, err = newSpool(); err != nil {
		return r.report, err
	}
	defer r.links.close()
	err = r.run(ctx)
	return r.report, cmp.Or(ctx.Err(), err)
}

func (r *run) run(ctx context.Context) error {
	// A wrong key for Shorthop should show now, and not after all of Shlink's links have been read.
	if _, err := r.to.ImportVisits(ctx, []client.VisitPart{}, client.VisitOptions{DryRun: true}); err != nil {
		return err
	}
	domains, now, err := r.from.domains(ctx)
	if err != nil {
		return err
	}
	// Shlink dates a visit a moment before it stores it.
	r.cutoff, r.storedAt = now.Truncate(time.Second).Add(time.Second), time.Now().Add(6*r.Pause)
	r.noteDomains(domains)
	if err := r.readLinks(ctx); err != nil {
		return err
	}
	if err := r.importDomains(ctx, domains); err != nil {
		return err
	}
	if err := r.importLinks(ctx); err != nil {
		return err
	}
	r.warnOfOrphans(ctx)
	if r.DryRun {
		return r.estimateVisits(ctx)
	}
	if err := r.importVisits(ctx); err != nil {
		return err
	}
	return r.compare(ctx)
}

func (r *run) tellProgress(stage string, done, total int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Progress != nil {
		r.Progress(client.ImportProgress{Stage: stage, Rows: done, Total: total})
	}
}

func (r *run) tellWaiting(cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Waiting != nil {
		r.Waiting(cause)
	}
}
