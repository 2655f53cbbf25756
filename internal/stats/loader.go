package stats

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/job"
)

// DefaultFoldInterval is the pause between folds, and so about how far counts are behind.
const DefaultFoldInterval = 2 * time.Second

const (
	maxFoldBytes = 8 << 20          // about 300,000 clicks
	claimLease   = 30 * time.Second // also the most that a fold may take
	drainTimeout = 20 * time.Second
)

// LoaderConfig is what a [Loader] needs.
type LoaderConfig struct {
	Stream   click.Stream
	Store    Store
	Interval time.Duration // 0 for DefaultFoldInterval
}

// Loader moves batches from the stream to the store, many at a time. It acknowledges a batch only once
// it is stored, and the store ignores one that it has seen, so any number of loaders count each click once.
type Loader struct {
	cfg LoaderConfig
	log *slog.Logger

	// The fold under way. It is kept after a failure, so that the retry need not wait out the lease.
	batches    []click.Batch
	deliveries []click.Delivery
	unreadable []click.Delivery

	folds, loaded, clicks, refused, failures, caughtUp atomic.Int64
}

// LoaderMetrics are a loader's counts since it started. A batch that arrives twice is in them twice.
type LoaderMetrics struct {
	Folds      int64
	Batches    int64
	Clicks     int64
	Unreadable int64 // deliveries that were left waiting
	Failures   int64
	Lag        time.Duration // since the stream was last found to hold nothing more
}

// NewLoader returns a loader, which does nothing until Run.
func NewLoader(cfg LoaderConfig, log *slog.Logger) *Loader {
	if cfg.Interval == 0 {
		cfg.Interval = DefaultFoldInterval
	}
	l := &Loader{cfg: cfg, log: log}
	l.caughtUp.Store(time.Now().UnixNano())
	return l
}

// Run loads batches until ctx ends, and then those that are still waiting.
// End ctx after the node's recorder has stopped.
func (l *Loader) Run(ctx context.Context) {
	job.Every(ctx, l.log, "load clicks", l.cfg.Interval, l.CatchUp)

	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := l.CatchUp(last); err != nil {
		l.log.WarnContext(last, "clicks stay in the stream for the next loader", "error", err)
	}
}

// CatchUp folds until the stream holds nothing more. It must not be called during Run.
func (l *Loader) CatchUp(ctx context.Context) error {
	for ctx.Err() == nil {
		started := time.Now()
		more, err := l.fold(ctx)
		if err != nil {
			l.failures.Add(1)
			return err
		}
		if !more {
			l.caughtUp.Store(started.Add(-click.Behind(l.cfg.Stream)).UnixNano())
			return nil
		}
	}
	return ctx.Err()
}

// fold goes on when ctx ends, since what it has claimed would otherwise wait out the lease.
func (l *Loader) fold(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), claimLease)
	defer cancel()

	more = true // after a retry, newer batches are waiting
	if len(l.batches) == 0 {
		if more, err = l.claim(ctx); err != nil {
			return false, err
		}
	}
	if len(l.batches) > 0 {
		if err := l.load(ctx); err != nil {
			return false, err
		}
	}
	if unreadable := l.unreadable; len(unreadable) > 0 {
		l.unreadable = nil
		if err := l.cfg.Stream.Postpone(ctx, unreadable); err != nil {
			return false, fmt.Errorf("postponing unreadable batches: %w", err)
		}
	}
	return more, nil
}

func (l *Loader) claim(ctx context.Context) (more bool, err error) {
	deliveries, err := l.cfg.Stream.Claim(ctx, maxFoldBytes, claimLease)
	if err != nil {
		return false, fmt.Errorf("claiming batches: %w", err)
	}
	var size int
	var why error
	for _, delivery := range deliveries {
		size += len(delivery.Record)
		if batch, err := click.ParseBatch(delivery.Record); err != nil {
			l.unreadable, why = append(l.unreadable, delivery), err
		} else {
			l.batches, l.deliveries = append(l.batches, batch), append(l.deliveries, delivery)
		}
	}
	if n := int64(len(l.unreadable)); n > 0 && l.refused.Add(n) == n {
		l.log.WarnContext(ctx, "leaving batches of clicks in the stream for a worker that can read them", "error", why)
	}
	return size >= maxFoldBytes && len(l.batches) > 0, nil
}

func (l *Loader) load(ctx context.Context) error {
	if err := l.cfg.Store.Load(ctx, l.batches); err != nil {
		return fmt.Errorf("loading batches: %w", err)
	}
	l.folds.Add(1)
	l.loaded.Add(int64(len(l.batches)))
	for _, batch := range l.batches {
		l.clicks.Add(int64(batch.Len()))
	}

	deliveries := l.deliveries
	l.batches, l.deliveries = nil, nil
	if err := l.cfg.Stream.Ack(ctx, deliveries); err != nil {
		return fmt.Errorf("acknowledging batches: %w", err)
	}
	return nil
}

// Metrics returns the counts so far.
func (l *Loader) Metrics() LoaderMetrics {
	return LoaderMetrics{
		Folds:      l.folds.Load(),
		Batches:    l.loaded.Load(),
		Clicks:     l.clicks.Load(),
		Unreadable: l.refused.Load(),
		Failures:   l.failures.Load(),
		Lag:        time.Since(time.Unix(0, l.caughtUp.Load())),
	}
}
