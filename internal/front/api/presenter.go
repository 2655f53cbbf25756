package api

import (
	"github.com/shorthop/shorthop/internal/abuse"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/history"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/stats"
)

// Presenter gives webhooks their data in the forms that the API's routes answer with.
type Presenter struct {
	Links   *link.Service
	Domains *domain.Registry
}

// Event returns e as a link's history has it.
func (Presenter) Event(e history.Event) any { return showEvent(e) }

// Click returns e as the feed has it.
func (p Presenter) Click(e stats.FeedClick, team, externalID string) any {
	return showClick(p.Domains, e, team, externalID)
}

// Report returns r as the list of reports has it.
func (p Presenter) Report(r abuse.QueuedReport) any { return showReport(p.Links, p.Domains, r) }
