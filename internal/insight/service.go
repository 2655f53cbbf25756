// Package insight answers users' questions about clicks. It joins the permissions of
// package link to the figures of package stats, for the API and the web app alike.
package insight

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/stats"
)

// The numbers of clicks that [Service.Latest] gives.
const (
	DefaultLatest = 20
	MaxLatest     = 1000
)

// Service gives statistics to those who may see them.
type Service struct {
	links   *link.Service
	domains *domain.Registry
	store   stats.Store
	slots   slots
	log     *slog.Logger

	findExternalID ExternalIDFinder
}

// NewService returns a Service.
func NewService(links *link.Service, domains *domain.Registry, store stats.Store, log *slog.Logger) *Service {
	return &Service{links: links, domains: domains, store: store, slots: newSlots(), log: log, findExternalID: findInStore(links)}
}

// Report is statistics, ready to show.
type Report struct {
	stats.Report
	TopLinks []TopLink // those of Top that are not deleted or moved away; nil in a report on one link

	// UndatedClicks are the imported clicks of the links that are not deleted. They have no date and no
	// dimension, so they are in no other figure. It is nil with a filter, and where [Service.Team] says so.
	UndatedClicks *int64
	UndatedBots   int64 // the same for bots; 0 where that is nil
}

// Link returns the statistics of one link.
func (s *Service) Link(ctx context.Context, actor auth.Actor, key ref.Link, q Question) (Report, error) {
	l, err := s.links.Get(ctx, actor, key)
	if err != nil {
		return Report{}, err
	}
	return s.report(ctx, q, 0, false, func(summary *stats.Summary) (*stats.Counts, error) {
		return new(importedTo(&l)), summary.Read(ctx, s.store, l.Team, []ref.Link{l.Key})
	})
}

// report checks a question, waits for a slot, and calls read, which fills the summary and returns the undated
// clicks, if it has them. manyLinks says that read goes through the rollups of many links, which takes a scarcer slot.
func (s *Service) report(ctx context.Context, q Question, top int, manyLinks bool, read func(*stats.Summary) (*stats.Counts, error)) (Report, error) {
	request, err := q.request(top)
	if err != nil {
		return Report{}, err
	}
	release, err := s.slots.forReport(ctx, request, manyLinks)
	if err != nil {
		return Report{}, err
	}
	defer release()
	summary := stats.NewSummary(request)
	undated, err := read(summary)
	if err != nil {
		return Report{}, err
	}
	// Only now is the length of all time known.
	if err := checkLength(summary.Range()); err != nil {
		return Report{}, err
	}
	report := Report{Report: summary.Report()}
	if q.Filter.Empty() && undated != nil {
		report.UndatedClicks, report.UndatedBots = &undated.Clicks, undated.Bots
	}
	return report, nil
}

// Latest returns a link's newest clicks by people that fit a question and are still kept. A limit of 0 means the default.
func (s *Service) Latest(ctx context.Context, actor auth.Actor, key ref.Link, q Question, limit int) ([]click.Click, error) {
	l, err := s.links.Get(ctx, actor, key)
	if err != nil {
		return nil, err
	}
	request, err := q.request(0)
	if err == nil {
		limit, err = checkLimit(limit, DefaultLatest, MaxLatest)
	}
	if err != nil {
		return nil, err
	}
	release, err := s.slots.forReport(ctx, request, false)
	if err != nil {
		return nil, err
	}
	defer release()
	span := request.Range
	return s.store.Latest(ctx, stats.Query{Links: []ref.Link{l.Key}, Team: l.Team, From: span.From, To: span.To, Filter: q.Filter}, limit)
}

func checkLimit(asked, byDefault, most int) (int, error) {
	if asked < 0 || asked > most {
		return 0, fault.Field("limit", "The limit must be from 1 to %d.", most)
	}
	return cmp.Or(asked, byDefault), nil
}
