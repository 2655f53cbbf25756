package auth

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// JoinPath is the page at which the token of an invitation makes an account.
const JoinPath = "/-/join"

const (
	invitationLife = 7 * 24 * time.Hour

	// revoked is the Taker of an invitation that nobody can accept any more.
	revoked ref.User = -1
)

var (
	notePattern = regexp.MustCompile(`^[^\p{Cc}]{0,200}$`)

	errInvitationClosed = fault.New(fault.Gone, "invitation_closed", "This invitation was no longer open, so nothing was revoked.")
)

// Invitation lets one person make an account, while the admin who sent it is one.
type Invitation struct {
	ID        string    `cbor:"1,keyasint,omitempty"`
	Role      Role      `cbor:"2,keyasint,omitempty"`
	Team      string    `cbor:"3,keyasint,omitempty"` // empty for a team of their own
	InvitedBy ref.User  `cbor:"4,keyasint,omitempty"`
	ExpiresAt time.Time `cbor:"5,keyasint,omitempty"`
	// Note says whom it is for, to admins only. It is stored in the handout, which older releases do not read.
	Note string `cbor:"-"`
}

// InvitationDraft describes an invitation to make.
type InvitationDraft struct {
	Role Role   // Member if empty
	Team string // made on acceptance if there is none; if empty, the user gets a team of their own
	Note string
}

// IssuedInvitation is a new invitation with its token, which can be shown only now.
type IssuedInvitation struct {
	Invitation
	Token string
}

// JoinURL returns the address of an invitation on the server at baseURL.
func JoinURL(baseURL, token string) string { return baseURL + JoinPath + "?token=" + token }

func (i Invitation) handout() handout { return handout{Kind: kindInvitation, ID: i.ID, Note: i.Note} }

type invitationRecord struct {
	Invitation
	Digest digest.Sum `cbor:"10,keyasint"`
	Taker  ref.User   `cbor:"11,keyasint,omitempty"` // the only account that it can still make, once someone has begun to accept it; or revoked
}

// Invite makes an invitation that holds for a week.
func (s *Service) Invite(ctx context.Context, actor Actor, draft InvitationDraft) (IssuedInvitation, error) {
	token := digest.NewSecret()
	sum := digest.Of(token)
	invitation := Invitation{
		ID: sum.ID(), Role: cmp.Or(draft.Role, Member), Team: draft.Team, Note: strings.TrimSpace(draft.Note),
		InvitedBy: actor.User, ExpiresAt: now().Add(invitationLife),
	}
	err := cmp.Or(actor.MayAdminister(), invitation.check(), s.sso.MayUsePassword(User{}))
	if err != nil {
		return IssuedInvitation{}, err
	}
	if invitation.Team, err = s.presentTeamName(ctx, invitation.Team); err != nil {
		return IssuedInvitation{}, err
	}
	err = s.invitations.Put(ctx, record.Row[invitationRecord]{
		Key:       invitation.ID,
		Value:     invitationRecord{Invitation: invitation, Digest: sum},
		ExpiresAt: invitation.ExpiresAt,
	})
	if err != nil {
		return IssuedInvitation{}, err
	}
	if err := s.recordHandout(ctx, actor, invitation.handout(), invitation.ExpiresAt); err != nil {
		return IssuedInvitation{}, err
	}
	return IssuedInvitation{invitation, token}, nil
}

func (i Invitation) check() error {
	if !notePattern.MatchString(i.Note) {
		return fault.Field("note", "A note is one line of at most 200 characters.")
	}
	if i.Team == "" {
		return i.Role.check()
	}
	return cmp.Or(i.Role.check(), CheckName("team", i.Team))
}

// presentTeamName returns the name that a team has now, or name itself if no team has had it.
func (s *Service) presentTeamName(ctx context.Context, name string) (string, error) {
	id, err := s.teamIDs.lookup(ctx, name)
	if err != nil {
		return name, record.IfAbsent(err, nil)
	}
	present, err := s.TeamName(ctx, id)
	return cmp.Or(present, name), err
}

