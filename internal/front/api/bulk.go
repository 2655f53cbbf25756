package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/front/reqbody"
	"github.com/shorthop/shorthop/internal/link"
)

func (h *Handler) bulkRoutes() {
	handle(h, route{
		id: "putLink", pattern: "PUT /api/v1/links/{code}", tag: tagLinks, summary: "Make a link, or set it to exactly this",
		about: "A field that is absent gets its default, but a link stays in its team unless one is named. Repeating the call changes nothing. " +
			"It also revives an alias that the same team deleted, even after the purge, unless an admin took it down.",
		audience: writers, status: http.StatusCreated, fails: slices.Concat(createFails, teamFails),
		adjust: func(op *huma.Operation) {
			op.Responses["200"] = &huma.Response{Description: "The link was there already.", Content: content{jsonType: mediaOf[client.Link](h)}}
		},
	}, h.putLink)
	handle(h, route{
		id: "editLinks", pattern: "PATCH /api/v1/links", tag: tagLinks, summary: "Change up to 1,000 links",
		about:    "Each item is a code, a domain and a patch, and succeeds or fails by itself. Those for one link apply in order.",
		audience: writers, body: reqbody.JSONBatch, adjust: takesBatch[client.EditBatch](h),
	}, h.editLinks)
	handle(h, route{
		id: "deleteLinks", pattern: "POST /api/v1/links/batch-delete", tag: tagLinks, summary: "Delete up to 1,000 links",
		about:    "Each succeeds or fails by itself. One that was deleted before is the error link_deleted.",
		audience: writers, adjust: takesBatch[client.DeleteBatch](h),
	}, h.deleteLinks)
}

type putInput struct {
	LinkParams
	TeamParam
	Body client.NewLink
}

func (h *Handler) putLink(ctx context.Context, actor auth.Actor, in *putInput) (*createOutput, error) {
	switch {
	case cmp.Or(in.Body.Alias, in.Code) != in.Code:
		return nil, fault.Field("alias", "The path and the body give different codes. Leave the alias out.")
	case in.Domain != "" && cmp.Or(in.Body.Domain, in.Domain) != in.Domain:
		return nil, fault.Field("domain", "The query and the body give different domains. Give one.")
	}
	in.Body.Alias, in.Body.Domain = in.Code, cmp.Or(in.Domain, in.Body.Domain)
	draft, err := h.draft(ctx, actor, &in.Body, in.Team)
	if err != nil {
		return nil, err
	}
	l, made, err := h.Links.Put(ctx, actor, draft)
	if err != nil {
		return nil, err
	}
	out := &createOutput{Status: http.StatusOK, Body: h.showLinks(ctx, []link.Link{l})[0]}
	if made {
		out.Status = http.StatusCreated
	}
	return out, nil
}

func (h *Handler) editLinks(ctx context.Context, actor auth.Actor, in *body[json.RawMessage]) (*body[client.BatchResults], error) {
	read := func(_ int, item *client.LinkEdit) (edit link.LinkPatch, err error) {
		if edit.Key, err = h.Domains.Key(item.Domain, item.Code); err == nil {
			edit.Patch, err = h.patch(ctx, actor, &item.LinkPatch)
		}
		return edit, err
	}
	return serveBatch(ctx, h, in.Body, read, changing(ctx, h, actor, h.Links.EditBatch))
}

func (h *Handler) deleteLinks(ctx context.Context, actor auth.Actor, in *body[json.RawMessage]) (*body[client.BatchResults], error) {
	read := func(_ int, item *client.LinkDeletion) (ref.Link, error) { return h.Domains.Key(item.Domain, item.Code) }
	return serveBatch(ctx, h, in.Body, read, changing(ctx, h, actor, h.Links.DeleteBatch))
}

// changing makes a service's method the second step of [serveBatch].
func changing[Task any](
	ctx context.Context, h *Handler, actor auth.Actor, change func(context.Context, auth.Actor, []Task) ([]link.Outcome, error),
) func([]Task) ([]client.BatchResult, error) {
	return func(tasks []Task) ([]client.BatchResult, error) {
		// Room for the answer comes first, since a change that was made must not be answered as a failure.
		if err := h.Bodies.Hold(ctx, actor, link.PageBytes(len(tasks))); err != nil {
			return nil, err
		}
		outcomes, err := change(ctx, actor, tasks)
		if err != nil {
			return nil, err
		}
		return h.showOutcomes(ctx, outcomes, func(links []link.Link) []client.Link { return h.showLinks(ctx, links) }), nil
	}
}
