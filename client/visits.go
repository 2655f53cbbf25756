package client

import (
	"context"
	"net/http"
	"time"
)

// The limits of one call to [Client.ImportVisits].
const (
	MaxVisitParts = 1000
	MaxPartVisits = 400
)

// ImportedVisit is a visit as another shortener recorded it.
type ImportedVisit struct {
	Time      time.Time `json:"time"`
	Bot       bool      `json:"bot,omitempty" doc:"This decides whether it counts as a bot, whatever its user agent."`
	UserAgent string    `json:"user_agent,omitempty" doc:"Only its device, browser and system are kept."`
	Referrer  string    `json:"referrer,omitempty" doc:"A URL, of which only the host is kept."`
	Country   string    `json:"country,omitempty" doc:"A two-letter ISO 3166-1 code."`
	Region    string    `json:"region,omitempty"`
	City      string    `json:"city,omitempty" doc:"It is kept, with its region, only if the server records cities."`
}

// VisitPart is the visits to one link between two cursors. A cursor is your own name for a place in the source.
type VisitPart struct {
	Domain string          `json:"domain,omitempty" doc:"The default domain if it is left out."`
	Code   string          `json:"code"`
	URL    string          `json:"url,omitempty" doc:"The link's target in the source, to learn same_link."`
	From   string          `json:"from,omitempty" doc:"The part is taken only if this is the link's cursor. A link starts with none."`
	To     string          `json:"to,omitempty" doc:"The link's next cursor: up to 200 bytes, and none that it had before. Leave it out to ask how far the link is."`
	Visits []ImportedVisit `json:"visits,omitempty" doc:"Up to 400."`
}

// VisitParts is the body of a request to import visits.
type VisitParts struct {
	Parts []VisitPart `json:"parts" doc:"Up to 1,000. Those of one link are taken in order."`
}

// VisitCounts are visits by people and by bots.
type VisitCounts struct {
	Clicks int64 `json:"clicks"`
	Bots   int64 `json:"bots"`
}

// VisitState is how far a link's visits have been imported.
type VisitState struct {
	Error    *Problem    `json:"error,omitempty" doc:"What is wrong with the part, or that it has no link."`
	Cursor   string      `json:"cursor,omitempty"`
	Imported VisitCounts `json:"imported" doc:"All the visits that imports have given the link."`
	SameLink bool        `json:"same_link,omitempty" doc:"The link has the part's url, or an import gave it that before an edit."`
	Counted  VisitCounts `json:"counted,omitzero" doc:"With counts=true: the dated visits in the link's statistics, which run a little behind."`
}

// VisitStates answers [VisitParts].
type VisitStates struct {
	States []VisitState `json:"states" doc:"Of each part's link, after that part."`
}

// VisitOptions are the choices of one call to [Client.ImportVisits].
type VisitOptions struct {
	DryRun bool // write nothing, and tell how things stand
	Counts bool // set each state's Counted
}

// ImportVisits adds past visits, with their dates, to links that are there. It is for admins.
// A part is taken only if its link's cursor is at its From, so a call can be repeated and counts nothing twice.
func (c *Client) ImportVisits(ctx context.Context, parts []VisitPart, options VisitOptions) ([]VisitState, error) {
	answer, err := call[VisitStates](ctx, c, request{
		method: http.MethodPost, path: v1 + "/import/visits", body: VisitParts{parts},
		query: query{"dry_run": boolParam(options.DryRun), "counts": boolParam(options.Counts)},
	})
	return answer.States, err
}
