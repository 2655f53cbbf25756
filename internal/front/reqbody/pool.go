package reqbody

import (
	"sync"

	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// pool is a number of bytes, of which no user can take more than a share.
type pool struct {
	held limit.Slots

	mu     sync.Mutex
	shares map[ref.User]*share // only of users with a request in the pool; all anonymous callers are the zero user
}

// share is one user's part of a pool.
type share struct {
	held     limit.Slots
	requests int // guarded by pool.mu
}

func newPool(size int64) *pool {
	return &pool{held: limit.NewSlots(size, longestWait), shares: map[ref.User]*share{}}
}

// join counts one more request in a user's share and returns the share, or nil if it has too many.
func (p *pool) join(user ref.User) *share {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.shares[user]
	if s == nil {
		s = &share{held: limit.NewSlots(shareBytes, longestWait)}
		p.shares[user] = s
	}
	if s.requests == shareRequests {
		return nil
	}
	s.requests++
	return s
}

func (p *pool) leave(user ref.User) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shares[user].requests--; p.shares[user].requests == 0 {
		delete(p.shares, user)
	}
}
