package webhook

import (
	"context"
	"fmt"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/stats"
)

const (
	maxClicks      = 1000 // in a message
	parallelClicks = 4    // messages that a hook is sent at once; the other topics keep their order
	clickBytes     = 350

	// clockSkew is how far before its start a hook begins to read the feed, whose positions are by the workers' clocks.
	// The clicks from before the start are passed over by their own times.
	clockSkew = 10 * time.Second
)

// clickSource reads the click feed.
type clickSource struct{ *WorkerConfig }

func (s clickSource) read(ctx context.Context, after position, team *ref.Team) (page, error) {
	feed, err := s.Clicks.Feed(ctx, stats.FeedQuery{
		Cursor: stats.FeedCursor{Position: after.Micros, Place: after.Place}.String(),
		Limit:  parallelClicks * maxClicks, FeedFilter: stats.FeedFilter{Team: team},
	})
	if err != nil {
		return page{}, err
	}
	next, err := stats.ParseFeedCursor(feed.Next)
	p := page{from: after, to: position{next.Position, next.Place}, more: feed.More}
	for i := range feed.Clicks {
		e := &feed.Clicks[i]
		p.add(e.Team, item{e.ID, e}, clickBytes)
	}
	return p, err
}

func (s clickSource) compose(ctx context.Context, hook *hookRecord, items []item) (*message, int, error) {
	items = items[:min(len(items), maxClicks)]
	since, clicks := hook.Starts[clickTopic].At.Truncate(time.Millisecond), make([]stats.FeedClick, 0, len(items))
	for _, it := range items {
		if e := it.value.(*stats.FeedClick); !e.At.Before(since) {
			clicks = append(clicks, *e)
		}
	}
	if len(clicks) == 0 {
		return nil, len(items), nil
	}
	m, err := s.message(ctx, hook.Team, clicks)
	if err == nil && !m.fits() && len(items) > 1 {
		return s.compose(ctx, hook, items[:len(items)/2])
	}
	return m, len(items), err
}

func (s clickSource) message(ctx context.Context, team ref.Team, clicks []stats.FeedClick) (*message, error) {
	externalIDs, err := s.Insight.ExternalIDs(ctx, auth.System, &team, clicks)
	if err != nil {
		return nil, err
	}
	teamName, err := s.Auth.TeamName(ctx, team)
	if err != nil {
		return nil, err
	}
	shown, links, bots := make([]any, len(clicks)), map[ref.Link]bool{}, 0
	for i, e := range clicks {
		shown[i], links[e.Link] = s.Presenter.Click(e, teamName, externalIDs[e.Link]), true
		if e.Bot {
			bots++
		}
	}
	subject, where := count(len(clicks), "click"), count(len(links), "link")
	if len(links) == 1 {
		where = quote(s.Domains.ShortURL(clicks[0].Link))
	}
	text := subject + " on " + where
	if bots > 0 {
		text += fmt.Sprintf(", %d of them by bots", bots)
	}
	return newMessage(subject, payload{Type: LinkClicked, Timestamp: clicks[len(clicks)-1].At, Text: text, Data: map[string]any{"clicks": shown}})
}
