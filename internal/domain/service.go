package domain

import (
	"cmp"
	"context"
	"errors"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// Max bounds the copy that every node keeps.
const Max = 10_000

var (
	errDomainTaken = fault.New(fault.Conflict, "domain_taken", "This domain is already registered.").In("host")
	errNoDomain    = fault.New(fault.NotFound, "domain_not_found", "This server has no such domain.")
	errDefault     = fault.New(fault.Refused, "default_domain", "The default domain cannot be removed. It follows --base-url.")
)

// ErrOwnLink refuses a target that is one of this server's own addresses.
var ErrOwnLink = fault.New(fault.Refused, "target_is_short_link", "That address is on this shortener, and could make a loop. Link to where it leads.").In("url")

// Links is what a [Service] needs to know of links.
type Links interface {
	// Screen returns the stored form of a target, or why it is refused.
	Screen(text string) (string, error)
	// AnyOn reports whether a domain has or ever had a link.
	AnyOn(ctx context.Context, id ref.Domain) (bool, error)
}

// Service lets admins change the domains of a [Registry].
type Service struct {
	*Registry
	records record.Store
	links   Links
}

// NewService returns a Service that writes to records, which must be the primary.
func NewService(registry *Registry, records record.Store, links Links) *Service {
	return &Service{registry, records, links}
}

// Add registers a host, or brings back a retired one with its links.
func (s *Service) Add(ctx context.Context, actor auth.Actor, host string, patch Patch) (Domain, error) {
	if err := actor.MayAdminister(); err != nil {
		return Domain{}, err
	}
	host, err := s.ParseNewHost(host)
	switch {
	case err != nil:
		return Domain{}, fault.From(err).In("host")
	case host == s.base.Host:
		return Domain{}, errDomainTaken
	case len(s.current.Load().byID) >= Max:
		return Domain{}, fault.New(fault.Refused, "too_many_domains", "A server can have at most %d domains.", Max)
	}
	return s.save(ctx, host, func(d *Domain, files *uploads) error {
		if d.ID != ref.DefaultDomain && !d.Retired {
			return errDomainTaken
		}
		d.Retired = false
		if err := s.apply(ctx, d, patch, files); err != nil || d.ID != ref.DefaultDomain {
			return err
		}
		id, err := record.NewCounter(s.records, "domains").Add(ctx, 1)
		d.ID = ref.Domain(id)
		return err
	})
}

// Edit applies all of a patch, or none of it.
func (s *Service) Edit(ctx context.Context, actor auth.Actor, host string, patch Patch) (Domain, error) {
	domain, err := s.administered(ctx, actor, host)
	if err != nil {
		return Domain{}, err
	}
	return s.update(ctx, domain, func(d *Domain, files *uploads) error { return s.apply(ctx, d, patch, files) })
}

// Retire stops new links on a domain. Those that it has may be in print, so they keep working.
func (s *Service) Retire(ctx context.Context, actor auth.Actor, host string) error {
	domain, err := s.administered(ctx, actor, host)
	if err != nil {
		return err
	}
	if domain.ID == ref.DefaultDomain {
		return errDefault
	}
	_, err = s.update(ctx, domain, func(d *Domain, _ *uploads) error {
		d.Retired = true
		return nil
	})
	return err
}

func (s *Service) administered(ctx context.Context, actor auth.Actor, host string) (Domain, error) {
	if err := actor.MayAdminister(); err != nil {
		return Domain{}, err
	}
	domain, err := s.FindFresh(ctx, host)
	if fault.Is(err, fault.Invalid) {
		return Domain{}, errNoDomain
	}
	return domain, err
}

// update is save for a domain from the registry, which another node may have removed since.
func (s *Service) update(ctx context.Context, known Domain, change func(*Domain, *uploads) error) (Domain, error) {
	return s.save(ctx, known.Host, func(d *Domain, files *uploads) error {
		if d.ID != known.ID {
			return errNoDomain
		}
		return change(d, files)
	})
}

// save applies change to the host's stored domain, or to a zero one if there is none.
func (s *Service) save(ctx context.Context, host string, change func(*Domain, *uploads) error) (Domain, error) {
	key := host
	if host == s.base.Host {
		key = defaultDomainKey
	}
	table := s.table()
	row, err := table.GetOrNew(ctx, key)
	if err != nil {
		return Domain{}, err
	}
	row.Value.Host = host
	old := row.Value
	var files uploads
	if err = change(&row.Value, &files); err == nil {
		err = s.put(ctx, row, old, files)
	}
	// errDomainTaken can come from an earlier try of this same call, which stored the domain but failed to announce it.
	// So the change is announced in that case too.
	if err != nil && !errors.Is(err, errDomainTaken) {
		return Domain{}, err
	}
	if err := table.Announce(ctx); err != nil {
		return Domain{}, err
	}
	if err := cmp.Or(s.Refresh(ctx), err); err != nil {
		return Domain{}, err
	}
	return row.Value, nil
}

// put stores a domain after its new files, and then deletes those that it no longer has.
func (s *Service) put(ctx context.Context, row record.Row[Domain], old Domain, files uploads) error {
	err := s.fileTable().Fill(ctx, files)
	if err == nil {
		err = s.table().Put(ctx, row)
	}
	// After an error the write may still be stored, so the files of both versions stay.
	if err == nil {
		s.deleteFiles(ctx, old, row.Value)
	}
	return err
}
