// Package yourlsauth keeps the tokens of the YOURLS protocol. Its timed signatures can only be
// checked with the token itself, so unlike an API key a token is stored as it is, and is good for nothing else.
package yourlsauth

import (
	"context"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"hash"
	"math"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/shorthop/shorthop/internal/audit"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const (
	// MaxTokens bounds the work of one request: a signature does not say whose it is, so all are tried.
	MaxTokens = 2000

	signatureLife = 12 * time.Hour
)

var (
	bucket    = record.Bucket{Name: "yourls-tokens", Listed: true}
	wrongRate = limit.Rate{Count: 20, Per: time.Minute}

	tokenPattern = regexp.MustCompile(`^[A-Za-z0-9_-]{10,128}$`) // older YOURLS gives out 10 characters

	errWrong   = fault.New(fault.Unauthenticated, "unauthenticated", "Send your YOURLS token, from the settings page, as signature. A timed signature lasts 12 hours.")
	errSyntax  = fault.Field("token", "A token has 10 to 128 letters, digits, \"-\" or \"_\".")
	errTaken   = fault.New(fault.Conflict, "token_taken", "This token cannot be used. Leave the field empty to get a new one.").In("token")
	errTooMany = fault.New(fault.Refused, "too_many_tokens", "At most %d users can have a YOURLS token. Use an API key.", MaxTokens)
)

type token struct {
	User   ref.User `cbor:"1,keyasint,omitempty"`
	Secret string   `cbor:"2,keyasint,omitempty"`
	// Team is the only one that the token reaches. It is left out for the user's first
	// team, as version 1.0 did, whose nodes cannot read a token that has it.
	Team ref.Team `cbor:"3,keyasint,omitempty"`
}

func describe(_ string, t token) []audit.Thing {
	return []audit.Thing{{Subject: audit.Subject{Kind: audit.YOURLSToken, User: t.User}, Fields: audit.Fields{"token": audit.Secret(t.Secret)}}}
}

// Service manages tokens, one for each user who wants one.
type Service struct {
	users   *auth.Service
	limiter limit.Limiter
	table   record.Table[token]
	mirror  *record.Mirror[token]
	all     atomic.Pointer[[]record.Row[token]]
}

// NewService returns a service over store. Wrong signatures draw on limiter.
func NewService(store record.Store, users *auth.Service, limiter limit.Limiter) *Service {
	s := &Service{users: users, limiter: limiter, table: audit.Table(store, bucket, describe)}
	s.mirror = record.NewMirror(store, bucket, func(rows []record.Row[token]) { s.all.Store(&rows) })
	return s
}

func keyOf(user ref.User) string { return fmt.Sprint(user) }

// Token returns the actor's token, or "" if there is none. A token can write, so only an actor who can may see it.
func (s *Service) Token(ctx context.Context, actor auth.Actor) (string, error) {
	if err := actor.MayChange(); err != nil {
		return "", err
	}
	row, err := s.table.GetOrNew(ctx, keyOf(actor.User))
	return row.Value.Secret, err
}

// Team returns the team that the actor's token is for, or their default team if they have no token.
func (s *Service) Team(ctx context.Context, actor auth.Actor) (ref.Team, error) {
	row, err := s.table.GetOrNew(ctx, keyOf(actor.User))
	if err != nil || row.Version == 0 {
		return actor.Team, err
	}
	signer, err := s.users.LimitedActorOf(ctx, actor.User, row.Value.Team, actor.Addr)
	return signer.Team, err
}

// SetToken replaces the actor's token with one from their old YOURLS, or with a new one if secret is empty.
// It is for the actor's Team, and stays so when their default team changes.
func (s *Service) SetToken(ctx context.Context, actor auth.Actor, secret string) (string, error) {
	if err := actor.MayWrite(actor.Team); err != nil {
		return "", err
	}
	if secret = strings.TrimSpace(secret); secret == "" {
		secret = rand.Text()
	} else if !tokenPattern.MatchString(secret) {
		return "", errSyntax
	} else if err := limit.Spend(ctx, s.limiter, "yourls-set:"+keyOf(actor.User), wrongRate, 1, "changes of token"); err != nil {
		return "", err // being refused a token tells that someone has it
	}
	holders, err := s.holders(ctx, func(other string) bool { return equal(other, secret) })
	if err != nil {
		return "", err
	}
	row, err := s.table.GetOrNew(ctx, keyOf(actor.User))
	switch {
	case err != nil:
		return "", err
	case len(holders) > 0 && holders[0].User != actor.User:
		return "", errTaken
	case row.Version == 0 && len(*s.all.Load()) >= MaxTokens:
		return "", errTooMany
	}
	unnamed, err := s.users.LimitedActorOf(ctx, actor.User, ref.NoTeam, actor.Addr)
	if err != nil {
		return "", err
	}
	row.Value = token{User: actor.User, Secret: secret}
	if actor.Team != unnamed.Team {
		row.Value.Team = actor.Team
	}
	if err := s.table.Put(ctx, row); err != nil {
		return "", err
	}
	return secret, s.table.Announce(ctx)
}

