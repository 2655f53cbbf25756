package link

import (
	"context"
	"errors"
	"reflect"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

var (
	errNoVersion = fault.New(fault.NotFound, "version_not_found", "The link never had this version, or it is no longer kept.").In("version")
	errStale     = fault.New(fault.Conflict, "link_changed", "The link has changed since you looked, so nothing was done. Read its history again.")
)

// Revert describes going back to an earlier version of a link.
type Revert struct {
	Version     int64
	NotRestored []string // the fields that differed then, and stay as they are now
	Expired     bool     // its expiry has passed, so going back ends the link
	Unlocks     bool     // it had no password, so going back removes the present one
}

// Revert gives a link the options that it had at a version, as a new edit, and names the fields that it
// could not restore. Its targets are screened again. It never undoes a deletion, a takedown or a move.
//
// Unless ifVersion is 0, it changes the link only if that is still its version.
// A link that has those options already is no error, so the call can be repeated.
func (s *Service) Revert(ctx context.Context, actor auth.Actor, key ref.Link, version, ifVersion int64) (_ Link, notRestored []string, _ error) {
	for range maxUpdateTries {
		current, err := s.Get(ctx, actor, key)
		if err == nil {
			err = actor.MayWrite(current.Team)
		}
		if err != nil {
			return Link{}, nil, err
		}
		target, err := s.revisionAt(ctx, current, version)
		if err != nil {
			return Link{}, nil, err
		}
		patch, changes, notRestored := patchBack(&current, &target)
		switch {
		case !changes:
			return current, notRestored, nil
		case ifVersion != 0 && ifVersion != current.Version:
			return Link{}, nil, errStale
		}
		patch.ifVersion = current.Version
		if l, err := s.Edit(ctx, actor, key, patch); !errors.Is(err, errStale) {
			return l, notRestored, err
		}
	}
	return Link{}, nil, ErrChanged
}

func (s *Service) revisionAt(ctx context.Context, current Link, version int64) (Revision, error) {
	if version < 1 || version > current.Version {
		return Revision{}, errNoVersion
	}
	revisions, err := s.revisionsOf(ctx, current, version, 1)
	switch {
	case err != nil:
		return Revision{}, err
	case len(revisions) == 0 || revisions[0].Version != version || revisions[0].isErased():
		return Revision{}, errNoVersion
	}
	return revisions[0], nil
}

// patchBack returns the patch that takes a link back to a revision, and whether it changes anything.
func patchBack(current *Link, to *Revision) (patch Patch, changes bool, notRestored []string) {
	for _, o := range AllOptions {
		switch {
		case reflect.DeepEqual(o.Of(&current.Options), o.Of(&to.Options)):
		case o.Name != "expires_at" || !to.ExpiresWhenIdle:
			patch.Take(o, &to.Options)
			changes = true
		case !current.ExpiresWhenIdle: // no edit can give a link an expiry that clicks move
			notRestored = append(notRestored, o.Name)
		}
	}
	switch fingerprint := NewRevision(*current, UnknownAuthor).PasswordHash; to.PasswordHash {
	case fingerprint:
	case "":
		patch.Password, changes = new(""), true
	default:
		notRestored = append(notRestored, "password")
	}
	if to.Team != current.Team {
		notRestored = append(notRestored, "team")
	}
	return patch, changes, notRestored
}

// revertOf describes the revert that takes the current link back to the revision before. It reports false if the change
// from before to after touched nothing that can be restored, or if the link is already as it was then.
func (s *Service) revertOf(current *Link, after, before *Revision) (Revert, bool) {
	_, undoable, _ := patchBack(&after.Link, before)
	patch, differs, notRestored := patchBack(current, before)
	expired := !patch.ExpiresAt.IsZero() && !s.Now().Before(patch.ExpiresAt)
	return Revert{Version: before.Version, NotRestored: notRestored, Expired: expired, Unlocks: patch.Password != nil}, undoable && differs
}
