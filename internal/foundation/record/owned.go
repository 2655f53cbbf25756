package record

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/digest"
)

// ErrOtherOwner answers [Owned.Claim] for an ID that belongs to someone else.
var ErrOtherOwner = errors.New("the ID has another owner")

// Owned holds values that can be listed by their owner, and also found by their ID alone. API keys are
// an example: a user lists theirs, and a request brings only a key. An ID is that of a [digest.Sum].
//
// It takes two tables, and the store has no transactions. So a value exists exactly while it is in its owner's list,
// and the index only says whose list to look in. A crash can leave an index row that leads nowhere, but no unlisted value.
type Owned[Owner ~int64, T any] struct {
	values Table[T]     // by owner and ID
	index  Table[Owner] // by ID
}

// NewOwned returns the values in a table, whose bucket must be listed.
func NewOwned[Owner ~int64, T any](values Table[T], index Table[Owner]) Owned[Owner, T] {
	return Owned[Owner, T]{values, index}
}

// With an empty id, key returns the prefix of all that the owner has.
func (Owned[Owner, T]) key(owner Owner, id string) string { return fmt.Sprintf("%012d/%s", owner, id) }

// Claim stores a value unless its ID is taken, and returns the value that holds the ID. So it can be repeated.
func (o Owned[Owner, T]) Claim(ctx context.Context, owner Owner, id string, value T, expiresAt time.Time) (held T, _ error) {
	indexed, err := o.index.Claim(ctx, Row[Owner]{Key: id, Value: owner, ExpiresAt: expiresAt})
	if err != nil {
		return held, err
	}
	if indexed.Value != owner {
		return held, ErrOtherOwner
	}
	row, err := o.values.Claim(ctx, Row[T]{Key: o.key(owner, id), Value: value, ExpiresAt: expiresAt})
	return row.Value, err
}

// Get returns the value with an ID, which may be any text that a user sent, or [ErrNotFound].
func (o Owned[Owner, T]) Get(ctx context.Context, id string) (value T, _ error) {
	if !digest.IsID(id) {
		return value, ErrNotFound
	}
	indexed, err := o.index.Get(ctx, id)
	if err != nil {
		return value, err
	}
	row, err := o.values.Get(ctx, o.key(indexed.Value, id))
	return row.Value, err
}

// Of returns all of an owner's values, in the order of their IDs.
func (o Owned[Owner, T]) Of(ctx context.Context, owner Owner) ([]T, error) {
	return All(ctx, o.values, o.key(owner, ""), func(row Row[T]) T { return row.Value })
}

// Update is [Table.Update].
func (o Owned[Owner, T]) Update(ctx context.Context, owner Owner, id string, change func(*T) error) (T, error) {
	return o.values.Update(ctx, o.key(owner, id), change)
}

// Delete removes a value, if it is there.
func (o Owned[Owner, T]) Delete(ctx context.Context, owner Owner, id string) error {
	if err := o.values.Delete(ctx, o.key(owner, id)); err != nil {
		return err
	}
	_ = o.index.Delete(context.WithoutCancel(ctx), id) // the value is gone, so a failure only wastes a row
	return nil
}
