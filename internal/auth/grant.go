package auth

import (
	"context"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

var errSpentLink = fault.New(fault.Gone, "link_spent", "This link was already used, was revoked, or is too old. If you chose a password with it, sign in. Otherwise ask an admin for a new one.")

// grant is what the token of a session or of a password link stands for. It is valid only while the
// user's Generation is the same, so raising that ends all of the user's grants in one write.
type grant struct {
	User       ref.User `cbor:"1,keyasint,omitempty"`
	Generation int64    `cbor:"2,keyasint,omitempty"`
}

func (u userRecord) grant() grant { return grant{u.ID, u.Generation} }

// newToken returns a secret, and the row that keeps value under the secret's hash for life.
func newToken[T any](value T, life time.Duration) (token string, row record.Row[T]) {
	token = digest.NewSecret()
	return token, record.Row[T]{Key: digest.Of(token).String(), Value: value, ExpiresAt: now().Add(life)}
}

// holder returns the user of g, or [record.ErrNotFound] if g is no longer valid.
func (s *Service) holder(ctx context.Context, g grant) (userRecord, error) {
	user, err := s.userByID(ctx, g.User)
	if err == nil && (user.Disabled || user.grant() != g) {
		return userRecord{}, record.ErrNotFound
	}
	return user, err
}

// replacePassword uses up g, and with it every other grant of the user.
func (s *Service) replacePassword(ctx context.Context, g grant, hash string) error {
	defer s.forgetActors()
	_, err := s.users.Update(ctx, idKey(g.User), func(u *userRecord) error {
		if u.grant() != g {
			return errSpentLink
		}
		u.PasswordHash = hash
		u.Generation++
		return nil
	})
	return err
}
