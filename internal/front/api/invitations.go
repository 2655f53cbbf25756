package api

import (
	"context"
	"net/http"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/auth"
)

func (h *Handler) invitationRoutes() {
	handle(h, route{
		id: "createInvitation", pattern: "POST /api/v1/invitations", tag: tagAccess, summary: "Invite someone",
		about:  "For admins. The address is shown only in this answer. It makes one account, within a week, while its sender is an admin.",
		status: http.StatusCreated, fails: []int{http.StatusUnprocessableEntity},
		audience: admins,
	}, h.createInvitation)
	handle(h, route{
		id: "listInvitations", pattern: "GET /api/v1/invitations", tag: tagAccess, summary: "List invitations",
		about: "For admins. Those that are still open, oldest first, without their addresses.",
	}, h.listInvitations)
	handle(h, route{
		id: "revokeInvitation", pattern: "DELETE /api/v1/invitations/{id}", tag: tagAccess, summary: "Revoke an invitation",
		about: "For admins. If it is no longer open, the answer is 410, and names whoever accepted it.", fails: []int{http.StatusGone},
	}, h.revokeInvitation)
}

func (h *Handler) createInvitation(ctx context.Context, actor auth.Actor, in *body[client.NewInvitation]) (*body[client.CreatedInvitation], error) {
	made, err := h.Auth.Invite(ctx, actor, auth.InvitationDraft{Role: auth.Role(in.Body.Role), Team: in.Body.Team, Note: in.Body.Note})
	if err != nil {
		return nil, err
	}
	return reply(client.CreatedInvitation{
		Invitation: h.showInvitation(ctx, made.Invitation), URL: auth.JoinURL(h.Domains.Base().String(), made.Token),
	}), nil
}

func (h *Handler) listInvitations(ctx context.Context, actor auth.Actor, _ *nothing) (*body[client.InvitationList], error) {
	open, err := h.Auth.Invitations(ctx, actor)
	return reply(client.InvitationList{Invitations: each(open, func(i auth.Invitation) client.Invitation { return h.showInvitation(ctx, i) })}), err
}

func (h *Handler) revokeInvitation(ctx context.Context, actor auth.Actor, in *idParam) (*nothing, error) {
	return nil, h.Auth.RevokeInvitation(ctx, actor, in.ID)
}

func (h *Handler) showInvitation(ctx context.Context, i auth.Invitation) client.Invitation {
	return client.Invitation{
		ID: i.ID, Role: client.Role(i.Role), Team: i.Team, Note: i.Note, CreatedBy: h.userName(ctx, i.InvitedBy), ExpiresAt: i.ExpiresAt,
	}
}
