package postgres

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/link"
)

const (
	// insertWorkers is how many groups a node has under way. More would make them smaller.
	insertWorkers = 3
	maxGroupLinks = 500
)

// inserter lets the inserts that arrive while its workers are busy share a statement and a commit.
type inserter struct {
	db      *database
	waiting chan *pendingInsert
	ctx     context.Context // ends at close
	stop    context.CancelFunc
	workers sync.WaitGroup
}

type pendingInsert struct {
	ctx    context.Context
	links  []link.Link
	stored []bool
	done   chan error
}

func startInserter(db *database) *inserter {
	in := &inserter{db: db, waiting: make(chan *pendingInsert)}
	in.ctx, in.stop = context.WithCancel(context.Background())
	for range insertWorkers {
		in.workers.Go(in.run)
	}
	return in
}

func (in *inserter) close() {
	in.stop()
	in.workers.Wait()
}

func (s linkStore) Insert(ctx context.Context, links []link.Link) ([]bool, error) {
	// Groups go in the write lane, which an import must not fill.
	if guard.IsBackground(ctx) || len(links) >= maxGroupLinks || ctx.Err() != nil {
		return insertAll(ctx, s.db, links, true)
	}
	// A copy, because the group goes on if this caller gives up.
	p := &pendingInsert{ctx: ctx, links: slices.Clone(links), done: make(chan error, 1)}
	select {
	case s.inserts.waiting <- p:
	case <-s.inserts.ctx.Done():
		return nil, errors.New("storing links: the store is closed")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case err := <-p.done:
		return p.stored, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (in *inserter) run() {
	for {
		select {
		case first := <-in.waiting:
			in.commit(in.gather(first))
		case <-in.ctx.Done():
			return
		}
	}
}

// gather returns first and the inserts that are waiting behind it.
func (in *inserter) gather(first *pendingInsert) []*pendingInsert {
	runtime.Gosched() // on a busy core, requests that are ready to insert get here first
	group := []*pendingInsert{first}
	for size := len(first.links); size < maxGroupLinks; {
		select {
		case p := <-in.waiting:
			group, size = append(group, p), size+len(p.links)
		default:
			return group
		}
	}
	return group
}

// commit stores a group for as long as any of its callers waits, and answers them.
func (in *inserter) commit(group []*pendingInsert) {
	ctx, cancel := context.WithCancel(in.ctx)
	defer cancel()
	var links []link.Link
	var gone atomic.Int64
	for _, p := range group {
		links = append(links, p.links...)
		stop := context.AfterFunc(p.ctx, func() {
			if int(gone.Add(1)) == len(group) {
				cancel()
			}
		})
		defer stop()
	}

	stored, err := insertAll(ctx, in.db, links, true)
	if len(group) > 1 && causedByData(err) {
		for i := range group {
			in.commit(group[i : i+1])
		}
		return
	}
	for _, p := range group {
		if n := len(p.links); err == nil {
			p.stored, stored = stored[:n:n], stored[n:]
		}
		p.done <- err
	}
}
