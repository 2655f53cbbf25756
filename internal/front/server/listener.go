package server

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/cidr"
)

const (
	acceptBackoff = 100 * time.Millisecond

	tooManyConns = "HTTP/1.1 503 Service Unavailable\r\nRetry-After: 1\r\nConnection: close\r\n" +
		"Content-Type: text/plain\r\nContent-Length: 22\r\n\r\nToo many connections.\n"
)

// listener admits connections up to the caps.
type listener struct {
	net.Listener
	server *Server
	close  func() error
}

func newListener(ln net.Listener, s *Server) *listener {
	return &listener{Listener: ln, server: s, close: sync.OnceValue(ln.Close)}
}

func (l *listener) Close() error { return l.close() }

// Accept outlasts a shortage of file descriptors, at which fasthttp would stop for good.
func (l *listener) Accept() (net.Conn, error) {
	for failing := false; ; {
		raw, err := l.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil, io.EOF
		}
		if err != nil {
			if !failing {
				l.server.log.Warn("cannot accept connections; retrying", "error", err)
			}
			failing = true
			time.Sleep(acceptBackoff)
			continue
		}
		addr, _ := parseHop(raw.RemoteAddr().String())
		if peer := l.server.peer(addr); l.server.conns.enter(peer) {
			return &conn{Conn: raw, peer: peer, conns: &l.server.conns}, nil
		}
		turnAway(raw)
	}
}

// turnAway says why, unless that would take a TLS handshake.
func turnAway(c net.Conn) {
	if _, encrypted := c.(*tls.Conn); !encrypted {
		_ = c.SetWriteDeadline(time.Now().Add(acceptBackoff))
		_, _ = io.WriteString(c, tooManyConns)
	}
	_ = c.Close()
}

// connCounts counts open connections, in all and by public peer.
type connCounts struct {
	max, maxPerPeer int
	refused         atomic.Uint64

	mu     sync.Mutex
	open   int
	byPeer map[netip.Prefix]int
}

// networkOf returns what a peer's connections are counted under, and false for a proxy, declared or not.
func networkOf(peer Client) (netip.Prefix, bool) {
	return cidr.Subscriber(peer.Addr), peer.Addr.IsValid() && !peer.Proxied && !peer.Exempt
}

func (c *connCounts) enter(peer Client) bool {
	network, capped := networkOf(peer)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open >= c.max || capped && c.byPeer[network] >= c.maxPerPeer {
		c.refused.Add(1)
		return false
	}
	c.open++
	if capped {
		c.byPeer[network]++
	}
	return true
}

func (c *connCounts) leave(peer Client) {
	network, capped := networkOf(peer)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open--
	if capped {
		if c.byPeer[network]--; c.byPeer[network] == 0 {
			delete(c.byPeer, network)
		}
	}
}

func (c *connCounts) count() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.open
}
