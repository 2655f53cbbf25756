package api

import (
	"context"
	"net/http"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/qr"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/front/reqbody"
	"github.com/shorthop/shorthop/internal/link"
)

var linkFails = []int{http.StatusNotFound, http.StatusGone}

func (h *Handler) linkRoutes() {
	handle(h, route{
		id: "getLink", pattern: "GET /api/v1/links/{code}", tag: tagLinks, summary: "Get a link",
		about: "The code must match exactly, also in its case.", fails: linkFails,
	}, h.onLink(h.getLink))
	handle(h, route{
		id: "editLink", pattern: "PATCH /api/v1/links/{code}", tag: tagLinks, summary: "Change a link",
		about:    "A field that is absent is kept, and one that is null is cleared. The code and the domain never change.",
		fails:    []int{http.StatusNotFound, http.StatusConflict, http.StatusGone, http.StatusUnprocessableEntity},
		audience: writers,
	}, h.editLink)
	handle(h, route{
		id: "deleteLink", pattern: "DELETE /api/v1/links/{code}", tag: tagLinks, summary: "Delete a link",
		about: "Visits answer 410 from now on, and the code never goes to another team.", fails: linkFails,
	}, h.deleteLink)
	handle(h, route{
		id: "undeleteLink", pattern: "POST /api/v1/links/{code}/undelete", tag: tagLinks, summary: "Bring back a deleted link",
		about: "This works until the link is purged.", fails: linkFails,
	}, h.onLink(h.Links.Undelete))
	handle(h, route{
		id: "getQRCode", pattern: "GET /api/v1/links/{code}/qr", tag: tagLinks, summary: "Draw a link's QR code",
		about: "A square image of the short URL, black on white unless it is given colours. Its file is named after the code.", fails: linkFails,
		adjust: answers(content{qr.PNG.ContentType(): opaque(), qr.SVG.ContentType(): opaque()}),
	}, h.getQRCode)
}

// LinkParams name one link. Like all that is embedded in an input, it is exported for huma's sake.
type LinkParams struct {
	Code   string `path:"code" doc:"The link's code, escaped as one segment: a slash in it is %2F."`
	Domain string `query:"domain" doc:"The link's domain, if it is not the default one."`
}

func (h *Handler) key(p LinkParams) (ref.Link, error) { return h.Domains.Key(p.Domain, p.Code) }

// PageParams ask for one page of links.
type PageParams struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"50" doc:"The most links to return."`
	Cursor string `query:"cursor" doc:"The next_cursor of the page before."`
}

// page answers with what read returns, within the node's budget for large answers.
func (h *Handler) page(ctx context.Context, actor auth.Actor, limit int, read func() (link.Page, error)) (*body[client.LinkPage], error) {
	// A short page is rarely large, so it is first read without room. If it is large after all, it
	// is dropped and read again, since it would otherwise be in memory while it waits for room.
	const short = 100
	if limit <= short {
		if page, err := read(); err != nil {
			return nil, err
		} else if storedBytes(page.Links...) <= reqbody.SmallAnswerBytes {
			return reply(h.showPage(ctx, page)), nil
		}
	}
	if err := h.Bodies.Hold(ctx, actor, link.PageBytes(limit)); err != nil {
		return nil, err
	}
	page, err := read()
	if err != nil {
		return nil, err
	}
	return reply(h.showPage(ctx, page)), nil
}

func storedBytes(links ...link.Link) (size int) {
	for i := range links {
		size += len(links[i].Encode())
	}
	return size
}

func (h *Handler) getLink(ctx context.Context, actor auth.Actor, key ref.Link) (link.Link, error) {
	l, err := h.Links.Get(ctx, actor, key)
	if err != nil {
		return l, err
	}
	return l, h.Bodies.Hold(ctx, actor, storedBytes(l))
}

// linkCall is a service's method that acts on one link and returns it.
type linkCall func(context.Context, auth.Actor, ref.Link) (link.Link, error)

// onLink serves a route that makes one call and answers with the link.
func (h *Handler) onLink(call linkCall) func(context.Context, auth.Actor, *LinkParams) (*body[client.Link], error) {
	return func(ctx context.Context, actor auth.Actor, in *LinkParams) (*body[client.Link], error) {
		key, err := h.key(*in)
		if err != nil {
			return nil, err
		}
		l, err := call(ctx, actor, key)
		if err != nil {
			return nil, err
		}
		return reply(h.showLinks(ctx, []link.Link{l})[0]), nil
	}
}

type editInput struct {
	LinkParams
	Body client.LinkPatch
}

func (h *Handler) editLink(ctx context.Context, actor auth.Actor, in *editInput) (*body[client.Link], error) {
	edit := func(ctx context.Context, actor auth.Actor, key ref.Link) (link.Link, error) {
		patch, err := h.patch(ctx, actor, &in.Body)
		if err != nil {
			return link.Link{}, err
		}
		return h.Links.Edit(ctx, actor, key, patch)
	}
	return h.onLink(edit)(ctx, actor, &in.LinkParams)
}

func (h *Handler) patch(ctx context.Context, actor auth.Actor, asked *client.LinkPatch) (link.Patch, error) {
	patch := readPatch(asked)
	if tags := asked.AddTags.Value(); tags != nil {
		patch.AddTags = *tags
	}
	if tags := asked.RemoveTags.Value(); tags != nil {
		patch.RemoveTags = *tags
	}
	name := asked.Team.Value()
	if name == nil {
		return patch, nil
	}
	team, err := h.destination(ctx, actor, *name)
	patch.Team = &team
	return patch, err
}

func (h *Handler) deleteLink(ctx context.Context, actor auth.Actor, in *LinkParams) (*nothing, error) {
	key, err := h.key(*in)
	if err != nil {
		return nil, err
	}
	return nil, h.Links.Delete(ctx, actor, key)
}
