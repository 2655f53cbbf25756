package web

import (
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

const editLinkPath = "/-/link/edit"

func (a *App) editLinkPage(r *request) error {
	l, err := a.namedLink(r)
	if err != nil {
		return err
	}
	if err := r.actor.MayWrite(l.Team); err != nil {
		return err
	}
	return a.showEditor(r, l)
}

func (a *App) showEditor(r *request, l link.Link) error {
	destinations, _ := a.destinations(r, l.Team) // in an outage the page must still show what was typed
	form := linkForm{Values: editable(optionValues(l.Options, r.zone())), Site: a.Domains.Host(l.Key.Domain), Statuses: redirectStatuses, Places: a.Places}
	return r.render("edit-link", struct {
		Row          linkRow
		Link         linkForm
		Destinations []choice
	}{a.row(l), form, destinations})
}

func (a *App) editLink(r *request) error {
	key, err := a.linkKey(r)
	if err != nil {
		return err
	}
	l, err := a.namedLink(r)
	if err == nil {
		err = a.saveLink(r, key)
	} else if !fault.Is(err, fault.Unavailable) {
		return err
	}
	l.Key = key // all that the editor needs to show again what was typed
	if err != nil {
		r.reject("link", a.linkAddress(editLinkPath, key), err)
		return a.showEditor(r, l)
	}
	return r.redirect(a.linkAddress(linkPath, key), "The link is saved.")
}

func (a *App) saveLink(r *request, key ref.Link) error {
	patch, err := readPatch(r)
	if err == nil {
		_, err = a.Links.Edit(r.Context(), r.actor, key, patch)
	}
	return err
}
