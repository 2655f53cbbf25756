// Package server is the public listener. It finds out who is asking, hands visits to the
// redirector as they are, and hands everything else to ordinary net/http handlers.
//
// Those handlers see paths without the base path, and the client's own address in RemoteAddr.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/metric"
)

// MaxHeaderBytes bounds the request line and headers together.
const MaxHeaderBytes = 32 << 10

const (
	headerTimeout = 10 * time.Second
	stallTimeout  = 30 * time.Second // the longest that a body may stand still, either way
	// Longer than balancers keep an idle connection, so that it is they who close it.
	idleTimeout = 11 * time.Minute
	// How long a drain leaves idle connections open, for requests that are already on the wire.
	drainGrace = 500 * time.Millisecond
)

// Config says what a [Server] serves. The routes of a nil handler answer 404.
type Config struct {
	BasePath       string  // the escaped path of the base URL, such as "/s"
	TrustedProxies Proxies // whose forwarding headers count
	ClientIPHeader string  // X-Forwarded-For if empty

	HSTS time.Duration // the max-age of Strict-Transport-Security on every answer; no header if zero

	Redirector Redirector
	Root       Root         // asked about / before Web is; the Redirector if nil
	API        http.Handler // /api/
	Web        http.Handler // / and /-/
	YOURLS     http.Handler // /yourls-api.php
	WellKnown  http.Handler // /.well-known/
	Shlink     http.Handler // below /rest/; if nil, those paths are visits

	// Shedder admits the requests for those handlers as management. If nil, only their number is capped.
	Shedder *limit.Shedder

	ShutdownDelay   time.Duration // how long to keep serving, not ready, before draining
	DrainTimeout    time.Duration // how long a drain waits for requests; 30 s if zero
	MaxConns        int           // 16,384 if zero
	MaxConnsPerPeer int           // for a public peer that is not a trusted proxy; 1,024 if zero
}

// Redirector answers visits. It must copy whatever it keeps of a request.
type Redirector interface {
	// Serve answers a request for a path that the server does not own.
	Serve(ctx *fasthttp.RequestCtx, visit Visit)
	Root
}

// Root redirects a domain's bare address.
type Root interface {
	// ServeRoot answers a request for "/" if its domain has a target for that, and reports whether it did.
	ServeRoot(ctx *fasthttp.RequestCtx) bool
}

// Visit is what the server has worked out about a request.
type Visit struct {
	Path   []byte // as it was sent, from after the base path and its slash
	Query  []byte // as it was sent, without the "?"
	Client Client
}

// Server serves HTTP/1.1 on one or more listeners.
type Server struct {
	config Config
	log    *slog.Logger
	robots string
	hsts   string // the value of Strict-Transport-Security, or ""
	conns  connCounts

	// requests is the parent of every handler's context. It ends when a drain runs out of time.
	requests context.Context
	abandon  context.CancelCauseFunc

	draining    atomic.Bool
	warnedProxy atomic.Bool
	badRequests atomic.Uint64
	panics      atomic.Uint64
}

// New returns a server that is ready as soon as it serves.
func New(config Config, log *slog.Logger) *Server {
	config.BasePath = strings.TrimRight(config.BasePath, "/")
	config.ClientIPHeader = cmp.Or(config.ClientIPHeader, fasthttp.HeaderXForwardedFor)
	config.DrainTimeout = cmp.Or(config.DrainTimeout, 30*time.Second)
	if config.Root == nil {
		config.Root = config.Redirector
	}
	if config.Shedder == nil {
		config.Shedder = limit.NewShedder()
	}
	s := &Server{
		config: config,
		log:    log,
		robots: fmt.Sprintf("User-agent: *\nDisallow: %[1]s/api/\nDisallow: %[1]s/-/\n", config.BasePath),
		conns: connCounts{
			max:        cmp.Or(config.MaxConns, 16384),
			maxPerPeer: cmp.Or(config.MaxConnsPerPeer, 1024),
			byPeer:     map[netip.Prefix]int{},
		},
	}
	if config.HSTS > 0 {
		s.hsts = fmt.Sprintf("max-age=%d", int64(config.HSTS.Seconds()))
	}
	s.requests, s.abandon = context.WithCancelCause(context.Background())
	return s
}

