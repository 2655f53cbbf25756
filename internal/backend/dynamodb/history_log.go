package dynamodb

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shorthop/shorthop/internal/backend/eventlog"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/link"
)

// The event log is the change log together with the shards that hold the creates. Its entries are written before
// their links, so each is only a claim. A link's item bears the time of the entry that announced it, and a
// follower passes on only the claims whose items have that time.
//
// A write that has not arrived could still do so after the follower has moved on. So the follower first puts a
// fence on the link's item: the entry's time. A write's condition fails unless its own entry is later than that.
const notFenced = "(attribute_not_exists(fence) OR fence < :at)"

// A claim is a version of a link that the entry at a position announced.
type claim struct {
	link.Change
	at link.Position
}

// Head is also as far as Since reads. Followers run in the region that takes the writes, so replication does not delay it.
func (h history) Head(context.Context) (link.Position, error) {
	return position(h.log.clock.now().Add(-localOverlap)), nil
}

func (h history) Since(ctx context.Context, after link.Position, limit int) (link.Changes, error) {
	if oldest := h.log.clock.now().Add(-h.log.eventRetention); after < position(oldest) {
		// A little later, or it would be lost again by the time that it is asked for.
		return link.Changes{Lost: true, Next: position(oldest.Add(min(time.Hour, h.log.eventRetention/2)))}, nil
	}
	claims, logged, err := h.claims(ctx, after, limit)
	if err != nil {
		return link.Changes{}, fmt.Errorf("reading the event log: %w", err)
	}
	stored, err := job.Map(ctx, parallelPuts, claims, h.confirm)
	if err != nil {
		return link.Changes{}, fmt.Errorf("confirming the event log: %w", err)
	}
	for i, c := range claims {
		if stored[i] {
			logged.Changes = append(logged.Changes, c.Change)
		}
	}
	return logged, nil
}

// claims returns about limit different claims after a position, and how far they reach.
func (h history) claims(ctx context.Context, after link.Position, limit int) (claims []claim, reach link.Changes, err error) {
	head, _ := h.Head(ctx)
	last, seen := after, map[claim]bool{} // racing creates of one key can share an entry
	for e, err := range h.log.entries(ctx, logShards+createShards, after, sortable(int64(head)+1), limit/logShards+2) {
		if err != nil {
			return nil, link.Changes{}, err
		}
		if len(claims) >= max(limit, 1) && e.At > last {
			return claims, link.Changes{Next: last, More: true}, nil
		}
		changes, err := e.changes()
		if err != nil {
			return nil, link.Changes{}, err
		}
		last = e.At
		for _, change := range changes {
			if c := (claim{change, e.At}); !seen[c] {
				claims, seen[c] = append(claims, c), true
			}
		}
	}
	return claims, link.Changes{Next: max(after, head)}, nil
}

// confirm reports whether the claimed write was stored. If not, it never will be.
func (h history) confirm(ctx context.Context, c claim) (bool, error) {
	it, err := h.table.get(ctx, linkKey(c.Key), true)
	if err == nil && it.number(attrVersion) < c.Version {
		err = h.table.update(ctx, linkKey(c.Key), "SET fence = :at", new("(attribute_not_exists(ver) OR ver < :version) AND "+notFenced),
			item{":at": number(int64(c.at)), ":version": number(c.Version)})
		if errors.Is(err, errCondition) { // the version has just arrived, or there is a fence already
			it, err = h.table.get(ctx, linkKey(c.Key), true)
		}
	}
	if err != nil {
		return false, err
	}
	return h.matchesClaim(ctx, it, c)
}

// matchesClaim reports whether a link's item, or its copy of the claimed version, came from the claimed write.
func (h history) matchesClaim(ctx context.Context, it item, c claim) (_ bool, err error) {
	if it.number(attrVersion) > c.Version {
		it, err = h.table.get(ctx, revisionKey(c.Key, c.Version), true)
	} else if it.number(attrVersion) < c.Version {
		return false, nil
	}
	return it.number(attrLogAt) == int64(c.at), err
}

func (e *entry) changes() ([]link.Change, error) {
	if e.Created != nil {
		return eventlog.Decode(nil, e.Created)
	}
	return []link.Change{{Key: e.Key, Version: e.Version}}, nil
}
