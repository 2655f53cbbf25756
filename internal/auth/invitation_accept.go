package auth

import (
	"context"
	"time"

	"github.com/shorthop/shorthop/internal/audit"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// acceptance names the account that an invitation is making or has made. It outlasts the invitation.
type acceptance struct {
	User ref.User `cbor:"1,keyasint,omitempty"`
	Name string   `cbor:"2,keyasint,omitempty"`
	// At becomes the account's CreatedAt, which tells it from one that got the name in another way.
	At time.Time `cbor:"3,keyasint,omitempty"`
}

// Accept uses up an invitation to make a user, and returns their first session.
// If it fails, it can be repeated with the same name.
func (s *Service) Accept(ctx context.Context, token, name, secret string) (session string, err error) {
	invitation, err := s.Invitation(ctx, token)
	if err != nil {
		return "", err
	}
	hash, err := hashPassword(ctx, secret)
	if err != nil {
		return "", err
	}
	user, err := s.prepareUser(ctx, UserDraft{Name: typedName(name), Role: invitation.Role, Team: invitation.Team})
	if err != nil {
		return "", err
	}
	ctx = audit.By(ctx, user.ID)
	accepted, err := s.reserveInvitation(ctx, invitation, user.User)
	if err != nil {
		return "", err
	}
	user.PasswordHash, user.CreatedAt = hash, accepted.At
	if session, err = s.startSession(ctx, user.grant()); err != nil {
		return "", err
	}
	if err := s.insertUser(ctx, user); err != nil {
		return "", err
	}
	s.cleanUp(ctx, func(ctx context.Context) error { return s.revoke(ctx, invitation.handout()) })
	return session, nil
}

// reserveInvitation ties an invitation to one account before that is made: a racing accept
// under another name then fails, and a retry goes on.
func (s *Service) reserveInvitation(ctx context.Context, invitation Invitation, user User) (acceptance, error) {
	row, err := s.acceptances.Claim(ctx, record.Row[acceptance]{
		Key:       invitation.ID,
		Value:     acceptance{User: user.ID, Name: user.Name, At: user.CreatedAt},
		ExpiresAt: invitation.ExpiresAt.Add(invitationLife),
	})
	if err != nil {
		return acceptance{}, err
	}
	if row.Value.User != user.ID {
		return acceptance{}, fault.New(fault.Conflict, "invitation_reserved",
			"This invitation was begun with the name “%s”. Use that name, or ask an admin for a new one.", row.Value.Name).In("name")
	}
	_, err = s.invitations.Update(ctx, invitation.ID, func(i *invitationRecord) error {
		if i.Taker != 0 && i.Taker != user.ID {
			return errSpentLink
		}
		i.Taker = user.ID
		return nil
	})
	return row.Value, record.IfAbsent(err, errSpentLink)
}
