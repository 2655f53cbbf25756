package webhook

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const (
	tailBytes = 16 << 20
	pageBytes = 16 << 10 // what a page counts as beside its items, which also bounds their number

	maxFills = 4 // queues in one lane that read and compose at once
)

// A tail follows the end of a source and keeps its latest pages, so that the hooks that keep up cost one reading together.
type tail struct {
	source                source
	keepingUp, catchingUp *semaphore.Weighted // the lanes

	mu         sync.Mutex // guards the fields below
	pages      []page     // each starts where the one before ends
	bytes      int
	end        position
	caughtUpAt time.Time
}

func newTail(s source, from position) *tail {
	return &tail{source: s, keepingUp: semaphore.NewWeighted(maxFills), catchingUp: semaphore.NewWeighted(maxFills), end: from}
}

// lane returns the semaphore that bounds how many queues read and compose at once. Queues that must read the source
// have a separate one, so that a hook that keeps up never waits for the readings of hooks that are behind.
func (t *tail) lane(team ref.Team, first position, c cursor) *semaphore.Weighted {
	if _, found := t.readKept(team, first, c); found {
		return t.keepingUp
	}
	return t.catchingUp
}

// follow reads to the end of the source. Only one call may run at a time.
func (t *tail) follow(ctx context.Context) error {
	for {
		asked := time.Now()
		p, err := t.source.read(ctx, t.end, nil)
		if err != nil {
			return err
		}
		t.keep(p, asked)
		if !p.more || p.to == p.from {
			return nil
		}
	}
}

func (t *tail) keep(p page, asked time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case p.to.before(p.from): // the source has gone back, as after a restore
		t.pages, t.bytes = nil, 0
	case p.to != p.from:
		t.pages, t.bytes = append(t.pages, p), t.bytes+pageBytes+p.bytes
	}
	for t.bytes > tailBytes && len(t.pages) > 1 {
		t.bytes -= pageBytes + t.pages[0].bytes
		t.pages = slices.Delete(t.pages, 0, 1)
	}
	t.end = p.to
	if !p.more {
		t.caughtUpAt = asked
	}
}

// reading is what comes after a cursor for one team.
type reading struct {
	from, to   position
	items      []item
	missed     string
	more       bool
	caughtUpAt time.Time // unless there is more: when the source was last seen to end here
	direct     bool      // it came from the source
}

// read returns what follows a cursor, for a queue that began at first.
func (t *tail) read(ctx context.Context, team ref.Team, first position, c cursor) (reading, error) {
	r, found := t.readKept(team, first, c)
	if found {
		return r, nil
	}
	asked, seen := time.Now(), r.to
	p, err := t.source.read(ctx, c.Position, &team)
	if !p.more && p.to.before(seen) {
		p.to = seen // the tail had come this far before the reading, which found nothing on the way
	}
	items, _ := c.rest(p.items[team])
	return reading{from: p.from, to: p.to, items: items, missed: p.missed, more: p.more, caughtUpAt: asked, direct: true}, err
}

// readKept answers [tail.read] from the pages in memory. If they cannot answer, it reports false,
// and the reading holds at most the position where they end.
//
// A reading from the source can leave the cursor inside one of these pages. The queue has then taken the page's items
// up to the cursor's last one, or none if that is not among them. A page that starts before the queue did is of no use,
// since it may have items from before the hook subscribed.
func (t *tail) readKept(team ref.Team, first position, c cursor) (_ reading, found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !c.Position.before(t.end) {
		return reading{from: c.Position, to: c.Position, caughtUpAt: t.caughtUpAt}, !c.MidPage
	}
	if len(t.pages) == 0 {
		return reading{}, false
	}
	pages := t.pages[slices.IndexFunc(t.pages, func(p page) bool { return c.Position.before(p.to) }):]
	p := pages[0]
	items, hasLast := c.rest(p.items[team])
	if c.Position.before(p.from) || p.from.before(first) || c.MidPage && !hasLast {
		return reading{to: t.end}, false
	}
	return reading{from: p.from, to: p.to, items: items, missed: p.missed, more: p.more || len(pages) > 1, caughtUpAt: t.caughtUpAt}, true
}
