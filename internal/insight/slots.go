package insight

import (
	"context"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/stats"
)

// How much runs at once on a node. Further callers wait, so that memory does not grow with their number.
const (
	maxShortReports     = 8
	maxLongReports      = 2 // each can hold 20 MB, or read millions of single clicks for a filter
	maxManyLinksReports = 2 // of a tag or a domain; each can hold twice that, and reads the rollups of all its links
	maxSortedLists      = 2 // by clicks; each scans a team's links, and holds three batches of them
	maxFeedClicks       = 4 * MaxFeedSize
	maxFilteredFeeds    = 4 // each can pass over millions of clicks, however small its page
	maxFeedLookups      = 8 // of links, which take the same connections as visits

	longReport = 100 * 24 * time.Hour
	maxWait    = 30 * time.Second
)

// slots bounds the work under way. Each kind waits in a queue of its own, so that slow reports hold up no quick ones.
type slots struct{ short, long, manyLinks, sortedLists, feed, filteredFeed, lookups limit.Slots }

func newSlots() slots {
	return slots{
		short:        limit.NewSlots(maxShortReports, maxWait),
		long:         limit.NewSlots(maxLongReports, maxWait),
		manyLinks:    limit.NewSlots(maxManyLinksReports, maxWait),
		sortedLists:  limit.NewSlots(maxSortedLists, maxWait),
		feed:         limit.NewSlots(maxFeedClicks, maxWait),
		filteredFeed: limit.NewSlots(maxFilteredFeeds, maxWait),
		lookups:      limit.NewSlots(maxFeedLookups, maxWait),
	}
}

// forReport waits for a report's slot.
func (s slots) forReport(ctx context.Context, request stats.Request, manyLinks bool) (release func(), err error) {
	length := request.Range.To.Sub(request.Range.From)
	queue, weight := s.short, int64(1)
	switch {
	case manyLinks:
		queue = s.manyLinks
	case length > longReport, !request.Filter.Empty():
		queue = s.long
	}
	if length > (MaxDays+1)*24*time.Hour {
		weight = 2 // both of the queue's slots, since such a report can take several times the memory
	}
	return queue.Take(ctx, weight)
}
