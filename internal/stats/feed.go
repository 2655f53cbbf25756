package stats

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// FeedClick is a single click as the feed gives it, with an ID.
type FeedClick struct {
	ID string // from ClickID
	click.Click
}

// ClickID names the click at some place in a batch. It is the same in every store, and on every reading.
func ClickID(batch click.BatchID, place int) string {
	return batch.String() + "-" + strconv.Itoa(place)
}

// FeedQuery asks for a page of the feed.
type FeedQuery struct {
	Cursor string // empty for the oldest click
	Limit  int
	FeedFilter
}

// FeedCursor is what a cursor of the feed holds: a position in load order, and a place among the clicks
// at that position. Each store decides whether that is the last click read, or the next to read.
type FeedCursor struct {
	Position int64
	Place    uint32
}

func (c FeedCursor) String() string {
	if c == (FeedCursor{}) {
		return ""
	}
	return fmt.Sprintf("%d-%d", c.Position, c.Place)
}

// ParseFeedCursor is the inverse of [FeedCursor.String]. Other text is [ErrBadCursor].
func ParseFeedCursor(text string) (FeedCursor, error) {
	if text == "" {
		return FeedCursor{}, nil
	}
	positionText, placeText, _ := strings.Cut(text, "-")
	position, positionErr := strconv.ParseUint(positionText, 10, 63)
	place, placeErr := strconv.ParseUint(placeText, 10, 31)
	if positionErr != nil || placeErr != nil {
		return FeedCursor{}, ErrBadCursor
	}
	return FeedCursor{int64(position), uint32(place)}, nil
}

// FeedFilter picks clicks from the feed. Each field that is zero takes any.
type FeedFilter struct {
	Team     *ref.Team
	Domain   *ref.Domain
	Code     string
	From, To time.Time // of the click; To is not included
}

// Matches reports whether the filter picks a click.
func (f *FeedFilter) Matches(c *click.Click) bool {
	return (f.Team == nil || c.Team == *f.Team) && (f.Domain == nil || c.Link.Domain == *f.Domain) &&
		(f.Code == "" || c.Link.Code == f.Code) && !c.At.Before(f.From) && (f.To.IsZero() || c.At.Before(f.To))
}

// FirstLoad returns the earliest time, in Unix microseconds, at which a click that matches can have been loaded.
func (f *FeedFilter) FirstLoad() int64 {
	const clockSkew = 24 * time.Hour // between a worker and whatever dated the click
	return max(f.From.Add(-clockSkew).UnixMicro(), 0)
}

// FeedPage is a page of the feed, which has no last page: Next is where to go on, now or later.
// It is safe in a URL, and empty only while nothing has been read.
type FeedPage struct {
	Clicks []FeedClick
	Next   string
	More   bool // the page was cut short, so it is worth asking again at once; with a filter, it may even be empty
}
