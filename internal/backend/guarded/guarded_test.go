package guarded_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/backend/backendtest"
	"github.com/shorthop/shorthop/internal/backend/guarded"
	"github.com/shorthop/shorthop/internal/backend/sqlite/sqlitetest"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/stats"
	"github.com/shorthop/shorthop/internal/stats/statstest"
	"github.com/shorthop/shorthop/internal/testenv"
)

// newGuard returns a guard that waits for a busy test machine.
func newGuard() *guard.Guard {
	return guard.New(guard.Config{Name: "store", Timeout: time.Minute, BulkTimeout: time.Minute}, slog.New(slog.DiscardHandler))
}

func TestLinkStore(t *testing.T) {
	t.Parallel()
	backendtest.LinkStore(t, func(t *testing.T) link.Store { return guarded.Links(newGuard(), sqlitetest.Store(t).Links()) })
}

func TestChangeLog(t *testing.T) {
	t.Parallel()
	backendtest.ChangeLog(t, func(t *testing.T) (link.Store, link.ChangeLog) {
		store := sqlitetest.Store(t)
		return guarded.Links(newGuard(), store.Links()), guarded.ChangeLog(newGuard(), store.Changes())
	})
}

func TestRecordStore(t *testing.T) {
	t.Parallel()
	backendtest.RecordStore(t, func(t *testing.T) record.Store { return guarded.Records(newGuard(), sqlitetest.Store(t).Records()) })
}

func TestAFailedLookupIsNeverNotFound(t *testing.T) {
	store := sqlitetest.Store(t)
	replica := guarded.Reader(newGuard(), store.Links())
	if _, err := replica.Get(t.Context(), ref.Link{Code: "a"}); !fault.Is(err, fault.NotFound) {
		t.Errorf("from an open store: %v", err)
	}
	if err := store.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := replica.Get(t.Context(), ref.Link{Code: "a"}); !fault.Is(err, fault.Unavailable) {
		t.Errorf("from a closed store: %v", err)
	}
}

func TestClickStore(t *testing.T) {
	t.Parallel()
	testenv.SkipIfShort(t, "repeats the suite of the SQLite store")
	backendtest.ClickStore(t, func(t *testing.T) stats.Store { return guarded.Stats(newGuard(), statstest.Store(t)) })
}

func TestClickStream(t *testing.T) {
	t.Parallel()
	backendtest.ClickStream(t, func(t *testing.T) func() click.Stream {
		stream := statstest.Stream(t)
		return func() click.Stream { return guarded.Stream(newGuard(), stream) }
	})
}