// Invitations returns those that are still open, oldest first.
func (s *Service) Invitations(ctx context.Context, actor Actor) ([]Invitation, error) {
	if err := actor.MayOversee(); err != nil {
		return nil, err
	}
	var invitations []Invitation
	for row, err := range s.invitations.Rows(ctx, "", "") {
		if err != nil {
			return nil, err
		}
		if open, err := s.isOpen(ctx, row.Value); err != nil {
			return nil, err
		} else if !open {
			continue
		}
		invitation := row.Value.Invitation
		h, err := s.handouts.GetOrNew(ctx, invitation.ID)
		if err != nil {
			return nil, err
		}
		invitation.Note = h.Value.Note
		if invitation.Team, err = s.presentTeamName(ctx, invitation.Team); err != nil {
			return nil, err
		}
		invitations = append(invitations, invitation)
	}
	slices.SortFunc(invitations, func(a, b Invitation) int { return a.ExpiresAt.Compare(b.ExpiresAt) })
	return invitations, nil
}

// Invitation returns what a token invites to, without using it up.
func (s *Service) Invitation(ctx context.Context, token string) (Invitation, error) {
	if err := s.sso.MayUsePassword(User{}); err != nil {
		return Invitation{}, err
	}
	sum := digest.Of(token)
	row, err := s.invitations.Get(ctx, sum.ID())
	if err != nil {
		return Invitation{}, record.IfAbsent(err, errSpentLink)
	}
	if open, err := s.isOpen(ctx, row.Value); err != nil {
		return Invitation{}, err
	} else if !open || !row.Value.Digest.Equal(sum) {
		return Invitation{}, errSpentLink
	}
	invitation := row.Value.Invitation
	invitation.Team, err = s.presentTeamName(ctx, invitation.Team)
	return invitation, err
}

// isOpen reports whether a stored invitation can still make an account.
func (s *Service) isOpen(ctx context.Context, i invitationRecord) (bool, error) {
	if i.Taker == revoked {
		return false, nil
	}
	if i.Taker != 0 {
		if _, err := s.userByID(ctx, i.Taker); !errors.Is(err, record.ErrNotFound) {
			return false, err
		}
	}
	return s.isAdmin(ctx, i.InvitedBy)
}

// RevokeInvitation revokes an invitation. If it comes too late, its Gone error says what happened instead.
func (s *Service) RevokeInvitation(ctx context.Context, actor Actor, id string) error {
	if err := actor.MayAdminister(); err != nil {
		return err
	}
	if !digest.IsID(id) {
		return errInvitationClosed
	}
	// This conditional write decides a race with an accept, which a deletion could not.
	i, err := s.invitations.Update(ctx, id, func(i *invitationRecord) error {
		i.Taker = cmp.Or(i.Taker, revoked)
		return nil
	})
	switch {
	case errors.Is(err, record.ErrNotFound):
	case err != nil:
		return err
	case i.Taker == revoked:
		s.cleanUp(ctx, func(ctx context.Context) error { return s.revoke(ctx, i.handout()) })
		return nil
	default:
		if err := s.revoke(ctx, i.handout()); err != nil {
			return err
		}
	}
	return s.whyClosed(ctx, id)
}

func (s *Service) whyClosed(ctx context.Context, id string) error {
	accepted, err := s.acceptances.Get(ctx, id)
	if err != nil {
		return record.IfAbsent(err, errInvitationClosed)
	}
	user, err := s.userByID(ctx, accepted.Value.User)
	switch {
	case err != nil:
		return record.IfAbsent(err, fault.New(fault.Gone, "invitation_closed",
			"The invitation no longer works, but someone had begun to join as “%s”. If that user appears, you can disable them.", accepted.Value.Name))
	case !user.CreatedAt.Equal(accepted.Value.At):
		return errInvitationClosed
	}
	return fault.New(fault.Gone, "invitation_accepted", "“%s” has already accepted this invitation. To keep them out, disable that user.", user.Name)
}
