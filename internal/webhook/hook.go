// Package webhook tells other systems of link events, clicks and reports, by signed HTTP requests.
//
// The [Service] keeps the hooks, and the [Worker] delivers to them:
//
//  1. There are three topics: link events, clicks and reports. Each has a source, which reads it from any position (source.go).
//  2. A tail follows the end of each source once for all hooks, and keeps the latest pages in memory (tail.go).
//  3. Each hook has a dispatcher for each topic. It takes its team's next items from the tail, or from the
//     source if it has fallen behind, and makes messages of them (dispatcher.go, fill.go).
//  4. It stores those messages and its new position in one write, to its queue, and only then sends them (queue.go).
//     So a crash loses nothing, and a message that is sent again has the same ID and the same body.
//
// A queue is short. Whatever else a slow receiver has yet to get stays in the source.
package webhook

import (
	"net/url"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/audit"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// Hook is a team's subscription.
type Hook struct {
	ID        string    `cbor:"1,keyasint"`
	Team      ref.Team  `cbor:"2,keyasint,omitempty"`
	URL       string    `cbor:"3,keyasint"` // often a secret itself, as a chat's is
	Events    []Type    `cbor:"4,keyasint"`
	CreatedAt time.Time `cbor:"5,keyasint"`
	// Owner is whoever last chose the URL or switched the hook on. The hook runs only while they still have
	// the right to change it. Otherwise someone who has left the team would go on hearing of its links.
	Owner ref.User `cbor:"6,keyasint,omitempty"`
	Off   Notice   `cbor:"7,keyasint,omitzero"` // zero while it is on
}

// Notice tells the team of something that has happened to a hook.
type Notice struct {
	At     time.Time `cbor:"1,keyasint"`
	Reason string    `cbor:"2,keyasint"` // whole sentences
}

// Enabled reports whether the hook is switched on.
func (h Hook) Enabled() bool { return h.Off.At.IsZero() }

// Origin returns the hook's URL without the parts that can be a secret.
func (h Hook) Origin() string {
	parsed, err := url.Parse(h.URL)
	if err != nil {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}

func (h Hook) wants(t Type) bool { return slices.Contains(h.Events, t) }

// mayRead returns nil if actor can see the hook.
func (h Hook) mayRead(actor auth.Actor) error {
	if h.wants(ReportCreated) {
		return actor.MayOversee()
	}
	return actor.MayRead(h.Team)
}

// mayWrite returns nil if actor can change the hook, and see its whole URL.
func (h Hook) mayWrite(actor auth.Actor) error {
	if h.wants(ReportCreated) {
		return actor.MayAdminister()
	}
	return actor.MayWrite(h.Team)
}

// hookRecord is a hook as it is stored.
type hookRecord struct {
	Hook
	Secrets secrets         `cbor:"10,keyasint"`
	Starts  map[topic]start `cbor:"11,keyasint"` // for each topic that Events has
	Resumes int             `cbor:"12,keyasint"` // raised to have the waiting deliveries tried again at once; see [queue.align]
}

// start is where a topic's source ended when a hook subscribed to it.
type start struct {
	Position position  `cbor:"1,keyasint"`
	At       time.Time `cbor:"2,keyasint"`
	Epoch    int64     `cbor:"3,keyasint,omitempty"` // see [record.Epoch]
}

// describe says what the audit log tells of a hook.
func describe(_ string, h hookRecord) []audit.Thing {
	return []audit.Thing{{
		Subject: audit.Subject{Kind: audit.Webhook, Name: h.ID, Team: h.Team},
		Fields: audit.Fields{
			"url": audit.Secret(h.URL), "secret": audit.Secret(h.Secrets.Current),
			"events": h.Events, "enabled": h.Enabled(), "disabled_reason": h.Off.Reason,
		},
	}}
}
