package client

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
)

// TagSet is tags that a link must all have. Unlike a slice, it lets the structs that hold it be compared.
// The zero TagSet has none.
type TagSet struct{ encoded string }

// AllTags returns the set of these tags.
func AllTags(tags ...string) TagSet { return TagSet{url.Values{"tag": tags}.Encode()} }

// Tag is a tag, and how many links have it.
type Tag struct {
	Name  string `json:"name"`
	Links int    `json:"links" doc:"How many links have it. Deleted ones do not count."`
}

// TagList is a team's tags, in alphabetical order.
type TagList struct {
	Tags    []Tag `json:"tags"`
	Partial bool  `json:"partial,omitempty" doc:"Only the newest links were read, so tags may be missing and counts too low."`
}

// TagPatch renames a tag.
type TagPatch struct {
	Name string `json:"name" doc:"The new name. If other links have it already, the two tags are merged."`
}

// TagResult says what became of the links that had a tag.
type TagResult struct {
	Changed       int    `json:"changed" doc:"How many links were changed, with the deleted ones."`
	Skipped       int    `json:"skipped" doc:"How many links could not be changed, and keep the tag."`
	Reason        string `json:"reason,omitempty" doc:"Why one of those could not."`
	RevokedShares int    `json:"revoked_shares" doc:"How many shares of the tag a merge or a removal has revoked."`
	NextCursor    string `json:"next_cursor,omitempty" doc:"Pass it as cursor for the rest. Only its absence marks the end."`
}

// Tags returns the tags of a team, or of the caller's default team if that is empty.
func (c *Client) Tags(ctx context.Context, team string) (TagList, error) {
	return call[TagList](ctx, c, request{method: http.MethodGet, path: v1 + "/tags", query: query{"team": team}})
}

// RenameTag renames a tag on all links of a team, which is the default one if empty. If other links have the new
// name, it merges the two. With an error it returns what is known to be done, and calling it again does the rest.
func (c *Client) RenameTag(ctx context.Context, team, tag, name string) (TagResult, error) {
	return c.changeTag(ctx, request{method: http.MethodPatch, body: TagPatch{Name: name}}, team, tag)
}

// DeleteTag removes a tag from all links of a team, in the way of [Client.RenameTag]. The links stay.
func (c *Client) DeleteTag(ctx context.Context, team, tag string) (TagResult, error) {
	return c.changeTag(ctx, request{method: http.MethodDelete}, team, tag)
}

func (c *Client) changeTag(ctx context.Context, r request, team, tag string) (all TagResult, _ error) {
	for r.path = v1 + "/tags" + segment(tag); ; {
		r.query = query{"team": team, "cursor": all.NextCursor}
		step, err := call[TagResult](ctx, c, r)
		if err != nil {
			return all, err
		}
		all = TagResult{
			Changed: all.Changed + step.Changed, Skipped: all.Skipped + step.Skipped, Reason: cmp.Or(all.Reason, step.Reason),
			RevokedShares: all.RevokedShares + step.RevokedShares, NextCursor: step.NextCursor,
		}
		if all.NextCursor == "" {
			return all, nil
		}
	}
}
