package api

import (
	"context"
	"net/http"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/auth"
)

func (h *Handler) passwordLinkRoutes() {
	handle(h, route{
		id: "createPasswordLink", pattern: "POST /api/v1/password-links", tag: tagAccess, summary: "Make a password link",
		about:  "For admins. The address is shown only in this answer. It sets the user's password once, within a day, while its sender is an admin.",
		status: http.StatusCreated, fails: []int{http.StatusNotFound, http.StatusUnprocessableEntity},
		audience: admins,
	}, h.createPasswordLink)
	handle(h, route{
		id: "listPasswordLinks", pattern: "GET /api/v1/password-links", tag: tagAccess, summary: "List password links",
		about: "For admins. Those that still work, oldest first, without their addresses.",
	}, h.listPasswordLinks)
	handle(h, route{
		id: "revokePasswordLink", pattern: "DELETE /api/v1/password-links/{id}", tag: tagAccess, summary: "Revoke a password link",
		about: "For admins. If it no longer works, the answer is 410.", fails: []int{http.StatusGone},
	}, h.revokePasswordLink)
}

func (h *Handler) createPasswordLink(ctx context.Context, actor auth.Actor, in *body[client.NewPasswordLink]) (*body[client.CreatedPasswordLink], error) {
	made, err := h.Auth.CreatePasswordLink(ctx, actor, in.Body.User)
	if err != nil {
		return nil, err
	}
	return reply(client.CreatedPasswordLink{
		PasswordLink: h.showPasswordLink(ctx, made.PasswordLink), URL: auth.PasswordURL(h.Domains.Base().String(), made.Token),
	}), nil
}

func (h *Handler) listPasswordLinks(ctx context.Context, actor auth.Actor, _ *nothing) (*body[client.PasswordLinkList], error) {
	open, err := h.Auth.PasswordLinks(ctx, actor)
	show := func(l auth.PasswordLink) client.PasswordLink { return h.showPasswordLink(ctx, l) }
	return reply(client.PasswordLinkList{PasswordLinks: each(open, show)}), err
}

func (h *Handler) revokePasswordLink(ctx context.Context, actor auth.Actor, in *idParam) (*nothing, error) {
	return nil, h.Auth.RevokePasswordLink(ctx, actor, in.ID)
}

func (h *Handler) showPasswordLink(ctx context.Context, l auth.PasswordLink) client.PasswordLink {
	return client.PasswordLink{ID: l.ID, User: h.userName(ctx, l.User), CreatedBy: h.userName(ctx, l.CreatedBy), ExpiresAt: l.ExpiresAt}
}
