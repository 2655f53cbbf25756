package auth

import (
	"cmp"
	"context"
	"errors"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

var (
	errUserTaken  = fault.New(fault.Conflict, "name_taken", "There is already a user with this name. Choose another.").In("name")
	errNameOfTeam = fault.New(fault.Conflict, "name_taken", "A team has this name, so it cannot name the user's own team. Choose another name, or name a team to join.").In("name")
)

// UserDraft describes a user to make.
type UserDraft struct {
	Name       string
	Role       Role   // Member if empty
	Team       string // made if there is none; if empty, the user gets a team of their own
	CreateRate *limit.Rate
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
	if err := cmp.Or(CheckName("name", draft.Name), CheckName("team", teamName), role.check()); err != nil {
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
