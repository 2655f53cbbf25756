// Package app turns settings into a running node. It is the only package that names a backend.
package app

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shorthop/shorthop/internal/abuse"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/front/server"
	"github.com/shorthop/shorthop/internal/history"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/resolve"
	"github.com/shorthop/shorthop/internal/stats"
	"github.com/shorthop/shorthop/internal/telemetry"
	"github.com/shorthop/shorthop/internal/transfer/backup"
)

const lastSpansWait = 3 * time.Second

// Node is one running Shorthop.
type Node struct {
	backends
	Welcome Welcome

	telemetry *telemetry.Telemetry
	tasks     tasks
	bound     []net.Listener // all that serve visitors
	listener  net.Listener
	server    *server.Server
	secure    secureFront

	store     linkStore
	stream    click.Stream // nil if it has only the api role
	stats     stats.Store  // nil if it only redirects
	limiter   limit.Limiter
	shedder   *limit.Shedder
	blocklist *abuse.Blocklist
	resolver  *resolve.Resolver
	domains   *domain.Registry
	links     *link.Service
	abuse     *abuse.Service
	users     *auth.Service
	history   *history.Service
	insight   *insight.Service // nil if it only redirects
	leases    *job.Leases
	cacheTag  bool // whether the CDN needs that header on redirects
}

// Welcome is what the operator needs to be told at a start.
type Welcome struct {
	URL         string `json:"url"`
	HasAPI      bool   `json:"-"`
	AdminKey    string `json:"admin_key,omitempty"`    // only at the start that made it
	PasswordURL string `json:"password_url,omitempty"` // until the admin has a password
}

// Open binds the addresses and opens the stores. It serves nothing until [Node.Run].
func Open(ctx context.Context, settings Settings, version string, log *slog.Logger) (_ *Node, err error) {
	if err := settings.check(); err != nil {
		return nil, err
	}
	n := &Node{backends: backends{settings: &settings, log: log}, shedder: limit.NewShedder()}
	if n.telemetry, err = telemetry.New(ctx, version, log); err != nil {
		return nil, err
	}
	if err := runSteps(ctx, n.listen, n.listenHTTPS); err != nil {
		return nil, errors.Join(err, n.close(ctx))
	}
	if err := runSteps(ctx, n.openStores, n.openLinks, n.openServices, n.openCertificates, n.addWorkers, n.openFronts); err != nil {
		err = explainDisk(settings.DataDir, err) // before closing the stores frees a little space
		return nil, errors.Join(err, n.close(ctx))
	}
	n.paceCollector()
	for _, g := range n.guards {
		n.telemetry.Watch(g.Collect)
	}
	return n, nil
}

func runSteps(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Run serves until ctx ends. It then answers the requests under way, stores their clicks, and closes the node.
func (n *Node) Run(ctx context.Context) error {
	stopTasks := n.tasks.run(ctx)
	<-n.resolver.Started()
	n.log.InfoContext(ctx, "serving", "url", n.Welcome.URL, "listen", n.listener.Addr().String(), "roles", n.settings.Roles)
	err := n.serve(ctx)
	stopTasks()
	err = errors.Join(err, n.close(ctx))
	n.log.InfoContext(ctx, "stopped")
	return err
}

// serve serves on every listener until ctx ends or one of them fails. They drain together.
func (n *Node) serve(ctx context.Context) error {
	parts, ctx := errgroup.WithContext(ctx)
	if n.settings.servesHTTPS() {
		n.log.InfoContext(ctx, "serving HTTPS", "https_listen", n.secure.listener.Addr().String(), "http_listen", n.settings.HTTPListen)
		encrypted := tls.NewListener(n.secure.listener, n.secure.certificates.TLSConfig())
		parts.Go(func() error { return n.server.Serve(ctx, encrypted) })
		parts.Go(func() error { n.secure.certificates.Run(ctx); return nil })
	}
	if n.secure.hop != nil {
		parts.Go(func() error { return n.secure.hop.Serve(ctx, n.secure.hopListener) })
	}
	parts.Go(func() error { return n.server.Serve(ctx, n.listener) })
	return parts.Wait()
}

func (n *Node) close(ctx context.Context) error {
	for _, listener := range n.bound {
		_ = listener.Close() // a server that ran has closed it
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastSpansWait)
	defer cancel()
	if err := n.telemetry.Close(ctx); err != nil {
		n.log.WarnContext(ctx, "the last spans were not sent", "error", err)
	}
	return n.closeAll()
}

func (n *Node) openStores(ctx context.Context) (err error) {
	if err := n.lockDataDir(); err != nil {
		return err
	}
	if n.store, err = n.openLinkStore(ctx); err != nil {
		return err
	}
	n.leases = job.NewLeases(n.store.records)
	if err := backup.CheckFinished(ctx, n.store.recordsWithFallback()); err != nil {
		return blame("--store", err)
	}
	if n.settings.has(RoleRedirect) || n.settings.has(RoleWorker) {
		if n.stream, err = n.openClickStream(ctx, n.store.records); err != nil {
			return err
		}
	}
	if n.settings.has(RoleAPI) || n.settings.has(RoleWorker) {
		n.stats, err = n.openClickStore(ctx, n.store.records)
	}
	return err
}

// openServices sets up the services that the fronts and the worker's jobs share.
func (n *Node) openServices(context.Context) error {
	n.users = auth.NewService(n.store.records, n.limiter, n.log)
	n.history = history.NewService(n.links, n.users, n.domains, n.store.records)
	if n.stats != nil {
		n.insight = insight.NewService(n.links, n.domains, n.stats, n.log)
		n.insight.UseCache(n.resolver.ExternalID)
	}
	return nil
}
