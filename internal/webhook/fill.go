package webhook

import (
	"context"
	"time"
)

// directPause is how long a queue waits after it has read to the end of the source itself, so that the tail can catch up with it.
const directPause = time.Second

// fill moves the queue's cursor on by at most a page, and adds messages for the items that it passes.
// It does nothing while the queue is full or paused. It reports whether there is more to read now.
func (d *dispatcher) fill(ctx context.Context) (more bool, _ error) {
	q, team := &d.row.Value, d.hook.Team
	if now := time.Now(); !q.hasRoom() || now.Before(q.PausedUntil) || now.Before(d.nextReadAt) {
		return false, nil
	}
	if d.topic == reportTopic {
		team = admins
	}
	lane := d.tail.lane(team, q.Start.Position, q.Cursor)
	if err := lane.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer lane.Release(1)

	r, err := d.tail.read(ctx, team, q.Start.Position, q.Cursor)
	if err != nil {
		return false, err
	}
	if d.clicksExpired() {
		r.missed = "Clicks may be missing: this webhook was further behind than single clicks are kept."
		q.CaughtUpAt = time.Now().Add(time.Minute - d.config.ClickRetention) // report it again after a minute, when the next sweep has run
	}
	if r.missed != "" {
		d.reportGap(r.missed)
	}
	messages, taken, err := d.compose(ctx, r.items)
	if err != nil {
		return false, err
	}
	q.Cursor = q.Cursor.past(r, taken)
	q.Behind = r.more || q.Cursor.MidPage
	if !q.Behind && r.caughtUpAt.After(q.CaughtUpAt) {
		q.CaughtUpAt = r.caughtUpAt
	}
	if r.direct && (!q.Behind || r.to == r.from) {
		d.nextReadAt = time.Now().Add(directPause)
	}
	if len(messages) == 0 {
		return q.Behind, nil
	}
	q.Waiting = append(q.Waiting, messages...)
	return q.Behind, d.save(ctx)
}

// compose returns messages for as many of the first items as the queue has room for, and how many items those are.
func (d *dispatcher) compose(ctx context.Context, items []item) (messages []*message, taken int, _ error) {
	for room, bytes := maxWaiting-len(d.row.Value.Waiting), 0; taken < len(items) && len(messages) < room; {
		m, n, err := d.tail.source.compose(ctx, &d.hook, items[taken:])
		if err != nil {
			return nil, 0, err
		}
		if m != nil {
			if bytes += len(m.Packed); bytes > maxPackedBytes && len(messages) > 0 {
				break
			}
			messages = append(messages, m)
		}
		taken += n
	}
	return messages, taken, nil
}

// clicksExpired reports whether the sweep may have taken clicks that the queue has not read. The feed itself does not tell.
func (d *dispatcher) clicksExpired() bool {
	q, oldest := &d.row.Value, time.Now().Add(-d.config.ClickRetention)
	return d.topic == clickTopic && d.config.ClickRetention > 0 && q.CaughtUpAt.Before(oldest) && q.Cursor.Position.time().Before(oldest)
}
