package client

import (
	"context"
	"net/http"
	"time"
)

// Invitation lets one person make an account. The server does not keep its address.
type Invitation struct {
	ID        string    `json:"id"`
	Role      Role      `json:"role" enum:"admin,member,viewer"`
	Team      string    `json:"team,omitempty" doc:"By its present name. Absent for a team of the user's own."`
	Note      string    `json:"note,omitempty"`
	CreatedBy string    `json:"created_by"`
	ExpiresAt time.Time `json:"expires_at"`
}

// NewInvitation asks for an invitation.
type NewInvitation struct {
	Role Role   `json:"role,omitempty" enum:"admin,member,viewer" doc:"By default, member."`
	Team string `json:"team,omitempty" doc:"The team to join, which is made then if there is none. By default, a team of the user's own."`
	Note string `json:"note,omitempty" doc:"Whom it is for, in one line of up to 200 characters. Only admins see it."`
}

// CreatedInvitation is a new invitation with its address.
type CreatedInvitation struct {
	Invitation
	URL string `json:"url" doc:"The page that makes the account. It is shown only now."`
}

// InvitationList is every open invitation, oldest first.
type InvitationList struct {
	Invitations []Invitation `json:"invitations"`
}

// CreateInvitation makes an invitation that works once, within a week. It is for admins.
func (c *Client) CreateInvitation(ctx context.Context, invitation NewInvitation) (CreatedInvitation, error) {
	return call[CreatedInvitation](ctx, c, request{method: http.MethodPost, path: v1 + "/invitations", body: invitation})
}

// Invitations returns those that are still open. It is for admins.
func (c *Client) Invitations(ctx context.Context) ([]Invitation, error) {
	list, err := call[InvitationList](ctx, c, request{method: http.MethodGet, path: v1 + "/invitations"})
	return list.Invitations, err
}

// RevokeInvitation revokes an invitation. It is for admins.
func (c *Client) RevokeInvitation(ctx context.Context, id string) error {
	return c.exec(ctx, request{method: http.MethodDelete, path: v1 + "/invitations" + segment(id)})
}
