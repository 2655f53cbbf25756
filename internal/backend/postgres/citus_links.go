package postgres

import (
	"context"

	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

// shardedLinks is the link store on Citus. It has inserts of its own, and sends the other
// calls that visitors wait for or compete with through their worker's bulkhead.
type shardedLinks struct{ linkStore }

// links returns the link store that suits db.
func (db *database) links(inserts *inserter) link.Store {
	if db.cluster != nil {
		return shardedLinks{linkStore{db: db}}
	}
	return linkStore{db, inserts}
}

func (s shardedLinks) Get(ctx context.Context, key ref.Link) (l link.Link, err error) {
	err = s.db.cluster.shardOf(key.Code).call(ctx, guard.Read, func(ctx context.Context) (err error) {
		l, err = s.linkStore.Get(ctx, key)
		return err
	})
	return l, err
}

// GetMany reads the keys one by one, since each statement goes to one shard.
func (s shardedLinks) GetMany(ctx context.Context, keys []ref.Link) ([]link.Lookup, error) {
	return link.GetEach(ctx, keys, s.Get)
}

func (s shardedLinks) Update(ctx context.Context, l link.Link, by link.Author) error {
	return s.db.cluster.shardOf(l.Key.Code).call(ctx, guard.Write, func(ctx context.Context) error {
		return s.linkStore.Update(ctx, l, by)
	})
}

// List is in the visits' lane only for a create that asks for reuse.
func (s shardedLinks) List(ctx context.Context, filter link.Filter, cursor string, limit int) (page link.Page, err error) {
	if guard.IsBackground(ctx) {
		return s.linkStore.List(ctx, filter, cursor, limit)
	}
	err = s.db.cluster.allWorkers.call(ctx, func(ctx context.Context) (err error) {
		page, err = s.linkStore.List(ctx, filter, cursor, limit)
		return err
	})
	return page, err
}
