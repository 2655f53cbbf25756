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

	"github.com/valyala/fasthttp"

	"github.com/shorthop/shorthop/internal/foundation/cidr"
)

const (
	deadlineSlack = time.Second // how far off a deadline may be
	lingerTimeout = time.Second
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

// conn is an admitted connection. Its deadlines are lazy: moving a runtime timer three
// times a request would cost a redirect more than finding its link does.
type conn struct {
	net.Conn
	peer  Client
	conns *connCounts

	readBy                time.Time // as asked for
	readArmed, writeArmed time.Time // as set on the socket
	ahead                 []byte    // read by a hangUpWatch, and not yet by fasthttp
	unread                atomic.Bool
	closed                atomic.Bool
}

func connOf(ctx *fasthttp.RequestCtx) *conn {
	return ctx.Conn().(*conn) // the listener makes no other kind
}

// SetReadDeadline takes effect at the next Read. fasthttp calls it between requests, when it
// has consumed all of the last one.
func (c *conn) SetReadDeadline(t time.Time) error {
	c.readBy = t
	c.markUnread(false)
	return nil
}

// markUnread says whether the client may still be sending. It reads the flag first, because
// an atomic read costs less than an atomic write, and most requests do not change it.
func (c *conn) markUnread(unread bool) {
	if c.unread.Load() != unread {
		c.unread.Store(unread)
	}
}

func (c *conn) Read(p []byte) (int, error) {
	if len(c.ahead) > 0 {
		n := copy(p, c.ahead)
		c.ahead = c.ahead[n:]
		return n, nil
	}
	if c.readBy.Sub(c.readArmed).Abs() > deadlineSlack {
		if err := c.armRead(c.readBy); err != nil {
			return 0, err
		}
	}
	return c.Conn.Read(p)
}

func (c *conn) armRead(deadline time.Time) error {
	c.readArmed = deadline
	return c.Conn.SetReadDeadline(deadline)
}

// Write gives each write its own time, so that an export can take as long as it keeps moving.
func (c *conn) Write(p []byte) (int, error) {
	if time.Until(c.writeArmed) < stallTimeout-deadlineSlack {
		c.writeArmed = time.Now().Add(stallTimeout)
		if err := c.SetWriteDeadline(c.writeArmed); err != nil {
			return 0, err
		}
	}
	return c.Conn.Write(p)
}

// Close lingers if the client may still be sending. Closing a socket with unread data
// resets it, and the reset can overtake the refusal that says what was wrong.
func (c *conn) Close() error {
	if c.closed.Swap(true) {
		return nil
	}
	defer c.conns.leave(c.peer)
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok && c.unread.Load() && half.CloseWrite() == nil {
		_ = c.Conn.SetReadDeadline(time.Now().Add(lingerTimeout))
		_, _ = io.Copy(io.Discard, c.Conn)
	}
	return c.Conn.Close()
}
