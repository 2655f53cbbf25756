package app

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"syscall"
	"time"
)

// bind listens on the address that a setting gives, until the node closes.
func (n *Node) bind(ctx context.Context, setting, address string) (net.Listener, error) {
	if address == "" { // which would mean any port, open to every network
		return nil, blame(setting, errors.New("it is empty; write an address such as 127.0.0.1:8080"))
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	switch {
	case errors.Is(err, os.ErrPermission):
		err = fmt.Errorf("%w; a port below 1024 takes root or the capability CAP_NET_BIND_SERVICE", err)
	case errors.Is(err, syscall.EADDRINUSE) && len(n.bound) > 0:
		err = fmt.Errorf("%w; another program has it, or another of the listen settings does", err)
	case err == nil:
		n.bound = append(n.bound, listener)
	}
	return listener, blame(setting, err)
}

func (n *Node) listen(ctx context.Context) (err error) {
	if n.listener, err = n.bind(ctx, "--listen", n.settings.Listen); err != nil || n.settings.MetricsListen == "" {
		return err
	}
	listener, err := n.bind(ctx, "--metrics-listen", n.settings.MetricsListen)
	if err != nil {
		return err
	}
	metrics := &http.Server{Handler: n.telemetry.Handler(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	n.closeLater(metrics)
	go func() { _ = metrics.Serve(listener) }() // it ends when it is closed
	n.log.InfoContext(ctx, "serving metrics", "listen", listener.Addr().String())
	return nil
}
