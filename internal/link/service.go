package link

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/metric"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/foundation/weburl"
	"github.com/shorthop/shorthop/internal/link/clicklimit"
)

// ErrDeleted answers any use of a deleted link but undeleting it.
var ErrDeleted = fault.New(fault.Gone, "link_deleted", "This link was deleted. It can be undeleted until it is purged.")

// Codes makes codes for links that have none chosen.
type Codes interface {
	// Next returns a code that it has not returned before. An alias may have taken it.
	Next(ctx context.Context) (string, error)
	// Derive returns the same code for the same seed.
	Derive(seed string) string
}

// Blocklist knows the targets that must not be linked to.
type Blocklist interface {
	Blocked(target string) bool
}

// Observer is told of links once they are stored, before the caller is answered.
// A link whose Version is 1 is new.
type Observer interface {
	Stored(ctx context.Context, links []Link)
}

// Config is what a [Service] works with. The first four are required.
type Config struct {
	Store   Store
	Records record.Store
	Codes   Codes
	Domains *domain.Registry

	Schemes   weburl.Schemes
	Blocklist Blocklist
	Reserved  func(code string) bool // whether the server's own routes would hide a link with this code
	Observers []Observer
	Erasers   []Eraser // for a purged link's statistics, and what else other features keep about it

	// BeforeRevival removes what outlasts a purge, but must not pass to a new link with the same alias. It may be nil.
	BeforeRevival Eraser

	Limiter       limit.Limiter // required if any rate is set
	CreateRate    limit.Rate
	AnonymousRate limit.Rate
	MissRate      limit.Rate
	Anonymous     bool          // links can be made without a key
	DefaultExpiry time.Duration // 0 for none

	EventRetention time.Duration // DefaultEventRetention if 0

	Now func() time.Time // time.Now if nil
}

// Service applies the rules and permissions for links.
type Service struct {
	config Config

	// The parts of config that nearly every method uses.
	store   Store
	records record.Store
	domains *domain.Registry

	domainUsage  *domain.Usage
	aliases      Aliases
	reservations record.Table[reservation]
	takedowns    record.Table[takedown]
	provenances  record.Table[Provenance]
	clickLimits  *clicklimit.Counters
	sweepLeases  *job.Leases // under which Erase takes its locks
	tagSurveys   *semaphore.Weighted

	lastCreated  atomic.Int64
	skippedCodes atomic.Uint64
}

// NewService returns a Service.
func NewService(config Config) *Service {
	if config.Now == nil {
		config.Now = time.Now
	}
	config.EventRetention = cmp.Or(config.EventRetention, DefaultEventRetention)
	s := &Service{
		config:       config,
		store:        config.Store,
		records:      config.Records,
		domains:      config.Domains,
		domainUsage:  domain.NewUsage(config.Records),
		aliases:      NewAliases(config.Records),
		reservations: record.NewTable[reservation](config.Records, reservationBucket),
		takedowns:    record.NewTable[takedown](config.Records, takedownBucket),
		provenances:  record.NewTable[Provenance](config.Records, provenanceBucket),
		tagSurveys:   semaphore.NewWeighted(maxTagSurveys),
		sweepLeases:  job.NewLeases(config.Records),
	}
	s.clickLimits = clicklimit.New(clicklimit.Config{Records: config.Records, Now: config.Now, OnUsedUp: s.markUsedUp, OnRefund: s.afterRefund})
	return s
}

// Now returns the time by the service's clock.
func (s *Service) Now() time.Time { return s.config.Now() }

// TakesAnonymous reports whether links can be made without credentials.
func (s *Service) TakesAnonymous() bool { return s.config.Anonymous }

// Collect reports on the making of links.
func (s *Service) Collect(report metric.Report) {
	report.Counter("codes_skipped_total", "Generated codes that were already taken.", float64(s.skippedCodes.Load()))
}

// Get returns the link with exactly this key, or [ErrNotFound] or [ErrDeleted].
func (s *Service) Get(ctx context.Context, actor auth.Actor, key ref.Link) (Link, error) {
	l, err := s.lookupAs(ctx, actor, key)
	if l.Deleted() {
		return Link{}, ErrDeleted
	}
	return l, err
}

// lookupAs is [Service.Lookup] for an actor, who must be allowed to read the link.
func (s *Service) lookupAs(ctx context.Context, actor auth.Actor, key ref.Link) (Link, error) {
	if actor.Anonymous() {
		return Link{}, auth.ErrNoCredentials
	}
	l, err := s.Lookup(ctx, key)
	if err = cmp.Or(err, actor.MayRead(l.Team)); err != nil {
		return Link{}, s.countMiss(ctx, actor, err)
	}
	return l, nil
}

// Status returns the state that a visit would find l in now. Whatever shows a status gets it here:
// [Link.Status] goes by the stored mark, which lags the blocklist until the next scan.
func (s *Service) Status(l *Link) Status {
	screened := *l
	screened.Block = s.Verdict(l)
	return screened.Status(s.Now())
}

// Lookup returns the link with exactly this key, even a deleted one or its tombstone. A placeholder is none.
// It checks no permission.
func (s *Service) Lookup(ctx context.Context, key ref.Link) (Link, error) {
	if !Storable(key.Code) {
		return Link{}, ErrNotFound
	}
	l, err := s.store.Get(ctx, key)
	if l.Origin == Placeholder {
		return Link{}, ErrNotFound
	}
	return l, err
}

// AnyOn reports whether a domain has or ever had a link. It checks no permission.
func (s *Service) AnyOn(ctx context.Context, id ref.Domain) (found bool, err error) {
	for cursor := ""; ; {
		if found, cursor, err = s.store.AnyOn(ctx, id, cursor); found || err != nil || cursor == "" {
			return found, err
		}
	}
}

// storedNow returns the time as it will read back from a store.
func (s *Service) storedNow() time.Time { return storedTime(s.Now()) }

func (s *Service) notifyObservers(ctx context.Context, links []Link) {
	if len(links) == 0 {
		return
	}
	for _, observer := range s.config.Observers {
		observer.Stored(ctx, links)
	}
}
