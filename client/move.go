package client

import (
	"cmp"
	"context"
	"net/http"
)

// Move asks for a team's links to go to another.
type Move struct {
	Team string `json:"team" doc:"The team that gets the links."`
}

// MoveResult says what became of a team's links.
type MoveResult struct {
	Changed    int    `json:"changed" doc:"How many links were moved, with the deleted ones."`
	Skipped    int    `json:"skipped" doc:"How many links could not be moved, and stay."`
	Reason     string `json:"reason,omitempty" doc:"Why one of those could not."`
	NextCursor string `json:"next_cursor,omitempty" doc:"Pass it as cursor for the rest. Only its absence marks the end."`
}

// MoveLinks moves all of a team's links, deleted ones too. It takes the right to write in both teams.
// With an error it returns what is known to be done, and calling it again does the rest.
func (c *Client) MoveLinks(ctx context.Context, from, to string) (all MoveResult, _ error) {
	r := request{method: http.MethodPost, path: v1 + "/teams" + segment(from) + "/links/move", body: Move{Team: to}}
	for {
		r.query = query{"cursor": all.NextCursor}
		step, err := call[MoveResult](ctx, c, r)
		if err != nil {
			return all, err
		}
		all = MoveResult{
			Changed: all.Changed + step.Changed, Skipped: all.Skipped + step.Skipped, Reason: cmp.Or(all.Reason, step.Reason),
			NextCursor: step.NextCursor,
		}
		if all.NextCursor == "" {
			return all, nil
		}
	}
}
