package app

import (
	"context"
	"errors"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/record"
)

const heartbeatKey = "last"

var heartbeatBucket = record.Bucket{Name: "heartbeat"}

// heartbeat keeps the time in the store. After a database is restored without Shorthop,
// as from a snapshot, that time tells [Maintenance.Recover] how far back it went.
type heartbeat struct{ table record.Table[time.Time] }

func newHeartbeat(records record.Store) heartbeat {
	return heartbeat{record.NewTable[time.Time](records, heartbeatBucket)}
}

func (h heartbeat) beat(ctx context.Context) error {
	row, err := h.table.GetOrNew(ctx, heartbeatKey)
	if err != nil {
		return err
	}
	row.Value = time.Now()
	return h.table.Put(ctx, row)
}

func (h heartbeat) last(ctx context.Context) (time.Time, error) {
	row, err := h.table.Get(ctx, heartbeatKey)
	return row.Value, record.IfAbsent(err, errors.New("no worker has run on this store, so it cannot tell how old it is: give --since"))
}
