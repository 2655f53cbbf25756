package web

import (
	"slices"
	"strconv"
	"strings"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/link"
)

const (
	historyPath   = "/-/link/history"
	eventsPerPage = 25
)

type historyData struct {
	Row    linkRow
	Events []eventRow
	Pager  pager
}

// revertButton takes a link back to before an event.
type revertButton struct {
	Version int64
	Warning string
}

func (a *App) historyPage(r *request) error {
	key, err := a.linkKey(r)
	if err != nil {
		return err
	}
	page, err := a.History.Link(r.Context(), r.actor, key, r.value("cursor"), eventsPerPage)
	if err != nil {
		return err
	}
	if err := a.enterTeam(r, page.Link.Team); err != nil {
		return err
	}
	data := historyData{Row: a.row(page.Link)}
	for _, e := range page.Events {
		row := a.eventRow(r, e)
		if revert, ok := page.Reverts[e.Version]; ok && r.actor.MayWrite(page.Link.Team) == nil {
			row.Revert = &revertButton{revert.Version, revertWarning(&page.Link, revert)}
		}
		data.Events = append(data.Events, row)
	}
	if r.value("cursor") != "" {
		data.Pager.First = data.Row.At(historyPath)
	}
	if page.Next != "" {
		data.Pager.Next = address(historyPath, "code", key.Code, "domain", data.Row.Domain, "cursor", page.Next)
	}
	return r.render("history", data)
}

// revertWarning says what going back leaves different from how the link then was, and whether it unlocks or ends the link.
func revertWarning(l *link.Link, revert link.Revert) string {
	var sentences []string
	switch lost := slices.Contains(revert.NotRestored, "password"); {
	case lost && l.PasswordHash == "":
		sentences = append(sentences, "The password that it had then cannot be restored, so anyone can open it until you set one.")
	case lost:
		sentences = append(sentences, "The password that it had then cannot be restored, so it keeps the present one.")
	case revert.Unlocks:
		sentences = append(sentences, "It had no password then, so its password is removed and anyone can open it.")
	}
	if slices.Contains(revert.NotRestored, "expires_at") {
		sentences = append(sentences, "It keeps its present expiry.")
	}
	if slices.Contains(revert.NotRestored, "team") {
		sentences = append(sentences, "It stays in its present team.")
	}
	if revert.Expired {
		sentences = append(sentences, "The expiry that it had then has passed, so visits stop.")
	}
	return strings.Join(sentences, " ")
}

func (a *App) revertLink(r *request) error {
	key, err := a.linkKey(r)
	if err != nil {
		return err
	}
	version, _ := strconv.ParseInt(r.value("version"), 10, 64)
	seen, _ := strconv.ParseInt(r.value("if_version"), 10, 64)
	back := a.linkAddress(historyPath, key)
	l, notRestored, err := a.Links.Revert(r.Context(), r.actor, key, version, max(seen, 1))
	switch {
	case fault.Is(err, fault.Conflict), fault.Is(err, fault.Refused), fault.Is(err, fault.Invalid):
		return r.warn(back, fault.From(err).Detail)
	case err != nil:
		return err
	}
	const done = "The link is back to its earlier state."
	if warning := revertWarning(&l, link.Revert{NotRestored: notRestored, Expired: a.Links.Status(&l) == link.Expired}); warning != "" {
		return r.warn(back, done+" "+warning)
	}
	return r.redirect(back, done)
}
