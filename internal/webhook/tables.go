package webhook

import (
	"context"
	"time"

	"github.com/shorthop/shorthop/internal/audit"
	"github.com/shorthop/shorthop/internal/foundation/record"
)

// bodyLife is how long the body of a failed message is kept. Only a hook that is switched off has one wait so long.
const bodyLife = 30 * 24 * time.Hour

var hookBucket = record.Bucket{Name: "webhooks", Listed: true}

// tables is all that the package stores.
type tables struct {
	hooks  record.Table[hookRecord] // by ID
	queues record.Table[queue]      // by queueKey
	bodies record.Table[[]byte]     // of failed messages, packed; by the message's ID
}

func newTables(store record.Store) tables {
	return tables{
		hooks:  audit.Table(store, hookBucket, describe),
		queues: record.NewTable[queue](store, record.Bucket{Name: "webhook-queues"}),
		bodies: record.NewTable[[]byte](store, record.Bucket{Name: "webhook-bodies"}),
	}
}

func queueKey(hookID string, name topic) string { return hookID + "/" + string(name) }

// update changes a hook, and tells the worker.
func (t tables) update(ctx context.Context, id string, change func(*hookRecord) error) (hookRecord, error) {
	hook, err := t.hooks.Update(ctx, id, change)
	if err != nil {
		return hookRecord{}, record.IfAbsent(err, errNoHook)
	}
	t.announce(ctx)
	return hook, nil
}

// announce tells the worker of a change. A failure is ignored, since the change is stored, and the worker finds it within a minute anyway.
func (t tables) announce(ctx context.Context) { _ = t.hooks.Announce(ctx) }

// dropQueues removes what a deleted hook has left.
func (t tables) dropQueues(ctx context.Context, hookID string) error {
	for _, name := range topics {
		row, err := t.queues.GetOrNew(ctx, queueKey(hookID, name))
		for _, m := range row.Value.Waiting {
			if err == nil && m.Packed == nil {
				err = t.bodies.Delete(ctx, m.ID)
			}
		}
		if err == nil && row.Version > 0 {
			err = t.queues.Delete(ctx, row.Key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
