// Package api serves the JSON API. It only translates: rules and permissions are the services'.
package api

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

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
	"github.com/shorthop/shorthop/internal/transfer"
	"github.com/shorthop/shorthop/internal/webhook"
)

var errNoRoute = fault.New(fault.NotFound, "route_not_found",
	"The API has no such route; /api/openapi.json lists them. In a code, write a slash as %%2F.")

// Config holds the services behind the API. All of those are required.
type Config struct {
	Auth     *auth.Service
	Links    *link.Service
	Domains  *domain.Service
	Insight  *insight.Service
	Shares   *share.Service
	Webhooks *webhook.Service
	History  *history.Service
	Abuse    *abuse.Service
	Transfer *transfer.Service
	Bodies   *reqbody.Budget

	CORSOrigins Origins
}

// Handler answers the paths under /api/, which it expects without the base path.
type Handler struct {
	Config // not to be changed once in use

	log      *slog.Logger
	mux      *http.ServeMux
	huma     huma.API
	document func() []byte
}

// New returns a Handler.
func New(config Config, log *slog.Logger) *Handler {
	h := withRoutes(config, log)
	// Finishing the document changes the schemas that requests are checked against, so it gets routes of its own.
	h.document = sync.OnceValue(func() []byte { return withRoutes(config, log).finishDocument() })
	return h
}

func withRoutes(config Config, log *slog.Logger) *Handler {
	h := &Handler{Config: config, log: log, mux: http.NewServeMux()}
	format := huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: readJSON}
	h.huma = humago.New(h.mux, huma.Config{
		OpenAPI:                      newDocument(config.Domains.Base()),
		Formats:                      map[string]huma.Format{jsonType: format, "json": format},
		Transformers:                 []huma.Transformer{rewordValidation},
		RejectUnknownQueryParameters: true, // a misspelt ?domain= must not reach another link
	})
	h.createRoutes()
	h.listRoutes()
	h.linkRoutes()
	h.bulkRoutes()
	h.moveRoutes()
	h.tagRoutes()
	h.historyRoutes()
	h.statsRoutes()
	h.clickRoutes()
	h.shareRoutes()
	h.webhookRoutes()
	h.transferRoutes()
	h.visitRoutes()
	h.userRoutes()
	h.ssoRoutes()
	h.teamRoutes()
	h.memberRoutes()
	h.keyRoutes()
	h.invitationRoutes()
	h.passwordLinkRoutes()
	h.domainRoutes()
	h.blockRoutes()
	h.takedownRoutes()
	h.reportRoutes()
	h.minimalRoutes()

	h.mux.HandleFunc("GET /api/openapi.json", h.serveDocument)
	h.mux.HandleFunc(anyRoute, h.serveNoRoute)
	return h
}

// OpenAPI returns the API's description as JSON. Do not change it.
func (h *Handler) OpenAPI() []byte { return h.document() }

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", server.NoStore)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if h.serveCORS(w, r) {
		return
	}
	// The mux would redirect to the clean path, and lose the base path on the way.
	if escaped := r.URL.EscapedPath(); path.Clean(escaped) != escaped {
		h.writeError(r.Context(), w, errNoRoute)
		return
	}
	h.mux.ServeHTTP(w, r)
}

func (h *Handler) serveDocument(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", jsonType)
	_, _ = w.Write(h.document())
}

const anyRoute = "/"

func (h *Handler) serveNoRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := h.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != anyRoute {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		h.writeError(r.Context(), w, errNoRoute)
		return
	}
	methods := strings.Join(allowed, ", ")
	w.Header().Set("Allow", methods)
	writeProblem(w, newProblem(http.StatusMethodNotAllowed, "method_not_allowed", "This route takes only "+methods+"."))
}

func (h *Handler) writeError(ctx context.Context, w http.ResponseWriter, err error) {
	writeProblem(w, h.problem(ctx, err))
}

func writeProblem(w http.ResponseWriter, p *problem) {
	maps.Copy(w.Header(), p.GetHeaders())
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p)
}
