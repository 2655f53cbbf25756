package auth

import (
	"cmp"
	"context"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

var errAdminRemain = fault.New(fault.Refused, "builtin_admin", "The user %q stays an enabled admin, so that there is always one. You can revoke its keys.", AdminName)

// UserPatch changes the fields that are set.
type UserPatch struct {
	Team            *string // the default team, among the user's own
	Role            *Role   // Admin; or the role in the default team, which ends being an admin
	Disabled        *bool
	CreateRate      *limit.Rate
	ClearCreateRate bool // go back to the default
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
		if err := CheckName("team", *patch.Team); err != nil {
			return User{}, err
		}
		if team, err = s.Team(ctx, actor, *patch.Team); err != nil {
			return User{}, err
		}
	}
	edited, err := s.updateUser(ctx, user.ID, func(u *userRecord) error { return patch.apply(u, team.ID) })
	if err == nil && !user.isAdmin() && !edited.isAdmin() && (patch.Role != nil || patch.Disabled != nil) {
		// This may repeat a demotion that was stored, but failed before it had revoked everything.
		err = s.revokeHandouts(ctx, user.ID)
	}
	return edited.view(), err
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

// updateUser makes every change of what a user may do.
//
// When an admin loses their rights, it revokes their handouts twice. It does so before the write, so that after a failure
// they never appear demoted while their handouts still work. And it does so after, for those that they made in between.
func (s *Service) updateUser(ctx context.Context, id ref.User, change func(*userRecord) error) (userRecord, error) {
	var before User
	after, err := s.users.Update(ctx, idKey(id), func(u *userRecord) error {
		before = u.User
		switch err := change(u); {
		case err != nil:
			return err
		case u.Name == AdminName && !u.isAdmin():
			// Counting the other admins instead would let two of them demote each other at once.
			return errAdminRemain
		case before.isAdmin() == u.isAdmin():
			return nil
		}
		return s.prepareChangeOfRights(ctx, before)
	})
	s.forgetActors()
	if err == nil && before.isAdmin() && !after.isAdmin() {
		err = s.revokeHandouts(ctx, id)
	}
	return after, err
}

// prepareChangeOfRights runs before a user becomes or stops being an enabled admin. It revokes their
// handouts in both cases, so that becoming an admin again does not make an old one work again.
func (s *Service) prepareChangeOfRights(ctx context.Context, user User) error {
	if user.Role == Admin {
		if err := s.cutOffUntracedLinks(ctx); err != nil {
			return err
		}
	}
	// A former admin has seen these keys, and would have an admin's rights through them once this user has.
	if err := s.revokeOrphanedKeys(ctx, user.ID); err != nil {
		return err
	}
	return s.revokeHandouts(ctx, user.ID)
}
