package api

import (
	"context"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

func (h *Handler) moveRoutes() {
	handle(h, route{
		id: "moveTeamLinks", pattern: "POST /api/v1/teams/{name}/links/move", tag: tagLinks, summary: "Move all of a team's links",
		about: "It takes the right to write in both teams. One call moves up to 500 links, the deleted ones last, so call again while there is a next_cursor. " +
			"After a failure, repeat the call or start over. Admins can name (none) for the links made without a key.",
		fails: teamFails, audience: writers, long: true,
	}, h.moveTeamLinks)
}

// destination returns the team that links are to be moved to.
func (h *Handler) destination(ctx context.Context, actor auth.Actor, name string) (ref.Team, error) {
	if name == "" {
		return 0, fault.Field("team", "Name the team to move to.")
	}
	team, err := h.Auth.Owner(ctx, actor, name)
	return team.ID, err
}

type moveInput struct {
	TeamPath
	Cursor string `query:"cursor" doc:"The next_cursor of the call before."`
	Body   client.Move
}

func (h *Handler) moveTeamLinks(ctx context.Context, actor auth.Actor, in *moveInput) (*body[client.MoveResult], error) {
	from, err := h.Auth.Owner(ctx, actor, in.Name)
	if err != nil {
		return nil, err
	}
	to, err := h.destination(ctx, actor, in.Body.Team)
	if err != nil {
		return nil, err
	}
	done, err := h.Links.MoveAll(ctx, actor, from.ID, to, in.Cursor)
	result := client.MoveResult{Changed: done.Changed, Skipped: done.Skipped, NextCursor: done.Next}
	if done.Reason != nil {
		result.Reason = fault.From(done.Reason).Detail
	}
	return reply(result), err
}
