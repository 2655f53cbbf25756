package app

import (
	"context"
	"io"
	"time"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/edge"
	"github.com/shorthop/shorthop/internal/link"
)

// openEdge sets up the purging of a CDN, and returns what must hear of this node's changes.
func (n *Node) openEdge() ([]link.Observer, error) {
	if len(n.settings.CDNPurgeURL) == 0 {
		return nil, nil
	}
	cdn, err := edge.NewCDN(n.settings.CDNPurgeURL, n.settings.CDNPurgeToken)
	if err != nil {
		return nil, blame("--cdn-purge-url", err)
	}
	n.cacheTag = cdn.NeedsCacheTag()
	if n.settings.has(RoleWorker) {
		config := edge.FollowerConfig{Changes: n.store.changes, Records: n.store.records, Delay: time.Duration(n.settings.CDNPurgeDelay)}
		for _, follower := range edge.NewFollowers(cdn, config, n.log) {
			n.everyAlone(time.Second, follower.Name, follower.Follow)
		}
	}
	purger := edge.NewPurger(cdn, n.log)
	n.tasks.add(support, purger.Run)
	return []link.Observer{purger}, nil
}

// IngestEdgeLog counts the visits that a CDN answered by itself. Servers may be running.
func (m Maintenance) IngestEdgeLog(ctx context.Context, log io.Reader) (result edge.Ingested, err error) {
	err = m.onUsedStore(ctx, func(ctx context.Context, b *backends, store linkStore) error {
		base, err := b.settings.base(b.settings.Listen)
		if err != nil {
			return blame("--base-url", err)
		}
		domains := domain.NewRegistry(base, store.records)
		if err := domains.Refresh(ctx); err != nil {
			return err
		}
		classifier, locator, err := b.openClassifierAndLocator()
		if err != nil {
			return err
		}
		if err := classifier.Networks.Refresh(ctx); err != nil {
			return blame("--bot-networks", err)
		}
		stream, err := b.openClickStream(ctx, store.records)
		if err != nil {
			return err
		}
		result, err = edge.Ingester{
			Links:    link.NewService(link.Config{Store: store.links, Records: store.records, Domains: domains}),
			Domains:  domains,
			Records:  store.records,
			Backfill: click.NewBackfill(stream, store.records, classifier, locator),
		}.Ingest(ctx, log)
		return err
	})
	return result, err
}
