// Package domain knows the hosts that serve short links, and turns a link's key into its short URL and back.
package domain

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// defaultDomainKey files the default domain's record. Its host is a setting, and is not stored.
const defaultDomainKey = "."

var bucket = record.Bucket{Name: "domains", Listed: true}

// Domain is a host that serves short links, with codes of its own.
type Domain struct {
	ID          ref.Domain `cbor:"1,keyasint,omitempty"`
	Host        string     `cbor:"-"`                    // ASCII and lower case, with a port only if it needs one
	RootURL     string     `cbor:"2,keyasint,omitempty"` // where its bare root leads
	NotFoundURL string     `cbor:"3,keyasint,omitempty"` // where its unknown codes lead
	Retired     bool       `cbor:"4,keyasint,omitempty"` // takes no new links; the old ones keep working
	Teams       []ref.Team `cbor:"5,keyasint,omitempty"` // the only ones that get links on it; empty for everyone
	ExpiredURL  string     `cbor:"6,keyasint,omitempty"` // where its expired and used-up links lead, unless they say
	Brand       Brand      `cbor:"7,keyasint,omitzero"`

	AppleAppSiteAssociation File `cbor:"8,keyasint,omitzero"`
	AssetLinks              File `cbor:"9,keyasint,omitzero"`
}

// CheckOpen returns an error if d takes no new links.
func (d Domain) CheckOpen() error {
	if d.Retired {
		return fault.New(fault.Invalid, "domain_retired", "%s takes no new links. An admin can add it again.", d.Host).In("domain")
	}
	return nil
}

// Registry is this node's copy of the registered domains. Only [Registry.Read] and a refresh touch the store.
type Registry struct {
	base    BaseURL
	mirror  *record.Mirror[Domain]
	current atomic.Pointer[domainSet]

	files     record.Table[[]byte]
	fileCache func() *otter.Cache[File, []byte] // made when the first file is read
}

type domainSet struct {
	byID   map[ref.Domain]*Domain
	byHost map[string]*Domain
	names  map[string]bool // the hosts without their ports
}

// NewRegistry returns a copy that knows only the default domain until it is refreshed.
// It only reads from records, which may be a replica.
func NewRegistry(base BaseURL, records record.Store) *Registry {
	d := &Registry{base: base, files: record.NewTable[[]byte](records, fileBucket), fileCache: sync.OnceValue(newFileCache)}
	d.mirror = record.NewMirror(records, bucket, d.replace)
	d.replace(nil)
	return d
}

// Refresh picks up what other nodes have changed.
func (d *Registry) Refresh(ctx context.Context) error { return d.mirror.Refresh(ctx) }

func (d *Registry) replace(rows []record.Row[Domain]) {
	primary := &Domain{ID: ref.DefaultDomain, Host: d.base.Host}
	set := &domainSet{
		byID:   map[ref.Domain]*Domain{primary.ID: primary},
		byHost: map[string]*Domain{primary.Host: primary},
	}
	for _, row := range rows {
		domain := row.Value
		domain.Host = row.Key
		if row.Key == defaultDomainKey {
			domain.Host = primary.Host
			*primary = domain
			continue
		}
		set.byID[domain.ID], set.byHost[domain.Host] = &domain, &domain
	}
	set.names = make(map[string]bool, len(set.byHost))
	for host := range set.byHost {
		set.names[(&url.URL{Host: host}).Hostname()] = true
	}
	d.current.Store(set)
}

// HasName reports whether name, in lower case, is that of a domain on any port. A retired one still has links.
func (d *Registry) HasName(name string) bool { return d.current.Load().names[name] }

// Base returns the public address.
func (d *Registry) Base() BaseURL { return d.base }

// Default returns the domain of the base URL.
func (d *Registry) Default() *Domain { return d.current.Load().byID[ref.DefaultDomain] }

// CheckBase returns an error if the base URL's host is also registered as another domain,
// since one host cannot serve two sets of codes.
func (d *Registry) CheckBase() error {
	if d.current.Load().byHost[d.base.Host].ID != ref.DefaultDomain {
		return fmt.Errorf("%s is registered as a domain with codes of its own, so it cannot be the default domain too", d.base.Host)
	}
	return nil
}

// Serving returns the domain that answers a request with this Host header. An unknown host means the
// domain that it is the "www." of, or else the default. It does not allocate for a host in its usual form.
// Do not change the result.
func (d *Registry) Serving(host []byte) *Domain {
	set := d.current.Load()
	if domain, ok := set.byHost[string(host)]; ok {
		return domain
	}
	if len(set.byHost) > 1 {
		name, port := splitPort(strings.ToLower(string(host)))
		bare := strings.TrimPrefix(name, "www.")
		if domain := cmp.Or(set.byHost[name+port], set.byHost[name], set.byHost[bare+port], set.byHost[bare]); domain != nil {
			return domain
		}
	}
	return set.byID[ref.DefaultDomain]
}

// Find returns the domain that a user names, or the default for "".
func (d *Registry) Find(text string) (Domain, error) {
	if text == "" {
		return *d.Default(), nil
	}
	host, err := d.parseHost(text)
	if err != nil {
		return Domain{}, err
	}
	domain, ok := d.current.Load().byHost[host]
	if !ok {
		return Domain{}, errUnknown(host)
	}
	return *domain, nil
}

func errUnknown(host string) error {
	return fault.New(fault.Invalid, "unknown_domain", "%s is not one of this server's domains. An admin can add it.", host).In("domain")
}

// FindFresh is Find for a domain that another node may have added a moment ago.
func (d *Registry) FindFresh(ctx context.Context, text string) (Domain, error) {
	if domain, err := d.Find(text); err == nil {
		return domain, nil
	}
	if err := d.Refresh(ctx); err != nil {
		return Domain{}, err
	}
	return d.Find(text)
}

// Key returns the key of the link that a user names by domain ("" for the default) and code.
func (d *Registry) Key(domain, code string) (ref.Link, error) {
	found, err := d.Find(domain)
	return ref.Link{Domain: found.ID, Code: code}, err
}

// All returns the default domain, and then the others by host.
func (d *Registry) All() []Domain {
	var all []Domain
	for _, domain := range d.current.Load().byID {
		all = append(all, *domain)
	}
	slices.SortFunc(all, func(a, b Domain) int {
		return cmp.Or(cmp.Compare(min(a.ID, 1), min(b.ID, 1)), cmp.Compare(a.Host, b.Host))
	})
	return all
}

// Host returns the host of a domain, or "" if this node has not heard of it yet.
func (d *Registry) Host(id ref.Domain) string {
	if domain, ok := d.current.Load().byID[id]; ok {
		return domain.Host
	}
	return ""
}
