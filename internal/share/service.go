package share

import (
	"context"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/audit"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/link"
)

// MaxPerTeam bounds a team's unexpired shares.
const MaxPerTeam = 500

var (
	errNoShare     = fault.New(fault.NotFound, "share_not_found", "There is no such share. It may have expired or been revoked.")
	errTooMany     = fault.New(fault.Refused, "too_many_shares", "A team can have at most %d shares. Revoke one first.", MaxPerTeam)
	errSubject     = fault.Field("code", "Give either the code of a link or a tag.")
	errStrayDomain = fault.Field("domain", "A domain goes with a code. A tag's share covers its links on every domain.")
	errOtherTeam   = fault.Field("team", "The link belongs to another team than this. Leave the team out.")
	errBlocked     = fault.New(fault.Refused, "link_blocked", "This link is blocked, so its statistics cannot be shared.")
	errOutlivesKey = fault.Field("expires_at", "A share cannot outlive the key that makes it. Give an earlier expiry, or none.")
)

// Config is what a [Service] works with. All of it is required.
type Config struct {
	Records record.Store
	Auth    *auth.Service
	Links   *link.Service
	Domains *domain.Registry
	Insight *insight.Service
	Limiter limit.Limiter
}

// Service makes, lists, revokes and opens shares. It caches nothing, so a revocation holds at once on every node.
type Service struct {
	config Config
	shares record.Owned[ref.Team, shareRecord]

	// Guests' reports run one at a time, so in the queues of package insight a member's waits behind one at most.
	admitted, running limit.Slots
}

// NewService returns a Service.
func NewService(config Config) *Service {
	return &Service{
		config: config,
		shares: record.NewOwned(
			audit.Table(config.Records, record.Bucket{Name: "shares", Listed: true}, describe),
			record.NewTable[ref.Team](config.Records, record.Bucket{Name: "share-teams"}),
		),
		admitted: limit.NewSlots(maxGuestReports, 0),
		running:  limit.NewSlots(1, maxGuestWait),
	}
}

// Draft asks for a share of either a link or a tag.
type Draft struct {
	Code, Domain string
	Tag          string
	Team         *ref.Team // whose tag it is; the actor's own if nil
	ExpiresAt    time.Time // zero for as long as the actor's key lasts
}

// Issued is a new share with its address, which cannot be found again.
type Issued struct {
	Share
	URL string
}

// Create makes a share. It takes the right to write in the team, since it shows the team's figures to others.
func (s *Service) Create(ctx context.Context, actor auth.Actor, draft Draft) (Issued, error) {
	if err := actor.MayChange(); err != nil {
		return Issued{}, err
	}
	now := s.config.Links.Now().UTC().Truncate(time.Millisecond) // a record keeps its expiry to the millisecond
	expiresAt, err := actor.CredentialExpiry(draft.ExpiresAt.UTC().Truncate(time.Millisecond), now, errOutlivesKey)
	if err != nil {
		return Issued{}, err
	}
	made, err := s.subject(ctx, actor, draft)
	if err != nil {
		return Issued{}, err
	}
	if err := actor.MayWrite(made.Team); err != nil {
		return Issued{}, err
	}
	if held, err := s.shares.Of(ctx, made.Team); err != nil {
		return Issued{}, err
	} else if len(held) >= MaxPerTeam {
		return Issued{}, errTooMany
	}

	token := digest.NewSecret()
	made.Digest = digest.Of(token)
	made.ID, made.CreatedBy, made.CreatedAt, made.ExpiresAt, made.Status = made.Digest.ID(), actor.User, now, expiresAt, Active
	if _, err := s.shares.Claim(ctx, made.Team, made.ID, made, expiresAt); err != nil {
		return Issued{}, err
	}
	return Issued{made.Share, s.config.Domains.Base().String() + Path + token}, nil
}

// subject returns a share that has only its team, and its link or tag.
func (s *Service) subject(ctx context.Context, actor auth.Actor, draft Draft) (shareRecord, error) {
	tag, err := link.NormalizeTag(draft.Tag)
	switch {
	case err != nil:
		return shareRecord{}, err
	case (tag == "") == (draft.Code == ""):
		return shareRecord{}, errSubject
	case tag == "":
		return s.linkSubject(ctx, actor, draft)
	case draft.Domain != "":
		return shareRecord{}, errStrayDomain
	}
	team := actor.TeamOrDefault(draft.Team)
	if found, err := s.config.Links.HasTag(ctx, actor, team, tag); err != nil {
		return shareRecord{}, err
	} else if !found {
		return shareRecord{}, link.ErrNoTag
	}
	return shareRecord{Share: Share{Team: team, Tag: tag}}, nil
}

func (s *Service) linkSubject(ctx context.Context, actor auth.Actor, draft Draft) (shareRecord, error) {
	key, err := s.config.Domains.Key(draft.Domain, draft.Code)
	if err != nil {
		return shareRecord{}, err
	}
	l, err := s.config.Links.Get(ctx, actor, key)
	switch {
	case err != nil:
		return shareRecord{}, err
	case draft.Team != nil && *draft.Team != l.Team:
		return shareRecord{}, errOtherTeam
	case s.config.Links.Status(&l) == link.Blocked:
		return shareRecord{}, errBlocked
	}
	return shareRecord{Share: Share{Team: l.Team, Link: &l.Key}, LinkNonce: l.Nonce}, nil
}

// List returns the unexpired shares of a team, or of the actor's own if it is nil, newest first.
func (s *Service) List(ctx context.Context, actor auth.Actor, named *ref.Team) ([]Share, error) {
	team := actor.TeamOrDefault(named)
	if err := actor.MayRead(team); err != nil {
		return nil, err
	}
	held, err := s.shares.Of(ctx, team)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(held, func(a, b shareRecord) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return s.withStatuses(ctx, held)
}

// Revoke ends a share for good. Whoever can write in its team may do so.
func (s *Service) Revoke(ctx context.Context, actor auth.Actor, id string) error {
	if err := actor.MayChange(); err != nil {
		return err
	}
	found, err := s.shares.Get(ctx, id)
	if err != nil {
		return record.IfAbsent(err, errNoShare)
	}
	if err := actor.MayWrite(found.Team); err != nil {
		return err
	}
	return s.shares.Delete(ctx, found.Team, id)
}
