package pull

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shorthop/shorthop/internal/shlink"
)

// This file has the calls of Shlink's API that a run makes. None changes anything.

// listed is a link in Shlink's list, with the fields that only some versions have.
type listed struct {
	shlink.ShortURL
	VisitsSummary    *shlink.VisitsSummary `json:"visitsSummary"`    // from 3.5
	DeviceLongURLs   json.RawMessage       `json:"deviceLongUrls"`   // before 4.0, which made them rules
	HasRedirectRules *bool                 `json:"hasRedirectRules"` // from 4.3
}

func (s *source) domains(ctx context.Context) (_ shlink.Domains, now time.Time, _ error) {
	answer, now, err := get[struct{ Domains shlink.Domains }](ctx, s, "/domains", nil)
	if status, _ := statusOf(err); status == http.StatusNotFound || err == nil && answer.Domains.Data == nil {
		err = errors.New("no Shlink of version 3.5 or later has its API at that address")
	}
	return answer.Domains, now, err
}

// shortURLs returns a page of links. They are sorted by code, since that order is stable while visits come in.
func (s *source) shortURLs(ctx context.Context, page, size int) (shlink.Page[listed], error) {
	query := pageQuery(url.Values{"orderBy": {"shortCode-ASC"}}, page, size)
	answer, _, err := get[struct{ ShortURLs shlink.Page[listed] }](ctx, s, "/short-urls", query)
	if err == nil && answer.ShortURLs.Data == nil {
		err = errors.New("the answer has no list of links")
	}
	if err != nil {
		err = fmt.Errorf("listing links: %w", err)
	}
	return answer.ShortURLs, err
}

// rules returns a link's rules in the order in which Shlink tries them.
func (s *source) rules(ctx context.Context, l *shortURL) ([]shlink.Rule, error) {
	path, query := l.route("redirect-rules")
	answer, _, err := get[shlink.Rules](ctx, s, path, query)
	slices.SortStableFunc(answer.RedirectRules, func(a, b shlink.Rule) int { return cmp.Compare(a.Priority, b.Priority) })
	return answer.RedirectRules, err
}

// visits returns a page of the visits from one second to another, both included. The one that Shlink stored last is first.
func (s *source) visits(ctx context.Context, l *shortURL, from, to int64, page, size int) (shlink.Page[shlink.Visit], error) {
	path, query := l.route("visits")
	if query.Set("endDate", dateParam(to)); from > 0 {
		query.Set("startDate", dateParam(from))
	}
	answer, _, err := get[struct{ Visits shlink.Page[shlink.Visit] }](ctx, s, path, pageQuery(query, page, size))
	return answer.Visits, err
}

// countBefore counts a link's visits from before a time.
func (s *source) countBefore(ctx context.Context, l *shortURL, end time.Time) (summary shlink.VisitsSummary, _ error) {
	path, query := l.route("visits")
	query.Set("endDate", dateParam(end.Unix()-1))
	for _, count := range []*int64{&summary.Total, &summary.NonBots} {
		answer, _, err := get[struct{ Visits shlink.Page[shlink.Visit] }](ctx, s, path, pageQuery(query, 1, 1))
		if err != nil {
			return summary, err
		}
		*count = int64(answer.Visits.Pagination.TotalItems)
		query.Set("excludeBots", "true")
	}
	summary.Bots = summary.Total - summary.NonBots
	return summary, nil
}

func (s *source) orphanVisits(ctx context.Context) (int64, error) {
	type totals struct{ OrphanVisits shlink.VisitsSummary }
	answer, _, err := get[struct{ Visits totals }](ctx, s, "/visits", nil)
	return answer.Visits.OrphanVisits.Total, err
}

// route leaves the slashes of a code as they are, which is how Shlink routes those of several parts.
func (l *shortURL) route(part string) (path string, query url.Values) {
	if query = (url.Values{}); !l.OnDefault {
		query.Set("domain", l.Row.Domain)
	}
	return "/short-urls/" + strings.ReplaceAll(url.PathEscape(l.Row.Code), "%2F", "/") + "/" + part, query
}

func pageQuery(query url.Values, page, size int) url.Values {
	query.Set("page", strconv.Itoa(page))
	query.Set("itemsPerPage", strconv.Itoa(size))
	return query
}

func dateParam(unix int64) string {
	return time.Unix(unix, 0).UTC().Format("2006-01-02T15:04:05-07:00")
}
