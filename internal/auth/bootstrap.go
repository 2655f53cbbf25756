package auth

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// AdminName is the user that the first start makes. It cannot be disabled or demoted.
const AdminName = "admin"

const soundKeyLength = 20

var bearerPattern = regexp.MustCompile(`^[!-~]+$`)

// Bootstrap makes the user admin and the teams of single sign-on, if they are missing. Any number of nodes can run it at once.
//
// A configured key becomes a key of admin, in place of any that was configured before.
// Without one, the keys stay as they are, except that the very first start makes a key.
// That is returned, to one caller only.
func (s *Service) Bootstrap(ctx context.Context, configuredKey string) (madeKey string, err error) {
	admin, err := s.ensureAdmin(ctx)
	if err != nil {
		return "", fmt.Errorf("making the user %s: %w", AdminName, err)
	}
	// Left until a sign-in needs it, a team could be made by someone who joins under its name, with them in it.
	for _, name := range s.sso.Teams {
		if _, err := s.ensureTeam(ctx, name, 0); err != nil {
			return "", fmt.Errorf("making the team %s: %w", name, err)
		}
	}
	if err := s.revokeLeftoverHandouts(ctx); err != nil {
		s.log.WarnContext(ctx, "cannot revoke what former admins handed out; the next start tries again", "error", err)
	}
	if configuredKey == "" {
		return s.makeFirstKey(ctx, admin.ID)
	}
	if err := s.adoptKey(ctx, admin.ID, configuredKey); err != nil {
		return "", fmt.Errorf("SHORTHOP_ADMIN_KEY: %w", err)
	}
	return "", nil
}

// ResetAdmin ends the password, sign-ins and keys of admin and what it handed out, and returns a new key.
func (s *Service) ResetAdmin(ctx context.Context) (key string, err error) {
	admin, err := s.ensureAdmin(ctx)
	if err != nil {
		return "", err
	}
	if err := s.replacePassword(ctx, admin.grant(), ""); err != nil {
		return "", err
	}
	if err := s.deleteKeys(ctx, admin.ID, func(keyRecord) bool { return true }); err != nil {
		return "", err
	}
	if err := s.cutOffUntracedLinks(ctx); err != nil {
		return "", err
	}
	if err := s.revokeHandouts(ctx, admin.ID); err != nil {
		return "", err
	}
	issued, err := s.issueKey(ctx, System, Key{User: admin.ID, Name: "reset-admin"})
	if err != nil {
		return "", err
	}
	_, err = s.claimFirstKey(ctx, issued.ID)
	return issued.Secret, err
}

func (s *Service) ensureAdmin(ctx context.Context) (userRecord, error) {
	admin, err := s.prepareUser(ctx, UserDraft{Name: AdminName, Role: Admin})
	if err == nil {
		err = s.insertUser(ctx, admin)
	}
	if errors.Is(err, errUserTaken) {
		return s.userByName(ctx, AdminName)
	}
	return admin, err
}

func (s *Service) makeFirstKey(ctx context.Context, admin ref.User) (string, error) {
	if _, err := s.firstKey.Get(ctx, AdminName); !errors.Is(err, record.ErrNotFound) {
		return "", err
	}
	issued, err := s.issueKey(ctx, System, Key{User: admin, Name: firstKeyName})
	if err != nil {
		return "", err
	}
	first, err := s.claimFirstKey(ctx, issued.ID)
	switch {
	case err != nil:
		return "", err
	case !first:
		return "", s.deleteKey(ctx, issued.Key)
	}
	return issued.Secret, nil
}

// claimFirstKey notes that admin has had a key, and reports whether this one was the first.
func (s *Service) claimFirstKey(ctx context.Context, id string) (bool, error) {
	row, err := s.firstKey.Claim(ctx, record.Row[string]{Key: AdminName, Value: id})
	return row.Value == id, err
}

func (s *Service) adoptKey(ctx context.Context, admin ref.User, secret string) error {
	if !bearerPattern.MatchString(secret) {
		return errors.New("a key is sent in a header, so it must be printable ASCII without spaces")
	}
	if len(secret) < soundKeyLength {
		s.log.WarnContext(ctx, "SHORTHOP_ADMIN_KEY is short enough to guess; make one with: openssl rand -hex 16")
	}
	key, err := s.storeKey(ctx, keyRecord{Key: Key{User: admin, Name: "SHORTHOP_ADMIN_KEY"}, Digest: digest.Of(secret), Configured: true})
	if err != nil {
		return err
	}
	if _, err := s.claimFirstKey(ctx, key.ID); err != nil {
		return err
	}
	return s.deleteKeys(ctx, admin, func(old keyRecord) bool { return old.Configured && old.ID != key.ID })
}
