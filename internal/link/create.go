package link

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/code"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const (
	// MaxBatch is the most links that one call can make, change or import.
	MaxBatch = 1000

	maxBatchPasswords = 100 // each is a slow hash
	maxDraws          = 20  // of a code for one link; one in 587 is taken at 6 billion links
	maxClaimTries     = 20  // at an alias or a reservation, while other creates keep getting in between
	concurrency       = 32  // store calls of one batch that are under way at once
)

var errNoFreeCode = errors.New("found no free code")

// Result is the outcome of one [Draft] of a batch.
type Result struct {
	Link   Link
	Reused bool // Draft.Reuse found a link that was already there
	Err    error
}

// creation is one draft on its way to the store. It has ended once done or Err is set.
type creation struct {
	Result
	draft *Draft
	done  bool
}

func (c *creation) ended() bool { return c.done || c.Err != nil }

// claims returns a name for each thing that c wants and that only one link can have: its alias, and its idempotency key.
func (c *creation) claims() (names []string) {
	if c.Link.Origin == Alias {
		names = append(names, "alias "+Folded(c.Link.Key).String())
	}
	if c.draft.IdempotencyKey != "" {
		names = append(names, "key "+c.draft.IdempotencyKey)
	}
	return names
}

// respells reports whether c and other want different spellings of one alias.
func (c *creation) respells(other *creation) bool {
	a, b := &c.Link, &other.Link
	return a.Origin == Alias && b.Origin == Alias && a.Key != b.Key && Folded(a.Key) == Folded(b.Key)
}

// Create makes a link, and returns once it is durable. The error is never also in the Result.
func (s *Service) Create(ctx context.Context, actor auth.Actor, draft Draft) (Result, error) {
	results, err := s.CreateBatch(ctx, actor, []Draft{draft})
	if err != nil {
		return Result{}, err
	}
	if err := results[0].Err; err != nil {
		return Result{}, err
	}
	return results[0], nil
}

// CreateBatch makes up to [MaxBatch] links, each of which succeeds or fails by itself.
// It returns an error only for a batch that it refuses whole.
func (s *Service) CreateBatch(ctx context.Context, actor auth.Actor, drafts []Draft) ([]Result, error) {
	if err := s.checkBatchAllowed(ctx, actor, drafts); err != nil {
		return nil, err
	}
	all := make([]*creation, len(drafts))
	for i := range drafts {
		c := &creation{draft: &drafts[i]}
		if c.Link, c.Err = s.build(ctx, actor, c.draft); c.Err != nil {
			s.replay(ctx, actor, c)
		}
		all[i] = c
	}

	// Each round gives the pending links a code and inserts them. Only those whose code was taken need another.
	pending := slices.DeleteFunc(slices.Clone(all), (*creation).ended)
	for draws := 0; len(pending) > 0 && draws < maxDraws; draws++ {
		s.reserveAll(ctx, actor, pending)
		pending = slices.DeleteFunc(pending, (*creation).ended)
		s.insertAll(ctx, pending)
		pending = slices.DeleteFunc(pending, (*creation).ended)
	}

	results := make([]Result, len(all))
	for i, c := range all {
		switch {
		case c.Err != nil:
			results[i].Err = c.Err
		case !c.done:
			results[i].Err = errNoFreeCode
		case !maySeeMade(actor, &c.Link):
			results[i].Err = errMovedAway
		default:
			results[i] = c.Result
		}
	}
	return results, nil
}

// maySeeMade reports whether the actor may be shown l as the result of a create. A repeated create returns
// its link as that is now, and the link may have been moved to another team since.
func maySeeMade(actor auth.Actor, l *Link) bool {
	if actor.Anonymous() {
		return l.Team == ref.NoTeam
	}
	return actor.MayRead(l.Team) == nil
}

// checkBatchAllowed checks the actor's right to create and the limits on a batch, and spends the actor's quota.
func (s *Service) checkBatchAllowed(ctx context.Context, actor auth.Actor, drafts []Draft) error {
	if err := s.mayCreate(actor); err != nil {
		return err
	}
	passwords := 0
	for i := range drafts {
		if drafts[i].Password != "" {
			passwords++
		}
	}
	if err := cmp.Or(checkBatchSize(len(drafts)), checkBatchPasswords(passwords)); err != nil {
		return err
	}
	return s.spendQuota(ctx, actor, len(drafts))
}

