package client

import (
	"context"
	"net/http"
	"time"
)

// Share describes a page of statistics that needs no sign-in. It has either a link or a tag.
// The server does not keep the page's address.
type Share struct {
	ID        string    `json:"id"`
	Code      string    `json:"code,omitempty"`
	Domain    string    `json:"domain,omitempty"`
	ShortURL  string    `json:"short_url,omitempty"`
	Tag       string    `json:"tag,omitempty"`
	Team      string    `json:"team"`
	Status    string    `json:"status" enum:"active,link_gone,link_blocked,link_unreadable,maker_removed" doc:"Only an active share opens. The others do again once the link is undeleted, moved back, reinstated or readable, or the maker can write in the team."`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// NewShare asks for a share of either a link or a tag.
type NewShare struct {
	Code      string    `json:"code,omitempty" doc:"The link to share."`
	Domain    string    `json:"domain,omitempty" doc:"The link's domain, if it is not the default one."`
	Tag       string    `json:"tag,omitempty" doc:"The tag to share, in place of a link. The page covers whichever links have it when it is opened."`
	Team      string    `json:"team,omitempty" doc:"Whose tag it is, in place of the default team."`
	ExpiresAt time.Time `json:"expires_at,omitzero" doc:"By default and at the latest, when the key in use expires."`
}

// CreatedShare is a new share with its address.
type CreatedShare struct {
	Share
	URL string `json:"url" doc:"The page. Anyone who has this address can open it. It is shown only now."`
}

// ShareList is a team's unexpired shares, newest first.
type ShareList struct {
	Shares []Share `json:"shares"`
}

// CreateShare makes a share.
func (c *Client) CreateShare(ctx context.Context, share NewShare) (CreatedShare, error) {
	return call[CreatedShare](ctx, c, request{method: http.MethodPost, path: v1 + "/shares", body: share})
}

// Shares returns the shares of a team, or of the caller's default one if team is empty.
func (c *Client) Shares(ctx context.Context, team string) ([]Share, error) {
	list, err := call[ShareList](ctx, c, request{method: http.MethodGet, path: v1 + "/shares", query: query{"team": team}})
	return list.Shares, err
}

// RevokeShare ends a share for good.
func (c *Client) RevokeShare(ctx context.Context, id string) error {
	return c.exec(ctx, request{method: http.MethodDelete, path: v1 + "/shares" + segment(id)})
}
