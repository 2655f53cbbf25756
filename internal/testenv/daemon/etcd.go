package daemon

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
)

// Etcd is an etcd cluster of one member.
type Etcd struct {
	*Process
	Addr netip.AddrPort // For clients.
}

// StartEtcd starts an empty server.
func StartEtcd(ctx context.Context) (_ *Etcd, err error) {
	e := new(Etcd)
	if e.Addr, err = FreeAddr(); err != nil {
		return nil, err
	}
	peerAddr, err := FreeAddr()
	if err != nil {
		return nil, err
	}
	peer := "http://" + peerAddr.String()
	e.Process, err = Start(ctx, Spec{
		Program: "etcd",
		Args: []string{
			"--name=only", "--data-dir=data", "--logger=zap", "--enable-v2",
			"--listen-client-urls=" + e.URL(), "--advertise-client-urls=" + e.URL(),
			"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer, "--initial-cluster=only=" + peer,
		},
		Env:   []string{}, // etcd refuses to start if a variable repeats a flag.
		Ready: func(ctx context.Context, _ *Process) error { return answersOK(ctx, e.URL()+"/health") },
	})
	if err != nil {
		return nil, err
	}
	return e, nil
}

// URL returns the address for clients.
func (e *Etcd) URL() string { return "http://" + e.Addr.String() }

// answersOK returns an error unless a GET of url is answered with 200.
func answersOK(ctx context.Context, url string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	req.Close = true // A kept connection would not survive a Restart.
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", url, resp.Status)
	}
	return nil
}
