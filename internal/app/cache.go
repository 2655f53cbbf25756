package app

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/shorthop/shorthop/internal/backend/guarded"
	"github.com/shorthop/shorthop/internal/backend/valkey"
	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/resolve"
)

// cacheTimeout is short, since whoever waits for the cache could have asked the store.
const cacheTimeout = 150 * time.Millisecond

// openCache sets up the rate limiter, and returns the shared cache, or nil if there is none.
func (n *Node) openCache(ctx context.Context) (resolve.SharedCache, error) {
	buckets := limit.NewBuckets()
	n.limiter = buckets
	n.telemetry.Watch(buckets.Collect)
	if n.settings.Cache == "" {
		return nil, nil
	}
	secret, err := fleetSecret(ctx, n.store.recordsWithFallback())
	if err != nil {
		return nil, blame("--store", err)
	}
	client, err := valkey.Open(n.settings.Cache, []byte(secret), n.log)
	if err != nil {
		return nil, blame("--cache", err)
	}
	n.closeLater(client)
	n.tasks.add(support, client.Run)

	buckets.Share(client.Buckets(n.guard(guard.Config{Name: "limiter", Timeout: cacheTimeout})))
	return guarded.SharedCache(n.guard(guard.Config{Name: "cache", Timeout: cacheTimeout}), client.Cache()), nil
}

// fleetSecret returns what the nodes of one store share and nobody else knows. It reads
// before it writes, so that a node can start on a replica.
func fleetSecret(ctx context.Context, records record.Store) (string, error) {
	const key = "cache"
	secrets := record.NewTable[string](records, record.Bucket{Name: "secrets"})
	row, err := secrets.Get(ctx, key)
	if errors.Is(err, record.ErrNotFound) {
		row, err = secrets.Claim(ctx, record.Row[string]{Key: key, Value: rand.Text()})
	}
	return row.Value, err
}
