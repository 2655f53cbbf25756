package link

import (
	"context"

	"github.com/shorthop/shorthop/internal/foundation/record"
)

var provenanceBucket = record.Bucket{Name: "provenance"}

// Provenance is what later imports remember about a link. The import that makes the link stores none.
// It is a record and not part of the link, which every node would then have to understand and to cache.
type Provenance struct {
	Nonce uint64 `cbor:"1,keyasint,omitempty"` // of the link, since a purged alias can become another

	// An updating import stores these before it writes the link. The link then counts as unedited both if
	// that write is lost, when it still has the version Over, and if it is stored, when it has State.
	Over  int64  `cbor:"2,keyasint,omitempty"` // the version that it replaces
	State uint64 `cbor:"3,keyasint,omitempty"` // the stateOf what it writes
	Row   uint64 `cbor:"4,keyasint,omitempty"` // the nonce that its row would give a new link

	// Total is what a file last gave. Dated visits are part of it, and only the rest are the link's ImportedClicks and ImportedBots.
	Total counts `cbor:"5,keyasint,omitzero"`

	// The dated visits that have been accepted, and the importer's place in its source after them.
	Clicks int64  `cbor:"6,keyasint,omitempty"`
	Bots   int64  `cbor:"7,keyasint,omitempty"`
	Cursor string `cbor:"8,keyasint,omitempty"`
	Outbox []byte `cbor:"9,keyasint,omitempty"` // the last of them as a batch, until the click stream has it

	version int64 // of the record
}

type counts struct {
	Clicks int64 `cbor:"1,keyasint,omitempty"`
	Bots   int64 `cbor:"2,keyasint,omitempty"`
}

// undated returns how many of Total have no date. Most files count bots among their clicks.
func (p *Provenance) undated() (clicks, bots int64) {
	botsAsClicks := max(p.Bots-p.Total.Bots, 0)
	return max(p.Total.Clicks-p.Clicks-botsAsClicks, 0), max(p.Total.Bots-p.Bots, 0)
}

// Provenance returns what imports remember about l. It checks no permission.
func (s *Service) Provenance(ctx context.Context, l *Link) (*Provenance, error) {
	row, err := s.provenances.GetOrNew(ctx, l.Key.String())
	p := &row.Value
	if row.Version == 0 || p.Nonce != l.Nonce {
		*p = Provenance{Nonce: l.Nonce, Total: counts{l.ImportedClicks, l.ImportedBots}}
	}
	p.version = row.Version
	return p, err
}

// SaveProvenance stores p unless it has changed since it was read, which is [record.ErrConflict].
// It waits out throttling, and checks no permission.
func (s *Service) SaveProvenance(ctx context.Context, l *Link, p *Provenance) error {
	err := record.RetryThrottled(ctx, func() error {
		return s.provenances.Put(ctx, record.Row[Provenance]{Key: l.Key.String(), Value: *p, Version: p.version})
	})
	if err == nil {
		p.version++
	}
	return err
}

// DeductDated takes the visits that have arrived with their dates out of the total that a file gave l,
// where they would count a second time. It can be repeated, and checks no permission.
func (s *Service) DeductDated(ctx context.Context, l *Link, p *Provenance) error {
	if clicks, bots := p.undated(); l.ImportedClicks == clicks && l.ImportedBots == bots {
		return nil
	}
	return record.RetryThrottled(ctx, func() (err error) {
		_, err = s.update(ctx, SystemAuthor, l.Key, func(stored *Link) error {
			latest, err := s.Provenance(ctx, stored)
			if !stored.Purged {
				stored.ImportedClicks, stored.ImportedBots = latest.undated()
			}
			return err
		})
		return err
	})
}

// StandsFor reports whether l is the link of a row with its code and this target: an import of
// that row made it or updated it, whatever has been edited since, or it has that target now.
func (s *Service) StandsFor(l *Link, p *Provenance, target string) bool {
	row := Options{URL: target}
	if s.screenTargets(&row, targetOptions[:1]) != nil {
		return false
	}
	nonce := importNonce(rowIdentity(l.Key, row.URL))
	return l.URL == row.URL || l.Nonce == nonce || p.Row == nonce
}
