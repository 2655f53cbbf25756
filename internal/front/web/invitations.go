package web

import (
	"net/url"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// openLinks are the one-time links that admins have sent and that still work.
type openLinks struct {
	Invitations   []auth.Invitation
	PasswordLinks []auth.PasswordLink
	Names         map[ref.User]string // of every user
	Next          url.Values          // the first values of the form that makes another invitation
}

func (a *App) openLinks(r *request, all []auth.User) (open openLinks, err error) {
	if open.Invitations, err = a.Auth.Invitations(r.Context(), r.actor); err != nil {
		return open, err
	}
	if open.PasswordLinks, err = a.Auth.PasswordLinks(r.Context(), r.actor); err != nil {
		return open, err
	}
	open.Names = map[ref.User]string{}
	for _, user := range all {
		open.Names[user.ID] = user.Name
	}
	open.Next = url.Values{"team": r.PostForm["team"], "role": r.PostForm["role"]}
	return open, nil
}

func (a *App) invite(r *request) error {
	draft := auth.InvitationDraft{Role: auth.Role(r.value("role")), Team: r.value("team"), Note: r.value("note")}
	if invitation, err := a.Auth.Invite(r.Context(), r.actor, draft); err != nil {
		r.reject("invite", usersPath, err)
	} else {
		r.reveal(usersPath, secret{
			"The invitation", "Send this link to one person. It works once, within a week, unless you stop being an admin.",
			auth.JoinURL(a.base.String(), invitation.Token),
		})
	}
	return a.usersPage(r)
}

func (a *App) revokeInvitation(r *request) error {
	return r.removed(usersPath, "The invitation is revoked.", a.Auth.RevokeInvitation(r.Context(), r.actor, r.value("id")))
}

func (a *App) issuePasswordLink(r *request) error {
	link, err := a.Auth.CreatePasswordLink(r.Context(), r.actor, r.value("user"))
	if err != nil {
		return err
	}
	r.reveal(userAddress(r, ""), secret{
		"The password link",
		"Whoever opens it can choose this user's password. It works once, within a day, unless you revoke it under Users or stop being an admin.",
		auth.PasswordURL(a.base.String(), link.Token),
	})
	return a.userPage(r)
}

func (a *App) revokePasswordLink(r *request) error {
	return r.removed(usersPath, "The password link is revoked.", a.Auth.RevokePasswordLink(r.Context(), r.actor, r.value("id")))
}
