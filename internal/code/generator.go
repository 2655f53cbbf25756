package code

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/metric"
	"github.com/shorthop/shorthop/internal/foundation/record"
)

const blockSize = 10_000

var errExhausted = errors.New("every 7-character code has been issued")

// Counter returns the number of IDs leased so far. A restore moves it ahead.
func Counter(records record.Store) record.Counter { return record.NewCounter(records, "codes") }

// keys are made at the first start and never change.
type keys struct {
	Permutation [32]byte `cbor:"1,keyasint"`
	Derivation  [32]byte `cbor:"2,keyasint"`
}

// Generator hands out codes from blocks of IDs that it leases from the store.
// What is left of a block when a node stops is never used.
type Generator struct {
	counter    record.Counter
	shuffled   permutation
	derivation [32]byte
	leasing    chan struct{} // held while a lease is on its way

	mu     sync.Mutex
	ids    []block // the block in use, then perhaps the next
	leased uint64  // the counter as last seen
}

type block struct{ next, end uint64 }

// NewGenerator reads the store's code keys, and makes them if this is the first start.
func NewGenerator(ctx context.Context, records record.Store) (*Generator, error) {
	var fresh keys
	rand.Read(fresh.Permutation[:])
	rand.Read(fresh.Derivation[:])
	table := record.NewTable[keys](records, record.Bucket{Name: "code-keys"})
	row, err := table.Claim(ctx, record.Row[keys]{Key: "keys", Value: fresh})
	if err != nil {
		return nil, fmt.Errorf("reading the code keys: %w", err)
	}
	return &Generator{
		counter:    Counter(records),
		shuffled:   newPermutation(row.Value.Permutation),
		derivation: row.Value.Derivation,
		leasing:    make(chan struct{}, 1),
	}, nil
}

// Next returns a code that no Generator on this store has returned before.
func (g *Generator) Next(ctx context.Context) (string, error) {
	for {
		id, left, ok := g.take()
		if !ok {
			if err := g.lease(ctx, 1); err != nil {
				return "", err
			}
			continue
		}
		if left == blockSize/2 {
			// One caller leases ahead, so that the others never wait. If that
			// fails, it is tried again when the block runs out.
			_ = g.lease(ctx, 2)
		}
		return format(g.shuffled.apply(id)), nil
	}
}

// Derive returns the code that belongs to seed, the same each time. It is as hard to
// guess as one from Next, but may be taken.
func (g *Generator) Derive(seed string) string {
	sum := digest.Keyed(g.derivation[:], seed)
	return format(binary.BigEndian.Uint64(sum[:]) % Space)
}

// Collect reports how many IDs no node had leased at this node's last lease.
func (g *Generator) Collect(report metric.Report) {
	g.mu.Lock()
	left := Space - min(g.leased, Space)
	g.mu.Unlock()
	report.Gauge("ids_left", "IDs that no node has leased.", float64(left))
}

// take returns an ID, and how many are left in its block.
func (g *Generator) take() (id, left uint64, ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.ids) == 0 {
		return 0, 0, false
	}
	current := &g.ids[0]
	id = current.next
	current.next++
	if left = current.end - current.next; left == 0 {
		g.ids = g.ids[1:]
	}
	return id, left, true
}

// lease gets one more block, unless another caller has meanwhile brought their number to want.
func (g *Generator) lease(ctx context.Context, want int) error {
	select {
	case g.leasing <- struct{}{}:
		defer func() { <-g.leasing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if g.blocks() >= want {
		return nil
	}
	sum, err := g.counter.Add(ctx, blockSize)
	if err != nil {
		return fmt.Errorf("leasing codes: %w", err)
	}
	end := uint64(sum)

	g.mu.Lock()
	defer g.mu.Unlock()
	g.leased = end
	if end > Space {
		return errExhausted
	}
	g.ids = append(g.ids, block{next: end - blockSize, end: end})
	return nil
}

func (g *Generator) blocks() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.ids)
}
