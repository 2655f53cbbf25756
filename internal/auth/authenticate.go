package auth

import (
	"cmp"
	"context"
	"net/netip"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

var (
	wrongKeyRate = limit.Rate{Count: 30, Per: time.Minute}

	errWrongKey = fault.New(fault.Unauthenticated, "unauthenticated", "This API key is unknown, revoked or expired, or its user is disabled.")
)

// Authenticate returns the actor that an API key stands for, or an anonymous one if key
// is empty. A store that does not answer is reported as that, never as a wrong key.
//
// A right key works even from an address that is over its limit of wrong ones: keys
// are too long to guess, and one broken script must not lock out an office.
func (s *Service) Authenticate(ctx context.Context, key string, addr netip.Addr) (Actor, error) {
	if key == "" {
		return Actor{Addr: addr}, nil
	}
	sum := digest.Of(key)
	actor, err := s.keyActors.Get(sum, func() (Actor, error) { return s.loadKeyActor(ctx, sum) })
	switch expired := err == nil && !actor.Until.IsZero() && !time.Now().Before(actor.Until); {
	case expired, fault.Is(err, fault.Unauthenticated):
		// After too many wrong keys from one address, the answer is RateLimited.
		return Actor{}, cmp.Or[error](limit.Spend(ctx, s.limiter, "wrong-key:"+limit.AddrKey(addr), wrongKeyRate, 1, "wrong keys"), errWrongKey)
	case err != nil:
		return Actor{}, err
	}
	actor.Addr = addr
	return actor, nil
}

func (s *Service) loadKeyActor(ctx context.Context, sum digest.Sum) (Actor, error) {
	key, err := s.keys.Get(ctx, sum.ID())
	if err != nil {
		return Actor{}, record.IfAbsent(err, errWrongKey)
	}
	if !key.Digest.Equal(sum) {
		return Actor{}, errWrongKey
	}
	owner, err := s.enabledUser(ctx, key.User)
	if err != nil {
		return Actor{}, err
	}
	team, err := s.keyTeam(ctx, owner, key.Key)
	if err != nil {
		return Actor{}, err
	}
	actor := owner.actor()
	if team != ref.NoTeam {
		actor = actor.LimitedTo(team)
	}
	actor.ReadOnly, actor.Until, actor.key, actor.version1 = key.ReadOnly, key.ExpiresAt, sum, team != key.Team
	return actor, nil
}

// reauthenticate checks an actor's credential against the store. The actor
// may have come from the cache, up to [credentialTTL] after a revocation.
func (s *Service) reauthenticate(ctx context.Context, actor Actor) (err error) {
	switch {
	case actor.key != digest.Sum{}:
		_, err = s.loadKeyActor(ctx, actor.key)
	case actor.session != digest.Sum{}:
		_, err = s.loadSessionActor(ctx, actor.session)
	}
	return err
}

// ActorOf returns a user with the rights that they have now, for what acts on their behalf without a request,
// such as their shares and webhooks. For a disabled user it returns the zero Actor, who may do nothing.
func (s *Service) ActorOf(ctx context.Context, id ref.User) (Actor, error) {
	user, err := s.userByID(ctx, id)
	if err != nil || user.Disabled {
		return Actor{}, record.IfAbsent(err, nil)
	}
	return user.actor(), nil
}

// LimitedActorOf returns the actor for a user whom the caller has identified by a credential that reaches one team.
// A credential from version 1.0 names no team: pass [ref.NoTeam], which stands for the team that the user had then.
// For a disabled user it returns [ErrNoCredentials].
func (s *Service) LimitedActorOf(ctx context.Context, id ref.User, team ref.Team, addr netip.Addr) (Actor, error) {
	user, err := s.enabledUser(ctx, id)
	if err != nil {
		return Actor{}, err
	}
	actor := user.actor().LimitedTo(cmp.Or(team, user.firstTeam()))
	actor.Addr = addr
	return actor, nil
}

func (s *Service) enabledUser(ctx context.Context, id ref.User) (userRecord, error) {
	user, err := s.userByID(ctx, id)
	if err == nil && user.Disabled {
		return userRecord{}, ErrNoCredentials
	}
	return user, record.IfAbsent(err, ErrNoCredentials)
}
