package kinesis

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
)

// positionBucket holds how far each shard is loaded, and by whom. A backup needs it: the ledger
// is not in one, so nothing else would keep a restored fleet from counting the stream again.
var positionBucket = record.Bucket{Name: "kinesis-positions", Listed: true}

const (
	// idleLease keeps a busy shard with its worker from one load to the next, and no longer.
	idleLease = 3 * time.Second
	// maxHeldBytes stops the reading of a shard whose position cannot move.
	maxHeldBytes = 16 << 20
)

// position is what workers share about a shard.
type position struct {
	Sequence    string `cbor:"1,keyasint,omitempty"` // every record up to this one is acknowledged
	Ended       bool   `cbor:"2,keyasint,omitempty"` // and there will be no more
	Worker      string `cbor:"3,keyasint,omitempty"`
	LeasedUntil int64  `cbor:"4,keyasint,omitempty"` // in milliseconds since 1970
}

// shard is one worker's view of a shard.
type shard struct {
	worker *worker
	reader reader
	saved  record.Row[position]
	held   []heldRecord // all that was read past the saved position, in order
	lease  time.Duration
}

type heldRecord struct {
	click.Delivery
	sequence string
	due      time.Time // when it is to be delivered, or delivered again
	acked    bool
}

// follow starts over from the stored row, unless that is the one that this worker knows.
func (s *shard) follow(row record.Row[position]) {
	if row.Version != s.saved.Version || row.Value != s.saved.Value {
		s.held, s.reader.reached = nil, time.Now()
		s.reader.seek(row.Value.Sequence)
	}
	s.saved = row
}

func (s *shard) leasedToAnother() bool {
	return s.saved.Value.Worker != s.worker.name && time.Now().UnixMilli() < s.saved.Value.LeasedUntil
}

// claim reads before it takes the lease, so that polling a quiet shard writes nothing.
func (s *shard) claim(ctx context.Context, lease time.Duration) ([]click.Delivery, error) {
	if err := s.fill(ctx); err != nil {
		return nil, err
	}
	now := time.Now()
	isDue := func(r heldRecord) bool { return !r.acked && !r.due.After(now) }
	if !slices.ContainsFunc(s.held, isDue) {
		return nil, s.advance(ctx)
	}

	next, until := s.saved.Value, now.Add(lease)
	next.LeasedUntil, s.lease = until.UnixMilli(), lease
	if won, err := s.save(ctx, next); !won {
		return nil, err
	}
	var deliveries []click.Delivery
	for i, r := range s.held {
		if isDue(r) {
			deliveries, s.held[i].due = append(deliveries, r.Delivery), until
		}
	}
	return deliveries, nil
}

func (s *shard) fill(ctx context.Context) error {
	size := 0
	for _, r := range s.held {
		size += len(r.Record)
	}
	if size >= maxHeldBytes {
		return nil
	}
	records, err := s.reader.read(ctx)
	for _, r := range records {
		sequence := aws.ToString(r.SequenceNumber)
		s.held = append(s.held, heldRecord{Delivery: click.Delivery{Record: r.Data, Receipt: s.saved.Key + "/" + sequence}, sequence: sequence})
	}
	return err
}

func (s *shard) ack(ctx context.Context, receipts map[string]bool) error {
	for i := range s.held {
		s.held[i].acked = s.held[i].acked || receipts[s.held[i].Receipt]
	}
	return s.advance(ctx)
}

// advance saves the position before the first record that is not acknowledged, if that has moved.
func (s *shard) advance(ctx context.Context) error {
	next, passed := s.saved.Value, 0
	for ; passed < len(s.held) && s.held[passed].acked; passed++ {
		next.Sequence = s.held[passed].sequence
	}
	idle := passed == len(s.held)
	next.Ended = idle && s.reader.ended
	if next == s.saved.Value {
		return nil
	}
	if idle {
		next.LeasedUntil = time.Now().Add(min(s.lease, idleLease)).UnixMilli()
	}
	won, err := s.save(ctx, next)
	if won {
		s.held = slices.Delete(s.held, 0, passed)
	}
	return err
}

// save reports false if another worker has written since. The next claim then follows that one.
func (s *shard) save(ctx context.Context, next position) (won bool, err error) {
	row := s.saved
	row.Value = next
	row.Value.Worker = s.worker.name
	if err := s.worker.positions.Save(ctx, &row); errors.Is(err, record.ErrConflict) {
		return false, nil
	} else if err != nil {
		return false, fault.Wrap("saving a position", err)
	}
	s.saved = row
	return true, nil
}
