package api

import (
	"context"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/link"
)

func (h *Handler) tagRoutes() {
	handle(h, route{
		id: "listTags", pattern: "GET /api/v1/tags", tag: tagLinks, summary: "List tags",
		about: "The tags of the team's links in alphabetical order, each with the number of its links.", fails: teamFails,
	}, h.listTags)
	const steps = "One call changes up to 5,000 links, the deleted ones last, so call again while there is a next_cursor. After a failure, repeat the call or start over."
	handle(h, route{
		id: "renameTag", pattern: "PATCH /api/v1/tags/{name}", tag: tagLinks, summary: "Rename a tag, or merge it into another",
		about: "Its shares follow a rename, and a merge revokes them. " + steps, fails: teamFails, audience: writers, long: true,
	}, h.renameTag)
	handle(h, route{
		id: "deleteTag", pattern: "DELETE /api/v1/tags/{name}", tag: tagLinks, summary: "Remove a tag from all links",
		about: "The links stay, and the tag's shares are revoked. " + steps, fails: teamFails, audience: writers, long: true,
	}, h.deleteTag)
}

func (h *Handler) listTags(ctx context.Context, actor auth.Actor, in *TeamParam) (*body[client.TagList], error) {
	team, err := h.team(ctx, actor, in.Team)
	if err != nil {
		return nil, err
	}
	list, err := h.Links.Tags(ctx, actor, team)
	if err != nil {
		return nil, err
	}
	show := func(tag link.TagCount) client.Tag { return client.Tag(tag) }
	return reply(client.TagList{Tags: each(list.Tags, show), Partial: list.Partial}), nil
}

// TagParams name a tag, and how far a change of it has come.
type TagParams struct {
	Tag    string `path:"name" doc:"The tag, in its own case, escaped as one segment."`
	Cursor string `query:"cursor" doc:"The next_cursor of the call before."`
	TeamParam
}

type renameTagInput struct {
	TagParams
	Body client.TagPatch
}

func (h *Handler) renameTag(ctx context.Context, actor auth.Actor, in *renameTagInput) (*body[client.TagResult], error) {
	return h.retag(ctx, actor, &in.TagParams, &in.Body.Name)
}

func (h *Handler) deleteTag(ctx context.Context, actor auth.Actor, in *TagParams) (*body[client.TagResult], error) {
	return h.retag(ctx, actor, in, nil)
}

func (h *Handler) retag(ctx context.Context, actor auth.Actor, in *TagParams, name *string) (*body[client.TagResult], error) {
	change := link.TagChange{Team: actor.Team, Tag: in.Tag, Name: name, Cursor: in.Cursor}
	if team, err := h.team(ctx, actor, in.Team); err != nil {
		return nil, err
	} else if team != nil {
		change.Team = *team
	}
	done, err := h.Shares.Retag(ctx, actor, change)
	result := client.TagResult{Changed: done.Changed, Skipped: done.Skipped, RevokedShares: done.Revoked, NextCursor: done.Next}
	if done.Reason != nil {
		result.Reason = fault.From(done.Reason).Detail
	}
	return reply(result), err
}