// RevokeToken removes the actor's token, if there is one.
func (s *Service) RevokeToken(ctx context.Context, actor auth.Actor) error {
	if err := actor.MayChange(); err != nil {
		return err
	}
	if err := s.table.Delete(ctx, keyOf(actor.User)); err != nil {
		return err
	}
	return s.table.Announce(ctx)
}

// Authenticate returns the actor that a signature stands for. With a timestamp, the signature is
// a hash of that and the token; without, it is the token. It is limited to the token's team, also for an admin.
//
// An old token can be short enough to guess, so an address with too many wrong signatures is refused even a right one.
func (s *Service) Authenticate(ctx context.Context, signature, timestamp string, addr netip.Addr) (auth.Actor, error) {
	if signature == "" {
		return auth.Actor{}, errWrong
	}
	key := "yourls-wrong:" + limit.AddrKey(addr)
	if wait := s.limiter.Peek(ctx, key, wrongRate); wait > 0 {
		return auth.Actor{}, limit.Exceeded("wrong signatures", wait)
	}
	actor, err := s.signer(ctx, signature, timestamp, addr)
	if fault.Is(err, fault.Unauthenticated) {
		s.limiter.Take(ctx, key, wrongRate, 1)
		return auth.Actor{}, errWrong
	}
	return actor, err
}

func (s *Service) signer(ctx context.Context, signature, timestamp string, addr netip.Addr) (auth.Actor, error) {
	signs := func(secret string) bool { return equal(secret, signature) }
	if timestamp != "" {
		seconds, err := strconv.ParseFloat(timestamp, 64)
		if fresh := math.Abs(seconds-float64(time.Now().Unix())) <= signatureLife.Seconds(); err != nil || !fresh || len(timestamp) > 32 {
			return auth.Actor{}, errWrong
		}
		signature = strings.ToLower(signature)
		signs = func(secret string) bool {
			return hashes(timestamp+secret, signature) || hashes(secret+timestamp, signature)
		}
	}
	holders, err := s.holders(ctx, signs)
	if err != nil {
		return auth.Actor{}, err
	}
	if len(holders) != 1 { // two users can race to set the same token
		return auth.Actor{}, errWrong
	}
	// The mirror misses a revocation whose announcement failed.
	row, err := s.table.GetOrNew(ctx, keyOf(holders[0].User))
	switch {
	case err != nil:
		return auth.Actor{}, err
	case row.Value != holders[0]:
		return auth.Actor{}, errWrong
	}
	return s.users.LimitedActorOf(ctx, row.Value.User, row.Value.Team, addr)
}

func (s *Service) holders(ctx context.Context, matches func(secret string) bool) (found []token, err error) {
	if err := s.mirror.Refresh(ctx); err != nil {
		return nil, err
	}
	for _, row := range *s.all.Load() {
		if matches(row.Value.Secret) {
			found = append(found, row.Value)
		}
	}
	return found, nil
}

// hashesBySize holds the hashes that YOURLS takes: MD5 in older releases, and the other three since 1.10.5.
var hashesBySize = map[int]func() hash.Hash{
	md5.Size:       md5.New,
	sha256.Size:    sha256.New,
	sha512.Size384: sha512.New384,
	sha512.Size:    sha512.New,
}

// hashes reports whether signature is a hash of text, in hexadecimal. Its length says which hash.
func hashes(text, signature string) bool {
	newHash, known := hashesBySize[hex.DecodedLen(len(signature))]
	if !known {
		return false
	}
	h := newHash()
	h.Write([]byte(text))
	return equal(hex.EncodeToString(h.Sum(nil)), signature)
}

func equal(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
