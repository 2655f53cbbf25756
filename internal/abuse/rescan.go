package abuse

import (
	"context"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/link"
)

// restFactor makes a scan rest this many times as long as it works, which leaves the node to its visitors.
const restFactor = 30

// ProgressBucket holds how far the scan has come, and the checkpoints of bulk takedowns.
// Their cursors mean nothing to another store, so it is no part of a backup.
var ProgressBucket = record.Bucket{Name: "rescan"}

const progressKey = "progress"

type progress struct {
	Digest string `cbor:"1,keyasint,omitempty"` // of the list when the latest scan began
	Cursor string `cbor:"2,keyasint,omitempty"` // empty once that scan has ended
}

// mixed is the Digest of a scan during which the list changed. It equals no list's digest, so another scan follows.
// That is needed even if the list has changed back, since some links were checked against the other one.
const mixed = "mixed"

// RescanDue reports whether a scan is unfinished, or the list has changed since the last one began.
func (s *Service) RescanDue(ctx context.Context) (bool, error) {
	at, err := s.progress.GetOrNew(ctx, progressKey)
	return err == nil && (at.Value.Cursor != "" || at.Value.Digest != s.blocklist.digest()), err
}

// Rescan marks the links that the blocklist covers, so that admins can list them. Visits do not wait
// for it: they check the blocklist themselves. Only one node of a fleet should run it at a time.
//
// It goes through all links once, from where the last scan was cut short. A list that changes
// meanwhile does not restart it, or a busy feed would keep it from ever reaching the end.
func (s *Service) Rescan(ctx context.Context) error {
	at, err := s.progress.GetOrNew(ctx, progressKey)
	if err != nil {
		return err
	}
	generation := s.blocklist.Generation() // of the list that the marked links were last checked against
	if digest := s.blocklist.digest(); at.Value.Cursor == "" {
		at.Value.Digest = digest
	} else if at.Value.Digest != digest {
		at.Value.Digest = mixed
	}
	var began time.Time
	scan := func(cursor string) (link.Page, error) {
		began = time.Now()
		return s.store.Scan(ctx, cursor, walkPageSize)
	}
	first := true
	for page, err := range link.Pages(at.Value.Cursor, scan) {
		if err != nil {
			return err
		}
		rest, err := s.rescreen(ctx, page.Links, began)
		if err != nil {
			return err
		}
		if current := s.blocklist.Generation(); first || current != generation {
			if err := s.unmarkUnlisted(ctx); err != nil {
				return err
			}
			if s.blocklist.Generation() != generation {
				at.Value.Digest = mixed
			}
			first, generation = false, current
		}
		at.Value.Cursor = page.Next
		if err := s.progress.Save(ctx, &at); err != nil {
			return err
		}
		if page.Next != "" && !job.Sleep(ctx, rest) {
			return ctx.Err()
		}
	}
	return nil
}

// unmarkUnlisted unmarks what is no longer on the list. Such a link works
// again at once, and should not be shown as blocked until the scan comes by.
func (s *Service) unmarkUnlisted(ctx context.Context) error {
	marked := func(cursor string) (link.Page, error) {
		return s.store.Watched(ctx, link.WatchBlocked, s.afterAllClocks(), cursor, walkPageSize)
	}
	for page, err := range link.Pages("", marked) {
		if err != nil {
			return err
		}
		if _, err := s.rescreen(ctx, page.Links, time.Now()); err != nil {
			return err
		}
	}
	return nil
}

// rescreen corrects the marks of links, and returns how long to rest for reading and checking them.
func (s *Service) rescreen(ctx context.Context, links []link.Link, began time.Time) (time.Duration, error) {
	wrong := slices.DeleteFunc(links, func(l link.Link) bool { return s.links.Verdict(&l) == l.Block })
	rest := min(restFactor*time.Since(began), time.Second)
	return rest, job.Each(ctx, concurrency, wrong, func(ctx context.Context, l link.Link) error { return s.links.Rescreen(ctx, l.Key) })
}
