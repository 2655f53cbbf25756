package auth

import (
	"context"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

type credentialKind uint8

const (
	kindKey credentialKind = iota + 1
	kindPasswordLink
	kindInvitation
)

// A handout is the record that an admin was given the secret of a credential that is not their own: another
// user's key, a password link or an invitation. It lets the credential be revoked when they stop being an admin.
//
// Nodes of version 1.0 may share the store. They refuse a credential that has an unknown field, and know nothing of
// handouts. That is why a handout is a separate record, and why revoking deletes the credential itself.
type handout struct {
	Kind  credentialKind `cbor:"1,keyasint,omitempty"`
	ID    string         `cbor:"2,keyasint,omitempty"` // of the credential, in its own table
	Owner ref.User       `cbor:"3,keyasint,omitempty"` // whose account it opens; 0 for an invitation
	// Issuers are the admin who made the credential, and the issuers of the key that was used
	// to make it. Otherwise a key for someone else could be traded for one that nobody answers for.
	Issuers []ref.User `cbor:"4,keyasint,omitempty"`
	// Orphaned marks a service account's key that was kept when one of its issuers stopped being an admin.
	Orphaned bool     `cbor:"5,keyasint,omitempty"`
	Sender   ref.User `cbor:"6,keyasint,omitempty"` // who made a password link; 0 for the server
	Note     string   `cbor:"7,keyasint,omitempty"` // whom an invitation is for
}

// recordHandout is called once a credential is stored. Its secret may be shown only if this returns nil; otherwise it is revoked.
//
// It writes the handout and then checks that the issuers are admins, while [Service.updateUser] writes the user
// and then revokes their handouts. So when the two race, at least one sees the other's write.
func (s *Service) recordHandout(ctx context.Context, actor Actor, h handout, expiresAt time.Time) (err error) {
	defer func() {
		if err != nil {
			s.cleanUp(ctx, func(ctx context.Context) error { return s.revoke(ctx, h) })
		}
	}()
	if actor.key != (digest.Sum{}) {
		parent, err := s.handouts.GetOrNew(ctx, actor.key.ID())
		if err != nil {
			return err
		}
		h.Issuers, h.Orphaned = parent.Value.Issuers, parent.Value.Orphaned
	}
	forOthers := h.Kind != kindKey || h.Owner != actor.User
	if forOthers && actor.User != System.User && !slices.Contains(h.Issuers, actor.User) {
		h.Issuers = append(h.Issuers, actor.User)
	}
	// Every password link needs a handout, or it would count as one from an older release.
	if len(h.Issuers) > 0 || h.Kind == kindPasswordLink {
		if err := s.handouts.Put(ctx, record.Row[handout]{Key: h.ID, Value: h, ExpiresAt: expiresAt}); err != nil {
			return err
		}
	}
	if err := s.reauthenticate(ctx, actor); err != nil || h.Orphaned {
		return err
	}
	for _, issuer := range h.Issuers {
		if admin, err := s.isAdmin(ctx, issuer); err != nil {
			return err
		} else if !admin {
			return errNotAdmin
		}
	}
	return nil
}

// revokeHandouts ends what issuer handed out, except the keys of service accounts. It can be repeated.
func (s *Service) revokeHandouts(ctx context.Context, issuer ref.User) error {
	return s.eachHandout(ctx, func(h handout) error {
		if h.Orphaned || !slices.Contains(h.Issuers, issuer) {
			return nil
		}
		if h.Kind != kindKey {
			return s.revoke(ctx, h)
		}
		owner, err := s.userByID(ctx, h.Owner)
		if record.IfAbsent(err, nil) != nil {
			return err
		}
		if err != nil || !owner.view().IsServiceAccount() {
			return s.revoke(ctx, h)
		}
		_, err = s.handouts.Update(ctx, h.ID, func(h *handout) error {
			h.Orphaned = true
			return nil
		})
		return record.IfAbsent(err, nil)
	})
}

// revokeOrphanedKeys ends the keys of owner that a former admin has seen.
func (s *Service) revokeOrphanedKeys(ctx context.Context, owner ref.User) error {
	return s.eachHandout(ctx, func(h handout) error {
		if !h.Orphaned || h.Owner != owner {
			return nil
		}
		return s.revoke(ctx, h)
	})
}

// revokeLeftoverHandouts catches up on admins who lost their rights through a node of an older release.
func (s *Service) revokeLeftoverHandouts(ctx context.Context) error {
	issuers := map[ref.User]bool{}
	err := s.eachHandout(ctx, func(h handout) error {
		for _, issuer := range h.Issuers {
			if !h.Orphaned {
				issuers[issuer] = true
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for issuer := range issuers {
		admin, err := s.isAdmin(ctx, issuer)
		if err == nil && !admin {
			err = s.revokeHandouts(ctx, issuer)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// eachHandout includes the invitations of older releases, which name their sender but have no handout.
func (s *Service) eachHandout(ctx context.Context, do func(handout) error) error {
	for row, err := range s.handouts.Rows(ctx, "", "") {
		if err == nil {
			err = do(row.Value)
		}
		if err != nil {
			return err
		}
	}
	for row, err := range s.invitations.Rows(ctx, "", "") {
		if err == nil {
			err = do(handout{Kind: kindInvitation, ID: row.Key, Issuers: []ref.User{row.Value.InvitedBy}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// revoke deletes the credential before its handout, so that a failure never leaves a credential without one.
func (s *Service) revoke(ctx context.Context, h handout) (err error) {
	switch h.Kind {
	case kindKey:
		return s.deleteKey(ctx, Key{ID: h.ID, User: h.Owner})
	case kindPasswordLink:
		err = s.passwordLinks.Delete(ctx, h.ID)
	case kindInvitation:
		err = s.invitations.Delete(ctx, h.ID)
	}
	if err != nil {
		return err
	}
	return s.handouts.Delete(ctx, h.ID)
}
