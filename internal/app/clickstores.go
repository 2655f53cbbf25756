package app

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/shorthop/shorthop/internal/backend/clickhouse"
	"github.com/shorthop/shorthop/internal/backend/guarded"
	"github.com/shorthop/shorthop/internal/backend/kinesis"
	"github.com/shorthop/shorthop/internal/backend/postgres"
	"github.com/shorthop/shorthop/internal/backend/setup"
	"github.com/shorthop/shorthop/internal/backend/sqlite"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/stats"
)

// Links are made and followed while the click pipeline is down. So a click backend stops
// a start only if it is embedded, or if its server refuses the settings.

// clickBackendWait is how long a start waits to hear from a click backend that a setting is wrong.
const clickBackendWait = 2 * time.Second

// A remoteBackend has a server, which it first calls when it is prepared or used.
type remoteBackend interface {
	Prepare(context.Context) error
	io.Closer
}

type remoteStream interface {
	click.Stream
	remoteBackend
}

type remoteClickStore interface {
	stats.Store
	remoteBackend
}

func (b *backends) openClickStream(ctx context.Context, records record.Store) (click.Stream, error) {
	address := b.settings.clickStream()
	if engineOf(address) == onSQLite {
		stream, err := sqlite.OpenStream(ctx, b.settings.DataDir)
		if err != nil {
			return nil, blame("--data-dir", err)
		}
		b.closeLater(stream)
		return b.guardStream(stream), nil
	}
	stream, err := newRemoteStream(ctx, address, records)
	if err == nil {
		err = b.connect(ctx, "click_stream", stream)
	}
	if err != nil {
		return nil, blame(b.settings.flagBehind(address, "--click-stream"), err)
	}
	return b.guardStream(stream), nil
}

// newRemoteStream does not call the server yet.
func newRemoteStream(ctx context.Context, address string, records record.Store) (remoteStream, error) {
	switch engineOf(address) {
	case onPostgres:
		return postgres.NewStream(address)
	case onKinesis:
		return kinesis.NewStream(ctx, address, records)
	}
	return nil, errors.New("no other node can load clicks from an embedded stream")
}

func (b *backends) guardStream(stream click.Stream) click.Stream {
	return guarded.Stream(b.guard(guard.Config{Name: "click_stream"}), stream)
}

func (b *backends) openClickStore(ctx context.Context, records record.Store) (stats.Store, error) {
	address := b.settings.clickStore()
	if engineOf(address) == onSQLite {
		store, err := sqlite.OpenClickStore(ctx, b.settings.DataDir)
		if err != nil {
			return nil, blame("--data-dir", err)
		}
		b.closeLater(store)
		return b.guardClickStore(store), nil
	}
	store, err := newRemoteClickStore(address, records)
	if err == nil {
		err = b.connect(ctx, "click_store", store)
	}
	if err != nil {
		return nil, blame(b.settings.flagBehind(address, "--click-store"), err)
	}
	return b.guardClickStore(store), nil
}

func newRemoteClickStore(address string, records record.Store) (remoteClickStore, error) {
	if engineOf(address) == onClickHouse {
		return clickhouse.NewStore(address, records)
	}
	return postgres.NewClickStore(address)
}

func (b *backends) guardClickStore(store stats.Store) stats.Store {
	return guarded.Stats(b.guard(guard.Config{Name: "click_store"}), store)
}

// connect has backend closed with the others, and waits briefly for its server.
// It fails if the server refuses the settings, and only warns if there is no answer.
func (b *backends) connect(ctx context.Context, name string, backend remoteBackend) error {
	b.closeLater(backend)
	ctx, cancel := context.WithTimeout(ctx, clickBackendWait)
	defer cancel()
	err := backend.Prepare(ctx)
	if err == nil || setup.Refused(err) {
		return err
	}
	b.log.WarnContext(ctx, "starting without a click backend, which will be used once it answers", "backend", name, "error", err)
	return nil
}
