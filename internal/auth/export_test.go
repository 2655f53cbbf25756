package auth

import (
	"context"

	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// SetAccess gives a user rights as a single sign-on does, which found them joined to identity when it began.
func (s *Service) SetAccess(ctx context.Context, id ref.User, identity Identity, access Access) error {
	user, err := s.userByID(ctx, id)
	if err != nil {
		return err
	}
	user.Identity = identity
	return s.setAccess(ctx, user, access)
}
