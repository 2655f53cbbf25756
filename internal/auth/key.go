package auth

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const (
	keyPrefix      = "shk_" // lets secret scanners recognise a key
	firstKeyName   = "first key"
	maxKeysPerUser = 100
)

var (
	keyNamePattern = regexp.MustCompile(`^[^\p{Cc}]{1,100}$`)

	errNoKey       = fault.New(fault.NotFound, "key_not_found", "There is no key with this ID. It may have been revoked already, or have expired.")
	errOthersKey   = fault.New(fault.Forbidden, "other_user", "This key belongs to another user.")
	errTooManyKeys = fault.New(fault.Refused, "too_many_keys", "A user can have %d keys. Revoke one first.", maxKeysPerUser)
	errStrongerKey = fault.New(fault.Forbidden, "stronger_key", "A key cannot make one that outlives it. Choose an earlier expiry, or none to share this key's.").In("expires_at")
)

// Key describes an API key. Its secret is never stored.
type Key struct {
	ID        string    `cbor:"1,keyasint,omitempty"`
	User      ref.User  `cbor:"2,keyasint,omitempty"`
	Name      string    `cbor:"3,keyasint,omitempty"`
	ReadOnly  bool      `cbor:"4,keyasint,omitempty"`
	CreatedAt time.Time `cbor:"5,keyasint,omitempty"`
	ExpiresAt time.Time `cbor:"6,keyasint,omitempty"` // zero for never
	Team      ref.Team  `cbor:"7,keyasint,omitempty"` // the only one that it reaches; [ref.NoTeam] for all of its user's

	// Issuers are the admins who have seen the secret of a key that is not their own.
	// Orphaned says that one of them has lost their rights since. Only [Service.Keys] sets the two.
	Issuers  []ref.User `cbor:"-"`
	Orphaned bool       `cbor:"-"`
}

// IssuedKey is a new key with its secret, which can be shown only now.
type IssuedKey struct {
	Key
	Secret string
}

// KeyDraft describes a key to make.
type KeyDraft struct {
	User      string // the actor if empty; only an admin can name another
	Name      string
	Team      string // the only one that it reaches; if empty, it reaches as far as the actor's own key
	ReadOnly  bool
	ExpiresAt time.Time // if zero, that of the actor's own key
}

type keyRecord struct {
	Key
	Digest     digest.Sum `cbor:"10,keyasint"`
	Configured bool       `cbor:"11,keyasint,omitempty"` // came from the settings
}

// CreateKey makes a key that can do no more, and lasts no longer, than the actor's own. One for
// someone else ends if the actor stops being an admin, unless that is a service account.
func (s *Service) CreateKey(ctx context.Context, actor Actor, draft KeyDraft) (_ IssuedKey, err error) {
	if err := actor.MayChange(); err != nil {
		return IssuedKey{}, err
	}
	key := Key{Name: cmp.Or(strings.TrimSpace(draft.Name), "unnamed"), ReadOnly: draft.ReadOnly}
	if !keyNamePattern.MatchString(key.Name) {
		return IssuedKey{}, fault.Field("name", "A key's name is one line of at most 100 characters.")
	}
	if key.ExpiresAt, err = actor.CredentialExpiry(draft.ExpiresAt.UTC(), now(), errStrongerKey); err != nil {
		return IssuedKey{}, err
	}
	owner, err := s.visibleUser(ctx, actor, draft.User)
	if err != nil {
		return IssuedKey{}, err
	}
	if key.Team, err = s.newKeyTeam(ctx, actor, owner, draft.Team); err != nil {
		return IssuedKey{}, err
	}
	held, err := s.keys.Of(ctx, owner.ID)
	if err != nil {
		return IssuedKey{}, err
	}
	if len(held) >= maxKeysPerUser {
		return IssuedKey{}, errTooManyKeys
	}
	key.User = owner.ID
	return s.issueKey(ctx, actor, key)
}

