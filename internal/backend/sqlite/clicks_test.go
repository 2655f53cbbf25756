package sqlite_test

import (
	"testing"

	"github.com/shorthop/shorthop/internal/backend/backendtest"
	"github.com/shorthop/shorthop/internal/backend/sqlite"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/stats"
	"github.com/shorthop/shorthop/internal/stats/statstest"
)

func TestClickStream(t *testing.T) {
	backendtest.ClickStream(t, func(t *testing.T) func() click.Stream {
		dir := t.TempDir()
		return func() click.Stream {
			stream, err := sqlite.OpenStream(t.Context(), dir)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { stream.Close() })
			return stream
		}
	})
}

func TestClickStore(t *testing.T) {
	t.Parallel()
	backendtest.ClickStore(t, func(t *testing.T) stats.Store { return statstest.Store(t) })
}

func BenchmarkClicks(b *testing.B) {
	backendtest.BenchmarkClicks(b, func(b *testing.B) stats.Store { return statstest.Store(b) })
}
