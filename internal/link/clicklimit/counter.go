package clicklimit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/codec"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const (
	counterFormat codec.Format = 1

	// A click can be refunded only while the counter remembers it.
	maxRecentClicks = 256
	refundWindow    = time.Hour

	maxVisitsPerAttempt = 10
)

// spentBucket counts the visits of links with a click limit. The count is kept apart from the
// link, since a change to a link is logged and followed by every node.
var spentBucket = record.Bucket{Name: "spent-clicks"}

// A visitID is a random number that names one call to [Counters.Spend].
type visitID uint64

// A clickCounter is the stored count of one link's spent clicks. It also remembers who spent the
// latest, so that a write whose outcome was not known can be found and undone.
//
// The record's version rises by one for each click, and never falls. Nodes of version 1.0
// add to the version and ignore the value, so they can count too many clicks but never too few.
type clickCounter struct {
	key     ref.Link
	stored  int64 // the version that was read
	version int64 // the version to write

	Uncounted int64         `cbor:"1,keyasint,omitempty"` // how much of the version is not spent clicks
	Recent    []recentClick `cbor:"2,keyasint,omitempty"` // oldest first
}

type recentClick struct {
	At      int64     `cbor:"1,keyasint"` // in Unix microseconds
	Attempt Attempt   `cbor:"2,keyasint,omitempty"`
	Visits  []visitID `cbor:"3,keyasint"` // the one that spent it, and those that repeated its attempt
}

func (r recentClick) within(window time.Duration, now time.Time) bool {
	return now.Sub(time.UnixMicro(r.At)) < window
}

func readCounter(ctx context.Context, records record.Store, key ref.Link) (*clickCounter, error) {
	r, err := records.Get(ctx, spentBucket, key.String())
	if err != nil && !errors.Is(err, record.ErrNotFound) {
		return nil, err
	}
	c := &clickCounter{key: key, stored: r.Version, version: r.Version}
	if len(r.Value) > 0 {
		if err := counterFormat.Decode(r.Value, c); err != nil {
			return nil, fmt.Errorf("the spent clicks of link %s: %w", key, err)
		}
	}
	return c, nil
}

// write stores c if it has changed. It returns [record.ErrConflict] if another writer came first.
func (c *clickCounter) write(ctx context.Context, records record.Store, now time.Time) error {
	if !c.changed() {
		return nil
	}
	c.Recent = slices.DeleteFunc(c.Recent[max(0, len(c.Recent)-maxRecentClicks):], func(r recentClick) bool {
		return !r.within(refundWindow, now)
	})
	return records.Put(ctx, record.Record{Bucket: spentBucket, Key: c.key.String(), Version: c.version, Value: counterFormat.Encode(c)}, c.stored)
}

func (c *clickCounter) changed() bool { return c.version != c.stored }

func (c *clickCounter) spent() int64 { return c.version - c.Uncounted }

// bumpVersion makes sure that c is written under a new version, and leaves its count as it is.
func (c *clickCounter) bumpVersion() {
	if !c.changed() {
		c.version++
		c.Uncounted++
	}
}

func (c *clickCounter) spend(visit visitID, attempt Attempt, limit int64, now time.Time) Admission {
	repeated := slices.IndexFunc(c.Recent, func(r recentClick) bool {
		return attempt != NoAttempt && r.Attempt == attempt && r.within(RepeatWindow, now) && len(r.Visits) < maxVisitsPerAttempt
	})
	switch {
	case repeated >= 0:
		// The repeat is written down, so that the click stays spent if the first visit is refunded.
		c.Recent[repeated].Visits = append(c.Recent[repeated].Visits, visit)
		c.bumpVersion()
		return Repeated
	case c.spent() >= limit:
		return Refused
	}
	c.version++
	c.Recent = append(c.Recent, recentClick{At: now.UnixMicro(), Attempt: attempt, Visits: []visitID{visit}})
	return Admitted
}

// refund takes a visit off its click, and gives the click back if no other visit shares it.
// It does nothing for a visit that is not there, so it can be repeated.
func (c *clickCounter) refund(visit visitID) {
	i := slices.IndexFunc(c.Recent, func(r recentClick) bool { return slices.Contains(r.Visits, visit) })
	if i < 0 {
		return
	}
	c.bumpVersion()
	click := &c.Recent[i]
	if click.Visits = slices.DeleteFunc(click.Visits, func(v visitID) bool { return v == visit }); len(click.Visits) == 0 {
		c.Recent = slices.Delete(c.Recent, i, i+1)
		c.Uncounted++
	}
}

// latestVisits returns the last visit of each recent click that needs a receipt.
func (c *clickCounter) latestVisits(now time.Time) (visits []visitID) {
	for _, click := range c.Recent[max(0, len(c.Recent)-receiptedClicks):] {
		if click.within(doubtWindow, now) {
			visits = append(visits, click.Visits[len(click.Visits)-1])
		}
	}
	return visits
}
