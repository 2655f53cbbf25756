package daemon

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
)

// patroniConfig is a member's own part of the configuration. A killed process loses nothing for want of fsync.
// It uses etcd's version 2 API, which docs/postgresql.md requires of Debian 12's Patroni.
const patroniConfig = `
scope: shorthop
name: %[1]s
restapi: {listen: "%[2]s", connect_address: "%[2]s"}
etcd: {host: "%[3]s"}
bootstrap:
  initdb: [no-sync, {auth: trust}, {encoding: UTF8}, {locale: C}]
postgresql:
  listen: "%[4]s"
  connect_address: "%[4]s"
  bin_dir: %[5]q
  data_dir: %[6]q
  pgpass: %[7]q
  authentication: {superuser: {username: postgres}, replication: {username: replicator}}
  basebackup: [no-sync, {checkpoint: fast}]
  parameters: {fsync: "off", unix_socket_directories: "", dynamic_shared_memory_type: mmap, shared_buffers: 32MB}
`

// Patroni is a member of a Patroni cluster. Kill and Freeze reach both Patroni and the PostgreSQL
// server that it runs, as the loss of their machine would.
type Patroni struct {
	*Postgres
	APIAddr netip.AddrPort
}

// PatroniPostgres returns the path of the server that Patroni runs, which is old enough for Debian's Patroni.
func PatroniPostgres() string {
	return filepath.Join(Home(), "conda", "postgresql-15", "bin", "postgres")
}

// StartPatroni starts a member of the cluster that etcd knows, or the first of a new one, and waits
// until its server answers. shared is the YAML that all members have in common.
func StartPatroni(ctx context.Context, etcd *Etcd, shared string) (_ *Patroni, err error) {
	postgres, err := Find(PatroniPostgres())
	if err != nil {
		return nil, err
	}
	m := &Patroni{Postgres: new(Postgres)}
	if m.Addr, err = FreeAddr(); err != nil {
		return nil, err
	}
	if m.APIAddr, err = FreeAddr(); err != nil {
		return nil, err
	}
	dir, err := postgresDir()
	if err != nil {
		return nil, err
	}
	own := fmt.Sprintf(patroniConfig, clusterName(m.Addr), m.APIAddr, etcd.Addr, m.Addr,
		filepath.Dir(postgres), filepath.Join(dir, "data"), filepath.Join(dir, "pgpass"))
	if err := errors.Join(writeForPostgres(dir, "own.yml", own), writeForPostgres(dir, "shared.yml", shared)); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	m.Process, err = Start(ctx, Spec{
		Program: "patroni", Args: []string{dir}, Dir: dir, User: postgresUser(),
		Env:     []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir},
		PIDFile: filepath.Join("data", "postmaster.pid"),
		Ready:   func(ctx context.Context, _ *Process) error { return m.check(ctx, "health") },
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Leads reports whether the member holds the leader's key and takes writes.
func (m *Patroni) Leads(ctx context.Context) bool { return m.check(ctx, "primary") == nil }

// Synchronous reports whether the member is a standby that Patroni may promote.
func (m *Patroni) Synchronous(ctx context.Context) bool { return m.check(ctx, "synchronous") == nil }

func (m *Patroni) check(ctx context.Context, endpoint string) error {
	return answersOK(ctx, "http://"+m.APIAddr.String()+"/"+endpoint)
}
