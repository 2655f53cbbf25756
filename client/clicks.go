package client

import (
	"bufio"
	"context"
	"io"
	"iter"
	"net/http"
	"time"
)

// Click is a single visit. What is not known about it is empty.
type Click struct {
	ID       string    `json:"id" doc:"The same on every reading."`
	Time     time.Time `json:"time"`
	Domain   string    `json:"domain"`
	Code     string    `json:"code"`
	Team     string    `json:"team,omitempty"`
	Bot      bool      `json:"bot"`
	Country  string    `json:"country,omitempty"`
	Referrer string    `json:"referrer,omitempty" doc:"Only the host."`
	Device   string    `json:"device,omitempty"`
	Browser  string    `json:"browser,omitempty"`
	System   string    `json:"system,omitempty"`
	Variant  string    `json:"variant,omitempty"`
	Source   string    `json:"source,omitempty" doc:"qr for a scan of a tracked QR code."`
	City     string    `json:"city,omitempty"`

	ExternalID string `json:"external_id,omitempty" doc:"The one that the link has now."`
}

// LatestClick is one of a link's newest clicks. Unlike a [Click] in the feed, it has no ID.
type LatestClick struct {
	Time time.Time `json:"time"`
	Dimensions
}

// LatestClickList is a link's newest clicks.
type LatestClickList struct {
	Clicks []LatestClick `json:"clicks" doc:"Newest first, without bots. What is not known about a click is left out."`
}

// ClickPage is a page of the feed of clicks, which has no last page.
type ClickPage struct {
	Clicks     []Click `json:"clicks"`
	NextCursor string  `json:"next_cursor" doc:"Where to go on, now or later. It is empty only while the feed has had no click."`
	More       bool    `json:"more" doc:"More clicks are waiting, so ask again at once."`
}

// ClickPage is [Client.FeedPage] without filters.
func (c *Client) ClickPage(ctx context.Context, q PageQuery) (ClickPage, error) {
	return c.FeedPage(ctx, FeedQuery{Limit: q.Limit, Cursor: q.Cursor})
}

// Clicks is [Client.Feed] without filters.
func (c *Client) Clicks(ctx context.Context, q PageQuery) iter.Seq2[Click, error] {
	return c.Feed(ctx, FeedQuery{Limit: q.Limit, Cursor: q.Cursor})
}

// FeedQuery picks single clicks. The zero FeedQuery picks those of the caller's default team, or for an admin, of all teams.
type FeedQuery struct {
	Team   string
	Domain string // with a Code, the default domain if empty
	Code   string
	From   string // a date in UTC such as 2030-01-31, or an RFC 3339 time
	To     string // a date, which is included, or a time, which is not
	Limit  int    // the size of a page; 0 for the server's default
	Cursor string // a page's NextCursor
}

func (q FeedQuery) request() request {
	r := PageQuery{Limit: q.Limit, Cursor: q.Cursor}.request("/clicks")
	r.query["team"], r.query["domain"], r.query["code"], r.query["from"], r.query["to"] = q.Team, q.Domain, q.Code, q.From, q.To
	return r
}

// FeedPage returns single clicks in the order they were loaded. Keep the page's NextCursor
// to go on from there later. A page can be empty while More is true.
func (c *Client) FeedPage(ctx context.Context, q FeedQuery) (ClickPage, error) {
	return call[ClickPage](ctx, c, q.request())
}

// Feed yields the clicks of [Client.FeedPage] until it has caught up.
func (c *Client) Feed(ctx context.Context, q FeedQuery) iter.Seq2[Click, error] {
	return paged(q.Cursor, func(cursor string) ([]Click, string, error) {
		q := q
		q.Cursor = cursor
		page, err := c.FeedPage(ctx, q)
		if !page.More {
			return page.Clicks, "", err
		}
		return page.Clicks, page.NextCursor, err
	})
}

// FeedCSV writes the clicks of [Client.Feed] to w as one CSV table. It returns the cursor
// after the last page that it wrote whole, also with an error.
func (c *Client) FeedCSV(ctx context.Context, w io.Writer, q FeedQuery) (cursor string, err error) {
	for first := true; ; first = false {
		header, err := c.feedPageCSV(ctx, w, q, first)
		if err != nil {
			return q.Cursor, err
		}
		if q.Cursor = header.Get("Next-Cursor"); header.Get("More") != "true" {
			return q.Cursor, nil
		}
	}
}

func (c *Client) feedPageCSV(ctx context.Context, w io.Writer, q FeedQuery, withTitles bool) (http.Header, error) {
	resp, err := c.send(ctx, asCSV(q.request()))
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	table := bufio.NewReader(resp.Body)
	if !withTitles {
		if _, err := table.ReadSlice('\n'); err != nil {
			return nil, err
		}
	}
	_, err = io.Copy(w, table)
	return resp.Header, err
}

// LatestClicks returns a link's newest clicks by people within a period, newest first.
// A limit of 0 leaves their number to the server.
func (c *Client) LatestClicks(ctx context.Context, link LinkRef, period Period, limit int) ([]LatestClick, error) {
	period.Compare = false
	r := period.apply(link.request(http.MethodGet, "/clicks"))
	r.query["limit"] = intParam(limit)
	answer, err := call[LatestClickList](ctx, c, r)
	return answer.Clicks, err
}
