package auth

import (
	"context"
	"errors"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

var errNoUser = fault.New(fault.NotFound, "user_not_found", "There is no user with this name.")

// User is a person or a program. Its name never changes, and it is disabled
// rather than deleted, so its links go on naming it.
type User struct {
	ID          ref.User    `cbor:"1,keyasint,omitempty"`
	Name        string      `cbor:"2,keyasint,omitempty"`
	Role        Role        `cbor:"3,keyasint,omitempty"` // Admin, or the role in Team; Viewer without one
	Team        ref.Team    `cbor:"4,keyasint,omitempty"` // the default team; [ref.NoTeam] for someone in none
	Disabled    bool        `cbor:"5,keyasint,omitempty"`
	CreateRate  *limit.Rate `cbor:"6,keyasint,omitempty"` // nil for the default
	CreatedAt   time.Time   `cbor:"7,keyasint,omitempty"`
	Identity    Identity    `cbor:"30,keyasint,omitzero"` // zero unless joined to single sign-on
	HasPassword bool        `cbor:"-"`
	Memberships Memberships `cbor:"-"`
}

type userRecord struct {
	User
	PasswordHash string `cbor:"10,keyasint,omitempty"`
	// Generation goes up to end every sign-in and password link of the user in one write.
	Generation int64     `cbor:"11,keyasint,omitempty"`
	BeforeJoin ownRights `cbor:"31,keyasint,omitzero"`

	// Teams is stored only if Team and Role alone do not describe the user's memberships, and FirstTeam only if it
	// differs from Team. So version 1.0, which knows neither field, can still read a user who is in just their first team.
	Teams     Memberships `cbor:"20,keyasint,omitempty"`
	FirstTeam ref.Team    `cbor:"21,keyasint,omitempty"`
}

func (u userRecord) view() User {
	u.HasPassword = u.PasswordHash != ""
	u.Memberships = u.memberships()
	return u.User
}

func (u User) isAdmin() bool { return u.Role == Admin && !u.Disabled }

// IsServiceAccount reports whether only a program can be using the account, with no admin's rights.
// Its keys outlast the admin who made them, since nobody could sign in to replace them.
func (u User) IsServiceAccount() bool {
	return u.Role != Admin && !u.HasPassword && u.Identity == Identity{}
}

func (u userRecord) actor() Actor {
	return Actor{User: u.ID, Team: u.Team, Role: u.Role, CreateRate: u.CreateRate, teams: new(u.memberships())}
}

// Users returns every user, oldest first.
func (s *Service) Users(ctx context.Context, actor Actor) ([]User, error) {
	if err := actor.MayOversee(); err != nil {
		return nil, err
	}
	return record.All(ctx, s.users, "", func(row record.Row[userRecord]) User { return row.Value.view() })
}

// User returns the user with this name, or the actor if name is empty.
// Only an admin can ask about someone else. A limited key sees its user as being in its team alone.
func (s *Service) User(ctx context.Context, actor Actor, name string) (User, error) {
	stored, err := s.visibleUser(ctx, actor, name)
	if err != nil {
		return User{}, err
	}
	user := stored.view()
	if actor.Limited {
		user.Team, user.Role, user.Memberships = actor.Team, actor.Role, actor.Memberships()
	}
	return user, nil
}

// visibleUser returns the named user, or the actor if name is empty. Only an admin learns whether another user exists.
func (s *Service) visibleUser(ctx context.Context, actor Actor, name string) (userRecord, error) {
	if actor.Anonymous() {
		return userRecord{}, ErrNoCredentials
	}
	var user userRecord
	var err error
	if name == "" {
		user, err = s.userByID(ctx, actor.User)
	} else {
		user, err = s.userByName(ctx, name)
	}
	switch {
	case err != nil && !errors.Is(err, record.ErrNotFound):
		return userRecord{}, err
	case user.ID != actor.User && actor.Role != Admin:
		return userRecord{}, errNotAdmin
	}
	return user, record.IfAbsent(err, errNoUser)
}

// administeredUser returns the named user to an actor who may change users.
func (s *Service) administeredUser(ctx context.Context, actor Actor, name string) (userRecord, error) {
	if err := actor.MayAdminister(); err != nil {
		return userRecord{}, err
	}
	user, err := s.userByName(ctx, name)
	return user, record.IfAbsent(err, errNoUser)
}

// UserName returns the name of a user for display, or "" for nobody. It is cached.
func (s *Service) UserName(ctx context.Context, id ref.User) (string, error) {
	return s.userNames.Get(id, func() (string, error) {
		user, err := s.userByID(ctx, id)
		return user.Name, record.IfAbsent(err, nil)
	})
}

func (s *Service) isAdmin(ctx context.Context, id ref.User) (bool, error) {
	user, err := s.userByID(ctx, id)
	return user.isAdmin(), record.IfAbsent(err, nil)
}

func (s *Service) userByID(ctx context.Context, id ref.User) (userRecord, error) {
	row, err := s.users.Get(ctx, idKey(id))
	return row.Value, err
}

func (s *Service) userByName(ctx context.Context, name string) (userRecord, error) {
	id, err := s.userIDs.lookup(ctx, name)
	if err != nil {
		return userRecord{}, err
	}
	return s.userByID(ctx, id)
}
