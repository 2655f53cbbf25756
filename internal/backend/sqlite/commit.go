package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"runtime"
	"sync"
	"time"

	driver "modernc.org/sqlite"
)

const (
	maxGroup  = 256
	maxYields = 4
)

var errClosed = errors.New("the database is closed")

// committer owns a file's one writing connection. The writes that arrive during one
// commit share the next, and with it the wait for the disk.
type committer struct {
	file    *dataFile
	pool    *sql.DB
	conn    *sql.Conn
	tx      transaction
	log     checkpointer
	writes  chan *pendingWrite // unbuffered: a caller can give up until its write is taken
	closing chan struct{}
	running sync.WaitGroup
	close   func() error

	salvaged bool // the file is gone, and its log has been emptied
}

type pendingWrite struct {
	apply func(*transaction) error
	err   error
	done  chan struct{}
}

func startCommitter(ctx context.Context, file *dataFile, pragmas []string) (*committer, error) {
	pool := file.connect("synchronous(full)", "fullfsync(on)") // the second matters on macOS only
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	c := &committer{
		file: file, pool: pool, conn: conn, tx: transaction{statements: newStatements(conn)},
		writes: make(chan *pendingWrite), closing: make(chan struct{}),
	}
	// A process that was killed may have left a log to scrub.
	c.log = checkpointer{writer: conn, background: pool, limit: longLog, scrubDue: time.After(scrubDelay)}
	c.close = sync.OnceValue(c.stop)
	usual := []string{
		"secure_delete(on)", "temp_store(memory)", "cache_size(-8000)", "wal_autocheckpoint(0)",
		"schema_version", // a read, which opens the write-ahead log
	}
	for _, pragma := range append(usual, pragmas...) {
		if _, err := conn.ExecContext(ctx, "PRAGMA "+pragma); err != nil {
			return nil, errors.Join(err, c.close())
		}
	}
	if err := file.pin(); err != nil {
		return nil, errors.Join(err, c.close())
	}
	c.running.Go(c.run)
	return c, nil
}

func (c *committer) stop() error {
	close(c.closing)
	c.running.Wait()
	_ = c.checkFile() // for its checkpoint, which SQLite leaves out when it closes a file that has moved
	return errors.Join(c.tx.statements.close(), c.conn.Close(), c.pool.Close())
}

// checkFile returns an error if the file is no longer where the next start will look for it. It then empties
// the write-ahead log into the open file. That saves what a deleted log held, completes a file that was
// moved without its log, and leaves no old pages to be applied to a file that has taken its place.
func (c *committer) checkFile() error {
	err := c.file.check()
	if err != nil && !c.salvaged {
		c.salvaged = c.log.truncate()
	}
	c.salvaged = c.salvaged && err != nil
	return err
}

func (c *committer) submit(ctx context.Context, apply func(*transaction) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := &pendingWrite{apply: apply, done: make(chan struct{})}
	select {
	case c.writes <- w:
		<-w.done
		return w.err
	case <-c.closing:
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *committer) run() {
	defer c.log.wait()
	for {
		select {
		case first := <-c.writes:
			c.commit(c.gather(first))
			c.log.committed()
		case <-c.log.scrubDue:
			c.log.startScrub()
		case <-c.log.moved:
			c.log.finish()
		case <-c.closing:
			return
		}
	}
}

// gather returns first and the writes that are waiting behind it, or about to. On a busy core, it lets the
// requests that are ready run before it, and again for as long as that brings more writes.
func (c *committer) gather(first *pendingWrite) []*pendingWrite {
	group := []*pendingWrite{first}
	for yields, had := 0, 0; yields < maxYields && had < len(group); yields++ {
		had = len(group)
		runtime.Gosched()
		group = c.appendWaiting(group)
	}
	return group
}

func (c *committer) appendWaiting(group []*pendingWrite) []*pendingWrite {
	for len(group) < maxGroup {
		select {
		case w := <-c.writes:
			group = append(group, w)
		default:
			return group
		}
	}
	return group
}

// commit runs a group and answers its callers. If one write fails after it has changed something, the transaction is
// rolled back and each write is run again in one of its own. Savepoints would avoid that, but FTS5 flushes its buffer at every one.
func (c *committer) commit(group []*pendingWrite) {
	err := c.checkFile()
	if err == nil {
		_, err = c.tx.exec("BEGIN IMMEDIATE")
	}
	if err == nil {
		if err = c.applyAll(group); err != nil {
			_, _ = c.tx.exec("ROLLBACK") // fails if SQLite has rolled back by itself, as on a full disk
			if len(group) > 1 {
				for i := range group {
					c.commit(group[i : i+1])
				}
				return
			}
		}
	}
	if err == nil {
		err = c.checkFile() // it may have gone during the commit
	}
	for _, w := range group {
		if err != nil {
			w.err = err
		}
		close(w.done)
	}
}

// applyAll runs the writes and commits them. One that declines before it has changed
// anything, as when its condition does not hold, keeps its error to itself.
func (c *committer) applyAll(group []*pendingWrite) error {
	c.tx.unindexed, c.tx.unlogged = nil, nil // of a transaction that was rolled back
	for _, w := range group {
		c.tx.changed = false
		w.err = w.apply(&c.tx)
		if _, broke := errors.AsType[*driver.Error](w.err); broke || w.err != nil && c.tx.changed {
			return w.err
		}
	}
	if err := c.tx.flushIndex(); err != nil {
		return err
	}
	if err := c.tx.flushEventLog(); err != nil {
		return err
	}
	_, err := c.tx.exec("COMMIT")
	return err
}
