package auth

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shorthop/shorthop/internal/audit"
	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
)

// SSOSessionLife is how long a single sign-on lasts. Only the next one shows what the provider has changed.
const SSOSessionLife = 12 * time.Hour

// Why a single sign-on is refused.
var (
	ErrNoSSO     = fault.New(fault.NotFound, "sso_off", "This server has no single sign-on.")
	ErrNoGroup   = fault.New(fault.Forbidden, "no_group", "You are in no group that may use this server. Ask an admin to add you to one.")
	ErrNameClash = fault.New(fault.Conflict, "name_taken", "An account here already has your name, and is not joined to you. A name alone opens no account.")
)

var (
	errSSOOnly       = fault.New(fault.Refused, "sso_only", "This server uses single sign-on. Only %q has a password, and nobody needs an invitation.", AdminName)
	errSSOAccount    = fault.New(fault.Refused, "sso_account", "This account is joined to single sign-on, so it uses no password.")
	errDisabled      = fault.New(fault.Forbidden, "user_disabled", "Your account here is disabled. An admin can enable it.")
	errOtherIdentity = fault.New(fault.Conflict, "identity_taken", "Your account is joined to another identity. Undo that first.")
)

// SSOPolicy says how single sign-on is set up. It is zero while that is off.
type SSOPolicy struct {
	Issuer string
	Only   bool     // nobody but admin has a password
	Teams  []string // that groups give
}

// UseSSO turns single sign-on on. It must be called before the service is in use.
func (s *Service) UseSSO(policy SSOPolicy) { s.sso = policy }

// SSO returns how single sign-on is set up.
func (s *Service) SSO() SSOPolicy { return s.sso }

// Joined reports whether user has an identity at this provider.
func (p SSOPolicy) Joined(user User) bool { return p.Issuer != "" && user.Identity.Issuer == p.Issuer }

// MayUsePassword returns nil if user can sign in with a password, and set one. A joined
// user cannot, since they would then outlast their account at the provider.
func (p SSOPolicy) MayUsePassword(user User) error {
	switch {
	case user.Name == AdminName:
		return nil
	case p.Only:
		return errSSOOnly
	case p.Joined(user):
		return errSSOAccount
	}
	return nil
}

// Person is someone whom the provider has just signed in.
type Person struct {
	Subject string
	Names   []string // for a new account, best first
	Access  Access   // that their groups give
}

func (p Person) hasAccess() bool { return p.Access.Admin || len(p.Access.Teams) > 0 }

// accountName returns the first of the person's names that a user can have. With
// separate it adds an ending that depends on the identity, so a repeat finds the same account.
func (p Person) accountName(identity Identity, separate bool) string {
	const endingLength, maxRunes = 6, 64
	ending := identity.key()[:endingLength]
	for _, name := range p.Names {
		switch name = typedName(name); {
		case !namePattern.MatchString(name):
		case separate:
			return fmt.Sprintf("%.*s-%s", maxRunes-endingLength-1, name, ending)
		default:
			return name
		}
	}
	return "user-" + ending
}

// SignInWithSSO gives a person the rights that their groups give now, and returns a new session.
//
// Their first sign-in makes an account. If its name is taken, that is [ErrNameClash], unless they
// ask for a separate account. Without rights it is [ErrNoGroup], and a known person loses those that they had.
func (s *Service) SignInWithSSO(ctx context.Context, person Person, separate bool) (session string, err error) {
	identity, err := s.identity(person.Subject)
	if err != nil {
		return "", err
	}
	user, err := s.userByIdentity(ctx, identity)
	if errors.Is(err, record.ErrNotFound) {
		if !person.hasAccess() {
			s.recordFailedSignIn(ctx, 0)
			return "", ErrNoGroup
		}
		user, err = s.createJoinedUser(audit.By(ctx, System.User), person.accountName(identity, separate), identity)
	}
	if err != nil {
		return "", err
	}
	return s.admit(ctx, user, person)
}

// JoinWithSSO joins a person to the account that they are signed in to, and replaces its sign-ins with a single sign-on.
func (s *Service) JoinWithSSO(ctx context.Context, actor Actor, person Person) (session string, err error) {
	identity, err := s.identity(person.Subject)
	switch {
	case err != nil:
		return "", err
	case actor.session == digest.Sum{}:
		return "", errNeedsSession
	case !person.hasAccess():
		return "", ErrNoGroup
	}
	if err := s.reauthenticate(ctx, actor); err != nil {
		return "", err
	}
	user, err := s.userByID(ctx, actor.User)
	if err != nil {
		return "", err
	}
	if s.sso.Joined(user.User) && user.Identity != identity {
		return "", errOtherIdentity
	}
	if user, err = s.joinIdentity(ctx, user, identity); err != nil {
		return "", err
	}
	return s.admit(ctx, user, person)
}

// createJoinedUser makes a user who is in no team yet. It can be repeated, also by two nodes at once.
func (s *Service) createJoinedUser(ctx context.Context, name string, identity Identity) (userRecord, error) {
	id, err := s.userIDs.reserve(ctx, name)
	if err != nil {
		return userRecord{}, err
	}
	row, err := s.users.GetOrNew(ctx, idKey(id))
	if err != nil {
		return userRecord{}, err
	}
	if row.Version != 0 && row.Value.Identity != identity {
		return userRecord{}, ErrNameClash
	}
	if err := s.indexIdentity(ctx, identity, id); err != nil || row.Version != 0 {
		return row.Value, err
	}
	row.Value = userRecord{User: User{ID: id, Name: name, Role: Viewer, Identity: identity, CreatedAt: now()}}
	if row, err = s.users.Claim(ctx, row); err == nil && row.Value.Identity != identity {
		return userRecord{}, ErrNameClash
	}
	return row.Value, err
}

// admit brings the rights of a joined user up to date, and starts their session if they have any.
func (s *Service) admit(ctx context.Context, user userRecord, person Person) (session string, err error) {
	ctx = audit.By(ctx, System.User) // the groups decide, whoever is signed in to this browser
	if user.Disabled || !person.hasAccess() {
		s.recordFailedSignIn(ctx, user.ID)
	}
	if user.Disabled {
		return "", errDisabled
	}
	if err := s.setAccess(ctx, user, person.Access); err != nil {
		return "", err
	}
	if !person.hasAccess() {
		endSessions := func(u *userRecord) error { u.Generation++; return nil }
		if _, err := s.updateUser(ctx, user.ID, endSessions); err != nil {
			return "", err
		}
		return "", ErrNoGroup
	}
	if session, err = s.storeSession(ctx, sessionRecord{grant: user.grant(), SSO: true}, SSOSessionLife); err != nil {
		return "", err
	}
	return session, s.audit.SignedIn(ctx, user.ID, "sso")
}
