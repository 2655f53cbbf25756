package webhook

import (
	"sync/atomic"

	"github.com/shorthop/shorthop/internal/foundation/metric"
	"github.com/shorthop/shorthop/internal/foundation/record"
)

type counts struct {
	enabled, disabled             atomic.Int64
	accepted, refused, unanswered atomic.Uint64
	missed                        atomic.Uint64
}

func (c *counts) setHooks(rows []record.Row[hookRecord]) {
	var enabled int64
	for _, row := range rows {
		if row.Value.Enabled() {
			enabled++
		}
	}
	c.enabled.Store(enabled)
	c.disabled.Store(int64(len(rows)) - enabled)
}

func (c *counts) attempt(answer Answer) {
	switch {
	case answer.Accepted():
		c.accepted.Add(1)
	case answer.Status != 0:
		c.refused.Add(1)
	default:
		c.unanswered.Add(1)
	}
}

// Collect reports on the hooks and their deliveries.
func (w *Worker) Collect(report metric.Report) {
	c := &w.counts
	for state, n := range map[string]int64{"enabled": c.enabled.Load(), "disabled": c.disabled.Load()} {
		report.Gauge("webhooks", "Webhooks, by whether they are switched on.", float64(n), "state", state)
	}
	for result, n := range map[string]uint64{"accepted": c.accepted.Load(), "refused": c.refused.Load(), "unanswered": c.unanswered.Load()} {
		report.Counter("webhook_attempts_total", "Requests to webhooks' receivers, by how they ended.", float64(n), "result", result)
	}
	report.Counter("webhook_gaps_total", "Times that a delivery was given up, or a webhook may have missed something.", float64(c.missed.Load()))
}
