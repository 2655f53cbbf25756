package server

import (
	"errors"
	"net"
	"net/http"
	"runtime/debug"

	"github.com/valyala/fasthttp"

	"github.com/shorthop/shorthop/internal/foundation/limit"
)

// answer sends one line of text.
func answer(ctx *fasthttp.RequestCtx, status int, line string) {
	ctx.SetStatusCode(status)
	ctx.SetContentType("text/plain; charset=utf-8")
	ctx.Response.Header.Set(fasthttp.HeaderCacheControl, NoStore)
	ctx.SetBodyString(line + "\n")
}

func notFound(ctx *fasthttp.RequestCtx) {
	answer(ctx, http.StatusNotFound, "Nothing is served at this path.")
}

func answerOverloaded(ctx *fasthttp.RequestCtx) {
	ctx.SetStatusCode(http.StatusServiceUnavailable)
	ctx.SetContentType("application/problem+json")
	ctx.Response.Header.Set(fasthttp.HeaderRetryAfter, "1")
	ctx.SetBodyString(limit.OverloadedProblem)
}

// refuse answers a request that could not be read.
func (s *Server) refuse(ctx *fasthttp.RequestCtx, err error) {
	s.badRequests.Add(1)
	connOf(ctx).markUnread(true)
	if _, ok := errors.AsType[*fasthttp.ErrSmallBuffer](err); ok {
		answer(ctx, http.StatusRequestHeaderFieldsTooLarge, "The address and headers of this request are over 32 KB. Shorten it, or clear this site's cookies.")
	} else if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		answer(ctx, http.StatusRequestTimeout, "The request took too long to arrive. Try again.")
	} else {
		answer(ctx, http.StatusBadRequest, "This is not a valid HTTP/1.1 request.")
	}
}

func (s *Server) reportPanic(cause any) {
	if err, ok := cause.(error); ok && errors.Is(err, http.ErrAbortHandler) {
		return
	}
	s.panics.Add(1)
	s.log.Error("a request handler panicked", "panic", cause, "stack", string(debug.Stack()))
}

func answerPanic(ctx *fasthttp.RequestCtx) {
	ctx.Response.Reset()
	ctx.SetConnectionClose()
	answer(ctx, http.StatusInternalServerError, "Something went wrong on the server. Its log has the cause.")
}
