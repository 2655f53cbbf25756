package server

import (
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	deadlineSlack = time.Second // how far off a deadline may be
	lingerTimeout = time.Second
)

// conn is an admitted connection. It passes a deadline on to the socket only when that has moved by more than
// deadlineSlack. Moving a runtime timer three times a request would cost a redirect more than finding its link does.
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
