// Package web is the web app: pages rendered on the server over the same services as the API.
// The services hold the rules and permissions; a handler reads a form, calls one, and picks a page.
package web

import (
	"log/slog"
	"net/http"
	"net/url"
	"path"
	"runtime"
	"sync"

	"github.com/klauspost/compress/gzhttp"

	"github.com/shorthop/shorthop/internal/abuse"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/front/reqbody"
	"github.com/shorthop/shorthop/internal/front/server"
	"github.com/shorthop/shorthop/internal/history"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/share"
	"github.com/shorthop/shorthop/internal/sso"
	"github.com/shorthop/shorthop/internal/transfer"
	"github.com/shorthop/shorthop/internal/webhook"
	"github.com/shorthop/shorthop/internal/yourlsauth"
)

// Nothing inline runs or styles, and nothing comes from another host. QR codes are data: images.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

var (
	errNoPage    = fault.New(fault.NotFound, "not_found", "There is no page at this address.")
	errCrossSite = fault.New(fault.Forbidden, "cross_site", "This form was sent from another site, so it was ignored.")
)

// Config is what the app works with. The base URL comes from Domains.
type Config struct {
	Auth     *auth.Service
	Links    *link.Service
	Domains  *domain.Service
	Abuse    *abuse.Service
	Insight  *insight.Service
	Shares   *share.Service
	Webhooks *webhook.Service
	History  *history.Service
	Transfer *transfer.Service
	Tokens   *yourlsauth.Service
	SSO      *sso.Service // nil while single sign-on is off
	Bodies   *reqbody.Budget
	Places   Places
	OpenAPI  func() []byte // the API's document, as JSON
}

// App serves "/" and "/-/…". It expects paths without the base path, and the client's
// own address in RemoteAddr.
type App struct {
	Config
	log       *slog.Logger
	base      domain.BaseURL
	assets    assets
	pages     pages
	reference func() (reference, error)
	origins   *http.CrossOriginProtection
	handler   http.Handler
	rendering chan struct{} // holds a token for each template that is running
}

// New returns the app.
func New(config Config, log *slog.Logger) (*App, error) {
	a := &App{Config: config, log: log, base: config.Domains.Base(), assets: loadAssets(), origins: http.NewCrossOriginProtection()}
	a.rendering = make(chan struct{}, 4*runtime.GOMAXPROCS(0))
	// Behind a proxy that rewrites Host, the Origin header matches only the base URL.
	err := a.origins.AddTrustedOrigin(a.base.Scheme + "://" + a.base.Host)
	if err != nil {
		return nil, err
	}
	if a.pages, err = parsePages(a.templateFuncs()); err != nil {
		return nil, err
	}
	a.reference = sync.OnceValues(func() (reference, error) { return parseReference(config.OpenAPI()) })

	mux := http.NewServeMux()
	for _, route := range a.routes() {
		mux.Handle(route.pattern, a.serve(route))
	}
	a.handler = gzhttp.GzipHandler(mux)
	return a, nil
}

func (a *App) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin") // some addresses hold one-time tokens
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", server.NoStore)
	// The mux would redirect these to a tidier path, and lose the base path on the way.
	switch here := r.URL.EscapedPath(); {
	case here == "/-":
		http.Redirect(w, r, a.base.Path+homePath, http.StatusSeeOther)
	case here != "/-/" && here != path.Clean(here):
		a.serve(noRoute())(w, r)
	default:
		a.handler.ServeHTTP(w, r)
	}
}

// address returns path with a query of name and value pairs. Empty values are left out.
func address(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}
