// Package clicklimit counts the visits of links that allow only so many. Racing visits on any number
// of nodes get exactly a link's limit between them, and a visit that fails costs no click.
//
// Each link has a counter in a record of its own (counter.go). A node adds the visits that wait for it in one
// conditional write. If that write fails it may still have been stored, so the node refunds those visits with
// its next one (spender.go). A counter at its limit may therefore be about to go down again. Receipts tell
// when it is final (receipt.go), and only then is the link used up.
package clicklimit

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// RepeatWindow is how long after its click an [Attempt] is let through again.
const RepeatWindow = 30 * time.Second

// ErrInDoubt answers a visit that found no click left, while one may yet be refunded. Try again after [DoubtPoll].
var ErrInDoubt = fault.Down(errors.New("one of the link's last clicks may yet be refunded"))

// An Attempt names one try by one visitor to open a link. Visits with the same Attempt share a click.
type Attempt uint64

// NoAttempt is the Attempt of a visit that shares its click with no other.
const NoAttempt Attempt = 0

// Admission is what a click limit says to a visit.
type Admission uint8

// The admissions.
const (
	Refused  Admission = iota // no click is left
	Admitted                  // it spent a click
	Repeated                  // an earlier visit with its Attempt spent one
)

// Config is what [Counters] work with. All of it is required.
type Config struct {
	Records record.Store
	Now     func() time.Time

	// OnUsedUp is called when all of a link's clicks are spent and none is in doubt. It can be called more than once.
	OnUsedUp func(context.Context, ref.Link)
	// OnRefund is called after clicks of a link were refunded, again and again until it succeeds.
	OnRefund func(context.Context, ref.Link) error
}

// Counters is one node's access to the counters of all links.
type Counters struct {
	config        Config
	spender       *spender
	confirmations singleflight.Group // see confirmUsedUp
}

// New returns Counters. They start a goroutine only while a link has visits or refunds to write.
func New(config Config) *Counters {
	return &Counters{config: config, spender: newSpender(config.Records, config.Now, config.OnRefund)}
}

// Spend takes one of a link's clicks. A limit of 0 stands for a link that is known to be used up, which lets only
// a repeated attempt pass. After an error no click is spent: one that was written all the same is refunded.
func (c *Counters) Spend(ctx context.Context, key ref.Link, limit int64, attempt Attempt) (Admission, error) {
	request := &spendRequest{visit: visitID(rand.Uint64()), attempt: attempt, limit: limit}
	got, err := c.spender.spend(ctx, key, request)
	switch {
	case err != nil:
		return Refused, err
	case got.admission != Refused:
		c.afterClick(ctx, key, request.visit, got)
		return got.admission, nil
	case limit == 0:
		return Refused, nil
	}
	if usedUp, err := c.confirmUsedUp(ctx, key, got.latest); usedUp || err != nil {
		return Refused, err
	}
	return Refused, ErrInDoubt
}

// Spent returns how many of a link's clicks are spent.
func (c *Counters) Spent(ctx context.Context, key ref.Link) (int64, error) {
	counter, err := readCounter(ctx, c.config.Records, key)
	if err != nil {
		return 0, err
	}
	return counter.spent(), nil
}

// Seed starts an imported link's count, unless it has one.
func (c *Counters) Seed(ctx context.Context, key ref.Link, spent int64) error {
	if _, err := c.config.Records.Add(ctx, spentBucket, key.String(), spent, spent); !errors.Is(err, record.ErrConflict) {
		return err
	}
	return nil
}

// Raise brings a link's count up to minimum if it is below that, or with dryRun only says what that would do.
// It returns [record.ErrConflict] if another writer came first.
func (c *Counters) Raise(ctx context.Context, key ref.Link, minimum int64, dryRun bool) (spent int64, raised bool, _ error) {
	counter, err := readCounter(ctx, c.config.Records, key)
	if err != nil {
		return 0, false, err
	}
	counter.version += max(minimum-counter.spent(), 0)
	if !dryRun {
		err = counter.write(ctx, c.config.Records, c.config.Now())
	}
	return counter.spent(), counter.changed(), err
}

// Erase removes the counter of a purged link.
func (c *Counters) Erase(ctx context.Context, key ref.Link) error {
	return c.config.Records.Delete(ctx, spentBucket, key.String())
}

// Close waits until the clicks of failed visits are refunded, or ctx ends, and then gives up on the rest. Call it once.
func (c *Counters) Close(ctx context.Context) { c.spender.close(ctx) }
