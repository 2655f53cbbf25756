package link

import (
	"cmp"
	"context"
	"errors"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// maxReasonBytes bounds the reason for a takedown.
const maxReasonBytes = 500

var takedownBucket = record.Bucket{Name: "takedowns"}

// A takedown says how a link was last taken down. It is written before the link, and kept apart
// from it, since nodes of version 1.0 cannot read a link with a field that they do not know.
type takedown struct {
	Version int64  `cbor:"1,keyasint"` // of the link, once it is taken down
	InBulk  bool   `cbor:"2,keyasint,omitempty"`
	Reason  string `cbor:"3,keyasint,omitempty"` // for the link's team
}

// replaces reports whether t is later than old. Of two that race for one version, the single takedown counts.
func (t takedown) replaces(old takedown) bool {
	return t.Version > old.Version || t.Version == old.Version && t != old && (old.InBulk || !t.InBulk)
}

// NormalizeReason returns the reason for a takedown as it is stored.
func NormalizeReason(text string) (string, error) {
	return normalizeText("reason", text, maxReasonBytes)
}

// Reinstate undoes a takedown. The link stays blocked if the blocklist names one of its targets.
func (s *Service) Reinstate(ctx context.Context, actor auth.Actor, key ref.Link) (Link, error) {
	return s.rewriteAsAdmin(ctx, actor, key, func(l *Link) error {
		s.reinstate(l)
		return nil
	})
}

// TakeDown stops a link, even a deleted one, so that undeleting is no way around it.
// The reason is for the link's team. Without one, a link that is down already keeps the one that it has.
func (s *Service) TakeDown(ctx context.Context, actor auth.Actor, key ref.Link, reason string) (Link, error) {
	return s.rewriteAsAdmin(ctx, actor, key, func(l *Link) error { return s.takeDown(ctx, l, reason, false) })
}

// rewriteAsAdmin stores a new version even if change leaves the link as it is. If an earlier takedown timed out
// and is still on its way to the store, it then fails its condition, and cannot undo a reinstatement.
func (s *Service) rewriteAsAdmin(ctx context.Context, actor auth.Actor, key ref.Link, change func(*Link) error) (Link, error) {
	if err := actor.MayAdminister(); err != nil {
		return Link{}, err
	}
	return s.rewrite(ctx, authorOf(actor), key, func(l *Link) error {
		if l.Purged {
			return errPurged
		}
		return change(l)
	})
}

// TakedownReasons returns the reason for each link that an admin took down and gave one for.
// It takes no actor: whoever was given the links may see why they were stopped.
func (s *Service) TakedownReasons(ctx context.Context, links []Link) (map[ref.Link]string, error) {
	var down []ref.Link
	for i := range links {
		if links[i].Block == TakenDown {
			down = append(down, links[i].Key)
		}
	}
	const lookupsAtOnce = 8
	rows, err := job.Map(ctx, lookupsAtOnce, down, func(ctx context.Context, key ref.Link) (record.Row[takedown], error) {
		return s.takedowns.GetOrNew(ctx, key.String())
	})
	reasons := make(map[ref.Link]string, len(down))
	for i, row := range rows {
		reasons[down[i]] = row.Value.Reason
	}
	return reasons, err
}

// TakeDownInBulk takes a link down as one of many, unless it is down already or purged, and reports whether it did.
func (s *Service) TakeDownInBulk(ctx context.Context, actor auth.Actor, key ref.Link, reason string) (bool, error) {
	return s.changeInBulk(ctx, actor, key, func(l *Link) error {
		if l.Purged || l.Block == TakenDown {
			return errUnchanged
		}
		return s.takeDown(ctx, l, reason, true)
	})
}

// ReinstateInBulk undoes [Service.TakeDownInBulk], and reports whether it did. It leaves a link that was
// taken down by itself, or imported so. Version 1.0 did not note how it took a link down,
// so the caller says whether such takedowns are undone.
func (s *Service) ReinstateInBulk(ctx context.Context, actor auth.Actor, key ref.Link, unnoted bool) (bool, error) {
	return s.changeInBulk(ctx, actor, key, func(l *Link) error {
		if imported := l.Version == 1; imported || l.Block != TakenDown {
			return errUnchanged
		}
		row, err := s.takedowns.Get(ctx, key.String())
		switch absent := errors.Is(err, record.ErrNotFound); {
		case err != nil && !absent:
			return err
		case row.Value.InBulk, absent && unnoted:
			s.reinstate(l)
			return nil
		}
		return errUnchanged
	})
}

func (s *Service) changeInBulk(ctx context.Context, actor auth.Actor, key ref.Link, change func(*Link) error) (changed bool, _ error) {
	if err := actor.MayAdminister(); err != nil {
		return false, err
	}
	_, err := s.rewrite(ctx, authorOf(actor), key, func(l *Link) error {
		err := change(l)
		changed = err == nil
		return err
	})
	return changed && err == nil, err
}

func (s *Service) takeDown(ctx context.Context, l *Link, reason string, inBulk bool) error {
	reason, err := NormalizeReason(reason)
	if err != nil {
		return err
	}
	wasDown := l.Block == TakenDown
	l.Block = TakenDown
	mine := takedown{Version: l.Version + 1, InBulk: inBulk, Reason: reason}
	held, err := s.takedowns.Claim(ctx, record.Row[takedown]{Key: l.Key.String(), Value: mine})
	if err != nil || !mine.replaces(held.Value) {
		return err
	}
	_, err = s.takedowns.Update(ctx, held.Key, func(t *takedown) error {
		if wasDown {
			mine.Reason = cmp.Or(reason, t.Reason)
		}
		if mine.replaces(*t) {
			*t = mine
		}
		return nil
	})
	return err
}

func (s *Service) reinstate(l *Link) {
	l.Block = NotBlocked
	l.Block = s.Verdict(l)
}
