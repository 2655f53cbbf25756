// Package shlink serves Shlink's REST API, so that its clients work by changing only the address and the key.
// It only translates: rules and permissions are the services'.
package shlink

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/shorthop/shorthop/internal/audit"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/front/reqbody"
	"github.com/shorthop/shorthop/internal/front/server"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/share"
	"github.com/shorthop/shorthop/internal/shlink"
)

var (
	errNoKey    = fault.New(fault.Unauthenticated, "missing_authentication", "Send a Shorthop API key in the header %s.", shlink.KeyHeader)
	errBadQuery = fault.New(fault.Invalid, "malformed_query", "The query cannot be read. Percent-encode each value.")
	errBadBody  = fault.New(fault.Invalid, "malformed_json", "The body must be one JSON object.")
)

// Config is what a [Handler] works with. All of it is required.
type Config struct {
	Auth    *auth.Service
	Links   *link.Service
	Domains *domain.Service
	Insight *insight.Service
	Shares  *share.Service
	Bodies  *reqbody.Budget
}

// Handler answers the paths under /rest/, which it expects without the base path.
type Handler struct {
	Config
	log *slog.Logger
}

// New returns a Handler.
func New(config Config, log *slog.Logger) *Handler { return &Handler{config, log} }

// call is one request.
type call struct {
	actor  auth.Actor
	name   string // the code, tag or domain in the path
	query  url.Values
	header http.Header
	body   []byte
	slug   string // the alias that a create asks for, which an error must name

	needsRoom bool // memory for its answer has yet to be reserved in the budget
}

// object is an answer that only wraps others.
type object map[string]any

// plainText is an answer that is not JSON.
type plainText string

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", server.NoStore)
	header.Set("X-Content-Type-Options", "nosniff")
	// Shlink's web client is a page on another origin. No cookie counts here, so a page can do only what its key allows.
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Access-Control-Expose-Headers", "Retry-After")
	if r.Method == http.MethodOptions {
		header.Set("Access-Control-Allow-Methods", strings.Join(methods, ", "))
		header.Set("Access-Control-Allow-Headers", "Content-Type, "+shlink.KeyHeader)
		header.Set("Access-Control-Max-Age", "3600")
		w.WriteHeader(http.StatusNoContent)
		return
	}
	// A change that was made must not be answered as a failure, so only a read waits for room.
	c := &call{header: r.Header, needsRoom: r.Method == http.MethodGet}
	answer, err := h.answer(w, r, c)
	if err == nil {
		err = h.send(r.Context(), w, c, answer)
	}
	if err != nil {
		h.refuse(r.Context(), w, c, err)
	}
}

func (h *Handler) answer(w http.ResponseWriter, r *http.Request, c *call) (any, error) {
	route, err := findRoute(w, r, c)
	if err != nil {
		return nil, err
	}
	// PHP takes a semicolon as text, so clients leave it bare, which Go would refuse.
	if c.query, err = url.ParseQuery(strings.ReplaceAll(r.URL.RawQuery, ";", "%3B")); err != nil {
		return nil, errBadQuery
	}
	if err := h.admit(r, c, route.audience); err != nil {
		return nil, err
	}
	if r.Method != http.MethodGet && r.Method != http.MethodDelete {
		body, err := h.Bodies.Read(r, c.actor, reqbody.JSON)
		if err != nil {
			return nil, err
		}
		defer body.Close()
		c.body = body.Bytes
	}
	return route.serve(h, audit.By(r.Context(), c.actor.User), c)
}

// admit finds out who is asking and whether they are in the audience, before any of the body is read.
func (h *Handler) admit(r *http.Request, c *call, audience audience) (err error) {
	key := r.Header.Get(shlink.KeyHeader)
	if audience == creatorsByQuery {
		key = cmp.Or(key, c.query.Get("apiKey"))
	}
	switch {
	case audience == anyone:
		return nil
	case key == "":
		return errNoKey
	}
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // the server has set it
	if c.actor, err = h.Auth.Authenticate(r.Context(), key, peer.Addr()); err != nil {
		return err
	}
	switch audience {
	case writers:
		return c.actor.MayChange()
	case admins:
		return c.actor.MayAdminister()
	case creators, creatorsByQuery:
		return h.Links.MayCreate(r.Context(), c.actor)
	}
	return nil
}

// decode reads the body. Like Shlink, it passes over fields that it does not know.
func (c *call) decode(into any) error {
	err := json.Unmarshal(c.body, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		field := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]
		return fault.Field(field, "The field %s cannot be that %.40s.", field, wrong.Value)
	}
	if err != nil {
		return errBadBody
	}
	return nil
}

// makeRoom reserves memory in the budget for a long page before that is read, so that a request holds no page while it waits.
func (h *Handler) makeRoom(ctx context.Context, c *call, items, bytesEach int) error {
	const shortPage = 100
	if items <= shortPage {
		return nil
	}
	c.needsRoom = false
	return h.Bodies.Hold(ctx, c.actor, items*bytesEach)
}

// send writes nothing if it returns an error.
func (h *Handler) send(ctx context.Context, w http.ResponseWriter, c *call, answer any) error {
	contentType := "application/json"
	var body bytes.Buffer
	switch answer := answer.(type) {
	case nil:
		w.WriteHeader(http.StatusNoContent)
		return nil
	case plainText:
		contentType = "text/plain; charset=utf-8"
		body.WriteString(string(answer))
	default:
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false) // which would make each "&" of a target six bytes
		if err := encoder.Encode(answer); err != nil {
			return err
		}
	}
	if c.needsRoom {
		if err := h.Bodies.Hold(ctx, c.actor, body.Len()); err != nil {
			return err
		}
	}
	w.Header().Set("Content-Type", contentType)
	_, _ = body.WriteTo(w) // if the client has left, there is nobody to tell
	return nil
}