// reserveAll gives each creation a code to try. Those that need a write for it run concurrently, so that they share commits.
func (s *Service) reserveAll(ctx context.Context, actor auth.Actor, pending []*creation) {
	var group errgroup.Group
	group.SetLimit(concurrency)
	claimed := map[string]*creation{}
	for _, c := range pending {
		if c.Err = s.drawCode(ctx, &c.Link); c.Err != nil {
			continue
		}
		claims := c.claims()
		if len(claims) == 0 && !c.draft.Reuse {
			continue
		}
		for _, claim := range claims {
			if earlier := claimed[claim]; earlier != nil {
				_ = group.Wait() // of two that want the same, the earlier must win
				if !earlier.ended() && earlier.respells(c) {
					c.Err = errAliasTaken
				}
			}
		}
		if c.Err != nil {
			continue
		}
		for _, claim := range claims {
			claimed[claim] = c
		}
		group.Go(func() error {
			c.Err = retryInBatch(ctx, len(pending), func() error { return s.reserve(ctx, actor, c) })
			return nil
		})
	}
	_ = group.Wait() // each creation keeps its own error
}

func (s *Service) drawCode(ctx context.Context, l *Link) (err error) {
	switch l.Origin {
	case Generated:
		l.Key.Code, err = s.config.Codes.Next(ctx)
	case Unguessable:
		l.Key.Code = code.Unguessable()
	case Alias:
	}
	return err
}

// reserve writes whatever must precede the link itself. Each step can be repeated, so a
// crash after any of them leaves nothing that a retry cannot finish.
func (s *Service) reserve(ctx context.Context, actor auth.Actor, c *creation) error {
	if c.reusing() {
		if err := s.reserveReuse(ctx, c); err != nil {
			return err
		}
	}
	if c.draft.IdempotencyKey != "" {
		if err := s.reserveIdempotent(ctx, actor, c); err != nil {
			return err
		}
	}
	if c.Link.Origin != Alias {
		return nil
	}
	return s.reserveAlias(ctx, c)
}

// insertAll stores the links, and ends every creation but those that must reserve a code again.
func (s *Service) insertAll(ctx context.Context, all []*creation) {
	var pending []*creation
	for _, c := range all {
		if c.Link.Version == 1 { // a later version replaces a placeholder: see reserveAlias
			pending = append(pending, c)
		} else {
			c.Err = retryInBatch(ctx, len(all), func() error { return s.replacePlaceholder(ctx, c) })
		}
	}
	if len(pending) == 0 {
		return
	}
	links := make([]Link, len(pending))
	for i, c := range pending {
		links[i] = c.Link
	}
	stored, err := s.insertNew(ctx, links)
	var made []Link
	for i, c := range pending {
		switch {
		case stored[i]:
			c.done = true
		case err != nil:
			c.Err = err
		default:
			c.Err = s.handleTakenCode(ctx, c)
		}
		if c.done && c.Link.Version == 1 {
			made = append(made, c.Link)
		}
	}
	s.notifyObservers(ctx, made)
}

// handleTakenCode reads the link that already has c's code. If that is c's own link, c is done. If c wanted
// an alias that another link has, that is an error. Otherwise c stays pending, and the next round reserves a code again.
func (s *Service) handleTakenCode(ctx context.Context, c *creation) error {
	holder, err := s.store.Get(ctx, c.Link.Key)
	switch {
	case err != nil:
		return err
	case holder.Nonce == c.Link.Nonce: // an earlier try of this same create, or the link to reuse
		c.Link, c.Reused, c.done = holder, c.reusing(), true
	case holder.Origin == Placeholder: // the next reservation finds out who has the alias
	case c.Link.Origin == Alias:
		return errAliasTaken
	default:
		s.skippedCodes.Add(1)
	}
	return nil
}
