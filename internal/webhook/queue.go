package webhook

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"time"
)

const (
	maxWaiting = 50 // messages in a queue
	maxRecent  = 20 // finished deliveries that it lists

	firstPause  = 5 * time.Second // each later one is twice as long
	lastPause   = time.Hour
	giveUpAfter = 3 * 24 * time.Hour

	// maxBlockingFailures is how often a message can fail before the next is tried too, in case the fault lies with the message.
	maxBlockingFailures = 3
)

// A queue is what one hook has to be sent of one topic, and how that has gone. It is stored as one record.
type queue struct {
	Start   start  `cbor:"1,keyasint,omitzero"`  // copied from the hook when the queue was begun
	Resumes int    `cbor:"2,keyasint,omitempty"` // copied from the hook, to notice when it is resumed
	Epoch   int64  `cbor:"3,keyasint,omitempty"` // copied from the store, to notice a restore
	Cursor  cursor `cbor:"4,keyasint,omitzero"`

	Behind     bool      `cbor:"5,keyasint,omitempty"` // the source had more at the last reading
	CaughtUpAt time.Time `cbor:"6,keyasint,omitzero"`  // when the queue last reached the source's end

	Waiting     []*message `cbor:"7,keyasint,omitempty"` // oldest first
	PausedUntil time.Time  `cbor:"8,keyasint,omitzero"`
	AcceptedAt  time.Time  `cbor:"9,keyasint,omitzero"`

	Recent []Delivery `cbor:"10,keyasint,omitempty"` // oldest first
	Missed Notice     `cbor:"11,keyasint,omitzero"`  // the last time that something was left out
}

// align brings the queue up to date with its hook. It starts over if the hook has subscribed to the topic
// anew, and makes the waiting messages due at once if the hook has been resumed.
func (q *queue) align(begun start, resumes int) {
	if !q.Start.At.Equal(begun.At) {
		*q = queue{Start: begun, Epoch: begun.Epoch, Cursor: cursor{Position: begun.Position}, CaughtUpAt: begun.At, Recent: q.Recent}
	}
	if q.Resumes != resumes {
		q.Resumes, q.PausedUntil = resumes, time.Time{}
		for _, m := range q.Waiting {
			m.Failures, m.FailingSince, m.RetryAt, m.SetAside = 0, time.Time{}, time.Time{}, false
		}
	}
}

// hasRoom reports whether the queue takes new messages: it is not full, and none of its messages
// still has its body inside it. So the record stays within maxPackedBytes of bodies.
func (q *queue) hasRoom() bool {
	return len(q.Waiting) < maxWaiting && !slices.ContainsFunc(q.Waiting, func(m *message) bool { return m.Packed != nil })
}

// due returns up to limit messages to send now, oldest first. While the receiver may be away it returns one at most.
func (q *queue) due(now time.Time, limit int) (due []*message) {
	if now.Before(q.PausedUntil) {
		return nil
	}
	if q.blocker() != nil {
		limit = 1
	}
	for _, m := range q.Waiting {
		if len(due) < limit && !now.Before(m.RetryAt) {
			due = append(due, m)
		}
	}
	return due
}

// blocker returns the oldest message that has failed for what may be the receiver's fault, or nil.
func (q *queue) blocker() *message {
	for _, m := range q.Waiting {
		if m.Failures > 0 && !m.SetAside {
			return m
		}
	}
	return nil
}

// noteAnswer takes the answer to an attempt at m. It returns a reason if the hook is to be switched off.
func (q *queue) noteAnswer(m *message, answer Answer, now time.Time) (switchOff string) {
	m.Attempts, m.Answer = m.Attempts+1, answer
	if answer.Accepted() {
		// The receiver works, so the earlier messages that it has not taken are at fault themselves.
		for _, earlier := range q.Waiting[:slices.Index(q.Waiting, m)] {
			earlier.SetAside = earlier.Failures > 0
		}
		q.AcceptedAt, q.PausedUntil = now, time.Time{}
		q.finish(m, Delivered)
		return ""
	}
	if m.Failures++; m.Failures == 1 {
		m.FailingSince = now
	}
	switch overdue := now.Sub(m.FailingSince) >= giveUpAfter; {
	case answer.Status == http.StatusGone:
		return "The receiver answered 410 Gone, which asks for no more deliveries."
	case overdue && q.AcceptedAt.Before(m.FailingSince):
		return "Deliveries failed for 3 days. " + answer.Summary()
	case overdue:
		q.giveUp(m, "It failed for 3 days, while others were accepted.", now)
	default:
		q.schedule(m, now)
	}
	return ""
}

// schedule sets the time of a failed message's next attempt, and decides whether the others wait for it.
func (q *queue) schedule(m *message, now time.Time) {
	pause := min(firstPause<<min(m.Failures-1, 16), lastPause)
	pause += rand.N(pause / 10) // so that the hooks of one receiver do not all come back at once
	m.RetryAt = now.Add(max(pause, min(m.Answer.retryAfter, lastPause)))
	if m.SetAside = m.SetAside || blamesBody(m.Answer.Status); m.SetAside {
		return
	}
	// A message behind the blocker is retried when the blocker is, which keeps their order.
	m.RetryAt = q.blocker().RetryAt
	if m.Failures < maxBlockingFailures || m.Answer.Status == http.StatusTooManyRequests || m.Answer.retryAfter > 0 {
		q.PausedUntil = m.RetryAt
	}
}

// blamesBody reports whether a status is what a working receiver gives to a body that it cannot deal with.
func blamesBody(status int) bool {
	return slices.Contains([]int{
		http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusInternalServerError,
	}, status)
}

func (q *queue) giveUp(m *message, why string, now time.Time) {
	q.Missed = Notice{now, "The delivery " + m.ID + " was given up. " + why}
	q.finish(m, Failed)
}

func (q *queue) finish(m *message, state State) {
	q.Waiting = slices.DeleteFunc(q.Waiting, func(other *message) bool { return other == m })
	m.State, m.RetryAt = state, time.Time{}
	q.remember(m.Delivery)
}

func (q *queue) remember(d Delivery) {
	q.Recent = append(q.Recent[max(0, len(q.Recent)-maxRecent+1):], d)
}
