package app

import (
	"context"
	"time"

	"github.com/shorthop/shorthop/internal/backend/clickhouse"
	"github.com/shorthop/shorthop/internal/front/api"
	"github.com/shorthop/shorthop/internal/stats"
	"github.com/shorthop/shorthop/internal/sweep"
	"github.com/shorthop/shorthop/internal/webhook"
)

// addWorkers adds the jobs of the worker role. Loaders share the stream; each other job runs on one node at a time.
func (n *Node) addWorkers(context.Context) error {
	if !n.settings.has(RoleWorker) {
		return nil
	}
	loader := stats.NewLoader(stats.LoaderConfig{Stream: n.stream, Store: n.stats, Interval: n.settings.loadInterval()}, n.log)
	n.tasks.add(loading, loader.Run)
	n.telemetry.Watch(loader.Collect)

	sweeper := &sweep.Sweeper{
		Links:             n.links,
		Store:             n.store.links,
		Records:           n.store.records,
		Changes:           n.store.changes,
		Stats:             n.stats,
		PurgeDeletedAfter: time.Duration(n.settings.PurgeDeletedAfter),
		PurgeExpiredAfter: time.Duration(n.settings.PurgeExpiredAfter),
	}
	n.everyAlone(time.Minute, "sweep links", sweeper.Sweep)
	n.everyAlone(10*time.Minute, "reindex links", sweeper.Reindex)
	n.everyAlone(6*time.Hour, "prolong links", sweeper.Prolong)
	n.everyAlone(time.Minute, "heartbeat", newHeartbeat(n.store.records).beat)
	if retention := time.Duration(n.settings.ClickRetention); retention > 0 {
		n.everyAlone(time.Minute, "sweep clicks", stats.Sweeper(n.stats, retention))
	}

	n.everyAloneIf(n.abuse.RescanDue, "rescan links", n.abuse.Rescan)
	n.addWebhookWorker()
	return nil
}

func (n *Node) addWebhookWorker() {
	worker := webhook.NewWorker(webhook.WorkerConfig{
		Records: n.store.records, Auth: n.users, Links: n.links, Domains: n.domains, Abuse: n.abuse,
		History: n.history, Clicks: n.stats, Insight: n.insight,

		Presenter:      api.Presenter{Links: n.links, Domains: n.domains},
		Allowed:        n.settings.WebhookAllow,
		ClickRetention: time.Duration(n.settings.ClickRetention),
	}, n.log)
	n.telemetry.Watch(worker.Collect)
	n.everyAloneIf(worker.Due, "deliver webhooks", worker.Run)
}

// loadInterval is shorter for ClickHouse, where a load only appends. In SQL it rewrites each link's rollup.
func (s *Settings) loadInterval() time.Duration {
	if engineOf(s.clickStore()) == onClickHouse {
		return clickhouse.LoadInterval
	}
	return stats.DefaultLoadInterval
}
