package api

import (
	"context"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/link"
)

func (h *Handler) listRoutes() {
	handle(h, route{
		id: "listLinks", pattern: "GET /api/v1/links", tag: tagLinks, summary: "List or search links",
		about: "The team's links on all domains that pass every filter, newest first or by clicks. " +
			"With team=(all), teams are listed 200 at a time, and the order holds within each such group.",
		fails: teamFails,
	}, h.listLinks)
}

// TagsParam picks links by their tags.
type TagsParam struct {
	Tags []string `query:"tag,explode" doc:"Only links that have exactly this tag. Repeat it for several, which a link must all have."`
}

type listInput struct {
	Search string `query:"q" doc:"Words, or any parts of them, that must all be in the code, title, targets, tags or external ID, whatever their case, accents or escapes. A short URL finds its link alone, in any team that the caller can see unless one is named. One of the server's domains finds its links."`
	TagsParam
	Domain      string `query:"domain" doc:"Only links on this domain."`
	ExternalID  string `query:"external_id" doc:"Only links with exactly this external ID."`
	Status      string `query:"status" enum:"active,scheduled,expired,used_up,blocked,deleted" doc:"Only links that have this status now."`
	CreatedFrom string `query:"created_from" doc:"Only links made since a date in UTC, such as 2030-01-31, or an RFC 3339 time."`
	CreatedTo   string `query:"created_to" doc:"Only links made up to a date, which is included, or a time, which is not."`
	Deleted     bool   `query:"deleted" doc:"List the deleted links that can still be brought back, in place of the others."`
	Team        string `query:"team" doc:"One of the caller's teams, in place of their default one. Admins can name any, (none) for the links made without a key, or (all)."`
	Sort        string `query:"sort" enum:"newest,clicks" default:"newest" doc:"The order: newest first, or the most clicks by people first."`
	Count       bool   `query:"count" doc:"Give total too, if that is cheap."`
	PageParams
}

func (h *Handler) listLinks(ctx context.Context, actor auth.Actor, in *listInput) (_ *body[client.LinkPage], err error) {
	query := link.Query{
		AllTeams: in.Team == ref.AllTeamsName, Search: in.Search, Tags: in.Tags, Domain: in.Domain, ExternalID: in.ExternalID,
		Status: link.Status(in.Status), Deleted: in.Deleted, CreatedFrom: in.CreatedFrom, CreatedTo: in.CreatedTo,
		Cursor: in.Cursor, Limit: in.Limit, Count: in.Count,
	}
	if !query.AllTeams {
		if query.Team, err = h.team(ctx, actor, in.Team); err != nil {
			return nil, err
		}
	}
	return h.page(ctx, actor, in.Limit, func() (link.Page, error) { return h.Insight.List(ctx, actor, query, insight.Order(in.Sort)) })
}
