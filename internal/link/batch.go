package link

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// maxBatchBytes bounds the total size of the links that a batch returns. One link can be 200 KB, so MaxBatch alone is not enough.
const maxBatchBytes = 16 << 20

var errBatchFull = fault.New(fault.TooLarge, "answer_too_large", "The other links of the batch fill its answer, so this one was left as it is. Send it again.")

// Outcome is what became of one link of a batch of changes.
type Outcome struct {
	Link    Link
	Changed bool // false if it was as asked already
	Err     error
}

// LinkPatch is a patch with the link that it is for.
type LinkPatch struct {
	Key ref.Link
	Patch
}

// The methods below change up to [MaxBatch] links, each of which succeeds or fails by itself.
// They return an error only for a batch that they refuse whole.

// EditBatch is [Service.Edit] for many links.
func (s *Service) EditBatch(ctx context.Context, actor auth.Actor, patches []LinkPatch) ([]Outcome, error) {
	keys, passwords := make([]ref.Link, len(patches)), 0
	for i, p := range patches {
		keys[i] = p.Key
		if p.Password != nil && *p.Password != "" {
			passwords++
		}
	}
	if err := checkBatchPasswords(passwords); err != nil {
		return nil, err
	}
	return s.updateBatch(ctx, actor, keys, func(i int, l *Link) error { return s.edit(ctx, actor, l, &patches[i].Patch) })
}

// DeleteBatch is [Service.Delete] for many links.
func (s *Service) DeleteBatch(ctx context.Context, actor auth.Actor, keys []ref.Link) ([]Outcome, error) {
	now := s.storedNow()
	return s.updateBatch(ctx, actor, keys, func(_ int, l *Link) error { return l.delete(now) })
}

// UndeleteBatch is [Service.Undelete] for many links.
func (s *Service) UndeleteBatch(ctx context.Context, actor auth.Actor, keys []ref.Link) ([]Outcome, error) {
	return s.updateBatch(ctx, actor, keys, func(_ int, l *Link) error { return s.undelete(l) })
}

// MoveBatch gives links to another team, even deleted ones. It takes the right to write in both teams.
func (s *Service) MoveBatch(ctx context.Context, actor auth.Actor, keys []ref.Link, to ref.Team) ([]Outcome, error) {
	return s.updateBatch(ctx, actor, keys, func(_ int, l *Link) error { return s.move(actor, l, to) })
}

func checkBatchSize(links int) error {
	if links == 0 || links > MaxBatch {
		return fault.Field("links", "A batch has 1 to %d links, and this has %d.", MaxBatch, links)
	}
	return nil
}

func checkBatchPasswords(passwords int) error {
	if passwords > maxBatchPasswords {
		return fault.Field("links", "At most %d links of a batch can have a password.", maxBatchPasswords)
	}
	return nil
}

// updateBatch is [Service.updateAs] for each key. change gets the index of the link's key.
func (s *Service) updateBatch(ctx context.Context, actor auth.Actor, keys []ref.Link, change func(int, *Link) error) ([]Outcome, error) {
	if err := actor.MayChange(); err != nil {
		return nil, err
	}
	if err := checkBatchSize(len(keys)); err != nil {
		return nil, err
	}
	var size atomic.Int64
	return updateEach(ctx, keys, change, func(key ref.Link, change func(*Link) error) (Link, error) {
		if size.Load() > maxBatchBytes {
			return Link{}, errBatchFull
		}
		l, err := s.updateAs(ctx, actor, key, change)
		size.Add(int64(l.Size()))
		return l, err
	}), nil
}

// updateEach calls update with each key and its change. The calls run concurrently, so that they share commits, and wait out throttling.
// The changes of a key that is repeated are made one after the other, in order.
func updateEach(ctx context.Context, keys []ref.Link, change func(int, *Link) error, update func(ref.Link, func(*Link) error) (Link, error)) []Outcome {
	outcomes, places := make([]Outcome, len(keys)), map[ref.Link][]int{}
	for i, key := range keys {
		places[key] = append(places[key], i)
	}
	var group errgroup.Group
	group.SetLimit(concurrency)
	for first, key := range keys {
		if places[key][0] != first {
			continue
		}
		group.Go(func() error {
			for _, i := range places[key] {
				o, read := &outcomes[i], int64(0)
				o.Err = retryInBatch(ctx, len(keys), func() (err error) {
					o.Link, err = update(key, func(l *Link) error {
						read = l.Version
						return change(i, l)
					})
					return err
				})
				o.Changed = o.Link.Version > read
			}
			return nil
		})
	}
	_ = group.Wait() // each outcome keeps its own error
	return outcomes
}
