package api

import (
	"bytes"
	"context"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/stats"
)

func (h *Handler) clickRoutes() {
	handle(h, route{
		id: "listLatestClicks", pattern: "GET /api/v1/links/{code}/clicks", tag: tagStats, summary: "List a link's latest clicks",
		about: "People's clicks, newest first, for as long as single clicks are kept. The period and the filters are those of the link's statistics.",
		fails: linkFails,
	}, h.listLatestClicks)
	handle(h, route{
		id: "listClicks", pattern: "GET /api/v1/clicks", tag: tagStats, summary: "Follow single clicks",
		about: "The team's clicks, or for an admin all teams', in the order they were loaded. Keep next_cursor and ask again later " +
			"with the same filters. With a filter, a page can be empty while more is true. The headers Next-Cursor and More say the same, for CSV.",
		fails: linkFails, adjust: answers(content{jsonType: mediaOf[client.ClickPage](h), "text/csv": opaque()}),
	}, h.listClicks)
}

type latestInput struct {
	LinkParams
	PeriodParams
	client.Dimensions
	Limit int `query:"limit" minimum:"1" maximum:"1000" default:"20" doc:"The most clicks to return."`
}

func (h *Handler) listLatestClicks(ctx context.Context, actor auth.Actor, in *latestInput) (*body[client.LatestClickList], error) {
	key, err := h.key(in.LinkParams)
	if err != nil {
		return nil, err
	}
	question := insight.Question{Period: insight.Period(in.PeriodParams), Filter: readFilter(in.Dimensions)}
	clicks, err := h.Insight.Latest(ctx, actor, key, question, in.Limit)
	return reply(client.LatestClickList{Clicks: each(clicks, func(c click.Click) client.LatestClick {
		shown := client.LatestClick{Time: c.At}
		showValues(&shown.Dimensions, valueFields, &c)
		return shown
	})}), err
}

type clicksInput struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"10000" default:"1000" doc:"The most clicks to return."`
	Cursor string `query:"cursor" doc:"The next_cursor of the page before. Without it, the feed starts at the oldest click that is kept."`
	Team   string `query:"team" doc:"Only this team's clicks, or with (none), those on links made without a key. By default an admin gets every team's, and others their default team's."`
	Code   string `query:"code" doc:"Only this link's clicks."`
	Domain string `query:"domain" doc:"Only the clicks on this domain. With a code, it is the default domain unless given."`
	From   string `query:"from" doc:"Only clicks from this date in UTC, or RFC 3339 time, on."`
	To     string `query:"to" doc:"Only clicks up to this date, which is included, or time, which is not."`
	FormatParam
}

type clicksOutput struct {
	ContentType string `header:"Content-Type" hidden:"true"`
	NextCursor  string `header:"Next-Cursor" doc:"The same as next_cursor."`
	More        bool   `header:"More" doc:"The same as more."`
	Body        any
}

func (h *Handler) listClicks(ctx context.Context, actor auth.Actor, in *clicksInput) (*clicksOutput, error) {
	team, err := h.team(ctx, actor, in.Team)
	if err != nil {
		return nil, err
	}
	page, err := h.Insight.Feed(ctx, actor, insight.FeedQuery{
		Team: team, Domain: in.Domain, Code: in.Code, From: in.From, To: in.To, Cursor: in.Cursor, Limit: in.Limit,
	})
	if err != nil {
		return nil, err
	}
	if in.csv() {
		var table bytes.Buffer
		err := h.Insight.WriteFeedCSV(&table, page, func(id ref.Team) string { return h.teamName(ctx, id) })
		return &clicksOutput{csvType, page.Next, page.More, table.Bytes()}, err
	}
	clicks := each(page.Clicks, func(e stats.FeedClick) client.Click {
		return showClick(h.Domains.Registry, e, h.teamName(ctx, e.Team), page.ExternalIDs[e.Link])
	})
	return &clicksOutput{jsonType, page.Next, page.More, client.ClickPage{Clicks: clicks, NextCursor: page.Next, More: page.More}}, nil
}

func showClick(domains *domain.Registry, e stats.FeedClick, team, externalID string) client.Click {
	shown := client.Click{ID: e.ID, Time: e.At, Domain: domains.Host(e.Link.Domain), Code: e.Link.Code, Team: team, Bot: e.Bot, ExternalID: externalID}
	showValues(&shown, clickFields, &e.Click)
	return shown
}
