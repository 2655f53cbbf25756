package auth

import (
	"context"
	"errors"
	"net/netip"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// SessionLife is how long a sign-in with a password lasts.
const SessionLife = 30 * 24 * time.Hour

var (
	errSignedOut   = fault.New(fault.Unauthenticated, "signed_out", "You are signed out. Sign in again.")
	errWrongSignIn = fault.New(fault.Unauthenticated, "wrong_password", "The name or the password is wrong.").In("password")
)

type sessionRecord struct {
	grant
	SSO bool `cbor:"10,keyasint,omitempty"`
}

// SignIn checks a name and a password, and returns the token of a new session.
func (s *Service) SignIn(ctx context.Context, name, secret string, addr netip.Addr) (session string, err error) {
	user, err := s.userByName(ctx, typedName(name))
	if err != nil && !errors.Is(err, record.ErrNotFound) {
		return "", err
	}
	if err := s.checkPassword(ctx, user, secret, addr, errWrongSignIn); err != nil {
		if errors.Is(err, errWrongSignIn) {
			s.recordFailedSignIn(ctx, user.ID)
		}
		return "", err
	}
	// Only after the password, so that the answer tells a stranger nothing about the account.
	if err := s.sso.MayUsePassword(user.User); err != nil {
		s.recordFailedSignIn(ctx, user.ID)
		return "", err
	}
	if session, err = s.startSession(ctx, user.grant()); err != nil {
		return "", err
	}
	return session, s.audit.SignedIn(ctx, user.ID, "password")
}

func (s *Service) startSession(ctx context.Context, g grant) (session string, err error) {
	return s.storeSession(ctx, sessionRecord{grant: g}, SessionLife)
}

func (s *Service) storeSession(ctx context.Context, stored sessionRecord, life time.Duration) (session string, err error) {
	session, row := newToken(stored, life)
	return session, s.sessions.Put(ctx, row)
}

// Session returns the actor who is signed in with a token, or an Unauthenticated error.
func (s *Service) Session(ctx context.Context, session string, addr netip.Addr) (Actor, error) {
	sum := digest.Of(session)
	actor, err := s.sessionActors.Get(sum, func() (Actor, error) { return s.loadSessionActor(ctx, sum) })
	actor.Addr = addr
	return actor, err
}

func (s *Service) loadSessionActor(ctx context.Context, sum digest.Sum) (Actor, error) {
	row, err := s.sessions.Get(ctx, sum.String())
	if err != nil {
		return Actor{}, record.IfAbsent(err, errSignedOut)
	}
	user, err := s.holder(ctx, row.Value.grant)
	if err == nil && !row.Value.SSO && s.sso.MayUsePassword(user.User) != nil {
		return Actor{}, errSignedOut // from before the server's settings changed
	}
	actor := user.actor()
	actor.session = sum
	return actor, record.IfAbsent(err, errSignedOut)
}

// SignOut ends one session.
func (s *Service) SignOut(ctx context.Context, session string) error {
	defer s.sessionActors.Clear()
	return s.sessions.Delete(ctx, digest.Of(session).String())
}

// recordFailedSignIn only logs its own failure, since the answer must be the same either way.
func (s *Service) recordFailedSignIn(ctx context.Context, user ref.User) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout) // hanging up must not hide a guess
	defer cancel()
	if err := s.audit.SignInFailed(ctx, user); err != nil {
		s.log.WarnContext(ctx, "a failed sign-in is missing from the audit log", "error", err)
	}
}
