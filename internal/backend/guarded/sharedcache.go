package guarded

import (
	"context"
	"slices"

	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/resolve"
)

// SharedCache guards a shared cache. Nothing is retried: a read has the store to turn to,
// a lost fill is only a miss, and the next round of the log repeats a lost advance.
func SharedCache(g *guard.Guard, inner resolve.SharedCache) resolve.SharedCache {
	return sharedCache{g, inner}
}

type sharedCache struct {
	guard *guard.Guard
	inner resolve.SharedCache
}

func (c sharedCache) Get(ctx context.Context, epoch int64, keys []ref.Link) ([]resolve.Copy, error) {
	keys = slices.Clone(keys)
	return guard.Get(ctx, c.guard, guard.Op{Name: "cache.Get", Lane: guard.Read}, func(ctx context.Context) ([]resolve.Copy, error) {
		return c.inner.Get(ctx, epoch, keys)
	})
}

func (c sharedCache) Put(ctx context.Context, epoch int64, fills []resolve.Fill) error {
	fills = slices.Clone(fills)
	return guard.Do(ctx, c.guard, bulkWrite("cache.Put"), func(ctx context.Context) error {
		return c.inner.Put(ctx, epoch, fills)
	})
}

func (c sharedCache) Advance(ctx context.Context, epoch int64, from link.Position, page link.Changes) (link.Position, error) {
	page.Changes = slices.Clone(page.Changes)
	return guard.Get(ctx, c.guard, bulkWrite("cache.Advance"), func(ctx context.Context) (link.Position, error) {
		return c.inner.Advance(ctx, epoch, from, page)
	})
}
