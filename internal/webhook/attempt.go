package webhook

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/record"
)

// sendDue makes an attempt at the next messages, and reports whether any was due.
func (d *dispatcher) sendDue(ctx context.Context) (sent bool, _ error) {
	// A dispatcher never waits for its first request, so slow receivers cannot hold up others by taking all the slots.
	limit := 1
	if d.topic == clickTopic && len(d.row.Value.Waiting) > 1 && d.spareSlots.TryAcquire(parallelClicks-1) {
		defer d.spareSlots.Release(parallelClicks - 1)
		limit = parallelClicks
	}
	due := d.row.Value.due(time.Now(), limit)
	if len(due) == 0 {
		return false, nil
	}
	if err := d.checkOwner(ctx); err != nil {
		return false, err
	}
	answers, err := job.Map(ctx, limit, due, d.attempt)
	if err != nil {
		return false, err
	}
	var reasonToStop string
	for i, m := range due {
		reason, err := d.noteAnswer(ctx, m, answers[i])
		if err != nil {
			return false, err
		}
		reasonToStop = cmp.Or(reasonToStop, reason)
	}
	if reasonToStop != "" {
		return true, d.switchOff(ctx, reasonToStop)
	}
	return true, nil
}

// attempt sends a message once. It returns nil if the message's body has expired.
func (d *dispatcher) attempt(ctx context.Context, m *message) (*Answer, error) {
	packed := m.Packed
	if packed == nil {
		row, err := d.bodies.Get(ctx, m.ID)
		if err != nil {
			return nil, record.IfAbsent(err, nil)
		}
		packed = row.Value
	}
	body, err := unpack(packed)
	if err != nil {
		return nil, err
	}
	answer := d.sender.send(ctx, &d.hook, m.ID, body)
	if answer.Status == 0 && ctx.Err() != nil {
		return nil, ctx.Err() // no fault of the receiver's
	}
	return &answer, nil
}

// noteAnswer puts the outcome of an attempt in the queue. It returns a reason if the hook is to be switched off.
func (d *dispatcher) noteAnswer(ctx context.Context, m *message, answer *Answer) (switchOff string, _ error) {
	q, now := &d.row.Value, time.Now().UTC()
	d.unsaved = true
	if answer == nil {
		q.giveUp(m, "It had waited for 30 days.", now)
	} else {
		d.counts.attempt(*answer)
		switchOff = q.noteAnswer(m, *answer, now)
	}
	if m.State == Failed {
		d.counts.missed.Add(1)
	}
	switch {
	case m.State != Pending && m.Packed == nil:
		d.unusedBodies = append(d.unusedBodies, m.ID)
	case m.State == Pending && m.Packed != nil:
		err := d.bodies.Put(ctx, record.Row[[]byte]{Key: m.ID, Value: m.Packed, ExpiresAt: now.Add(bodyLife)})
		if err != nil && !errors.Is(err, record.ErrConflict) { // a conflict is the same body, from before a crash
			return "", err
		}
		m.Packed = nil
	}
	return switchOff, nil
}