// Serve answers requests on ln until ctx ends. Then it turns not ready, serves on for the
// shutdown delay, closes ln, and returns when every request has been answered.
// A TLS listener must not offer HTTP/2.
func (s *Server) Serve(ctx context.Context, ln net.Listener) error {
	engine := s.newEngine()
	guarded := newListener(ln, s)
	served := make(chan error, 1)
	go func() { served <- engine.Serve(guarded) }()

	select {
	case err := <-served:
		return errors.Join(errors.New("the listener closed by itself"), err, s.drain(ctx, engine))
	case <-ctx.Done():
	}
	s.draining.Store(true)
	time.Sleep(s.config.ShutdownDelay)
	closeErr := guarded.Close()
	return errors.Join(closeErr, <-served, s.drain(ctx, engine))
}

// drain first lets busy connections end by themselves, which they do because each answer
// now says "Connection: close". Cutting one between two requests could fail the second.
func (s *Server) drain(ctx context.Context, engine *fasthttp.Server) error {
	for start := time.Now(); s.conns.count() > 0 && time.Since(start) < drainGrace; {
		time.Sleep(drainGrace / 50)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.config.DrainTimeout)
	defer cancel()
	if err := engine.ShutdownWithContext(ctx); err != nil {
		s.abandon(errStopping)
		return fmt.Errorf("requests were still running after %s: %w", s.config.DrainTimeout, err)
	}
	return nil
}

// Collect reports on the listener.
func (s *Server) Collect(report metric.Report) {
	report.Gauge("connections", "Open client connections.", float64(s.conns.count()))
	report.Counter("connections_refused_total", "Connections closed because of a cap.", float64(s.conns.refused.Load()))
	report.Counter("bad_requests_total", "Requests that were malformed, oversized or too slow.", float64(s.badRequests.Load()))
	report.Counter("panics_total", "Requests whose handler panicked.", float64(s.panics.Load()))
}

func (s *Server) newEngine() *fasthttp.Server {
	return &fasthttp.Server{
		Handler:                      s.handle,
		ErrorHandler:                 s.refuse,
		HeaderReceived:               hurryOversized,
		Logger:                       silence{},
		ReadBufferSize:               MaxHeaderBytes,
		ReadTimeout:                  headerTimeout,
		IdleTimeout:                  idleTimeout,
		LazyRequestTime:              true,
		StreamRequestBody:            true,
		DisablePreParseMultipartForm: true,
		NoDefaultServerHeader:        true,
		NoDefaultContentType:         true,
		SecureErrorLogMessage:        true,
	}
}

// silence drops fasthttp's log lines, which name the client's address.
type silence struct{}

func (silence) Printf(string, ...any) {}

func (s *Server) handle(ctx *fasthttp.RequestCtx) {
	defer func() {
		if cause := recover(); cause != nil {
			s.reportPanic(cause)
			answerPanic(ctx)
		}
		if s.hsts != "" {
			ctx.Response.Header.Set(fasthttp.HeaderStrictTransportSecurity, s.hsts)
		}
		if s.draining.Load() {
			ctx.SetConnectionClose()
		}
	}()
	connOf(ctx).markUnread(hasBody(ctx))
	if tooManyHeaders(&ctx.Request.Header) {
		s.badRequests.Add(1)
		ctx.SetConnectionClose() // or it would keep them in memory for as long as it is open
		answer(ctx, http.StatusRequestHeaderFieldsTooLarge, fmt.Sprintf("This request has over %d headers.", maxFields))
		return
	}
	s.route(ctx)
}

// hurryOversized keeps fasthttp from waiting for the body of a request that will be refused for its headers.
func hurryOversized(header *fasthttp.RequestHeader) (config fasthttp.RequestConfig) {
	if tooManyHeaders(header) {
		config.ReadTimeout = time.Nanosecond
	}
	return config
}
