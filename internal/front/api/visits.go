package api

import (
	"context"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/front/reqbody"
	"github.com/shorthop/shorthop/internal/transfer"
)

func (h *Handler) visitRoutes() {
	handle(h, route{
		id: "importVisits", pattern: "POST /api/v1/import/visits", tag: tagTransfer, summary: "Import past visits with their dates",
		about: "For admins. Each link has a cursor, and takes a part only if that starts there, so a request can be repeated and counts " +
			"nothing twice. After a failure, name the same links again: that also finishes what was left half done.",
		audience: admins, body: reqbody.JSONBatch, long: true,
	}, h.importVisits)
}

type visitsInput struct {
	DryRun bool `query:"dry_run" doc:"Write nothing, and tell how things stand."`
	Counts bool `query:"counts" doc:"Also tell what each link's statistics show."`
	Body   client.VisitParts
}

func (h *Handler) importVisits(ctx context.Context, actor auth.Actor, in *visitsInput) (*body[client.VisitStates], error) {
	parts := each(in.Body.Parts, func(p client.VisitPart) transfer.VisitPart {
		return transfer.VisitPart{Domain: p.Domain, Code: p.Code, URL: p.URL, From: p.From, To: p.To, Visits: each(p.Visits, readVisit)}
	})
	states, err := h.Transfer.ImportVisits(ctx, actor, parts, transfer.VisitOptions{DryRun: in.DryRun, Counts: in.Counts})
	if err != nil {
		return nil, err
	}
	return reply(client.VisitStates{States: each(states, func(s transfer.VisitState) client.VisitState {
		shown := client.VisitState{
			Cursor: s.Cursor, Imported: client.VisitCounts(s.Imported), SameLink: s.SameLink, Counted: client.VisitCounts(s.Counted),
		}
		if s.Err != nil {
			shown.Error = &h.problem(ctx, s.Err).Problem
		}
		return shown
	})}), nil
}

func readVisit(v client.ImportedVisit) click.ImportedVisit {
	return click.ImportedVisit{
		At: v.Time, Bot: v.Bot, UserAgent: v.UserAgent, Referrer: v.Referrer, Country: v.Country, Region: v.Region, City: v.City,
	}
}
