package shlink

import (
	"cmp"
	"context"
	"slices"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/shlink"
	"github.com/shorthop/shorthop/internal/stats"
)

const (
	maxVisitsAPage  = insight.MaxFeedSize // also the default, which in Shlink is all of them
	shownVisitBytes = 512
)

var (
	errVisitsStay = fault.New(fault.Forbidden, "visits_are_kept", "Shorthop erases a link's visits only with the link, once that is deleted and purged.")
	errNoTotals   = fault.New(fault.Refused, "too_many_links",
		"The team has too many links to add up the visits that were imported without dates. Shorthop's own statistics have all other visits.")
)

func (h *Handler) linkVisits(ctx context.Context, c *call) (answer any, _ error) {
	err := h.withKey(c, func(key ref.Link) (err error) {
		answer, err = h.visits(ctx, c, insight.VisitQuery{Link: &key}, "")
		return err
	})
	return answer, err
}

func (h *Handler) tagVisits(ctx context.Context, c *call) (any, error) {
	return h.visits(ctx, c, insight.VisitQuery{Tag: c.name}, c.query.Get("domain"))
}

func (h *Handler) domainVisits(ctx context.Context, c *call) (any, error) {
	return h.visits(ctx, c, insight.VisitQuery{}, c.name)
}

func (h *Handler) teamVisits(ctx context.Context, c *call) (any, error) {
	return h.visits(ctx, c, insight.VisitQuery{}, c.query.Get("domain"))
}

// visits narrows q by the request's parameters, and by a domain unless that is empty.
func (h *Handler) visits(ctx context.Context, c *call, q insight.VisitQuery, host string) (any, error) {
	var periodErr, windowErr error
	q.From, q.To, periodErr = c.period()
	q.Window, windowErr = c.window(maxVisitsAPage, maxVisitsAPage)
	if err := cmp.Or(periodErr, windowErr); err != nil {
		return nil, err
	}
	if q.NoBots = c.flag("excludeBots"); host != "" {
		domain, err := h.Domains.Get(ctx, c.actor, h.hostOf(host))
		if err != nil {
			return nil, err
		}
		q.Domain = &domain.ID
	}
	if err := h.makeRoom(ctx, c, q.Limit, shownVisitBytes); err != nil {
		return nil, err
	}
	page, err := h.Insight.Visits(ctx, c.actor, q)
	visits := make([]shlink.Visit, len(page.Clicks))
	for i := range page.Clicks {
		visits[i] = h.visitOf(&page.Clicks[i])
	}
	return object{"visits": pageOf(visits, q.Window, page.Total, false)}, err
}

// visitTotals counts the visits of all time, including those that are no longer kept singly and those imported without a date.
func (h *Handler) visitTotals(ctx context.Context, c *call) (any, error) {
	allTime := insight.Period{From: insight.AllTime, Interval: string(stats.Monthly)}
	report, err := h.Insight.Team(ctx, c.actor, insight.Scope{}, insight.Question{Period: allTime})
	if err != nil {
		return nil, err
	}
	return totalsOf(report)
}

// totalsOf refuses a report that lacks the undated visits. The protocol cannot mark a total as
// incomplete, so clients would show one that is too low as if it were right.
func totalsOf(report insight.Report) (any, error) {
	if report.UndatedClicks == nil {
		return nil, errNoTotals
	}
	report.Add(stats.Counts{Clicks: *report.UndatedClicks, Bots: report.UndatedBots})
	return object{"visits": object{"nonOrphanVisits": summaryOf(report.Counts), "orphanVisits": shlink.VisitsSummary{}}}, nil
}

// orphanVisits is always empty: a visit that finds no link is not recorded.
func (h *Handler) orphanVisits(_ context.Context, c *call) (any, error) {
	if !slices.Contains([]string{"", "base_url", "invalid_short_url", "regular_404"}, c.query.Get("type")) {
		return nil, fault.Field("type", "The type is base_url, invalid_short_url or regular_404.")
	}
	window, err := c.window(maxVisitsAPage, maxVisitsAPage)
	return object{"visits": pageOf[shlink.Visit](nil, window, 0, false)}, err
}

func (h *Handler) deleteOrphanVisits(context.Context, *call) (any, error) {
	return object{"deletedVisits": 0}, nil
}

// deleteLinkVisits succeeds only where there is nothing to delete.
func (h *Handler) deleteLinkVisits(ctx context.Context, c *call) (any, error) {
	l, err := h.find(ctx, c)
	if err != nil {
		return nil, err
	}
	counts, err := h.Insight.Totals(ctx, []link.Link{l})
	if err == nil && counts[0].Visits() > 0 {
		err = errVisitsStay
	}
	return object{"deletedVisits": 0}, err
}
