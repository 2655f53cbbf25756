package redirect

import (
	"context"
	"errors"
	"hash/crc32"
	"net/http"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/resolve"
)

// searchTimeout bounds a visit whose path has many readings, each of which is slow to rule out.
const searchTimeout = 3 * time.Second

var errSearchTimeout = fault.Down(errors.New("the lookups of a visit are taking too long"))

// How often, and how many times, a visit asks again for a miss token that other lookups are holding.
const (
	tokenRetryEvery = 25 * time.Millisecond
	tokenRetries    = 36
)

// A search finds the link for one visit. While the process cache has the answers, it is neither limited nor shed.
//
// Guessing codes is limited by address, in miss tokens. A search takes one before its first lookup, and gives it back unless
// the visit ends in a 404. If it only checked first and took the token afterwards, a thousand racing guesses could share one.
type search struct {
	h   *Handler
	v   *visit
	ctx context.Context

	deadline time.Time // for all of its lookups together

	span     trace.Span
	admitted bool   // by the shedder
	missKey  string // set while it holds a token
	err      error  // why no more lookups are made
	unsure   bool   // a reading could not be ruled out, so no later one may win
}

// search serves a visit that the exact, cached code did not.
func (h *Handler) search(v visit) {
	s := &search{h: h, v: &v, ctx: context.Background(), deadline: time.Now().Add(searchTimeout)}
	defer s.endSpan()
	m := s.find()
	v.now = h.config.Now()
	switch found := m.entry != nil && (m.entry.Started(v.now) || m.entry.Gone(v.now) || m.entry.UsedUp()); {
	case found:
		s.releaseToken(true)
		h.answer(s.ctx, &v, m)
	case s.err != nil:
		s.releaseToken(true)
		h.fail(s.ctx, &v, s.err)
	default:
		s.missed(m)
	}
}

func (s *search) find() match {
	defer func() {
		if s.admitted {
			s.h.config.Shedder.Done(limit.Lookup)
		}
	}()
	return s.match(string(s.v.Path))
}

// missed charges for an unknown code, even one that was remembered, or for a link that has not started.
func (s *search) missed(m match) {
	if wait := s.takeToken(); wait > 0 {
		s.h.fail(s.ctx, s.v, limit.Exceeded("unknown links", wait))
		return
	}
	s.releaseToken(false)
	if m.entry != nil || !s.h.offer(s.ctx, s.v) {
		s.h.notFound(s.v)
	}
}

func (s *search) exact(code string) *resolve.Entry {
	return s.lookUp(code, s.h.config.Resolver.Cached, s.h.config.Resolver.Load)
}

func (s *search) alias(code string) *resolve.Entry {
	return s.lookUp(code, s.h.config.Resolver.CachedAlias, s.h.config.Resolver.LoadAlias)
}

func (s *search) lookUp(
	code string,
	cached func(ref.Link, time.Time) (*resolve.Entry, resolve.Presence),
	load func(context.Context, ref.Link) (*resolve.Entry, error),
) *resolve.Entry {
	if s.unsure || !link.Storable(code) {
		return nil
	}
	key := ref.Link{Domain: s.v.domain.ID, Code: code}
	e, presence := cached(key, s.v.now)
	if presence == resolve.Fresh || presence == resolve.Unknown {
		return e
	}
	// A stale link is still a cached one, which is neither limited nor shed.
	if presence == resolve.Stale || s.admit() {
		e, err := s.load(load, key)
		if err == nil || errors.Is(err, link.ErrNotFound) {
			return e
		}
		s.err = err
	}
	// The lookup failed, so this reading may be a link, and a later one must not win. The exception is a code that
	// had no link when it was last read. Otherwise "menu/" would keep visitors from the cached "menu" during an outage.
	s.unsure = presence != resolve.WasUnknown
	return nil
}

// load makes a lookup if it is sure to end by the deadline, and so needs no timer for that.
func (s *search) load(load func(context.Context, ref.Link) (*resolve.Entry, error), key ref.Link) (*resolve.Entry, error) {
	if time.Until(s.deadline) < resolve.WaitTimeout {
		return nil, errSearchTimeout
	}
	s.startSpan()
	return load(s.ctx, key)
}

// admit reports whether the visit may ask the backends.
func (s *search) admit() bool {
	if s.admitted || s.err != nil {
		return s.err == nil
	}
	wait := s.takeToken()
	// When many people behind one address open a new link at once, their lookups hold all its tokens.
	// Those are about to be given back, so the visit waits for one.
	for try := 0; wait > 0 && try < tokenRetries && s.holding().Load() > 0; try++ {
		time.Sleep(tokenRetryEvery)
		wait = s.takeToken()
	}
	if wait > 0 {
		s.err = limit.Exceeded("unknown links", wait)
	} else if s.admitted = s.h.config.Shedder.Admit(limit.Lookup); !s.admitted {
		s.err = limit.ErrOverloaded
	}
	return s.err == nil
}

// takeToken returns 0 if the search now holds a miss token or needs none, and otherwise the wait for one.
func (s *search) takeToken() time.Duration {
	if s.missKey != "" || s.v.Client.Exempt || s.h.config.MissRate.Off() {
		return 0
	}
	key := link.MissKey(s.v.Client.Addr)
	wait := s.h.config.Limiter.Take(s.ctx, key, s.h.config.MissRate, 1)
	if wait == 0 {
		s.missKey = key
		s.holding().Add(1)
	}
	return wait
}

func (s *search) releaseToken(refund bool) {
	if s.missKey == "" {
		return
	}
	if refund {
		s.h.config.Limiter.Refund(s.ctx, s.missKey, s.h.config.MissRate, 1)
	}
	s.holding().Add(-1)
}

func (s *search) holding() *atomic.Int32 {
	return &s.h.holding[crc32.ChecksumIEEE(unsafeBytes(link.MissKey(s.v.Client.Addr)))%uint32(len(s.h.holding))]
}

func (s *search) startSpan() {
	if s.span != nil || s.h.config.Tracer == nil {
		return
	}
	parent := propagation.MapCarrier{"traceparent": string(s.v.http.Request.Header.Peek("Traceparent"))}
	s.ctx, s.span = s.h.config.Tracer.Start(propagation.TraceContext{}.Extract(s.ctx, parent),
		string(s.v.http.Method())+" /{code}", trace.WithSpanKind(trace.SpanKindServer))
}

func (s *search) endSpan() {
	if s.span == nil {
		return
	}
	status := s.v.http.Response.StatusCode()
	s.span.SetAttributes(attribute.Int("http.response.status_code", status))
	if status >= http.StatusInternalServerError {
		s.span.SetStatus(codes.Error, http.StatusText(status))
	}
	s.span.End()
}
