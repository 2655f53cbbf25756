package sqlite_test

import (
	"testing"

	"github.com/shorthop/shorthop/internal/backend/backendtest"
	"github.com/shorthop/shorthop/internal/backend/sqlite/sqlitetest"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/link"
)

func TestLinkStore(t *testing.T) {
	t.Parallel()
	backendtest.LinkStore(t, func(t *testing.T) link.Store { return sqlitetest.Store(t).Links() })
}

func TestChangeLog(t *testing.T) {
	backendtest.ChangeLog(t, func(t *testing.T) (link.Store, link.ChangeLog) {
		store := sqlitetest.Store(t)
		return store.Links(), store.Changes()
	})
}

func TestRecordStore(t *testing.T) {
	backendtest.RecordStore(t, func(t *testing.T) record.Store { return sqlitetest.Store(t).Records() })
}
