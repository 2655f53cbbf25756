package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

const (
	// longLog is the pages at which the log is moved into the file. The longer it is, the more
	// often a page is in it twice and is moved once.
	longLog = 24_000
	// scrubDelay is how long the log may keep a copy of what was deleted.
	scrubDelay = 30 * time.Second
)

// checkpointer keeps the write-ahead log short without holding up writes. It moves most of the log into the file on a
// connection of its own. The writer then moves what was added meanwhile, which lets the log start over.
// Every scrubDelay it also scrubs the log: it empties it, so that no copy of deleted data stays there.
//
// Only the committer's goroutine uses it, between two commits.
type checkpointer struct {
	writer     *sql.Conn
	background *sql.DB
	limit      int // pages

	moved    chan struct{}    // closed when the bulk is moved; nil unless that is under way
	scrubDue <-chan time.Time // nil while the log is empty
	scrub    bool             // the log is to be emptied after this move
}

// committed is called after each commit.
func (c *checkpointer) committed() {
	if c.scrubDue == nil {
		c.scrubDue = time.After(scrubDelay)
	}
	if c.moved == nil {
		if pages, _ := c.checkpoint("NOOP"); pages >= c.limit {
			c.start()
		}
	}
}

// startScrub is called when scrubDue fires.
func (c *checkpointer) startScrub() {
	c.scrubDue, c.scrub = nil, true
	if c.moved == nil {
		c.start()
	}
}

func (c *checkpointer) start() {
	moved := make(chan struct{})
	c.moved = moved
	go func() {
		defer close(moved)
		_, _ = c.background.ExecContext(context.Background(), "PRAGMA wal_checkpoint(PASSIVE)") // the writer tries again
	}()
}

// finish is called when moved is closed.
func (c *checkpointer) finish() {
	scrub := c.scrub
	c.moved, c.scrub = nil, false
	switch {
	case !scrub:
		c.checkpoint("PASSIVE")
	case c.truncate():
		c.scrubDue = nil
	default:
		c.scrubDue = time.After(scrubDelay)
	}
}

// truncate empties the log, and reports whether it could. Writes wait meanwhile, so it soon
// gives way to a long reader such as a backup.
func (c *checkpointer) truncate() bool {
	waitAtMost := func(millis int) {
		_, _ = c.writer.ExecContext(context.Background(), fmt.Sprintf("PRAGMA busy_timeout(%d)", millis))
	}
	waitAtMost(100)
	defer waitAtMost(lockWaitMillis)
	_, done := c.checkpoint("TRUNCATE")
	return done
}

// checkpoint returns the log's length. A failure loses nothing: the pages stay in the log.
func (c *checkpointer) checkpoint(mode string) (pages int, done bool) {
	var busy bool
	err := c.writer.QueryRowContext(context.Background(), "PRAGMA wal_checkpoint("+mode+")").Scan(&busy, &pages, new(int))
	return pages, err == nil && !busy
}

func (c *checkpointer) wait() {
	if c.moved != nil {
		<-c.moved
	}
}
