package app

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// engine is the kind of server that a storage setting names.
type engine string

const (
	onSQLite     engine = "embedded"
	onPostgres   engine = "postgres"
	onDynamoDB   engine = "dynamodb"
	onKinesis    engine = "kinesis"
	onClickHouse engine = "clickhouse"
)

// engineOf returns "" for an address that is not a URL.
func engineOf(address string) engine {
	scheme, _, isURL := strings.Cut(address, "://")
	switch {
	case address == "" || address == string(onSQLite):
		return onSQLite
	case !isURL:
		return ""
	case scheme == "postgresql":
		return onPostgres
	}
	return engine(scheme)
}

func (s *Settings) clickStream() string { return cmp.Or(s.ClickStream, s.Store) }
func (s *Settings) clickStore() string  { return cmp.Or(s.ClickStore, s.Store) }

// flagBehind returns the flag that gave a click backend its address: its own, or --store by default.
func (s *Settings) flagBehind(address, own string) string {
	if address == s.Store {
		return "--store"
	}
	return own
}

// checkStorage refuses what cannot work. Its messages never repeat an address, which may hold a password.
func (s *Settings) checkStorage() error {
	store, stream, clicks := engineOf(s.Store), engineOf(s.clickStream()), engineOf(s.clickStore())
	switch {
	case !slices.Contains([]engine{onSQLite, onPostgres, onDynamoDB}, store):
		return errors.New("--store: write embedded, postgres://… or dynamodb://TABLE?region=…")
	case s.StoreReplica != "" && (store == onSQLite || engineOf(s.StoreReplica) != store):
		return errors.New("--store-replica: it needs a postgres:// or dynamodb:// --store, and must be of the same kind")
	case store == onDynamoDB && (s.ClickStream == "" || s.ClickStore == ""):
		return errors.New("--store: DynamoDB cannot keep clicks, so set --click-stream (such as kinesis://…) and --click-store (such as clickhouse://…) too")
	case !slices.Contains([]engine{onSQLite, onPostgres, onKinesis}, stream):
		return errors.New("--click-stream: write embedded, postgres://… or kinesis://STREAM?region=…")
	case !slices.Contains([]engine{onSQLite, onPostgres, onClickHouse}, clicks):
		return errors.New("--click-store: write embedded, postgres://… or clickhouse://…")
	case store == onSQLite && s.has(RoleRedirect) && (!s.has(RoleAPI) || !s.has(RoleWorker)):
		return errors.New("--roles: no other node can reach the embedded store, so this one needs api and worker too; a fleet needs --store")
	case stream == onSQLite && s.has(RoleRedirect) && !s.has(RoleWorker):
		return errors.New("--click-stream: no other node can load clicks from an embedded stream, so add the worker role or name a shared stream")
	case clicks == onSQLite && s.has(RoleWorker) != s.has(RoleAPI):
		return errors.New("--click-store: an embedded one is filled by this node's worker and read by its api, so give it both roles or name a shared one")
	}
	return nil
}
