package app

import (
	"context"
	"path/filepath"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/front/api"
	"github.com/shorthop/shorthop/internal/front/https"
	"github.com/shorthop/shorthop/internal/front/redirect"
	"github.com/shorthop/shorthop/internal/front/reqbody"
	"github.com/shorthop/shorthop/internal/front/server"
	"github.com/shorthop/shorthop/internal/front/shlink"
	"github.com/shorthop/shorthop/internal/front/web"
	"github.com/shorthop/shorthop/internal/front/wellknown"
	"github.com/shorthop/shorthop/internal/front/yourls"
	"github.com/shorthop/shorthop/internal/share"
	"github.com/shorthop/shorthop/internal/transfer"
	"github.com/shorthop/shorthop/internal/webhook"
	"github.com/shorthop/shorthop/internal/yourlsauth"
)

// openFronts sets up the listener with the handlers of this node's roles. Every node answers health checks.
func (n *Node) openFronts(ctx context.Context) error {
	config := server.Config{
		BasePath:       n.domains.Base().Path,
		TrustedProxies: n.settings.TrustedProxies,
		ClientIPHeader: n.settings.ClientIPHeader,
		HSTS:           time.Duration(n.settings.HSTS),
		Root:           redirect.Root{Domains: n.domains, Blocklist: n.blocklist},
		WellKnown:      wellknown.New(n.domains, n.log),
		Shedder:        n.shedder,
		ShutdownDelay:  time.Duration(n.settings.ShutdownDelay),
	}
	if n.settings.has(RoleRedirect) {
		if err := n.addRedirects(&config); err != nil {
			return err
		}
	}
	if n.settings.has(RoleAPI) {
		if err := n.addManagement(ctx, &config); err != nil {
			return err
		}
	}
	n.server = server.New(config, n.log)
	if n.secure.hopListener != nil {
		n.secure.hop = https.NewHop(config, n.domains, n.log)
	}
	n.tasks.add(support, n.shedder.Run)
	n.telemetry.Watch(n.shedder.Collect)
	n.telemetry.Watch(n.server.Collect)
	return nil
}

func (n *Node) addRedirects(config *server.Config) error {
	classifier, locator, err := n.openClassifierAndLocator()
	if err != nil {
		return err
	}
	n.tasks.add(support, classifier.Networks.Run)
	n.telemetry.Watch(classifier.Networks.Collect)
	recorder, err := click.NewRecorder(click.RecorderConfig{
		Sink:       n.stream,
		Records:    n.store.recordsWithFallback(),
		SpoolDir:   filepath.Join(n.settings.DataDir, "spool"),
		Classifier: classifier,
		Locator:    locator,
	}, n.log)
	if err != nil {
		return blame("--data-dir", err)
	}
	n.tasks.add(recording, recorder.Run)
	n.telemetry.Watch(recorder.Collect)

	config.Redirector = redirect.New(redirect.Config{
		Resolver:      n.resolver,
		Domains:       n.domains,
		Spender:       n.links,
		Recorder:      recorder,
		Classifier:    classifier,
		Locator:       locator,
		Limiter:       n.limiter,
		Shedder:       n.shedder,
		Blocklist:     n.blocklist,
		Offerer:       web.Offers{Auth: n.users, Domains: n.domains},
		MissRate:      n.settings.MissRate,
		CountryHeader: n.settings.CountryHeader,
		BrowserCache:  time.Duration(n.settings.BrowserCache),
		CDNCache:      time.Duration(n.settings.CDNCache),
		CacheTag:      n.cacheTag,
		Observe:       n.telemetry.ObserveRedirect,
		Tracer:        n.telemetry.Tracer(),
	}, n.log)
	return nil
}

func (n *Node) addManagement(ctx context.Context, config *server.Config) error {
	singleSignOn, err := n.openSSO()
	if err != nil {
		return err
	}
	domains := domain.NewService(n.domains, n.store.records, n.links)
	shares := share.NewService(share.Config{
		Records: n.store.records, Auth: n.users, Links: n.links, Domains: n.domains, Insight: n.insight, Limiter: n.limiter,
	})
	transfers := transfer.NewService(transfer.Config{
		Links: n.links, Domains: domains, Auth: n.users, Counter: n.insight, TempDir: n.settings.DataDir,
		Clicks: n.importSink(ctx), Cities: n.settings.GeoIPCities,
	})
	tokens := yourlsauth.NewService(n.store.records, n.users, n.limiter)
	webhooks := webhook.NewService(webhook.Config{Records: n.store.records, Links: n.links, Limiter: n.limiter, Allowed: n.settings.WebhookAllow})
	bodies := reqbody.NewBudget(n.limiter)

	routes := api.New(api.Config{
		CORSOrigins: n.settings.CORSOrigins,
		Auth:        n.users, Links: n.links, Domains: domains, Insight: n.insight, Shares: shares, Abuse: n.abuse, Transfer: transfers, Bodies: bodies,
		History: n.history, Webhooks: webhooks,
	}, n.log)
	pages, err := web.New(web.Config{
		Auth: n.users, Links: n.links, Domains: domains, Insight: n.insight, Shares: shares, Abuse: n.abuse, Transfer: transfers, Bodies: bodies,
		History: n.history, Webhooks: webhooks, Tokens: tokens, SSO: singleSignOn, OpenAPI: routes.OpenAPI,
		Places: web.Places{Countries: n.settings.GeoIPDB+n.settings.CountryHeader != "", Cities: n.settings.GeoIPDB != ""},
	}, n.log)
	if err != nil {
		return err
	}
	protocol := yourls.New(yourls.Config{
		Links: n.links, Domains: n.domains, Insight: n.insight, Tokens: tokens, Limiter: n.limiter, Bodies: bodies,
	}, n.log)
	config.API = n.telemetry.Middleware("api", routes)
	config.Web = n.telemetry.Middleware("web", pages)
	config.YOURLS = n.telemetry.Middleware("yourls", protocol)
	if n.settings.ShlinkAPI {
		config.Shlink = n.telemetry.Middleware("shlink", shlink.New(shlink.Config{
			Auth: n.users, Links: n.links, Domains: domains, Insight: n.insight, Shares: shares, Bodies: bodies,
		}, n.log))
	}
	return n.welcomeAdmin(guard.Background(ctx))
}

// welcomeAdmin makes the admin at the first start. It must be the last step that can fail,
// since a key that is made here is shown only by a start that succeeds.
func (n *Node) welcomeAdmin(ctx context.Context) (err error) {
	n.Welcome.HasAPI = true
	if n.Welcome.AdminKey, err = n.users.Bootstrap(ctx, n.settings.AdminKey); err != nil {
		return blame("setting up the admin", err)
	}
	if token, err := n.users.SetupToken(ctx); err != nil {
		n.log.WarnContext(ctx, "could not make the link that sets the admin's password", "error", err)
	} else if token != "" {
		n.Welcome.PasswordURL = auth.PasswordURL(n.domains.Base().String(), token)
	}
	return nil
}
