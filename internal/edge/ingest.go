package edge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"strings"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/foundation/weburl"
	"github.com/shorthop/shorthop/internal/link"
)

const partSize = click.MaxBatchClicks

var (
	progressBucket = record.Bucket{Name: "edge-logs"}

	errShorter = errors.New("a longer copy of this log was being counted when that stopped; give that copy again")
)

// progress says how many of a log's entries have been counted. A part's end is written down before
// the part is sent, so that after a crash the same entries go again under the same batch ID.
type progress struct {
	Done    int `cbor:"1,keyasint,omitempty"`
	Sending int `cbor:"2,keyasint,omitempty"` // entries after Done
}

// Ingested says what became of a log's lines.
type Ingested struct {
	Visits     int   // sent to the click stream
	Before     int   // entries that an earlier run had dealt with
	Others     int   // entries that the origin saw, or that are no visit to a link
	Unreadable int   // lines
	FirstError error // what is wrong with the first of those
}

// Ingester counts the visits that an edge answered from its cache.
type Ingester struct {
	Links    *link.Service
	Domains  *domain.Registry
	Records  record.Store
	Backfill *click.Backfill
}

// Ingest counts an edge's log. A log is known by its first entry, so one that
// is given again, or again after it has grown, adds only the entries that are new.
func (in Ingester) Ingest(ctx context.Context, log io.Reader) (Ingested, error) {
	reader := newLogReader(log)
	result, err := in.ingest(ctx, reader)
	result.Unreadable, result.FirstError = reader.unreadable, reader.firstError
	return result, err
}

func (in Ingester) ingest(ctx context.Context, reader *logReader) (result Ingested, _ error) {
	part, err := reader.take(1)
	if err != nil || len(part) == 0 {
		return result, errors.Join(err, reader.firstError)
	}
	name := sha256.Sum256([]byte(reader.first))
	table := record.NewTable[progress](in.Records, progressBucket)
	row, err := table.Claim(ctx, record.Row[progress]{Key: hex.EncodeToString(name[:16])})
	if err != nil {
		return result, err
	}
	at := &row.Value

	for result.Before < at.Done {
		if result.Before += len(part); len(part) == 0 {
			return result, nil
		}
		if part, err = reader.take(min(partSize, at.Done-result.Before)); err != nil {
			return result, err
		}
	}
	for ; ; part = nil {
		more, err := reader.take(cmp.Or(at.Sending, partSize) - len(part))
		switch part = append(part, more...); {
		case err != nil:
			return result, err
		case len(part) < at.Sending:
			return result, errShorter
		case len(part) == 0:
			return result, nil
		}
		at.Sending = len(part)
		if err := table.Save(ctx, &row); err != nil {
			return result, err
		}
		visits, err := in.send(ctx, click.DeriveBatchID(name[:], at.Done), part)
		if err != nil {
			return result, err
		}
		result.Visits, result.Others = result.Visits+visits, result.Others+len(part)-visits
		*at = progress{Done: at.Done + len(part)}
		if err := table.Save(ctx, &row); err != nil {
			return result, err
		}
	}
}

// send passes on the entries that are visits, and returns how many there were.
func (in Ingester) send(ctx context.Context, id click.BatchID, part []entry) (int, error) {
	var visits []click.PastVisit
	type reached struct {
		link.Link
		scanned bool
	}
	links := map[ref.Link]reached{} // by the key as it was asked for; zero for none
	for _, e := range part {
		key, ours := in.key(e)
		if !e.redirected || !ours {
			continue
		}
		l, known := links[key]
		if !known {
			var err error
			if l.Link, l.scanned, err = in.Links.Reached(ctx, key); err != nil && !errors.Is(err, link.ErrNotFound) {
				return 0, err
			}
			links[key] = l
		}
		if l.Version == 0 || l.Purged {
			continue
		}
		visits = append(visits, click.PastVisit{At: e.at, Visit: click.Visit{
			Link: l.Key, Team: l.Team, Addr: e.client, Prefetch: e.prefetch, Scanned: l.scanned,
			UserAgent: []byte(e.agent), Referrer: []byte(e.referrer), Country: []byte(e.country),
		}})
	}
	return len(visits), in.Backfill.Send(ctx, id, visits)
}

func (in Ingester) key(e entry) (ref.Link, bool) {
	code, ours := strings.CutPrefix(e.path, in.Domains.Base().Path+"/")
	return ref.Link{Domain: in.Domains.Serving([]byte(e.host)).ID, Code: weburl.Unescape(code)}, ours
}
