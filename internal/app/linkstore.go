package app

import (
	"context"
	"time"

	"github.com/shorthop/shorthop/internal/backend/dynamodb"
	"github.com/shorthop/shorthop/internal/backend/guarded"
	"github.com/shorthop/shorthop/internal/backend/postgres"
	"github.com/shorthop/shorthop/internal/backend/setup"
	"github.com/shorthop/shorthop/internal/backend/sqlite"
	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/resolve"
)

// primaryWait is how long a node that can do without the primary waits for it at the start.
const primaryWait = 3 * time.Second

// replicaWait is how long a start waits to hear from a replica that a setting is wrong.
const replicaWait = time.Second

// linkStore is the link store behind its guards.
type linkStore struct {
	links   *link.UnreadableMonitor
	changes link.ChangeLog
	records record.Store
	replica resolve.Source // zero if there is none

	batchSize int // see [resolve.Config]
}

type database interface {
	Links() link.Store
	Changes() link.ChangeLog
	Records() record.Store
	// Sharded reports whether some links can be out of reach while others are not.
	Sharded() bool
}

// lookupBatch is the most misses that share one read of a store that is not sharded.
const lookupBatch = 128

func (b *backends) openLinkStore(ctx context.Context) (linkStore, error) {
	var (
		db      database
		replica resolve.Source
		err     error
	)
	switch engineOf(b.settings.Store) {
	case onPostgres:
		db, replica, err = b.openPostgres(ctx)
	case onDynamoDB:
		db, replica, err = b.openDynamoDB(ctx)
	default:
		db, err = b.openSQLite(ctx)
	}
	if err != nil {
		return linkStore{}, err
	}
	primary := b.guard(guard.Config{Name: "store"})
	store := linkStore{
		links:   link.MonitorUnreadable(guarded.Links(primary, db.Links()), b.log),
		records: guarded.Records(primary, db.Records()),
		changes: guarded.ChangeLog(b.guard(guard.Config{Name: "change_log"}), db.Changes()),
		replica: b.guardReplica(replica),
	}
	if !db.Sharded() {
		store.batchSize = lookupBatch
	}
	return store, nil
}

func (b *backends) guardReplica(replica resolve.Source) resolve.Source {
	if replica.Links == nil {
		return replica
	}
	g := b.guard(guard.Config{Name: "replica"})
	replica.Links = guarded.Reader(g, replica.Links)
	if replica.Log != nil {
		replica.Records = guarded.Records(g, replica.Records)
		replica.Log = guarded.ChangeLog(b.guard(guard.Config{Name: "replica_change_log"}), replica.Log)
	}
	return replica
}

func (b *backends) openSQLite(ctx context.Context) (database, error) {
	db, err := sqlite.OpenStore(ctx, b.settings.DataDir)
	if err != nil {
		return nil, blame("--data-dir", err)
	}
	b.closeLater(db)
	return db, nil
}

func (b *backends) openPostgres(ctx context.Context) (database, resolve.Source, error) {
	db, err := postgres.NewStore(b.settings.Store)
	if err != nil {
		return nil, resolve.Source{}, blame("--store", err)
	}
	b.closeLater(db)
	if b.settings.StoreReplica == "" {
		return db, resolve.Source{}, blame("--store", db.Migrate(ctx))
	}
	replica, err := postgres.NewReplica(b.settings.StoreReplica)
	if err != nil {
		return nil, resolve.Source{}, blame("--store-replica", err)
	}
	b.closeLater(replica)
	source := resolve.Source{Links: replica.Links(), Log: replica.Changes(), Records: replica.Records()}
	if down, err := b.tryPrimary(ctx, db.Migrate); !down {
		if err == nil {
			b.tryReplica(ctx, replica.CheckSchema)
		}
		return db, source, err
	}
	return db, source, blame("--store-replica", replica.CheckSchema(ctx))
}

// tryReplica warns of a wrong setting. It does not stop the start, since the primary can take the replica's reads.
func (b *backends) tryReplica(ctx context.Context, check func(context.Context) error) {
	ctx, cancel := context.WithTimeout(ctx, replicaWait)
	defer cancel()
	if err := check(ctx); setup.Refused(err) {
		b.log.WarnContext(ctx, "--store-replica is refused, so visits will read the primary", "error", err)
	}
}

func (b *backends) openDynamoDB(ctx context.Context) (database, resolve.Source, error) {
	db, err := dynamodb.NewStore(ctx, b.settings.Store)
	if err != nil {
		return nil, resolve.Source{}, blame("--store", err)
	}
	db.KeepEventsFor(b.settings.eventRetention())
	if b.settings.StoreReplica == "" {
		err := db.Prepare(ctx)
		return db, resolve.Source{Links: db.Replica()}, blame("--store", err)
	}
	if _, err := b.tryPrimary(ctx, db.Prepare); err != nil {
		return nil, resolve.Source{}, err
	}
	local, err := dynamodb.Open(ctx, b.settings.StoreReplica)
	if err != nil {
		return nil, resolve.Source{}, blame("--store-replica", err)
	}
	return db, resolve.Source{Links: local.Replica(), Log: local.Changes(), Records: local.Records()}, nil
}

// tryPrimary prepares a primary that has a replica. A node that only redirects must be able
// to start while the writing region is down, so for such a node that is no error.
func (b *backends) tryPrimary(ctx context.Context, prepare func(context.Context) error) (down bool, err error) {
	if b.settings.has(RoleAPI) || b.settings.has(RoleWorker) {
		return false, blame("--store", prepare(ctx))
	}
	ctx, cancel := context.WithTimeout(ctx, primaryWait)
	defer cancel()
	if err = prepare(ctx); err == nil || setup.Refused(err) {
		return false, blame("--store", err)
	}
	b.log.WarnContext(ctx, "the store does not answer, so this node starts on its replica", "error", err)
	return true, nil
}

// recordsWithFallback returns records whose reads turn to the replica while the primary is down.
// They are for what every redirect needs, such as domains and blocks, and never for credentials.
func (s linkStore) recordsWithFallback() record.Store {
	if s.replica.Records == nil {
		return s.records
	}
	return record.WithFallback(s.records, s.replica.Records)
}
