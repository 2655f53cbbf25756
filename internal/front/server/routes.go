package server

import (
	"bytes"
	"net/http"
	"strings"
	"unsafe"

	"github.com/valyala/fasthttp"
)

// owner is the part of the program that answers a path.
type owner uint8

const (
	ownerRedirector owner = iota
	ownerRoot
	ownerAPI
	ownerWeb
	ownerYOURLS
	ownerWellKnown
	ownerHealth
	ownerReadiness
	ownerRobots
	ownerFavicon
)

// ShlinkPath is the start of Shlink's routes. The server does not own it, since a link can be called "rest".
const ShlinkPath = "/rest/"

// Owns reports whether path, which starts with a slash and lacks the base path, is one of
// the server's own routes. No link can be visited there, so none may take it as a code.
func Owns(path string) bool { return ownerOf(path) != ownerRedirector }

func ownerOf(path string) owner {
	switch path {
	case "", "/":
		return ownerRoot
	case "/-/healthz":
		return ownerHealth
	case "/-/readyz":
		return ownerReadiness
	case "/robots.txt":
		return ownerRobots
	case "/favicon.ico":
		return ownerFavicon
	case "/yourls-api.php":
		return ownerYOURLS
	}
	switch first, _, _ := strings.Cut(path[1:], "/"); first {
	case "api":
		return ownerAPI
	case "-":
		return ownerWeb
	case ".well-known":
		return ownerWellKnown
	}
	return ownerRedirector
}

// hostWide reports whether those who ask for this route look for it at the top of the host,
// knowing nothing of a base path.
func (o owner) hostWide() bool { return o >= ownerWellKnown }

func (s *Server) route(ctx *fasthttp.RequestCtx) {
	path, inside := s.cutBase(ctx.URI().PathOriginal())
	owner := ownerOf(unsafeString(path))
	if !inside && !owner.hostWide() {
		notFound(ctx)
		return
	}
	switch redirector := s.config.Redirector; owner {
	case ownerRedirector:
		if s.config.Shlink != nil && len(path) > len(ShlinkPath) && strings.HasPrefix(unsafeString(path), ShlinkPath) {
			s.bridge(ctx, s.config.Shlink, path)
			return
		}
		if redirector == nil {
			notFound(ctx)
			return
		}
		redirector.Serve(ctx, Visit{Path: path[1:], Query: ctx.URI().QueryString(), Client: s.clientOf(ctx)})
	case ownerRoot:
		if root := s.config.Root; root == nil || !root.ServeRoot(ctx) {
			s.bridge(ctx, s.config.Web, []byte("/"))
		}
	case ownerAPI:
		s.bridge(ctx, s.config.API, path)
	case ownerWeb:
		s.bridge(ctx, s.config.Web, path)
	case ownerYOURLS:
		s.bridge(ctx, s.config.YOURLS, path)
	case ownerWellKnown:
		s.bridge(ctx, s.config.WellKnown, path)
	case ownerHealth:
		answer(ctx, http.StatusOK, "ok")
	case ownerReadiness:
		s.answerReadiness(ctx)
	case ownerRobots:
		ctx.SetContentType("text/plain; charset=utf-8")
		ctx.SetBodyString(s.robots)
	case ownerFavicon:
		ctx.SetStatusCode(http.StatusNoContent)
		ctx.Response.Header.Set(fasthttp.HeaderCacheControl, "public, max-age=86400")
	}
}

// cutBase returns path without the base path, or path itself and false if it lies elsewhere.
func (s *Server) cutBase(path []byte) ([]byte, bool) {
	rest, found := bytes.CutPrefix(path, []byte(s.config.BasePath))
	if !found || len(rest) > 0 && rest[0] != '/' {
		return path, false
	}
	return rest, true
}

// answerReadiness ignores the stores: an outage there must not pull every warm node out of the balancer.
func (s *Server) answerReadiness(ctx *fasthttp.RequestCtx) {
	if s.draining.Load() {
		answer(ctx, http.StatusServiceUnavailable, "draining")
		return
	}
	answer(ctx, http.StatusOK, "ready")
}

// unsafeString reads b as a string without copying it. The result must not outlive the request.
func unsafeString(b []byte) string {
	return unsafe.String(unsafe.SliceData(b), len(b)) //nolint:gosec // see above
}
