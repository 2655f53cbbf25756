package redirect

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"
	"unsafe"

	"github.com/valyala/fasthttp"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/front/server"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/clicklimit"
	"github.com/shorthop/shorthop/internal/resolve"
)

// answer serves a visit whose link has been found and has started.
func (h *Handler) answer(ctx context.Context, v *visit, m match) {
	switch e := m.entry; {
	case e.TakenDown(), h.config.Blocklist != nil && e.Target != "" && e.Blocked(h.config.Blocklist):
		h.pages.stopped(v.http)
	case e.Gone(v.now), e.UsedUp() && !mayRepeat(v, m):
		h.ended(v, m)
	case m.preview:
		h.pages.preview(v.http, e, h.config.Domains)
	case e.Full == nil:
		h.redirect(v, e, e.Target)
		h.count(v, m, "")
	default:
		h.route(ctx, v, m)
	}
}

// route serves a link that is not plain.
func (h *Handler) route(ctx context.Context, v *visit, m match) {
	l := m.entry.Full
	target, variant := l.URL, ""
	if len(l.Rules) > 0 {
		target, variant = l.Route(h.describe(v, l))
	}
	switch forwarded, ok := l.Forward(target, m.rest, string(v.Query)); {
	case !ok:
		h.notFound(v)
	// Only the stored targets have been checked so far. With the visitor's path or query, one can become a blocked URL.
	case forwarded != target && h.config.Blocklist != nil && h.config.Blocklist.Blocked(forwarded):
		h.pages.stopped(v.http)
	case h.wantsCard(v, l):
		h.sendCard(v, l)
		if !gated(l) { // as its redirect would have been
			h.count(v, m, variant)
		}
	default:
		admission := h.passGates(ctx, v, m)
		if admission != clicklimit.Refused {
			h.redirect(v, m.entry, forwarded)
		}
		if admission == clicklimit.Admitted {
			h.count(v, m, variant)
		}
	}
}

func (h *Handler) describe(v *visit, l *link.Link) link.Visitor {
	header := &v.http.Request.Header
	agent := h.config.Classifier.Classify(header.UserAgent())
	visitor := link.Visitor{
		Country: h.config.Locator.Country(h.country(v), v.Client.Addr),
		System:  agent.System, Device: agent.Device, Browser: agent.Browser,
		AcceptLanguage: string(header.Peek(fasthttp.HeaderAcceptLanguage)),
		Addr:           v.Client.Addr, UserAgent: string(header.UserAgent()),
		Query: string(v.Query), At: v.now,
	}
	if l.AsksForCity() {
		visitor.City = h.config.Locator.City(v.Client.Addr, visitor.Country)
	}
	return visitor
}

func (h *Handler) redirect(v *visit, e *resolve.Entry, target string) {
	if v.http.IsPost() {
		// Even if the link no longer asks for a password: a 307 would pass the form on to the target.
		send(v.http, http.StatusSeeOther, target, server.NoStore)
	} else {
		h.caching.send(v.http, e, target, v.now)
	}
}

func (h *Handler) count(v *visit, m match, variant string) {
	if v.http.IsHead() {
		return
	}
	header := &v.http.Request.Header
	h.config.Recorder.Record(click.Visit{
		Link: m.entry.Key, Team: m.entry.Team, Variant: variant, Addr: v.Client.Addr, Scanned: m.scanned,
		UserAgent: header.UserAgent(), Referrer: header.Referer(), Country: h.country(v), Prefetch: isPrefetch(header),
	})
}

func (h *Handler) country(v *visit) []byte {
	if len(h.countryHeader) == 0 || !v.Client.Proxied {
		return nil
	}
	return v.http.Request.Header.PeekCanonical(h.countryHeader)
}

// isPrefetch reports whether a browser is asking ahead of any click.
func isPrefetch(header *fasthttp.RequestHeader) bool {
	says := func(name, value string) bool {
		return bytes.HasPrefix(header.PeekCanonical(unsafeBytes(name)), unsafeBytes(value))
	}
	return says("Sec-Purpose", "prefetch") || says("Purpose", "prefetch") || says("X-Moz", "prefetch") || says("X-Purpose", "preview")
}

func (h *Handler) notFound(v *visit) {
	if !h.sendElsewhere(v.http, v.domain.NotFoundURL) {
		h.pages.notice(v.http, http.StatusNotFound)
	}
}

// fail answers 429 for a limit, and 503 for anything else: a failure says nothing about the link.
func (h *Handler) fail(ctx context.Context, v *visit, err error) {
	if errors.Is(err, limit.ErrOverloaded) {
		shed(v.http)
		return
	}
	problem, status := fault.From(err), http.StatusServiceUnavailable
	switch problem.Kind {
	case fault.RateLimited:
		status = http.StatusTooManyRequests
	case fault.Unavailable: // the breaker logs an outage once
	default:
		h.log.ErrorContext(ctx, "cannot answer a visit", "error", err)
	}
	retryAfter(v.http, problem.RetryAfter)
	h.pages.notice(v.http, status)
}

// shed answers with a line and not a page, since an overloaded node spends most of its time on this.
func shed(ctx *fasthttp.RequestCtx) {
	ctx.SetStatusCode(http.StatusServiceUnavailable)
	ctx.SetContentType("text/plain")
	setHeader(ctx, fasthttp.HeaderCacheControl, server.NoStore)
	setHeader(ctx, fasthttp.HeaderRetryAfter, "1")
	ctx.Response.SetBodyRaw(unsafeBytes("This link cannot be opened just now. Try again in a moment.\n"))
}

func retryAfter(ctx *fasthttp.RequestCtx, wait time.Duration) {
	setHeader(ctx, fasthttp.HeaderRetryAfter, strconv.Itoa(fault.RetrySeconds(wait)))
}

// send writes a redirect. It has no body, since bytes sent are most of what a shortener pays for.
func send(ctx *fasthttp.RequestCtx, status int, target, cacheControl string) {
	ctx.SetStatusCode(status)
	setHeader(ctx, fasthttp.HeaderLocation, target)
	setHeader(ctx, fasthttp.HeaderCacheControl, cacheControl)
}

// setHeader takes a name in its canonical case, and so spares the work of putting it there.
func setHeader(ctx *fasthttp.RequestCtx, name, value string) {
	ctx.Response.Header.SetCanonical(unsafeBytes(name), unsafeBytes(value))
}

// unsafeBytes returns the bytes of s, uncopied, for a function that only reads them.
func unsafeBytes(s string) []byte {
	return unsafe.Slice(unsafe.StringData(s), len(s)) //nolint:gosec // see above
}
