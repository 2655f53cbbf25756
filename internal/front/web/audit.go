package web

import (
	"io"
	"net/url"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/history"
)

const (
	maxAuditCalls = 5 // for one page, since a rare filter gets empty ones

	auditPath    = "/-/admin/audit"
	auditCSVPath = "/-/admin/audit.csv"
)

type auditData struct {
	Events  []eventRow
	Filters url.Values
	Types   []choice
	Problem string // with the filters
	CSV     string
	Pager   pager
}

func auditQuery(r *request) history.Query {
	return history.Query{
		Actor: r.value("actor"), Team: r.value("team"), Type: r.value("type"), From: r.value("from"), To: r.value("to"),
		Zone: r.zone(), Cursor: r.value("cursor"), Limit: eventsPerPage,
	}
}

func (a *App) auditPage(r *request) error {
	q := auditQuery(r)
	at := func(path, cursor string) string {
		return address(path, "actor", q.Actor, "team", q.Team, "type", q.Type, "from", q.From, "to", q.To, "cursor", cursor)
	}
	data := auditData{Filters: r.Form, Types: typeChoices(), CSV: at(auditCSVPath, "")}
	if q.Cursor != "" {
		data.Pager.First = at(auditPath, "")
	}
	page, err := a.History.Audit(r.Context(), r.actor, q)
	for calls := 1; err == nil && len(page.Events) == 0 && page.Next != "" && calls < maxAuditCalls; calls++ {
		q.Cursor = page.Next
		page, err = a.History.Audit(r.Context(), r.actor, q)
	}
	switch {
	case fault.Is(err, fault.Invalid), fault.Is(err, fault.NotFound):
		r.refuse(fault.From(err))
		data.Problem = fault.From(err).Detail
	case err != nil:
		return err
	}
	for _, e := range page.Events {
		data.Events = append(data.Events, a.eventRow(r, e))
	}
	if page.Next != "" {
		data.Pager.Next = at(auditPath, page.Next)
	}
	return r.render("audit", data)
}

func typeChoices() []choice {
	choices := []choice{{"", "All events"}}
	for _, kind := range history.Kinds() {
		choices = append(choices, choice{kind, label(kind) + ": all"})
	}
	for _, eventType := range history.Types() {
		choices = append(choices, choice{eventType, typeLabel(eventType)})
	}
	return choices
}

func (a *App) auditCSV(r *request) error {
	if err := a.Bodies.Hold(r.Context(), r.actor, history.CSVMemory); err != nil {
		return err
	}
	return r.download("audit", "csv", "text/csv; charset=utf-8", func(w io.Writer) error {
		return a.History.WriteCSV(r.Context(), r.actor, w, auditQuery(r))
	})
}
