package edge

import (
	"context"
	"log/slog"

	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

const queueSize = 4096

// Purger purges a link as soon as this node has changed it. That purge is lost if the queue is full
// or the node crashes, so the [Follower] purges the link again.
type Purger struct {
	cdn   *CDN
	log   *slog.Logger
	queue chan ref.Link
}

// NewPurger returns a [link.Observer] that sends nothing until Run.
func NewPurger(cdn *CDN, log *slog.Logger) *Purger {
	return &Purger{cdn: cdn, log: log, queue: make(chan ref.Link, queueSize)}
}

// Stored queues a purge of each changed link, and never waits. A CDN keeps nothing for a code without a link.
func (p *Purger) Stored(_ context.Context, links []link.Link) {
	for i := range links {
		if links[i].Version > 1 {
			select {
			case p.queue <- links[i].Key:
			default:
			}
		}
	}
}

// Run sends purges until ctx ends.
func (p *Purger) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-p.queue:
			links := []ref.Link{first}
			for range len(p.queue) {
				links = append(links, <-p.queue)
			}
			if err := p.cdn.Purge(ctx, links); err != nil && ctx.Err() == nil {
				p.log.WarnContext(ctx, "could not purge the CDN; a worker will try again", "error", err)
			}
		}
	}
}
