package client

import (
	"context"
	"io"
	"net/http"
	"reflect"
	"time"
)

// Stats are the visits of a period. Imported clicks have no dates, so they stand apart.
type Stats struct {
	From     time.Time `json:"from" doc:"The start of the period, widened to a whole interval."`
	To       time.Time `json:"to" doc:"The end of the period, which is not included."`
	Interval string    `json:"interval" enum:"day,hour"` // or "month", if that was asked for

	Clicks        int64   `json:"clicks" doc:"Visits by people."`
	Bots          int64   `json:"bots" doc:"Visits by crawlers, link previews, scripts and prefetches."`
	DailyVisitors int64   `json:"daily_visitors" doc:"The sum of each UTC day's distinct visitors. It may be an estimate, and never exceeds clicks."`
	Series        []Point `json:"series" doc:"One point for every interval, visited or not."`

	Countries []Count `json:"countries" doc:"Like all breakdowns, it counts people only, with the most clicks first. All but variants add up to clicks."`
	Referrers []Count `json:"referrers"`
	Devices   []Count `json:"devices"`
	Browsers  []Count `json:"browsers"`
	Systems   []Count `json:"systems"`
	Variants  []Count `json:"variants" doc:"Clicks by the rule that chose the target."`
	Sources   []Count `json:"sources" doc:"qr for scans of a tracked QR code, and link for the rest."`
	Cities    []Count `json:"cities,omitempty" doc:"Left out unless a click has a city, which takes --geoip-cities."`

	Estimated     bool            `json:"estimated" doc:"Part of the breakdowns and of daily_visitors was shared out from a whole UTC day's, and not counted. Clicks, bots and the series are exact all the same."`
	FilteredSince time.Time       `json:"filtered_since,omitzero" doc:"With a filter: the time before which single clicks are gone, if the period starts earlier. Every figure is complete only from then on."`
	UndatedClicks *int64          `json:"undated_clicks,omitempty" doc:"Imported clicks, which have no date and so are in no period. Left out with a filter. A whole team has it only with from=start, and up to 200,000 links."`
	Previous      *PreviousPeriod `json:"previous,omitempty" doc:"With compare=true. Left out for from=start, for a period that has not begun, and where a filter's single clicks are gone."`

	TopLinks []TopLink `json:"top_links,omitzero" doc:"The most clicked links. Left out for a single link."`
}

// PreviousPeriod is the visits of the period before.
type PreviousPeriod struct {
	From   time.Time `json:"from"`
	To     time.Time `json:"to" doc:"Not included. For a period that is still under way, this one ends as far into itself."`
	Clicks int64     `json:"clicks"`
	Bots   int64     `json:"bots"`
}

// Dimensions has a value for each way in which clicks are broken down. As a filter, each
// is a name as its breakdown gives it, or empty to take any.
type Dimensions struct {
	Country  string `json:"country,omitempty" query:"country" doc:"A country's code, such as DE."`
	Referrer string `json:"referrer,omitempty" query:"referrer" doc:"A referrer's host, such as news.example."`
	Device   string `json:"device,omitempty" query:"device" doc:"Desktop, Mobile, Tablet or TV."`
	Browser  string `json:"browser,omitempty" query:"browser" doc:"A browser, such as Firefox."`
	System   string `json:"system,omitempty" query:"system" doc:"An operating system, such as iOS."`
	Variant  string `json:"variant,omitempty" query:"variant" doc:"The name of the rule that chose the target."`
	Source   string `json:"source,omitempty" query:"source" doc:"qr for a scan of a tracked QR code. A filter calls the rest link."`
	City     string `json:"city,omitempty" query:"city" doc:"A city with its region and country, such as \"Portland, Oregon, US\"."`
}

// Point is the visits of one hour, day or month.
type Point struct {
	Start  time.Time `json:"start" doc:"In the time zone that was asked for."`
	Clicks int64     `json:"clicks"`
	Bots   int64     `json:"bots"`
}

// Count is one row of a breakdown.
type Count struct {
	Name   string `json:"name"`
	Clicks int64  `json:"clicks"`
}

// TopLink is a link and its clicks within a period.
type TopLink struct {
	Code     string `json:"code"`
	Domain   string `json:"domain"`
	ShortURL string `json:"short_url"`
	URL      string `json:"url"`
	Title    string `json:"title,omitempty"`
	Clicks   int64  `json:"clicks"`
}

// AllTime is the From of a [Period] that starts with the first interval that has a visit.
const AllTime = "start"

// Period is a span of time, and which of its clicks to count. The zero Period is the last 30 days, by day, in UTC.
type Period struct {
	From     string // a date such as 2030-01-31, an RFC 3339 time, or AllTime
	To       string // a date, which is included, or a time, which is not
	Interval string // "day", "hour" or "month"
	TimeZone string // an IANA name such as Asia/Kolkata

	Filter  Dimensions // only the clicks that match in all
	Compare bool       // ask for Stats.Previous too
}

func (p Period) apply(r request) request {
	r.query["from"], r.query["to"], r.query["interval"], r.query["tz"] = p.From, p.To, p.Interval, p.TimeZone
	r.query["compare"] = boolParam(p.Compare)
	filter := reflect.ValueOf(p.Filter)
	for i := range filter.NumField() {
		r.query[filter.Type().Field(i).Tag.Get("query")] = filter.Field(i).String()
	}
	return r
}

// Scope picks a team's links. The zero Scope is all those of the caller's default team.
type Scope struct {
	Team   string // in place of the default team
	Tag    string // only the links that have this tag now
	Tags   TagSet // and all of these
	Domain string // only the links on this host
}

func (s Scope) request() request {
	return request{method: http.MethodGet, path: v1 + "/stats", tags: s.Tags, query: query{"team": s.Team, "tag": s.Tag, "domain": s.Domain}}
}

func asCSV(r request) request {
	r.query["format"] = "csv"
	return r
}

// LinkStats returns the statistics of one link.
func (c *Client) LinkStats(ctx context.Context, link LinkRef, period Period) (Stats, error) {
	return call[Stats](ctx, c, period.apply(link.request(http.MethodGet, "/stats")))
}

// LinkStatsCSV writes the statistics of one link to w as CSV.
func (c *Client) LinkStatsCSV(ctx context.Context, w io.Writer, link LinkRef, period Period) error {
	return c.download(ctx, asCSV(period.apply(link.request(http.MethodGet, "/stats"))), w)
}

// TeamStats returns the statistics of a team's links, with the most clicked ones.
func (c *Client) TeamStats(ctx context.Context, scope Scope, period Period) (Stats, error) {
	return call[Stats](ctx, c, period.apply(scope.request()))
}

// TeamStatsCSV writes the statistics of a team's links to w as CSV.
func (c *Client) TeamStatsCSV(ctx context.Context, w io.Writer, scope Scope, period Period) error {
	return c.download(ctx, asCSV(period.apply(scope.request())), w)
}
