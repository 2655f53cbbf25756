package auth

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

var (
	errNoUser      = fault.New(fault.NotFound, "user_not_found", "There is no user with this name.")
	errUserTaken   = fault.New(fault.Conflict, "name_taken", "There is already a user with this name. Choose another.").In("name")
	errNameOfTeam  = fault.New(fault.Conflict, "name_taken", "A team has this name, so it cannot name the user's own team. Choose another name, or name a team to join.").In("name")
	errAdminRemain = fault.New(fault.Refused, "builtin_admin", "The user %q stays an enabled admin, so that there is always one. You can revoke its keys.", AdminName)
)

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

	// These two are empty while Team and Role say the same. So a node of the first release
	// reads a user who is in just the team that they were made in, and refuses any other.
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

// UserDraft describes a user to make.
type UserDraft struct {
	Name       string
	Role       Role   // Member if empty
	Team       string // made if there is none; if empty, the user gets a team of their own
	CreateRate *limit.Rate
}

// UserPatch changes the fields that are set.
type UserPatch struct {
	Team            *string // the default team, among the user's own
	Role            *Role   // Admin; or the role in the default team, which ends being an admin
	Disabled        *bool
	CreateRate      *limit.Rate
	ClearCreateRate bool // go back to the default
}

// CreateUser makes a user and their first key.
func (s *Service) CreateUser(ctx context.Context, actor Actor, draft UserDraft) (User, IssuedKey, error) {
	if err := actor.MayAdminister(); err != nil {
		return User{}, IssuedKey{}, err
	}
	user, err := s.prepareUser(ctx, draft)
	if err != nil {
		return User{}, IssuedKey{}, err
	}
	// The user comes last, so that a failure leaves the name free. If someone
	// else wins the name, the key's secret is never shown.
	key, err := s.issueKey(ctx, actor, Key{User: user.ID, Name: firstKeyName, ExpiresAt: actor.Until})
	if err != nil {
		return User{}, IssuedKey{}, err
	}
	if err := s.insertUser(ctx, user); err != nil {
		s.cleanUp(ctx, func(ctx context.Context) error { return s.deleteKey(ctx, key.Key) })
		return User{}, IssuedKey{}, err
	}
	return user.view(), key, nil
}

// prepareUser checks a draft, reserves its name and makes its team.
func (s *Service) prepareUser(ctx context.Context, draft UserDraft) (userRecord, error) {
	role, teamName := cmp.Or(draft.Role, Member), cmp.Or(draft.Team, draft.Name)
	if err := cmp.Or(checkName("name", draft.Name), checkName("team", teamName), role.check()); err != nil {
		return userRecord{}, err
	}
	id, err := s.userIDs.reserve(ctx, draft.Name)
	if err != nil {
		return userRecord{}, err
	}
	if _, err := s.users.Get(ctx, idKey(id)); !errors.Is(err, record.ErrNotFound) {
		return userRecord{}, cmp.Or[error](err, errUserTaken)
	}

	var founder ref.User
	if draft.Team == "" {
		founder = id
	}
	team, err := s.ensureTeam(ctx, teamName, founder)
	if err != nil {
		return userRecord{}, err
	}
	if founder != 0 && team.Founder != founder {
		return userRecord{}, errNameOfTeam
	}
	return userRecord{User: User{ID: id, Name: draft.Name, Role: role, Team: team.ID, CreateRate: draft.CreateRate, CreatedAt: now()}}, nil
}

func (s *Service) insertUser(ctx context.Context, user userRecord) error {
	err := s.users.Put(ctx, record.Row[userRecord]{Key: idKey(user.ID), Value: user})
	if errors.Is(err, record.ErrConflict) {
		return errUserTaken
	}
	return err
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

// UserName returns the name of a user for display, or "" for nobody. It is cached.
func (s *Service) UserName(ctx context.Context, id ref.User) (string, error) {
	return s.userNames.Get(id, func() (string, error) {
		user, err := s.userByID(ctx, id)
		return user.Name, record.IfAbsent(err, nil)
	})
}

// EditUser changes a user. Disabling ends their sign-ins, and stops their keys until they are enabled.
// An admin who is disabled or demoted also loses what they handed out, for good.
func (s *Service) EditUser(ctx context.Context, actor Actor, name string, patch UserPatch) (User, error) {
	if err := actor.MayAdminister(); err != nil {
		return User{}, err
	}
	user, err := s.User(ctx, actor, name)
	if err != nil {
		return User{}, err
	}
	var team Team
	if patch.Team != nil {
		if err := checkName("team", *patch.Team); err != nil {
			return User{}, err
		}
		if team, err = s.Team(ctx, actor, *patch.Team); err != nil {
			return User{}, err
		}
	}
	_, edited, err := s.updateUser(ctx, user.ID, func(u *userRecord) error { return patch.apply(u, team.ID) })
	if err == nil && !edited.isAdmin() && (patch.Role != nil || patch.Disabled != nil) {
		err = s.revokeHandouts(ctx, user.ID) // those that were made while the edit was under way
	}
	return edited.view(), err
}

// updateUser makes every change of what a user may do. If they stop being an admin, the caller then revokes their handouts again.
func (s *Service) updateUser(ctx context.Context, id ref.User, change func(*userRecord) error) (before, after userRecord, err error) {
	defer s.forgetActors()
	after, err = s.users.Update(ctx, idKey(id), func(u *userRecord) error {
		before = *u
		switch err := change(u); {
		case err != nil:
			return err
		case u.Name == AdminName && !u.isAdmin():
			// Counting the other admins instead would let two of them demote each other at once.
			return errAdminRemain
		case before.isAdmin() == u.isAdmin():
			return nil
		}
		return s.prepareChangeOfRights(ctx, before.User)
	})
	return before, after, err
}

// prepareChangeOfRights runs before a user becomes or stops being an enabled admin. So a failure
// never shows a leaver as disabled while their handouts work, and coming back revives none.
func (s *Service) prepareChangeOfRights(ctx context.Context, user User) error {
	if user.Role == Admin {
		if err := s.cutOffUntracedLinks(ctx); err != nil {
			return err
		}
	}
	// Once this user is an admin, such a key would make its issuer one again.
	if err := s.revokeOrphanedKeys(ctx, user.ID); err != nil {
		return err
	}
	return s.revokeHandouts(ctx, user.ID)
}

// apply takes the ID of the team that p names, if it names one.
func (p UserPatch) apply(u *userRecord, team ref.Team) error {
	if p.Team != nil {
		if err := u.setDefaultTeam(team); err != nil {
			return err
		}
	}
	if p.Role != nil {
		if err := cmp.Or(p.Role.check(), u.setRole(*p.Role)); err != nil {
			return err
		}
	}
	if p.Disabled != nil {
		u.Disabled = *p.Disabled
	}
	if u.Disabled {
		u.Generation++
	}
	if p.CreateRate != nil || p.ClearCreateRate {
		u.CreateRate = p.CreateRate
	}
	return nil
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
