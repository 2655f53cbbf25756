package app

import (
	"context"
	"path/filepath"
	"time"

	"github.com/shorthop/shorthop/internal/abuse"
	"github.com/shorthop/shorthop/internal/code"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/foundation/weburl"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/resolve"
)

const domainsPollEvery = 500 * time.Millisecond

// openLinks sets up what every role shares: domains, blocks, the resolver and the link service.
func (n *Node) openLinks(ctx context.Context) error {
	shared, err := n.openCache(ctx)
	if err != nil {
		return err
	}
	// Nodes that do not redirect have a resolver too, so that their writes reach the shared cache.
	n.resolver = resolve.New(resolve.Config{
		Primary: resolve.Source{Links: n.store.links, Log: n.store.changes, Records: n.store.records},
		Replica: n.store.replica,
		Shared:  shared, BatchSize: n.store.batchSize,
	}, n.log)
	n.tasks.add(support, n.resolver.Run)
	n.telemetry.Watch(n.resolver.Collect)

	if n.domains, err = n.openDomains(ctx); err != nil {
		return err
	}
	if err := n.openBlocklist(ctx); err != nil {
		return err
	}
	schemes, err := weburl.ParseSchemes(n.settings.AllowSchemes)
	if err != nil {
		return err
	}
	purgers, err := n.openEdge()
	if err != nil {
		return err
	}
	config := link.Config{
		Store:         n.store.links,
		Records:       n.store.records,
		Domains:       n.domains,
		Schemes:       schemes,
		Blocklist:     n.blocklist,
		Reserved:      n.settings.reserves,
		Observers:     append([]link.Observer{n.resolver}, purgers...),
		Erasers:       []link.Eraser{n.eraseTraces},
		BeforeRevival: func(ctx context.Context, key ref.Link) error { return n.abuse.CloseReportOf(ctx, key) },
		Limiter:       n.limiter,
		CreateRate:    n.settings.CreateRate,
		AnonymousRate: n.settings.AnonymousRate,
		MissRate:      n.settings.MissRate,
		Anonymous:     n.settings.Anonymous,
		DefaultExpiry: time.Duration(n.settings.DefaultExpiry),

		EventRetention: n.settings.eventRetention(),
	}
	if n.settings.has(RoleAPI) {
		codes, err := code.NewGenerator(guard.Background(ctx), n.store.records)
		if err != nil {
			return blame("--store", err)
		}
		config.Codes = codes
		n.telemetry.Watch(codes.Collect)
	}
	n.links = link.NewService(config)
	n.abuse = abuse.NewService(abuse.Config{
		Links: n.links, Store: n.store.links, Records: n.store.records, Domains: n.domains, Blocklist: n.blocklist, Limiter: n.limiter,
	})
	n.tasks.add(recording, func(ctx context.Context) {
		<-ctx.Done()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		n.links.FinishRefunds(ctx)
	})
	n.telemetry.Watch(n.links.Collect)
	n.telemetry.Watch(n.store.links.Collect)
	return nil
}

// eraseTraces is the [link.Eraser] of the roles that purge or revive links, both of which have a click store.
func (n *Node) eraseTraces(ctx context.Context, key ref.Link) error {
	if err := n.stats.Erase(ctx, key); err != nil {
		return err
	}
	return n.abuse.EraseTarget(ctx, key)
}

// openDomains fails if they cannot be read, since without them a visit could be answered from the wrong domain.
func (n *Node) openDomains(ctx context.Context) (*domain.Registry, error) {
	base, err := n.settings.base(n.listener.Addr().String())
	if err != nil {
		return nil, blame("--base-url", err)
	}
	n.Welcome.URL = base.String()
	domains := domain.NewRegistry(base, n.store.recordsWithFallback())
	if err := domains.Refresh(ctx); err != nil {
		return nil, blame("--store", err)
	}
	n.tasks.add(support, func(ctx context.Context) { job.Every(ctx, n.log, "follow domains", domainsPollEvery, domains.Refresh) })
	return domains, blame("--base-url", domains.CheckBase())
}

func (n *Node) openBlocklist(ctx context.Context) (err error) {
	n.blocklist, err = abuse.NewBlocklist(abuse.BlocklistConfig{
		Records:   n.store.recordsWithFallback(),
		Sources:   n.settings.Blocklist,
		CopiesDir: filepath.Join(n.settings.DataDir, "blocklists"),
	}, n.log)
	if err != nil {
		return blame("--blocklist", err)
	}
	n.tasks.add(support, n.blocklist.Run)
	n.telemetry.Watch(n.blocklist.Collect)
	return blame("--store", n.blocklist.Refresh(ctx))
}
