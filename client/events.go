package client

import (
	"context"
	"io"
	"iter"
	"net/http"
	"time"
)

// Event tells of one change, or of a sign-in. It holds no secret and no visitor's address.
type Event struct {
	ID       string    `json:"id" doc:"The same wherever the event is read, also after a restore."`
	Type     string    `json:"type" doc:"A kind of thing and what happened to it. Later releases add types." example:"link.updated"`
	At       time.Time `json:"at" doc:"For an imported link's first event, the date that the file gave."`
	LoggedAt time.Time `json:"logged_at,omitzero" doc:"In the audit log: when it was stored. The log is sorted and filtered by this."`
	Actor    string    `json:"actor" doc:"A user's name, or (system), (anonymous) or (unknown)."`

	Team    string `json:"team,omitempty" doc:"The team that the thing belonged to after the change."`
	Code    string `json:"code,omitempty"`
	Domain  string `json:"domain,omitempty"`
	User    string `json:"user,omitempty" doc:"The user whom it is about, or who owns the key."`
	Subject string `json:"subject,omitempty" doc:"The ID of the key, share, webhook, block, invitation or password link."`

	Version int64                  `json:"version,omitempty" doc:"The link's version after the change."`
	Erased  bool                   `json:"erased,omitempty" doc:"The link was purged, so its targets and other options are missing from changes."`
	Changes map[string]FieldChange `json:"changes" doc:"By the field's name. For a password it says only whether there is one, so a replaced one is true and true."`
}

// FieldChange holds a field before and after, as JSON decodes them. One that is unset is nil.
type FieldChange struct {
	From any `json:"from" doc:"Null if it was unset."`
	To   any `json:"to" doc:"Null if it is unset."`
}

// EventPage is part of the audit log, newest first.
type EventPage struct {
	Events     []Event `json:"events"`
	NextCursor string  `json:"next_cursor,omitempty" doc:"Pass it as cursor for the next page. Only its absence marks the end: a page can be short or empty."`
}

// HistoryPage is part of a link's history, newest first.
type HistoryPage struct {
	EventPage
	Version int64 `json:"version" doc:"The link's present version, to pass as if_version."`
}

// HistoryPage returns one page of a link's events, also if the link is deleted.
func (c *Client) HistoryPage(ctx context.Context, link LinkRef, q PageQuery) (HistoryPage, error) {
	r := link.request(http.MethodGet, "/history")
	r.query["limit"], r.query["cursor"] = intParam(q.Limit), q.Cursor
	return call[HistoryPage](ctx, c, r)
}

// History yields every event of a link, newest first, and fetches pages as it goes.
func (c *Client) History(ctx context.Context, link LinkRef, q PageQuery) iter.Seq2[Event, error] {
	return paged(q.Cursor, func(cursor string) ([]Event, string, error) {
		page, err := c.HistoryPage(ctx, link, PageQuery{Limit: q.Limit, Cursor: cursor})
		return page.Events, page.NextCursor, err
	})
}

// Revert asks to give a link the options that it had at an earlier version.
type Revert struct {
	Version   int64 `json:"version" minimum:"1" doc:"The version to go back to, as an event gives it."`
	IfVersion int64 `json:"if_version,omitempty" minimum:"1" doc:"Answer 409 if the link would change and is no longer at this version."`
}

// RevertedLink is a link that has gone back to an earlier version.
type RevertedLink struct {
	Link
	NotRestored []string `json:"not_restored" doc:"The fields that differed at that version, and stay as they were just now: password, team or expires_at."`
}

// RevertLink takes a link back to an earlier version, as a new edit. Repeating it changes nothing more.
func (c *Client) RevertLink(ctx context.Context, link LinkRef, revert Revert) (RevertedLink, error) {
	r := link.request(http.MethodPost, "/revert")
	r.body = revert
	return call[RevertedLink](ctx, c, r)
}

// AuditQuery picks events. The zero AuditQuery picks all.
type AuditQuery struct {
	Actor  string
	Team   string
	Type   string // as in "key.created", or "key" for all of that kind
	From   string // a date in UTC, or an RFC 3339 time
	To     string // a date, which is included, or a time, which is not
	Limit  int    // the size of a page; 0 for the server's default
	Cursor string // a page's NextCursor
}

func (q AuditQuery) request() request {
	return request{method: http.MethodGet, path: v1 + "/audit", query: query{
		"actor": q.Actor, "team": q.Team, "type": q.Type, "from": q.From, "to": q.To,
		"limit": intParam(q.Limit), "cursor": q.Cursor,
	}}
}

// AuditPage returns one page of the audit log. It is for admins.
func (c *Client) AuditPage(ctx context.Context, q AuditQuery) (EventPage, error) {
	return call[EventPage](ctx, c, q.request())
}

// Audit yields every event that q picks, newest first, and fetches pages as it goes. It is for admins.
func (c *Client) Audit(ctx context.Context, q AuditQuery) iter.Seq2[Event, error] {
	return paged(q.Cursor, func(cursor string) ([]Event, string, error) {
		q := q
		q.Cursor = cursor
		page, err := c.AuditPage(ctx, q)
		return page.Events, page.NextCursor, err
	})
}

// AuditCSV writes every event that q picks to w, with a row for each changed field. It is for admins.
func (c *Client) AuditCSV(ctx context.Context, w io.Writer, q AuditQuery) error {
	return c.download(ctx, asCSV(q.request()), w)
}
