package link

import (
	"context"
	"errors"

	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// PartlyStoredError ends an insert in a store whose parts fail separately.
type PartlyStoredError struct {
	Stored []bool // the links that are known to be stored; others may be too
	Err    error
}

func (e *PartlyStoredError) Error() string { return e.Err.Error() }
func (e *PartlyStoredError) Unwrap() error { return e.Err }

// FirstOfEachKey returns, in order, the index of every link whose key no earlier link has. Those are the ones that an insert stores.
func FirstOfEachKey(links []Link) []int {
	indexes := make([]int, 0, len(links))
	seen := make(map[ref.Link]bool, len(links))
	for i := range links {
		if key := links[i].Key; !seen[key] {
			seen[key] = true
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// InsertAll passes a batch to [Store.Insert] or [Store.Restore], and backs off and goes on while the store throttles.
// Even with an error, the links that it reports as stored are so. Others may be too.
func InsertAll(ctx context.Context, insert func(context.Context, []Link) ([]bool, error), links []Link) ([]bool, error) {
	stored := make([]bool, len(links))
	// Of two links with one key only the first is sent, so that it wins even if it is throttled.
	err := record.WriteAll(ctx, FirstOfEachKey(links), func(indexes []int) error {
		some := links
		if len(indexes) < len(links) {
			some = make([]Link, len(indexes))
			for i, index := range indexes {
				some[i] = links[index]
			}
		}
		inserted, err := insert(ctx, some)
		if partly, ok := errors.AsType[*PartlyStoredError](err); ok {
			inserted = partly.Stored
		} else if _, exact := errors.AsType[*record.ThrottledError](err); err != nil && !exact {
			return err
		}
		for i, ok := range inserted {
			stored[indexes[i]] = ok
		}
		return err
	})
	return stored, err
}

// insertNew stores the links of a create or a batch, and reports on them as [InsertAll] does.
// Only a batch waits out throttling. Whoever makes one link gets a quick answer instead.
func (s *Service) insertNew(ctx context.Context, links []Link) ([]bool, error) {
	if len(links) > 1 {
		return InsertAll(ctx, s.store.Insert, links)
	}
	stored, err := s.store.Insert(ctx, links)
	return []bool{err == nil && stored[0]}, err
}

// retryInBatch runs a step for one of so many links. Like insertNew, it waits out throttling only in a batch.
func retryInBatch(ctx context.Context, links int, step func() error) error {
	if links > 1 {
		return record.RetryThrottled(ctx, step)
	}
	return step()
}
