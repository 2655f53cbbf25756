package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/backend/backendtest"
	"github.com/shorthop/shorthop/internal/backend/postgres"
	"github.com/shorthop/shorthop/internal/backend/setup"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/testenv"
	"github.com/shorthop/shorthop/internal/testenv/daemon"
)

func TestCitusLinkStore(t *testing.T) {
	backendtest.LinkStore(t, func(t *testing.T) link.Store { return openStore(t, testenv.Citus(t).URL()).Links() })
}

func TestCitusChangeLog(t *testing.T) {
	backendtest.ChangeLog(t, func(t *testing.T) (link.Store, link.ChangeLog) {
		store := openStore(t, testenv.Citus(t).URL())
		return store.Links(), store.Changes()
	})
}

func TestCitusEvents(t *testing.T) {
	backendtest.Events(t, func(t *testing.T) backendtest.EventStore { return openEventStore(t, testenv.Citus(t).URL()) })
}

func TestCitusRecordStore(t *testing.T) {
	backendtest.RecordStore(t, func(t *testing.T) record.Store { return openStore(t, testenv.Citus(t).URL()).Records() })
}

func TestCitusDistributesAndReindexesLinksOfVersion1(t *testing.T) {
	testReindexing(t, testenv.Citus(t).URL())
}

func TestCitusDistributesADatabaseInUse(t *testing.T) {
	ctx, cluster := t.Context(), testenv.Citus(t)
	plain := openStore(t, daemon.WithoutCitus(cluster.URL()))
	start, err := plain.Links().History().Head(ctx)
	check(t, err)
	check(t, insert(ctx, plain, "edited"))
	edit(t, plain, "edited")

	// One node goes on writing without the parameter, while three others start with it.
	var started atomic.Int32
	var nodes sync.WaitGroup
	for range 3 {
		nodes.Go(func() {
			defer started.Add(1)
			store, err := migratedStore(ctx, cluster.URL())
			if err == nil {
				err = store.Close()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	want := []link.Change{{Key: ref.Link{Code: "edited"}, Version: 1}, {Key: ref.Link{Code: "edited"}, Version: 2}}
	for last := false; !last; {
		last = started.Load() == 3
		code := fmt.Sprint("during", len(want))
		if err := insert(ctx, plain, code); err != nil {
			t.Error(err)
		}
		want = append(want, link.Change{Key: ref.Link{Code: code}, Version: 1})
	}
	nodes.Wait()

	sharded := openStore(t, cluster.URL())
	if plain.Sharded() || !sharded.Sharded() {
		t.Errorf("Sharded is %v without the parameter, and %v with it", plain.Sharded(), sharded.Sharded())
	}
	if logged, err := sharded.Links().History().Since(ctx, start, 10_000); !slices.Equal(logged.Changes, want) {
		t.Errorf("the log has %v, %v; want %v", logged.Changes, err, want)
	}
	for _, change := range want {
		_, err := sharded.Links().Get(ctx, change.Key)
		check(t, err)
	}
	if revisions, err := sharded.Links().History().Revisions(ctx, want[0].Key, 2, 10); len(revisions) != 2 {
		t.Errorf("Revisions = %v, %v", revisions, err)
	}
	var left int64
	check(t, cluster.Coordinator.QueryRow(ctx, &left, `SELECT pg_relation_size('links') + pg_relation_size('link_terms')`))
	if left != 0 {
		t.Errorf("the coordinator still has %d bytes of links", left)
	}
	if _, err := migratedStore(ctx, daemon.WithoutCitus(cluster.URL())); !setup.Refused(err) || !strings.Contains(err.Error(), "add citus=true") {
		t.Errorf("a start without the parameter: %v", err)
	}
}

func TestTheParameterCitusOnPlainPostgreSQL(t *testing.T) {
	url := testenv.Postgres(t)
	if _, err := migratedStore(t.Context(), url+"&citus=true"); !setup.Refused(err) || !strings.Contains(err.Error(), "CREATE EXTENSION citus") {
		t.Errorf("true: %v", err)
	}
	if _, err := postgres.NewStore(url + "&citus=perhaps"); err == nil || !strings.Contains(err.Error(), "true or false") {
		t.Errorf("perhaps: %v", err)
	}
	check(t, insert(t.Context(), openStore(t, url+"&citus=false"), "a"))
}

// With every other shard and the coordinator's tables locked, a call that touched one of them could not end.
func TestCitusCreateAndVisitTouchOneShard(t *testing.T) {
	ctx, cluster := t.Context(), testenv.Citus(t)
	store, coordinator := openStore(t, cluster.URL()), connect(t, cluster.URL())
	var home, away []string
	for i := 0; len(home) < 20 || len(away) == 0; i++ {
		var same bool
		code := fmt.Sprint(i)
		check(t, coordinator.QueryRow(ctx, `SELECT get_shard_id_for_distribution_column('links', $1::bytea) =
			get_shard_id_for_distribution_column('links', '0'::bytea)`, []byte(code)).Scan(&same))
		if same {
			home = append(home, code)
		} else {
			away = append(away, code)
		}
	}
	for _, worker := range cluster.Workers {
		var others string
		check(t, coordinator.QueryRow(ctx, `
			SELECT string_agg(shard_name(logicalrelid, shardid), ', ') FROM pg_dist_shard JOIN pg_dist_shard_placement USING (shardid)
			WHERE nodeport = $1 AND shardid <> get_shard_id_for_distribution_column(logicalrelid, '0'::bytea)`, worker.Addr.Port()).Scan(&others))
		_, err := connect(t, worker.URL("postgres")).Exec(ctx, `BEGIN; SET LOCAL citus.enable_manual_changes_to_shards = on; LOCK `+others)
		check(t, err)
	}
	// Nor does a create wait for one in the same shard that has yet to commit, or use the table of two-phase commits.
	_, err := coordinator.Exec(ctx, `BEGIN; LOCK records, link_changes, link_change_bounds, event_log, event_log_bounds, pg_dist_transaction;
		INSERT INTO event_queue (code, entries) VALUES ('0', '')`)
	check(t, err)

	patient, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	batch := make([]link.Link, len(home)-1)
	for i, code := range home[1:] {
		batch[i] = newLink(code)
		batch[i].Tags = []string{"a", "b"}
	}
	check(t, insert(patient, store, home[0]))
	_, err = store.Links().Insert(patient, batch)
	check(t, err)
	for _, code := range home {
		_, err := store.Links().Get(patient, ref.Link{Code: code})
		check(t, err)
	}

	hasty, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
	defer cancel()
	if _, err := store.Links().Get(hasty, ref.Link{Code: away[0]}); err == nil || errors.Is(err, link.ErrNotFound) {
		t.Errorf("a locked shard answered %v", err)
	}
}

func TestCitusWorkersGetTheSettingsOfATransaction(t *testing.T) {
	ctx, cluster := t.Context(), testenv.Citus(t)
	store := openStore(t, cluster.URL())
	for _, worker := range cluster.Workers {
		check(t, worker.Exec(ctx, `ALTER SYSTEM SET synchronous_commit = off`, `SELECT pg_reload_conf()`))
		t.Cleanup(func() {
			check(t, worker.Exec(context.Background(), `ALTER SYSTEM RESET synchronous_commit`, `SELECT pg_reload_conf()`))
		})
		testenv.Eventually(t, "the worker to reload", func() (off bool) {
			return worker.QueryRow(ctx, &off, `SELECT current_setting('synchronous_commit') = 'off'`) == nil && off
		})
	}
	check(t, cluster.Coordinator.Exec(ctx, `ALTER TABLE links ADD CONSTRAINT durable CHECK (current_setting('synchronous_commit') = 'on')`))
	check(t, insert(ctx, store, "a"))
	edit(t, store, "a")
}
