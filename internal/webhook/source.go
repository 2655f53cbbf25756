package webhook

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/abuse"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/history"
	"github.com/shorthop/shorthop/internal/stats"
)

// A source reads one topic, and makes messages of its items.
type source interface {
	// read returns the page after a position. If team is set, the page may lack the others' items.
	// It always gives items in the same order, and reaches at least as far with a team as without.
	read(ctx context.Context, after position, team *ref.Team) (page, error)

	// compose returns the message for the first one or more of items, and how many those are.
	// The message is nil if the hook wants none of them.
	compose(ctx context.Context, hook *hookRecord, items []item) (_ *message, taken int, _ error)
}

// Presenter gives things the form that they have in the API, ready for [encoding/json].
type Presenter interface {
	Event(e history.Event) any
	Click(e stats.FeedClick, team, externalID string) any
	Report(r abuse.QueuedReport) any
}

// position is a place in a source. Micros is about the time at which the items there were stored.
type position struct {
	Micros int64  `cbor:"1,keyasint,omitempty"`
	Place  uint32 `cbor:"2,keyasint,omitempty"`
}

func positionAt(t time.Time) position { return position{Micros: t.UnixMicro()} }

func (p position) time() time.Time { return time.UnixMicro(p.Micros) }

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.Micros, other.Micros), cmp.Compare(p.Place, other.Place))
}

func (p position) before(other position) bool { return p.compare(other) < 0 }

// item is an event, a click or a report.
type item struct {
	id    string
	value any // of the type that its source knows
}

// page is the items between two positions. It is shared, and must not be changed.
type page struct {
	from, to position
	items    map[ref.Team][]item // by who hears of them
	bytes    int                 // about what they take in memory
	more     bool                // the source has more already
	missed   string              // says what the source could not give, if anything
}

func (p *page) add(team ref.Team, it item, bytes int) {
	if p.items == nil {
		p.items = map[ref.Team][]item{}
	}
	p.items[team], p.bytes = append(p.items[team], it), p.bytes+bytes
}

// cursor says how far a queue has read. Only the ends of pages have positions. So when a queue
// has room for only part of a page, it keeps the position of the page's start, and the ID of the last item that it took.
type cursor struct {
	Position position `cbor:"1,keyasint"`
	Last     string   `cbor:"2,keyasint,omitempty"` // the ID of the last item that was taken
	MidPage  bool     `cbor:"3,keyasint,omitempty"` // that item lies after Position
}

// rest returns the items after the cursor's last one, and whether that one is among items.
func (c cursor) rest(items []item) (_ []item, found bool) {
	i := slices.IndexFunc(items, func(it item) bool { return it.id == c.Last })
	return items[i+1:], i >= 0
}

// past returns the cursor after the first items of a reading.
func (c cursor) past(r reading, taken int) cursor {
	if taken > 0 {
		c.Last = r.items[taken-1].id
	}
	if c.Position, c.MidPage = r.to, taken < len(r.items); c.MidPage {
		c.Position = r.from
	}
	return c
}
