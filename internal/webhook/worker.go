package webhook

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/shorthop/shorthop/internal/abuse"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/history"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/stats"
)

const (
	followEvery   = 500 * time.Millisecond // for the hooks, and for each source that one of them reads
	maxSpareSlots = 64                     // requests at once, beyond one for each queue
)

// WorkerConfig is what a [Worker] works with. All but the last two are required.
type WorkerConfig struct {
	Records   record.Store
	Auth      *auth.Service
	Links     *link.Service
	Domains   *domain.Registry
	History   *history.Service
	Clicks    stats.Store
	Insight   *insight.Service
	Abuse     *abuse.Service
	Presenter Presenter

	Allowed        Allowed
	ClickRetention time.Duration // 0 if single clicks are kept for good
}

// Worker delivers to all hooks. One should run at a time: a second would only send things twice.
type Worker struct {
	tables
	config     WorkerConfig
	log        *slog.Logger
	sender     sender
	spareSlots *semaphore.Weighted
	sources    map[topic]source
	counts     counts

	mirror *record.Mirror[hookRecord]
	known  map[string]record.Row[hookRecord] // by ID; only Due and Run use it
}

// NewWorker returns a Worker.
func NewWorker(config WorkerConfig, log *slog.Logger) *Worker {
	w := &Worker{
		tables: newTables(config.Records), config: config, log: log,
		sender: newSender(config.Allowed), spareSlots: semaphore.NewWeighted(maxSpareSlots),
		sources: map[topic]source{eventTopic: eventSource{&config}, clickTopic: clickSource{&config}, reportTopic: reportSource{&config}},
	}
	w.mirror = record.NewMirror(config.Records, hookBucket, func(rows []record.Row[hookRecord]) {
		w.known = map[string]record.Row[hookRecord]{}
		for _, row := range rows {
			w.known[row.Key] = row
		}
		w.counts.setHooks(rows)
	})
	return w
}

// Due reports whether any hook is switched on. While no hook changes, it costs the reading of one counter.
func (w *Worker) Due(ctx context.Context) (bool, error) {
	err := w.mirror.Refresh(ctx)
	return err == nil && w.counts.enabled.Load() > 0, err
}

// Run delivers until ctx ends or no hook is switched on. It must not run beside another call of Run or [Worker.Due].
func (w *Worker) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	s := &supervisor{Worker: w, hooks: map[string]runningHook{}, tails: map[topic]runningTail{}}
	job.Every(ctx, w.log, "follow webhooks", followEvery, func(ctx context.Context) error {
		due, err := w.Due(ctx)
		if err != nil {
			return err
		}
		s.reconcile(ctx)
		if !due {
			stop()
		}
		return nil
	})
	stop()
	s.stopAll()
	w.sender.client.CloseIdleConnections()
	return nil
}
