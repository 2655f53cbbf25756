package fleet

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/shorthop/shorthop/deploy/patroni"
	"github.com/shorthop/shorthop/internal/testenv/daemon"
)

// PatroniCluster is etcd, and three PostgreSQL servers under Patroni with the configuration in deploy/patroni.
type PatroniCluster struct {
	Etcd    *daemon.Etcd
	Members []*daemon.Patroni // The first one leads at the start.
}

// StartPatroniCluster starts an empty cluster. Patroni makes the standbys synchronous a few seconds later.
func StartPatroniCluster(ctx context.Context) (*PatroniCluster, error) {
	etcd, err := daemon.StartEtcd(ctx)
	if err != nil {
		return nil, err
	}
	c := &PatroniCluster{Etcd: etcd, Members: make([]*daemon.Patroni, 3)}
	start := func(i int) (err error) {
		c.Members[i], err = daemon.StartPatroni(ctx, etcd, patroni.Config)
		return err
	}
	if err = start(0); err == nil {
		var standbys errgroup.Group
		standbys.Go(func() error { return start(1) })
		standbys.Go(func() error { return start(2) })
		err = standbys.Wait()
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Storage returns the addresses in the form that docs/postgresql.md gives. Clicks are kept beside the links.
func (c *PatroniCluster) Storage() Storage {
	var hosts []string
	for _, m := range c.Members {
		hosts = append(hosts, m.Addr.String())
	}
	url := func(hosts []string) string {
		return "postgres://postgres@" + strings.Join(hosts, ",") + "/postgres?sslmode=disable"
	}
	return Storage{
		Store:   url(hosts),
		Replica: url(slices.Concat(hosts[1:], hosts[:1])) + "&target_session_attrs=prefer-standby",
	}
}

// Whole reports whether one member leads and both others are synchronous.
func (c *PatroniCluster) Whole(ctx context.Context) bool {
	var leaders, standbys int
	for _, m := range c.Members {
		if m.Leads(ctx) {
			leaders++
		} else if m.Synchronous(ctx) {
			standbys++
		}
	}
	return leaders == 1 && standbys == 2
}

// Close ends the servers and removes their data.
func (c *PatroniCluster) Close() {
	// Standbys go first, so that none is promoted on the way.
	for _, m := range slices.Backward(c.Members) {
		if m != nil {
			m.Close()
		}
	}
	c.Etcd.Close()
}
