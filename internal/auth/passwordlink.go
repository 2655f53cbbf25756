package auth

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// PasswordPath is the page at which the token of a password link sets a password.
const PasswordPath = "/-/password"

const passwordLinkLife = 24 * time.Hour

var errPasswordLinkClosed = fault.New(fault.Gone, "password_link_closed",
	"This password link was no longer open, so nothing was revoked. It may have been used.")

// PasswordLink lets a user set their password, once and within a day, while the admin who made it is one.
type PasswordLink struct {
	ID        string
	User      ref.User
	CreatedBy ref.User // 0 for the link that a start prints
	ExpiresAt time.Time
}

// IssuedPasswordLink is a new password link with its token, which can be shown only now.
type IssuedPasswordLink struct {
	PasswordLink
	Token string
}

// PasswordURL returns the address of a password link on the server at baseURL.
func PasswordURL(baseURL, token string) string { return baseURL + PasswordPath + "?token=" + token }

// passwordLink describes the link that h records. A link is stored under its whole digest, which starts with its ID.
func (h handout) passwordLink(expiresAt time.Time) PasswordLink {
	return PasswordLink{ID: h.ID[:digest.IDLength], User: h.Owner, CreatedBy: h.Sender, ExpiresAt: expiresAt}
}

// SetupToken returns the token of a password link for admin, or "" once admin has a password.
func (s *Service) SetupToken(ctx context.Context) (string, error) {
	admin, err := s.userByName(ctx, AdminName)
	if err != nil || admin.PasswordHash != "" {
		return "", err
	}
	link, err := s.issuePasswordLink(ctx, System, admin)
	return link.Token, err
}

// CreatePasswordLink makes a password link for the named user.
func (s *Service) CreatePasswordLink(ctx context.Context, actor Actor, name string) (IssuedPasswordLink, error) {
	user, err := s.administeredUser(ctx, actor, name)
	if err != nil {
		return IssuedPasswordLink{}, err
	}
	if user.Disabled {
		return IssuedPasswordLink{}, fault.New(fault.Refused, "user_disabled", "This user is disabled. Enable them first.")
	}
	if err := s.sso.MayUsePassword(user.User); err != nil {
		return IssuedPasswordLink{}, err
	}
	return s.issuePasswordLink(ctx, actor, user)
}

func (s *Service) issuePasswordLink(ctx context.Context, actor Actor, user userRecord) (IssuedPasswordLink, error) {
	token, row := newToken(user.grant(), passwordLinkLife)
	row.ExpiresAt = row.ExpiresAt.Truncate(time.Millisecond) // as it will be listed
	if err := s.passwordLinks.Put(ctx, row); err != nil {
		return IssuedPasswordLink{}, err
	}
	h := handout{Kind: kindPasswordLink, ID: row.Key, Owner: user.ID, Sender: actor.User}
	if err := s.recordHandout(ctx, actor, h, row.ExpiresAt); err != nil {
		return IssuedPasswordLink{}, err
	}
	return IssuedPasswordLink{h.passwordLink(row.ExpiresAt), token}, nil
}

// PasswordLinks returns those that still work, oldest first. Links that an older release
// made are left out: they have no handout, and their own table cannot be listed.
func (s *Service) PasswordLinks(ctx context.Context, actor Actor) ([]PasswordLink, error) {
	if err := actor.MayOversee(); err != nil {
		return nil, err
	}
	rows, err := s.openPasswordLinks(ctx, "")
	var links []PasswordLink
	for _, row := range rows {
		links = append(links, row.Value.passwordLink(row.ExpiresAt.UTC()))
	}
	slices.SortFunc(links, func(a, b PasswordLink) int { return a.ExpiresAt.Compare(b.ExpiresAt) })
	return links, err
}

// RevokePasswordLink revokes a password link, or returns a Gone error if it no longer works.
func (s *Service) RevokePasswordLink(ctx context.Context, actor Actor, id string) error {
	if err := actor.MayAdminister(); err != nil {
		return err
	}
	if !digest.IsID(id) {
		return errPasswordLinkClosed
	}
	rows, err := s.openPasswordLinks(ctx, id)
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		return errPasswordLinkClosed
	}
	h := rows[0].Value
	if err := s.passwordLinks.Delete(ctx, h.ID); err != nil {
		return err
	}
	s.cleanUp(ctx, func(ctx context.Context) error { return s.handouts.Delete(ctx, h.ID) })
	return nil
}

// openPasswordLinks returns the handouts of the links that still work and whose IDs start with prefix.
func (s *Service) openPasswordLinks(ctx context.Context, prefix string) ([]record.Row[handout], error) {
	var open []record.Row[handout]
	for row, err := range s.handouts.Rows(ctx, prefix, "") {
		if err != nil {
			return nil, err
		}
		if row.Value.Kind != kindPasswordLink {
			continue
		}
		if _, err := s.passwordLinkHolder(ctx, row.Key); err == nil {
			open = append(open, row)
		} else if !errors.Is(err, record.ErrNotFound) {
			return nil, err
		}
	}
	return open, nil
}

// passwordLinkHolder returns the user whose password the link under key can set, or [record.ErrNotFound].
func (s *Service) passwordLinkHolder(ctx context.Context, key string) (userRecord, error) {
	row, err := s.passwordLinks.Get(ctx, key)
	if err != nil {
		return userRecord{}, err
	}
	if cutOff, err := s.isCutOff(ctx, row); err != nil {
		return userRecord{}, err
	} else if cutOff {
		return userRecord{}, record.ErrNotFound
	}
	user, err := s.holder(ctx, row.Value)
	if err == nil && s.sso.MayUsePassword(user.User) != nil {
		return userRecord{}, record.ErrNotFound
	}
	return user, err
}

// PasswordTokenUser returns the user whose password a token can set, without using it up.
func (s *Service) PasswordTokenUser(ctx context.Context, token string) (User, error) {
	user, err := s.passwordLinkHolder(ctx, digest.Of(token).String())
	return user.view(), record.IfAbsent(err, errSpentLink)
}

// SetPassword uses up a token to set a password, ends the user's sign-ins and returns a new session.
func (s *Service) SetPassword(ctx context.Context, token, next string) (session string, err error) {
	user, err := s.passwordLinkHolder(ctx, digest.Of(token).String())
	if err != nil {
		return "", record.IfAbsent(err, errSpentLink)
	}
	return s.setPassword(ctx, user, next)
}
