package record

import (
	"sync"
	"time"
)

const memoCapacity = 10_000

// Memo caches what was read from the store for a short time, counted from when each read began.
// It never serves anything older, whatever happens to the store.
type Memo[K comparable, V any] struct {
	ttl time.Duration

	mu      sync.RWMutex // guards the fields below
	entries map[K]memoEntry[V]
	clears  int
}

type memoEntry[V any] struct {
	value V
	until time.Time
}

// NewMemo returns an empty Memo whose values last for ttl.
func NewMemo[K comparable, V any](ttl time.Duration) *Memo[K, V] {
	return &Memo[K, V]{ttl: ttl, entries: map[K]memoEntry[V]{}}
}

// Get returns the cached value, or else calls load and caches its result unless it fails.
func (m *Memo[K, V]) Get(key K, load func() (V, error)) (V, error) {
	m.mu.RLock()
	entry, clears := m.entries[key], m.clears
	m.mu.RUnlock()
	began := time.Now()
	if began.Before(entry.until) {
		return entry.value, nil
	}

	value, err := load()
	if err != nil {
		return value, err
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.entries) >= memoCapacity {
		clear(m.entries) // entries are so short-lived that most are dead by now
	}
	// If Clear was called during the load, the value may be from before the write that it was called for.
	if clears == m.clears {
		m.entries[key] = memoEntry[V]{value, began.Add(m.ttl)}
	}
	return value, nil
}

// Clear forgets every value, so that a write by this node shows at once.
func (m *Memo[K, V]) Clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.entries)
	m.clears++
}
