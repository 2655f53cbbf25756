package auth

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/shorthop/shorthop/internal/audit"
	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const (
	// credentialTTL is how long another node can go on accepting what was revoked.
	credentialTTL = time.Second
	nameTTL       = 2 * time.Second

	cleanUpTimeout = time.Second
)

// Service manages users, teams and credentials.
//
// The store has no transactions, so where an operation takes several writes, one of them decides whether it has happened.
// That write comes last when something is made, and first when something is removed. A crash can then leave only
// records that have no effect, or credentials whose secret nobody was shown.
type Service struct {
	limiter limit.Limiter
	log     *slog.Logger
	sso     SSOPolicy
	audit   audit.Log

	users         record.Table[userRecord]
	userIDs       nameIndex[ref.User]
	identities    record.Table[ref.User] // by the hash of issuer and subject
	teams         record.Table[teamRecord]
	teamIDs       nameIndex[ref.Team]
	keys          record.Owned[ref.User, keyRecord]
	allTeamKeys   record.Table[struct{}] // by key ID; see keyteam.go
	sessions      record.Table[sessionRecord]
	passwordLinks record.Table[grant]
	invitations   record.Table[invitationRecord]
	acceptances   record.Table[acceptance] // by invitation ID
	handouts      record.Table[handout]    // by credential ID
	cutoffs       record.Table[time.Time]
	firstKey      record.Table[string]

	keyActors     *record.Memo[digest.Sum, Actor]
	sessionActors *record.Memo[digest.Sum, Actor]
	userNames     *record.Memo[ref.User, string]
	teamNames     *record.Memo[ref.Team, string]
}

// NewService returns a service over store. Wrong keys and passwords draw on limiter.
func NewService(store record.Store, limiter limit.Limiter, log *slog.Logger) *Service {
	return &Service{
		limiter: limiter,
		log:     log,
		audit:   audit.NewLog(store),

		users:      audit.Table(store, record.Bucket{Name: "users", Listed: true}, describeUser),
		userIDs:    newNameIndex[ref.User](store, "user"),
		identities: record.NewTable[ref.User](store, record.Bucket{Name: "identities"}),
		teams:      audit.Table(store, teamBucket, describeTeam),
		teamIDs:    newNameIndex[ref.Team](store, "team"),
		keys: record.NewOwned(
			audit.Table(store, record.Bucket{Name: "keys", Listed: true}, describeKey),
			record.NewTable[ref.User](store, record.Bucket{Name: "key-owners"}),
		),
		allTeamKeys:   record.NewTable[struct{}](store, record.Bucket{Name: "all-team-keys"}),
		sessions:      record.NewTable[sessionRecord](store, record.Bucket{Name: "sessions"}),
		passwordLinks: audit.Table(store, record.Bucket{Name: "password-links"}, describePasswordLink),
		invitations:   audit.Table(store, record.Bucket{Name: "invitations", Listed: true}, describeInvitation),
		acceptances:   record.NewTable[acceptance](store, record.Bucket{Name: "acceptances"}),
		handouts:      record.NewTable[handout](store, record.Bucket{Name: "handouts", Listed: true}),
		cutoffs:       record.NewTable[time.Time](store, record.Bucket{Name: "cutoffs"}),
		firstKey:      record.NewTable[string](store, record.Bucket{Name: "first-key"}),

		keyActors:     record.NewMemo[digest.Sum, Actor](credentialTTL),
		sessionActors: record.NewMemo[digest.Sum, Actor](credentialTTL),
		userNames:     record.NewMemo[ref.User, string](nameTTL),
		teamNames:     record.NewMemo[ref.Team, string](nameTTL),
	}
}

// forgetActors makes a change of rights hold at once on this node. Call it after an error too,
// because a write that reports failure may still have happened.
func (s *Service) forgetActors() {
	s.keyActors.Clear()
	s.sessionActors.Clear()
}

// cleanUp removes records that no longer matter, even if the caller has hung up. Its
// failure does not change the outcome of the operation, so it is only logged.
func (s *Service) cleanUp(ctx context.Context, remove func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	if err := remove(ctx); err != nil {
		s.log.WarnContext(ctx, "an unused credential record stays in the store", "error", err)
	}
}

// idKey pads an ID so that keys sort as numbers.
func idKey[ID ~int64](id ID) string { return fmt.Sprintf("%012d", id) }

func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
