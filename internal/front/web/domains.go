package web

import (
	"strings"

	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const domainsPath = "/-/admin/domains"

// domainParam returns how an address names a domain: by its host, or not at all for the default.
func (a *App) domainParam(id ref.Domain) string {
	if id == ref.DefaultDomain {
		return ""
	}
	return a.Domains.Host(id)
}

// activeDomains returns the domains on which the actor can make links, the default first.
func (a *App) activeDomains(r *request) (choices []choice) {
	for _, d := range a.Domains.Visible(r.actor) {
		if !d.Retired {
			choices = append(choices, choice{d.Host, d.Host})
		}
	}
	return choices
}

// domainFilter returns the choices of a filter by domain, or nil if the actor can see only one.
func (a *App) domainFilter(r *request) []choice {
	visible := a.Domains.Visible(r.actor)
	if len(visible) < 2 {
		return nil
	}
	choices := []choice{{"", "All domains"}}
	for _, d := range visible {
		choices = append(choices, choice{d.Host, d.Host})
	}
	return choices
}

type domainRow struct {
	domain.Domain
	Default  bool
	TeamList string // the names of the teams that it is kept for, as they are typed
}

func (a *App) domainRow(r *request, d domain.Domain) (domainRow, error) {
	teams, err := d.TeamNames(r.Context(), a.Auth)
	return domainRow{d, d.ID == ref.DefaultDomain, joinList(teams)}, err
}

func (a *App) domainsPage(r *request) error {
	found := narrow(a.Domains.All(), r.value("q"), func(d domain.Domain) string { return d.Host })
	list := shortlist[domainRow]{Hidden: found.Hidden}
	for _, d := range found.Rows {
		row, err := a.domainRow(r, d)
		if err != nil {
			return err
		}
		list.Rows = append(list.Rows, row)
	}
	return r.render("domains", list)
}

// domainTeams returns the teams that a form names, or nil if it leaves them as they are.
func (a *App) domainTeams(r *request) (*[]ref.Team, error) {
	if !r.sentEdited("teams") {
		return nil, nil
	}
	names := splitList(r.value("teams"))
	for i := range names {
		names[i] = strings.TrimSpace(names[i])
	}
	return domain.TeamsNamed(r.Context(), a.Auth, r.actor, names)
}

func (a *App) addDomain(r *request) error {
	var patch domain.Patch
	var err error
	if r.value("teams") != "" { // otherwise a retired domain comes back with the teams that it had
		patch.Teams, err = a.domainTeams(r)
	}
	if err == nil {
		_, err = a.Domains.Add(r.Context(), r.actor, r.value("host"), patch)
	}
	if err != nil {
		r.reject("domain", domainsPath, err)
		return a.domainsPage(r)
	}
	return r.redirect(domainsPath, "The domain takes links. Point its DNS at this server.")
}

func (a *App) removeDomain(r *request) error {
	err := a.Domains.Remove(r.Context(), r.actor, r.value("host"))
	if fault.Is(err, fault.Conflict) {
		return r.warn(domainsPath, fault.From(err).Detail)
	}
	return r.removed(domainsPath, "The domain is removed.", err)
}

func (a *App) retireDomain(r *request) error {
	return r.removed(domainsPath, "The domain takes no new links. Its old ones keep working.", a.Domains.Retire(r.Context(), r.actor, r.value("host")))
}
