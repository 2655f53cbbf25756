package pull

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/foundation/job"
)

const (
	visitsPerRequest = 2000 // to Shorthop; this many fit its limit on a body even if each is as long as it can be
	waitingParts     = 128  // that have been read and not sent

	// The server accepts visits faster than it counts them. So they are sent in strides of this many, and after each
	// the import waits until the stride before it is counted. That bounds the backlog, which also delays live clicks.
	strideVisits = 50_000
)

// part is visits that have been read, with their link.
type part struct {
	client.VisitPart
	link *shortURL
}

// linkStatus is one of Shlink's links, with how many of its visits Shorthop has.
type linkStatus struct {
	*shortURL
	client.VisitState
}

func total(c client.VisitCounts) int64 { return c.Clicks + c.Bots }

func (r *run) send(ctx context.Context, parts []client.VisitPart, counts bool) (states []client.VisitState, err error) {
	err = r.retrier.do(ctx, func() error {
		states, err = r.to.ImportVisits(ctx, parts, client.VisitOptions{DryRun: r.DryRun, Counts: counts})
		return err
	})
	if err == nil && len(states) != len(parts) {
		err = fmt.Errorf("the server answered for %d of %d links", len(states), len(parts))
	}
	return states, err
}

// ask returns how many visits Shorthop has of each link. Asking also makes it finish any interrupted part of theirs.
func (r *run) ask(ctx context.Context, links []*shortURL, counts bool) ([]linkStatus, error) {
	parts := make([]client.VisitPart, len(links))
	for i, l := range links {
		parts[i] = client.VisitPart{Domain: r.hosts[l.Row.Domain], Code: l.Row.Code, URL: l.Row.URL}
	}
	states, err := r.send(ctx, parts, counts)
	if err != nil {
		return nil, err
	}
	statuses := make([]linkStatus, len(links))
	for i := range links {
		statuses[i] = linkStatus{links[i], states[i]}
	}
	return statuses, nil
}

// estimateVisits is a dry run's count of the visits to add. It reads none.
func (r *run) estimateVisits(ctx context.Context) error {
	return r.links.chunks(func(links []*shortURL) error {
		statuses, err := r.ask(ctx, links, false)
		for _, s := range statuses {
			if _, ours := cursorOf(s.shortURL, s.VisitState); ours || s.Cursor == "" && !r.failedLines[s.Line] {
				r.report.Visits += max(s.Visits.Total-total(s.Imported), 0)
			}
		}
		return err
	})
}

// importVisits reads several links at a time, while one goroutine sends what they have read, in order.
func (r *run) importVisits(ctx context.Context) error {
	if !job.Sleep(ctx, time.Until(r.storedAt)) {
		return ctx.Err()
	}
	parts := make(chan part, waitingParts)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.sendParts(ctx, parts) })
	var readErr error // kept from the group, which would cancel the sending of what was read before it
	group.Go(func() error {
		defer close(parts)
		readErr = r.readVisits(ctx, parts)
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return readErr
}

func (r *run) readVisits(ctx context.Context, parts chan<- part) error {
	var failures failureStreak
	return r.links.chunks(func(links []*shortURL) error {
		statuses, err := r.ask(ctx, links, false)
		if err != nil {
			return err
		}
		var behind []linkStatus
		for _, s := range statuses {
			if _, ours := cursorOf(s.shortURL, s.VisitState); ours {
				r.importedBefore += total(s.Imported)
				if s.Visits.Total > 0 && s.Imported != (client.VisitCounts{Clicks: s.Visits.NonBots, Bots: s.Visits.Bots}) {
					behind = append(behind, s)
				}
			}
		}
		return job.Each(ctx, requestsAtOnce, behind, func(ctx context.Context, s linkStatus) error {
			err := r.readLink(ctx, s, parts)
			fatal := failures.note(ctx, err)
			if err != nil && fatal == nil {
				r.problem(s.shortURL, "Not all of its visits could be read: %v.", err)
			}
			return fatal
		})
	})
}

// readLink finishes the window that an earlier run left, and then reads one up to the cutoff.
func (r *run) readLink(ctx context.Context, s linkStatus, parts chan<- part) error {
	send := func(from, to cursor, visits []client.ImportedVisit) error {
		select {
		case parts <- part{client.VisitPart{Domain: r.hosts[s.Row.Domain], Code: s.Row.Code, From: from.String(), To: to.String(), Visits: visits}, s.shortURL}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	at, _ := cursorOf(s.shortURL, s.VisitState)
	if at.read > 0 {
		if err := r.from.readWindow(ctx, s.shortURL, &at, at.until, send); err != nil {
			return err
		}
	}
	if at.from >= r.cutoff.Unix() {
		return nil
	}
	return r.from.readWindow(ctx, s.shortURL, &at, r.cutoff.Unix(), send)
}

// sendParts sends parts in batches. It ignores a part that the server refuses, since [run.compare] reports that link later.
func (r *run) sendParts(ctx context.Context, parts <-chan part) error {
	var batch []client.VisitPart
	var size, sent, strides int
	var lastLink, strideEnd *shortURL
	flush := func() error {
		if len(batch) == 0 {
			return nil
		}
		_, err := r.send(ctx, batch, false)
		batch, size, sent = nil, 0, sent+size
		r.tellProgress("importing visits", sent, 0)
		if err == nil && sent/strideVisits > strides {
			if strideEnd != nil {
				_, err = r.awaitCounts(ctx, []*shortURL{strideEnd})
			}
			strides, strideEnd = sent/strideVisits, lastLink
		}
		return err
	}
	for part := range parts {
		if size+len(part.Visits) > visitsPerRequest || len(batch) == client.MaxVisitParts {
			if err := flush(); err != nil {
				return err
			}
		}
		batch, size, lastLink = append(batch, part.VisitPart), size+len(part.Visits), part.link
	}
	return flush()
}

func (r *run) warnOfOrphans(ctx context.Context) {
	if count, err := r.from.orphanVisits(ctx); err != nil {
		r.warn("Shlink's orphan visits, which reached no link, are left out. They could not be counted: %v.", err)
	} else if count > 0 {
		r.warn("Shlink's orphan visits (%d), which reached no link, are left out.", count)
	}
}