// Keys returns the unexpired keys of the named user, or of the actor if user is empty, oldest first.
// A limited key sees only those that reach no further than itself.
func (s *Service) Keys(ctx context.Context, actor Actor, user string) ([]Key, error) {
	owner, err := s.visibleUser(ctx, actor, user)
	if err != nil {
		return nil, err
	}
	held, err := s.keys.Of(ctx, owner.ID)
	if err != nil {
		return nil, err
	}
	var keys []Key
	for _, stored := range held {
		key := stored.Key
		h, err := s.handouts.GetOrNew(ctx, key.ID)
		if err != nil {
			return nil, err
		}
		key.Issuers, key.Orphaned = h.Value.Issuers, h.Value.Orphaned
		if key.Team, err = s.keyTeam(ctx, owner, key); err != nil {
			return nil, err
		}
		if actor.mayManageKey(owner, key.Team) == nil {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b Key) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return keys, nil
}

// RevokeKey ends one of the actor's keys, or anyone's if the actor is an admin.
func (s *Service) RevokeKey(ctx context.Context, actor Actor, id string) error {
	if err := actor.MayChange(); err != nil {
		return err
	}
	key, err := s.keys.Get(ctx, id)
	if err != nil {
		return record.IfAbsent(err, errNoKey)
	}
	if key.User != actor.User && actor.Role != Admin {
		return errOthersKey
	}
	if actor.Limited {
		owner, err := s.userByID(ctx, key.User)
		if err != nil {
			return err
		}
		team, err := s.keyTeam(ctx, owner, key.Key)
		if err = cmp.Or(err, actor.mayManageKey(owner, team)); err != nil {
			return err
		}
	}
	return s.deleteKey(ctx, key.Key)
}

func (s *Service) issueKey(ctx context.Context, actor Actor, key Key) (IssuedKey, error) {
	secret := keyPrefix + digest.NewSecret()
	sum := digest.Of(secret)
	if key.Team == ref.NoTeam && !actor.Limited {
		if err := s.allTeamKeys.Put(ctx, record.Row[struct{}]{Key: sum.ID(), ExpiresAt: key.ExpiresAt}); err != nil {
			return IssuedKey{}, err
		}
	}
	stored, err := s.storeKey(ctx, keyRecord{Key: key, Digest: sum})
	if err != nil {
		return IssuedKey{}, err
	}
	if actor.Limited {
		stored.Team = actor.Team // also if it is stored without one
	}
	if err := s.recordHandout(ctx, actor, handout{Kind: kindKey, ID: stored.ID, Owner: stored.User}, stored.ExpiresAt); err != nil {
		return IssuedKey{}, err
	}
	return IssuedKey{Key: stored, Secret: secret}, nil
}

// storeKey can be repeated.
func (s *Service) storeKey(ctx context.Context, key keyRecord) (Key, error) {
	key.ID, key.CreatedAt = key.Digest.ID(), now()
	stored, err := s.keys.Claim(ctx, key.User, key.ID, key, key.ExpiresAt)
	if errors.Is(err, record.ErrOtherOwner) {
		return Key{}, errOthersKey
	}
	return stored.Key, err
}

func (s *Service) deleteKey(ctx context.Context, key Key) error {
	defer s.forgetActors()
	if err := s.keys.Delete(ctx, key.User, key.ID); err != nil {
		return err
	}
	s.cleanUp(ctx, func(ctx context.Context) error {
		return errors.Join(s.allTeamKeys.Delete(ctx, key.ID), s.handouts.Delete(ctx, key.ID))
	})
	return nil
}

// deleteKeys deletes those of a user's keys that match.
func (s *Service) deleteKeys(ctx context.Context, owner ref.User, match func(keyRecord) bool) error {
	keys, err := s.keys.Of(ctx, owner)
	for _, key := range keys {
		if err == nil && match(key) {
			err = s.deleteKey(ctx, key.Key)
		}
	}
	return err
}
