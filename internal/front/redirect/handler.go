// Package redirect answers visits to short links.
//
// A cached plain link is the hottest path in the program. From [Handler.Serve] to its
// response it allocates nothing, and waits for nothing but the click buffer's lock.
package redirect

import (
	"bytes"
	"context"
	"log/slog"
	"net/http"
	"net/textproto"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/valyala/fasthttp"
	"go.opentelemetry.io/otel/trace"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/front/server"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/clicklimit"
	"github.com/shorthop/shorthop/internal/resolve"
)

// Recorder counts visits without waiting, as [click.Recorder] does.
type Recorder interface{ Record(click.Visit) }

// Spender takes one of a link's MaxClicks, as [link.Service] does.
type Spender interface {
	SpendAttempt(ctx context.Context, l *link.Link, attempt clicklimit.Attempt) (clicklimit.Admission, error)
}

// Config is what a [Handler] works with. The first group is required.
type Config struct {
	Resolver   *resolve.Resolver
	Domains    *domain.Registry
	Spender    Spender
	Recorder   Recorder
	Classifier *click.Classifier
	Locator    *click.Locator
	Limiter    limit.Limiter
	Shedder    *limit.Shedder

	Blocklist     resolve.Blocklist
	Offerer       Offerer
	MissRate      limit.Rate // unknown codes per address
	CountryHeader string     // believed from a trusted proxy
	BrowserCache  time.Duration
	CDNCache      time.Duration
	CacheTag      bool // repeat Surrogate-Key under Cloudflare's name for it

	Observe func(status int, took time.Duration) // told of every visit
	Tracer  trace.Tracer                         // gets a span for each visit that the process cache cannot answer
	Now     func() time.Time                     // time.Now if nil
}

// Handler is the [server.Redirector].
type Handler struct {
	Root
	config        Config
	log           *slog.Logger
	countryHeader []byte
	caching       caching
	pages         *pages
	// holding counts, by a hash of the address, the miss tokens that lookups under way may yet give back.
	holding [1024]atomic.Int32
}

// New returns a Handler.
func New(config Config, log *slog.Logger) *Handler {
	if config.Now == nil {
		config.Now = time.Now
	}
	return &Handler{
		Root:          Root{config.Domains, config.Blocklist},
		config:        config,
		log:           log,
		countryHeader: []byte(textproto.CanonicalMIMEHeaderKey(config.CountryHeader)),
		caching:       newCaching(config.BrowserCache, config.CDNCache, config.CacheTag),
		pages:         newPages(config.Domains),
	}
}

// A visit is one request on its way through the handler.
type visit struct {
	server.Visit
	http   *fasthttp.RequestCtx
	domain *domain.Domain
	now    time.Time
}

// Serve answers a request for a code.
func (h *Handler) Serve(ctx *fasthttp.RequestCtx, request server.Visit) {
	began := h.config.Now()
	v := visit{Visit: request, http: ctx, domain: h.config.Domains.Serving(ctx.Request.Header.Host()), now: began}
	if !ctx.IsGet() && !ctx.IsHead() && !ctx.IsPost() {
		ctx.Response.Header.Set(fasthttp.HeaderAllow, "GET, HEAD, POST")
		h.pages.notice(ctx, http.StatusMethodNotAllowed)
	} else if e := h.cachedExactly(&v); e != nil {
		h.answer(context.Background(), &v, match{entry: e})
	} else {
		h.search(v)
	}
	if h.config.Observe != nil {
		h.config.Observe(ctx.Response.StatusCode(), time.Since(began))
	}
}

// cachedExactly returns the link whose code is the whole path, if it can be served at once.
func (h *Handler) cachedExactly(v *visit) *resolve.Entry {
	if bytes.IndexByte(v.Path, '%') >= 0 {
		return nil
	}
	code := unsafe.String(unsafe.SliceData(v.Path), len(v.Path)) //nolint:gosec // Cached keeps no reference
	e, presence := h.config.Resolver.Cached(ref.Link{Domain: v.domain.ID, Code: code}, v.now)
	if presence != resolve.Fresh || !e.Started(v.now) {
		return nil
	}
	return e
}
