package api

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"mime"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/stats"
)

const aboutFilters = "Each dimension, such as country, is also a filter, and several combine. Its value is a name as its breakdown " +
	"gives it, such as DE or (unknown). A filter reaches as far back as single clicks are kept."

// monthlyType is that of an answer by the month. Version 1.0 promised that the interval of a plain
// JSON answer is "day" or "hour", so this one has a type and a schema of its own.
const monthlyType = jsonType + "; interval=month"

// monthlyStats describes a [client.Stats] whose interval is "month".
func (h *Handler) monthlyStats() *huma.MediaType {
	const name = "MonthlyStats"
	schema := *h.schemas().SchemaFromRef(mediaOf[client.Stats](h).Schema.Ref)
	schema.Description, schema.Properties = "The answer to interval=month.", maps.Clone(schema.Properties)
	schema.Properties["interval"] = &huma.Schema{Type: huma.TypeString, Enum: []any{stats.Monthly}}
	h.schemas().Map()[name] = &schema
	return &huma.MediaType{Schema: &huma.Schema{Ref: schemaPrefix + name}}
}

func (h *Handler) statsRoutes() {
	jsonOrCSV := func() content {
		return content{jsonType: mediaOf[client.Stats](h), monthlyType: h.monthlyStats(), "text/csv": opaque()}
	}
	handle(h, route{
		id: "getLinkStats", pattern: "GET /api/v1/links/{code}/stats", tag: tagStats, summary: "Get a link's statistics",
		about: "By default the last 30 days, by day, in UTC. Counts are a few seconds behind the visits. " + aboutFilters,
		fails: linkFails, adjust: answers(jsonOrCSV()),
	}, h.getLinkStats)
	handle(h, route{
		id: "getTeamStats", pattern: "GET /api/v1/stats", tag: tagStats, summary: "Get a team's or a tag's statistics",
		about: "The same figures over many links, with the most clicked ones. " + aboutFilters,
		fails: teamFails, adjust: answers(jsonOrCSV()),
	}, h.getTeamStats)
}

// FormatParam chooses between JSON and CSV.
type FormatParam struct {
	Format string `query:"format" enum:"json,csv" default:"json" doc:"The form of the answer."`
}

func (p FormatParam) csv() bool { return p.Format == "csv" }

// PeriodParams are a span of time.
type PeriodParams struct {
	From     string `query:"from" doc:"A date such as 2030-01-31, an RFC 3339 time, or start for all time. By default, 30 days before the end."`
	To       string `query:"to" doc:"A date, which is included, or a time, which is not. By default, today."`
	Interval string `query:"interval" enum:"day,hour,month" default:"day" doc:"The length of each point of the series."`
	Zone     string `query:"tz" default:"UTC" doc:"The time zone of the dates and the series, as an IANA name such as Asia/Kolkata."`
}

// QuestionParams are what both routes of statistics take.
type QuestionParams struct {
	PeriodParams
	client.Dimensions
	Compare bool `query:"compare" doc:"Give the clicks and bots of the period before too, as previous."`
	FormatParam
}

func (p *QuestionParams) question() insight.Question {
	return insight.Question{Period: insight.Period(p.PeriodParams), Filter: readFilter(p.Dimensions), Compare: p.Compare}
}

type linkStatsInput struct {
	LinkParams
	QuestionParams
}

func (h *Handler) getLinkStats(ctx context.Context, actor auth.Actor, in *linkStatsInput) (*file, error) {
	key, err := h.key(in.LinkParams)
	if err != nil {
		return nil, err
	}
	report, err := h.Insight.Link(ctx, actor, key, in.question())
	if err != nil {
		return nil, err
	}
	if in.csv() {
		return h.statsCSV(report, "link", in.Domain, key.Code)
	}
	return h.statsJSON(report), nil
}

type teamStatsInput struct {
	TagsParam
	Domain string `query:"domain" doc:"Only the links on this domain."`
	TeamParam
	QuestionParams
}

func (h *Handler) getTeamStats(ctx context.Context, actor auth.Actor, in *teamStatsInput) (*file, error) {
	team, err := h.team(ctx, actor, in.Team)
	if err != nil {
		return nil, err
	}
	report, err := h.Insight.Team(ctx, actor, insight.Scope{Team: team, Tags: in.Tags, Domain: in.Domain}, in.question())
	switch {
	case err != nil:
		return nil, err
	case !in.csv():
		return h.statsJSON(report), nil
	case strings.Join(in.Tags, "") != "":
		return h.statsCSV(report, "tag", strings.Join(in.Tags, " "), in.Team, in.Domain)
	}
	return h.statsCSV(report, "team", h.teamName(ctx, *cmp.Or(team, &actor.Team)), in.Domain)
}

func (h *Handler) statsJSON(report insight.Report) *file {
	out := &file{ContentType: jsonType, Body: h.showStats(report)}
	if report.Interval == stats.Monthly {
		out.ContentType = monthlyType
	}
	return out
}

func (h *Handler) statsCSV(report insight.Report, subject ...string) (*file, error) {
	var table bytes.Buffer
	err := h.Insight.WriteCSV(&table, report)
	disposition := mime.FormatMediaType("attachment", map[string]string{"filename": insight.CSVName(report, subject...)})
	return &file{csvType, disposition, table.Bytes()}, err
}

func (h *Handler) showStats(r insight.Report) client.Stats {
	count := func(c stats.Count) client.Count { return client.Count{Name: c.Name, Clicks: c.Clicks} }
	shown := client.Stats{
		From: r.From, To: r.To, Interval: string(r.Interval),
		Clicks: r.Clicks, Bots: r.Bots, DailyVisitors: r.DailyVisitors,
		Estimated: r.Estimated, FilteredSince: r.FilteredSince, UndatedClicks: r.UndatedClicks,
		Series: each(r.Series, func(p stats.Point) client.Point { return client.Point{Start: p.Start, Clicks: p.Clicks, Bots: p.Bots} }),
	}
	for d, field := range breakdownFields {
		reflect.ValueOf(&shown).Elem().Field(field).Set(reflect.ValueOf(each(r.Breakdowns[d], count)))
	}
	if before := r.Previous; before != nil {
		shown.Previous = &client.PreviousPeriod{From: before.From, To: before.To, Clicks: before.Clicks, Bots: before.Bots}
	}
	if r.TopLinks != nil {
		shown.TopLinks = each(r.TopLinks, h.showTopLink)
	}
	return shown
}

func (h *Handler) showTopLink(top insight.TopLink) client.TopLink {
	key := top.Link.Key
	return client.TopLink{
		Code: key.Code, Domain: h.Domains.Host(key.Domain), ShortURL: h.Domains.ShortURL(key),
		URL: top.Link.URL, Title: top.Link.Title, Clicks: top.Clicks,
	}
}
