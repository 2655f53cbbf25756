package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
)

// quota is one of the rate limits that a new link counts against.
type quota struct {
	key  string
	rate limit.Rate
}

// MayCreate returns nil if actor has the right to make a link, and the quota for one more.
// It spends nothing, so a front can ask before it reads a request's body.
func (s *Service) MayCreate(ctx context.Context, actor auth.Actor) error {
	if err := s.mayCreate(actor); err != nil {
		return err
	}
	for _, q := range s.quotas(actor) {
		if err := limit.Check(ctx, s.config.Limiter, q.key, q.rate, "new links"); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) mayCreate(actor auth.Actor) error {
	if actor.Anonymous() && s.config.Anonymous {
		return nil
	}
	return actor.MayChange()
}

// spendQuota takes from all of actor's quotas, or from none.
func (s *Service) spendQuota(ctx context.Context, actor auth.Actor, links int) error {
	quotas := s.quotas(actor)
	for i, q := range quotas {
		if err := limit.Spend(ctx, s.config.Limiter, q.key, q.rate, links, "new links"); err != nil {
			s.refundQuota(ctx, quotas[:i], links)
			return err
		}
	}
	return nil
}

func (s *Service) refundQuota(ctx context.Context, spent []quota, links int) {
	for _, q := range spent {
		s.config.Limiter.Refund(ctx, q.key, q.rate, links)
	}
}

func (s *Service) quotas(actor auth.Actor) []quota {
	user := func(rate limit.Rate) quota { return quota{fmt.Sprint("create:user:", actor.User), rate} }
	switch {
	case actor.Anonymous() && !s.config.AnonymousRate.Off():
		return []quota{{"create:anonymous:" + limit.AddrKey(actor.Addr), s.config.AnonymousRate}}
	case actor.CreateRate != nil && !actor.CreateRate.Off():
		// The limit on the address would undo a higher rate of the user's own.
		return []quota{user(*actor.CreateRate)}
	case actor.Anonymous(), actor.CreateRate != nil, s.config.CreateRate.Off():
		return nil
	}
	return []quota{user(s.config.CreateRate), {"create:address:" + limit.AddrKey(actor.Addr), s.config.CreateRate}}
}

// MissKey names the bucket that limits a client's guesses at codes. Every route that can tell whether a code exists draws on it.
func MissKey(addr netip.Addr) string { return "miss:" + limit.AddrKey(addr) }

// countMiss charges the miss limit for an error that tells whether another team has a code.
// Over the limit, both answers become the same one.
func (s *Service) countMiss(ctx context.Context, actor auth.Actor, err error) error {
	telling := errors.Is(err, ErrNotFound) || fault.Is(err, fault.Forbidden)
	if !telling || s.config.MissRate.Off() || actor.Role == auth.Admin {
		return err
	}
	return cmp.Or(limit.Spend(ctx, s.config.Limiter, MissKey(actor.Addr), s.config.MissRate, 1, "unknown codes"), err)
}
