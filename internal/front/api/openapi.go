package api

import (
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/domain"
)

const introduction = `Make, change and measure short links.

Send an API key as "Authorization: Bearer KEY". Links belong to a team, and a key reaches its user's teams or just one of them.
Times are RFC 3339. In a patch, a field that is absent is kept and one that is null is cleared.
Answers gain fields in later releases, and an x-extensible-enum gains values.
Errors are RFC 9457 problem details, with a stable code for programs and a detail for people.`

// The groups of routes.
const (
	tagLinks    = "Links"
	tagStats    = "Statistics"
	tagWebhooks = "Webhooks"
	tagTransfer = "Import and export"
	tagAccess   = "Users, teams and keys"
	tagDomains  = "Domains"
	tagAbuse    = "Abuse"
	tagMinimal  = "Minimal forms"
)

const (
	securityScheme = "apiKey"
	schemaPrefix   = "#/components/schemas/"
)

// failures says what each status means wherever it is given.
var failures = map[int]string{
	http.StatusBadRequest:            "Malformed JSON, an unknown field or parameter, or a value that is not allowed.",
	http.StatusUnauthorized:          "No valid key.",
	http.StatusForbidden:             "It is another team's or for admins, or the caller cannot make changes.",
	http.StatusNotFound:              "There is no such thing.",
	http.StatusConflict:              "The name is, or ever was, taken, or someone else made a change at the same moment.",
	http.StatusGone:                  "The link was deleted.",
	http.StatusRequestEntityTooLarge: "The body is over the limit.",
	http.StatusUnprocessableEntity:   "It is well formed but against the rules, such as a target that is blocked.",
	http.StatusTooManyRequests:       "Over a rate limit.",
	http.StatusServiceUnavailable:    "The server is overloaded, or a store is down.",
}

func newDocument(base domain.BaseURL) *huma.OpenAPI {
	schemas := huma.NewMapRegistry(schemaPrefix, huma.DefaultSchemaNamer)
	describeChange[string](schemas)
	describeChange[bool](schemas)
	describeChange[int](schemas)
	describeChange[int64](schemas)
	describeChange[time.Time](schemas)
	describeChange[[]string](schemas)
	describeChange[[]client.Rule](schemas)
	describeChange[client.UTM](schemas)
	describeChange[client.Card](schemas)
	describeChange[client.Role](schemas)
	describeChange[client.BrandPatch](schemas)
	schemas.RegisterTypeAlias(reflect.TypeFor[client.JSON](), reflect.TypeFor[json.RawMessage]())
	schemas.RegisterTypeAlias(reflect.TypeFor[client.Change[client.JSON]](), reflect.TypeFor[json.RawMessage]())
	schemas.RegisterTypeAlias(reflect.TypeFor[client.Memberships](), reflect.TypeFor[[]client.Membership]())

	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "Shorthop", Version: "1", Description: introduction},
		Servers: []*huma.Server{{URL: base.String()}},
		Tags: []*huma.Tag{
			{Name: tagLinks, Description: "A link is named by its code, escaped as one segment of the path, and by ?domain= unless it is on the default domain."},
			{Name: tagStats, Description: "Clicks are visits by people. Crawlers, link previews, prefetches and scripts such as curl count as bots."},
			{Name: tagWebhooks, Description: "Signed requests that tell another system of link events and clicks."},
			{Name: tagTransfer, Description: "Move links in from another shortener, or out, with their codes, dates and totals."},
			{Name: tagAccess, Description: "A user is a member or a viewer in each of their teams. An admin reaches all."},
			{Name: tagDomains, Description: "Each domain has codes of its own."},
			{Name: tagAbuse, Description: "Block targets, take links down, and work through the public's reports."},
			{Name: tagMinimal, Description: "Smaller requests and answers for the same links."},
		},
		Components: &huma.Components{
			Schemas:         schemas,
			Responses:       map[string]*huma.Response{},
			SecuritySchemes: map[string]*huma.SecurityScheme{securityScheme: {Type: "http", Scheme: "bearer"}},
		},
	}
}

// describeChange makes a field of a patch appear as a T that can be null.
func describeChange[T any](schemas huma.Registry) {
	schemas.RegisterTypeAlias(reflect.TypeFor[client.Change[T]](), reflect.TypeFor[*T]())
}

func (h *Handler) schemas() huma.Registry { return h.huma.OpenAPI().Components.Schemas }

// mediaOf describes a body that is a T.
func mediaOf[T any](h *Handler) *huma.MediaType {
	return &huma.MediaType{Schema: h.schemas().Schema(reflect.TypeFor[T](), true, "")}
}

// opaque describes a body that is not JSON.
func opaque() *huma.MediaType {
	return &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
}

type content = map[string]*huma.MediaType

// answers describes the success of a route that has more than one form.
func answers(forms content) func(*huma.Operation) {
	return func(op *huma.Operation) { op.Responses["200"] = &huma.Response{Content: forms} }
}

func (h *Handler) describe(r route) huma.Operation {
	method, path, _ := strings.Cut(r.pattern, " ")
	op := huma.Operation{
		OperationID: r.id, Method: method, Path: path, DefaultStatus: r.status,
		MaxBodyBytes: -1, // package reqbody has the limits
		Tags:         []string{r.tag}, Summary: r.summary, Description: r.about,
		Security:  []map[string][]string{{securityScheme: {}}},
		Responses: map[string]*huma.Response{},
	}
	if !r.audience.needsKey() {
		op.Security = append(op.Security, map[string][]string{})
	}
	always := []int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests, http.StatusServiceUnavailable}
	for _, status := range slices.Concat(always, r.fails) {
		op.Responses[strconv.Itoa(status)] = h.failure(status)
	}
	if r.adjust != nil {
		r.adjust(&op)
	}
	return op
}

// failure returns a reference to the one description of an error status.
func (h *Handler) failure(status int) *huma.Response {
	response := &huma.Response{Description: failures[status], Content: content{problemType: mediaOf[client.Problem](h)}}
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		response.Headers = map[string]*huma.Header{
			"Retry-After": {Description: "Seconds to wait.", Schema: &huma.Schema{Type: huma.TypeInteger}},
		}
	}
	name := strings.ReplaceAll(http.StatusText(status), " ", "")
	h.huma.OpenAPI().Components.Responses[name] = response
	return &huma.Response{Ref: "#/components/responses/" + name, Description: response.Description}
}
