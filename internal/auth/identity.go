package auth

import (
	"context"
	"errors"
	"regexp"
	"strconv"

	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

var (
	subjectPattern = regexp.MustCompile(`^[^\p{Cc}]{1,255}$`)

	errBadSubject    = fault.Field("subject", "A subject is one line of 1 to 255 characters, exactly as the provider gives it.")
	errAdminIdentity = fault.New(fault.Refused, "builtin_admin", "The user %q signs in by password only, so that it works while the provider is down.", AdminName)
	errNoIdentity    = fault.New(fault.Gone, "not_joined", "This account is not joined to single sign-on.")
	errOnlyWayIn     = fault.New(fault.Refused, "sso_required", "Single sign-on is your only way to sign in, so only an admin can undo the join.")
	errNeedsSession  = fault.New(fault.Forbidden, "session_required", "Sign in to the web app to do this.")
)

// Identity is a person as a provider of single sign-on knows them. Unlike a name or an
// email address, a subject is never given to someone else.
type Identity struct {
	Issuer  string `cbor:"1,keyasint,omitempty"`
	Subject string `cbor:"2,keyasint,omitempty"`
}

func (i Identity) key() string { return digest.Of(strconv.Quote(i.Issuer) + i.Subject).String() }

// ownRights are what a user could do before a provider's groups began to decide that.
type ownRights struct {
	Admin bool        `cbor:"1,keyasint,omitempty"`
	Teams Memberships `cbor:"2,keyasint,omitempty"`
}

// identity returns the identity that the configured provider calls subject.
func (s *Service) identity(subject string) (Identity, error) {
	switch {
	case s.sso.Issuer == "":
		return Identity{}, ErrNoSSO
	case !subjectPattern.MatchString(subject):
		return Identity{}, errBadSubject
	}
	return Identity{s.sso.Issuer, subject}, nil
}

// userByIdentity returns the user who is joined to identity, or [record.ErrNotFound].
// The index only says where to look: the user's own record decides.
func (s *Service) userByIdentity(ctx context.Context, identity Identity) (userRecord, error) {
	row, err := s.identities.Get(ctx, identity.key())
	if err != nil {
		return userRecord{}, err
	}
	user, err := s.userByID(ctx, row.Value)
	if err == nil && user.Identity != identity {
		return userRecord{}, record.ErrNotFound
	}
	return user, err
}

// indexIdentity points the index at a user who is about to be joined, unless another one is.
func (s *Service) indexIdentity(ctx context.Context, identity Identity, id ref.User) error {
	row, err := s.identities.GetOrNew(ctx, identity.key())
	if err != nil || row.Value == id {
		return err
	}
	holder, err := s.userByID(ctx, row.Value)
	if record.IfAbsent(err, nil) != nil {
		return err
	}
	if holder.Identity == identity {
		return fault.New(fault.Conflict, "identity_taken", "This identity is joined to the account “%s”. An admin can undo that.", holder.Name).In("subject")
	}
	row.Value = id
	if err = s.identities.Put(ctx, row); errors.Is(err, record.ErrConflict) {
		if winner, getErr := s.identities.Get(ctx, row.Key); getErr == nil && winner.Value == id {
			return nil // the same person's first sign-in, in another tab
		}
	}
	return err
}

// JoinIdentity joins the named user to the provider's subject, in place of any other, and ends their sign-ins.
func (s *Service) JoinIdentity(ctx context.Context, actor Actor, name, subject string) (User, error) {
	user, err := s.administeredUser(ctx, actor, name)
	if err != nil {
		return User{}, err
	}
	identity, err := s.identity(subject)
	if err != nil {
		return User{}, err
	}
	user, err = s.joinIdentity(ctx, user, identity)
	return user.view(), err
}

func (s *Service) joinIdentity(ctx context.Context, user userRecord, identity Identity) (userRecord, error) {
	if user.Name == AdminName {
		return userRecord{}, errAdminIdentity
	}
	if err := s.indexIdentity(ctx, identity, user.ID); err != nil {
		return userRecord{}, err
	}
	return s.updateUser(ctx, user.ID, func(u *userRecord) error {
		if u.Identity == identity {
			return nil
		}
		if u.Identity == (Identity{}) {
			u.BeforeJoin = ownRights{u.Role == Admin, u.memberships()}
		}
		u.Identity = identity
		u.Generation++
		return nil
	})
}

// UnjoinIdentity takes the named user's identity away, and ends their sign-ins. Their rights stay as they are.
func (s *Service) UnjoinIdentity(ctx context.Context, actor Actor, name string) (User, error) {
	user, err := s.administeredUser(ctx, actor, name)
	if err != nil {
		return User{}, err
	}
	after, err := s.updateUser(ctx, user.ID, (*userRecord).unjoin)
	return after.view(), err
}

// UnjoinOwnIdentity takes the actor back to their password, and ends their sign-ins. They keep only the rights
// that they also had before the join. Otherwise anyone could put what a group gave beyond the provider's reach.
func (s *Service) UnjoinOwnIdentity(ctx context.Context, actor Actor) error {
	if actor.session == (digest.Sum{}) {
		return errNeedsSession
	}
	_, err := s.updateUser(ctx, actor.User, func(u *userRecord) error {
		own := u.BeforeJoin
		switch err := u.unjoin(); {
		case err != nil:
			return err
		case s.sso.Only || u.PasswordHash == "":
			return errOnlyWayIn
		case own.Admin && u.Role == Admin:
			return nil
		}
		return u.setRights(false, u.memberships().within(own), u.Team)
	})
	return err
}

func (u *userRecord) unjoin() error {
	if u.Identity == (Identity{}) {
		return errNoIdentity
	}
	u.Identity, u.BeforeJoin = Identity{}, ownRights{}
	u.Generation++
	return nil
}

// within returns m without whatever exceeds limit.
func (m Memberships) within(limit ownRights) (kept Memberships) {
	if limit.Admin {
		return m
	}
	for _, one := range m {
		switch limit.Teams.RoleIn(one.Team) {
		case Member:
			kept = append(kept, one)
		case Viewer:
			kept = append(kept, Membership{one.Team, Viewer})
		}
	}
	return kept
}
