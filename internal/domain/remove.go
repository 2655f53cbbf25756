package domain

import (
	"context"
	"fmt"
	"sync"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

var (
	errInUse   = fault.New(fault.Conflict, "domain_in_use", "This domain has or had links, whose codes must never go to anyone else. Retire it instead.")
	errRemoved = fault.New(fault.Invalid, "unknown_domain", "This domain has been removed. An admin can add it again.").In("domain")
)

// usageState is stored once for a domain's ID: by the create of its first link or by its removal, whichever comes first.
// The other then fails, so no link is ever stored on a removed domain.
type usageState uint8

const (
	used usageState = iota + 1
	removed
)

// Usage keeps a domain from being removed while it gets its first link, even from a node whose [Registry] is behind.
type Usage struct {
	states record.Table[usageState]
	used   sync.Map // of ref.Domain; bounded by Max, since none of these is ever removed
}

// NewUsage returns a Usage that writes to records, which must be the primary.
func NewUsage(records record.Store) *Usage {
	return &Usage{states: record.NewTable[usageState](records, record.Bucket{Name: "domain-fates"})}
}

// Mark must succeed before a link is stored on a domain. It calls the store once for each.
func (u *Usage) Mark(ctx context.Context, id ref.Domain) error {
	if id == ref.DefaultDomain {
		return nil
	}
	if _, known := u.used.Load(id); known {
		return nil
	}
	err := u.decide(ctx, id, used, errRemoved)
	if err == nil {
		u.used.Store(id, true)
	}
	return err
}

// decide stores a domain's state, or returns refusal if the other state is stored already.
func (u *Usage) decide(ctx context.Context, id ref.Domain, wanted usageState, refusal error) error {
	held, err := u.states.Claim(ctx, record.Row[usageState]{Key: fmt.Sprint(id), Value: wanted})
	if err == nil && held.Value != wanted {
		return refusal
	}
	return err
}

// Remove forgets a domain that never had a link. If it is cut short, the domain may take no links until it is called again.
func (s *Service) Remove(ctx context.Context, actor auth.Actor, host string) error {
	domain, err := s.administered(ctx, actor, host)
	if err != nil {
		return err
	}
	if domain.ID == ref.DefaultDomain {
		return errDefault
	}
	usage := NewUsage(s.records)
	known, err := usage.states.GetOrNew(ctx, fmt.Sprint(domain.ID))
	if err != nil {
		return err
	}
	inUse := known.Value == used
	if known.Version == 0 { // version 1.0 marked no domain as used
		if inUse, err = s.links.AnyOn(ctx, domain.ID); err != nil {
			return err
		}
	}
	if inUse {
		return errInUse
	}
	if err := usage.decide(ctx, domain.ID, removed, errInUse); err != nil {
		return err
	}

	// The search may have taken long, and someone else may have removed the host and added it again.
	table := s.table()
	row, err := table.GetOrNew(ctx, domain.Host)
	if err == nil && row.Value.ID == domain.ID {
		if err = table.Delete(ctx, domain.Host); err == nil {
			s.deleteFiles(ctx, row.Value, Domain{})
		}
	}
	if err == nil {
		err = table.Announce(ctx)
	}
	if err != nil {
		return err
	}
	return s.Refresh(ctx)
}
