package link

import (
	"bytes"
	"context"
	"errors"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const maxUpdateTries = 20

// errUnchanged, returned by a change, ends an update without a write and without an error.
var errUnchanged = errors.New("the link needs no write")

// updateAs is update for an actor, who must be allowed to write in the link's team.
func (s *Service) updateAs(ctx context.Context, actor auth.Actor, key ref.Link, change func(*Link) error) (Link, error) {
	if err := actor.MayChange(); err != nil {
		return Link{}, err
	}
	l, err := s.update(ctx, authorOf(actor), key, func(l *Link) error {
		if err := actor.MayWrite(l.Team); err != nil {
			return err
		}
		return change(l)
	})
	return l, s.countMiss(ctx, actor, err)
}

// update applies change to the stored link, again if another writer gets in between.
// A change that changes nothing is not written.
func (s *Service) update(ctx context.Context, by Author, key ref.Link, change func(*Link) error) (Link, error) {
	return s.rewrite(ctx, by, key, func(l *Link) error {
		before := l.Encode()
		if err := change(l); err != nil || !bytes.Equal(before, l.Encode()) {
			return err
		}
		return errUnchanged
	})
}

// rewrite is update, but writes a new version unless change returns errUnchanged.
// Every write is conditional on a version, so after this one no earlier write can still land.
func (s *Service) rewrite(ctx context.Context, by Author, key ref.Link, change func(*Link) error) (Link, error) {
	for range maxUpdateTries {
		l, err := s.Lookup(ctx, key)
		if err != nil {
			return Link{}, err
		}
		before := l.Encode()
		if err = change(&l); err == nil {
			if !bytes.Equal(before, l.Encode()) {
				l.UpdatedAt = s.storedNow()
			}
			l.Version++
			if err = s.store.Update(ctx, l, by); errors.Is(err, ErrChanged) {
				continue
			}
		}
		if err != nil && !errors.Is(err, errUnchanged) {
			return Link{}, err
		}
		s.notifyObservers(ctx, []Link{l})
		return l, nil
	}
	return Link{}, ErrChanged
}

// sameState reports whether two copies of a link would be stored alike.
func sameState(a, b *Link) bool { return bytes.Equal(a.Encode(), b.Encode()) }

// raced reports whether a write failed only because another came first.
func raced(err error) bool { return errors.Is(err, ErrChanged) || errors.Is(err, record.ErrConflict) }
