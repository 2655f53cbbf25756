package client

import (
	"context"
	"net/http"
	"time"
)

// PasswordLink lets a user choose a password. The server does not keep its address.
type PasswordLink struct {
	ID        string    `json:"id"`
	User      string    `json:"user"`
	CreatedBy string    `json:"created_by,omitempty" doc:"Absent for a link that the server printed when it started."`
	ExpiresAt time.Time `json:"expires_at"`
}

// NewPasswordLink asks for a password link.
type NewPasswordLink struct {
	User string `json:"user" doc:"Whose password it sets."`
}

// CreatedPasswordLink is a new password link with its address.
type CreatedPasswordLink struct {
	PasswordLink
	URL string `json:"url" doc:"The page that sets the password. It is shown only now."`
}

// PasswordLinkList is every password link that still works, oldest first.
type PasswordLinkList struct {
	PasswordLinks []PasswordLink `json:"password_links"`
}

// CreatePasswordLink makes a password link that works once, within a day. It is for admins.
func (c *Client) CreatePasswordLink(ctx context.Context, link NewPasswordLink) (CreatedPasswordLink, error) {
	return call[CreatedPasswordLink](ctx, c, request{method: http.MethodPost, path: v1 + "/password-links", body: link})
}

// PasswordLinks returns those that still work. It is for admins.
func (c *Client) PasswordLinks(ctx context.Context) ([]PasswordLink, error) {
	list, err := call[PasswordLinkList](ctx, c, request{method: http.MethodGet, path: v1 + "/password-links"})
	return list.PasswordLinks, err
}

// RevokePasswordLink revokes a password link. It is for admins.
func (c *Client) RevokePasswordLink(ctx context.Context, id string) error {
	return c.exec(ctx, request{method: http.MethodDelete, path: v1 + "/password-links" + segment(id)})
}
