package webhook

import (
	"context"
	"errors"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/record"
)

const (
	dispatchEvery = 250 * time.Millisecond // a round with nothing to do only looks at memory

	// A queue is saved at once when it gains messages. The outcomes of attempts are saved within saveEvery, and a
	// cursor that moved without adding messages within saveIdleEvery. A crash before that only repeats some deliveries or readings.
	saveEvery     = time.Second
	saveIdleEvery = time.Minute
	lastSaveWait  = 2 * time.Second

	ownerCheckEvery = time.Second // while there is something to send
)

var errSwitchedOff = errors.New("the webhook is switched off")

// A dispatcher delivers one topic to one version of a hook.
type dispatcher struct {
	*Worker
	hook  hookRecord
	topic topic
	tail  *tail

	row          record.Row[queue]
	loaded       bool
	unsaved      bool     // the queue has changes that the team should see
	unusedBodies []string // IDs of the stored bodies of finished messages, to delete after the next save

	savedAt, ownerCheckedAt time.Time
	nextReadAt              time.Time // see directPause
}

// run delivers until ctx ends or the hook is switched off.
func (d *dispatcher) run(ctx context.Context) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	job.Every(running, d.log.With("webhook", d.hook.ID), "deliver "+string(d.topic), dispatchEvery, func(ctx context.Context) error {
		err := d.dispatch(ctx)
		if errors.Is(err, errSwitchedOff) {
			stop()
		} else if err != nil && ctx.Err() == nil {
			d.loaded = false // a write may or may not have been stored
		}
		return err
	})
	if d.loaded && d.unsaved {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastSaveWait)
		defer cancel()
		_ = d.save(ctx) // a failure costs only repeats
	}
}

func (d *dispatcher) load(ctx context.Context) (err error) {
	if d.row, err = d.queues.GetOrNew(ctx, queueKey(d.hook.ID, d.topic)); err != nil {
		return err
	}
	epoch, err := record.Epoch(d.config.Records).Value(ctx)
	if err != nil {
		return err
	}
	q := &d.row.Value
	d.loaded, d.unusedBodies, d.savedAt, d.unsaved = true, nil, time.Now(), false
	q.align(d.hook.Starts[d.topic], d.hook.Resumes)
	if q.Epoch != epoch {
		q.Epoch = epoch
		d.reportGap("The server was restored from a backup. Deliveries from around that time may be missing, or tell of changes that were undone.")
	}
	return nil
}

// dispatch reads and sends until nothing is due.
func (d *dispatcher) dispatch(ctx context.Context) error {
	if !d.loaded {
		if err := d.load(ctx); err != nil {
			return err
		}
	}
	for {
		more, err := d.fill(ctx)
		if err != nil {
			return err
		}
		sent, err := d.sendDue(ctx)
		if err != nil {
			return err
		}
		busy := more || sent
		if err := d.checkpoint(ctx, busy); err != nil || !busy {
			return err
		}
	}
}

// checkpoint saves the queue if it is time to.
func (d *dispatcher) checkpoint(ctx context.Context, busy bool) error {
	switch since := time.Since(d.savedAt); {
	case d.unsaved && (!busy || since >= saveEvery):
		return d.save(ctx)
	case since >= saveIdleEvery:
		if err := d.checkOwner(ctx); err != nil {
			return err
		}
		return d.save(ctx)
	}
	return nil
}

func (d *dispatcher) save(ctx context.Context) error {
	if err := d.queues.Save(ctx, &d.row); err != nil {
		return err
	}
	for _, id := range d.unusedBodies {
		_ = d.bodies.Delete(ctx, id) // or else it expires
	}
	d.unusedBodies, d.savedAt, d.unsaved = nil, time.Now(), false
	return nil
}

// reportGap tells the team that something was left out.
func (d *dispatcher) reportGap(reason string) {
	d.row.Value.Missed, d.unsaved = Notice{time.Now().UTC(), reason}, true
	d.counts.missed.Add(1)
}

// checkOwner switches the hook off if its owner could no longer make it.
func (d *dispatcher) checkOwner(ctx context.Context) error {
	if time.Since(d.ownerCheckedAt) < ownerCheckEvery {
		return nil
	}
	owner, err := d.config.Auth.ActorOf(ctx, d.hook.Owner)
	if err != nil {
		return err
	}
	if d.hook.mayWrite(owner) != nil {
		return d.switchOff(ctx, "Its owner no longer has the right to it. Check its URL: whoever switches it on becomes its owner.")
	}
	d.ownerCheckedAt = time.Now()
	return nil
}

// switchOff stores that the hook is off, and then returns errSwitchedOff, which ends the dispatcher. If someone has
// resumed the hook since this dispatcher began, it stays on, and the supervisor starts a new dispatcher for it.
func (d *dispatcher) switchOff(ctx context.Context, reason string) error {
	_, err := d.update(ctx, d.hook.ID, func(h *hookRecord) error {
		if h.Resumes != d.hook.Resumes || !h.Enabled() {
			return errSwitchedOff
		}
		h.Off = Notice{time.Now().UTC(), reason}
		return nil
	})
	if err != nil {
		return err
	}
	d.log.WarnContext(ctx, "a webhook was switched off", "webhook", d.hook.ID, "reason", reason)
	return errSwitchedOff
}
