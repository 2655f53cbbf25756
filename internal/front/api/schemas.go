package api

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/shorthop/shorthop/client"
)

// closedEnums are the enums in answers that version 1.0 published as complete. A client that
// was generated from that document refuses any other value, so they stay as they are.
var closedEnums = []string{
	"Link.status", "Link.blocked_by", "Link.redirect_status",
	"User.role", "CreatedUser.role", "Identity.role",
	"ImportProgress.stage", "Stats.interval",
}

// finishDocument adds what follows from the routes as a whole, and returns the JSON.
// Requests stay strict, and answers get room to grow.
func (h *Handler) finishDocument() []byte {
	document, schemas := h.huma.OpenAPI(), h.schemas().Map()
	delete(schemas, "ErrorModel") // huma's own errors are never sent
	delete(schemas, "ErrorDetail")

	requests, answers := map[string]bool{}, map[string]bool{}
	h.markSchemas(answers, mediaOf[client.Problem](h).Schema)
	for _, item := range document.Paths {
		for _, op := range []*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete} {
			if op == nil {
				continue
			}
			if op.RequestBody != nil && op.RequestBody.Content[jsonType] != nil {
				h.markSchemas(requests, op.RequestBody.Content[jsonType].Schema)
				op.Responses["413"] = h.failure(http.StatusRequestEntityTooLarge)
			}
			for _, response := range op.Responses {
				for _, media := range response.Content {
					h.markSchemas(answers, media.Schema)
				}
			}
		}
	}

	for name := range answers {
		schemas[name].AdditionalProperties = nil
		if !requests[name] {
			describeAnswer(name, schemas[name])
		}
	}
	encoded, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		panic(err) // the document is made of constants
	}
	return append(encoded, '\n')
}

// markSchemas adds to names every named schema that s refers to, at any depth.
func (h *Handler) markSchemas(names map[string]bool, s *huma.Schema) {
	if s == nil {
		return
	}
	if name, named := strings.CutPrefix(s.Ref, schemaPrefix); named && !names[name] {
		names[name] = true
		h.markSchemas(names, h.schemas().Map()[name])
	}
	for _, property := range s.Properties {
		h.markSchemas(names, property)
	}
	h.markSchemas(names, s.Items)
	values, _ := s.AdditionalProperties.(*huma.Schema)
	h.markSchemas(names, values)
}

// describeAnswer says that the lists of a schema are never null, and that its enums can gain values.
func describeAnswer(name string, s *huma.Schema) {
	for field, property := range s.Properties {
		property.Nullable = property.Nullable && property.Type != huma.TypeArray
		if property.Enum != nil && !slices.Contains(closedEnums, name+"."+field) {
			property.Extensions, property.Enum = map[string]any{"x-extensible-enum": property.Enum}, nil
		}
	}
}
