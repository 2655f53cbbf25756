package reqbody

import (
	"context"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const (
	heldBytes     = 48 * megabyte // of large bodies, arriving or arrived
	answerBytes   = 32 * megabyte // of large answers, being made or being sent
	shareBytes    = 16 * megabyte // of each of those, for one user: the largest body there is
	decodingBytes = 16 * megabyte // being decoded, or worked on; decoded, they take several times this
	shareRequests = 64            // of one user in one pool, under way or waiting
	longestWait   = 15 * time.Second
)

// SmallAnswerBytes is the size up to which an answer needs no room.
const SmallAnswerBytes = 64 << 10

// anonymousRate limits the large bodies from one address without credentials. Nobody needs many.
var anonymousRate = limit.Rate{Count: 30, Per: time.Minute}

// Budget is the memory that a node gives to large request bodies and large answers.
type Budget struct {
	limiter limit.Limiter
	// Each has a pool of its own, since an export can hold its room for hours.
	bodies, answers *pool
	decoding        limit.Slots
}

// NewBudget returns a Budget of which nothing is taken.
func NewBudget(limiter limit.Limiter) *Budget {
	return &Budget{limiter: limiter, bodies: newPool(heldBytes), answers: newPool(answerBytes), decoding: limit.NewSlots(decodingBytes, longestWait)}
}

// Hold takes room for an answer of about size bytes, which stay in memory for as long as the client
// takes to read them. A small answer needs none. ctx must be the request's: the room is given back when it ends.
func (b *Budget) Hold(ctx context.Context, to auth.Actor, size int) error {
	if size <= SmallAnswerBytes {
		return nil
	}
	r, err := b.reserve(ctx, b.answers, to, int64(min(size, shareBytes)))
	if err == nil {
		context.AfterFunc(ctx, r.release)
	}
	return err
}

// reservation is the room that one large body or answer holds.
type reservation struct {
	budget         *Budget
	pool           *pool
	user           ref.User
	share          *share
	held, decoding int64
}

func (b *Budget) reserveBody(ctx context.Context, from auth.Actor, size int64) (*reservation, error) {
	if from.Anonymous() {
		if err := limit.Spend(ctx, b.limiter, "large-body:"+limit.AddrKey(from.Addr), anonymousRate, 1, "large requests"); err != nil {
			return nil, err
		}
	}
	return b.reserve(ctx, b.bodies, from, size)
}

// reserve takes all the room at once. Requests that took it bit by bit could each wait for the others.
func (b *Budget) reserve(ctx context.Context, p *pool, from auth.Actor, size int64) (*reservation, error) {
	r := &reservation{budget: b, pool: p, user: from.User, share: p.join(from.User)}
	if r.share == nil {
		return nil, limit.ErrOverloaded
	}
	err := r.share.held.Acquire(ctx, size)
	if err == nil {
		if err = p.held.Acquire(ctx, size); err != nil {
			r.share.held.Release(size)
		}
	}
	if err != nil {
		p.leave(r.user)
		return nil, err
	}
	r.held = size
	return r, nil
}

// shrink gives back what is held beyond size.
func (r *reservation) shrink(size int64) {
	spare := max(r.held-size, 0)
	r.pool.held.Release(spare)
	r.share.held.Release(spare)
	r.held -= spare
}

// startDecoding waits for room to decode. A body that needs more than there is gets all of it.
func (r *reservation) startDecoding(ctx context.Context, cost int64) error {
	cost = min(cost, decodingBytes)
	if err := r.budget.decoding.Acquire(ctx, cost); err != nil {
		return err
	}
	r.decoding = cost
	return nil
}

func (r *reservation) stopDecoding() {
	r.budget.decoding.Release(r.decoding)
	r.decoding = 0
}

func (r *reservation) release() {
	r.stopDecoding()
	r.shrink(0)
	r.pool.leave(r.user)
}
