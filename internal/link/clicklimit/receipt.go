package clicklimit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// A counter at its limit may hold the click of a visit that failed, which its node is about to refund.
// So the visits that get a link's last few clicks each store a receipt. A click without one is in doubt
// for a while, and a link with a click in doubt is not yet used up.
const (
	receiptedClicks = 32
	doubtWindow     = 10 * time.Second
	receiptPolls    = 10 // by the visit that got the last click, whose redirect waits for them
)

// DoubtPoll is the pause between two looks at a click that is in doubt.
const DoubtPoll = 25 * time.Millisecond

var receiptBucket = record.Bucket{Name: "click-receipts"}

// storeReceipt ignores a failure, which only leaves the click in doubt for all of doubtWindow.
func (c *Counters) storeReceipt(ctx context.Context, visit visitID) {
	_ = c.config.Records.Put(ctx, record.Record{Bucket: receiptBucket, Key: fmt.Sprint(visit), Version: 1, ExpiresAt: c.config.Now().Add(2 * doubtWindow)}, 0)
}

// withoutReceipt returns the visits from the first one that has no receipt.
func (c *Counters) withoutReceipt(ctx context.Context, visits []visitID) ([]visitID, error) {
	for ; len(visits) > 0; visits = visits[1:] {
		if _, err := c.config.Records.Get(ctx, receiptBucket, fmt.Sprint(visits[0])); errors.Is(err, record.ErrNotFound) {
			break
		} else if err != nil {
			return visits, err
		}
	}
	return visits, nil
}

// afterClick stores the visit's receipt if it needs one. If that was the link's last click, it waits a moment
// for the receipts of the clicks before it, and then reports the link as used up.
func (c *Counters) afterClick(ctx context.Context, key ref.Link, visit visitID, got spendResult) {
	others := slices.DeleteFunc(got.latest, func(v visitID) bool { return v == visit })
	// The last click needs no receipt if no other is in doubt, since the link is then reported as used up at once.
	if got.left > 0 && got.left < receiptedClicks || len(others) > 0 {
		c.storeReceipt(context.WithoutCancel(ctx), visit)
	}
	if got.left > 0 {
		return
	}
	for range receiptPolls {
		var err error
		if others, err = c.withoutReceipt(ctx, others); len(others) == 0 {
			c.config.OnUsedUp(ctx, key)
			return
		} else if err != nil || !job.Sleep(ctx, DoubtPoll) {
			return
		}
	}
}

// confirmUsedUp calls OnUsedUp if the latest clicks all have receipts, and reports whether they do.
// When a busy link runs out, many visits ask at once, so those that ask about the same clicks share the work.
func (c *Counters) confirmUsedUp(ctx context.Context, key ref.Link, latest []visitID) (bool, error) {
	answer := c.confirmations.DoChan(fmt.Sprint(key, latest), func() (any, error) {
		ctx := context.WithoutCancel(ctx)
		if inDoubt, err := c.withoutReceipt(ctx, latest); len(inDoubt) > 0 {
			return false, err
		}
		c.config.OnUsedUp(ctx, key)
		return true, nil
	})
	select {
	case got := <-answer:
		return got.Val == true, got.Err
	case <-ctx.Done():
		return false, ctx.Err()
	}
}
