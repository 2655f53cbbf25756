package web

import (
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/stats"
)

// linkRow is a link as pages show it.
type linkRow struct {
	link.Link
	ShortURL string
	Site     string // ShortURL up to the slash before the code
	Domain   string // as an address names it
	State    link.Status
	Owner    string        // the name of its team; empty in that team's own list
	Reason   string        // for its takedown, on the pages that show it
	Counts   *stats.Counts // nil while the click store is down
}

func (a *App) row(l link.Link) linkRow {
	return linkRow{
		Link:     l,
		ShortURL: a.Domains.ShortURL(l.Key),
		Site:     a.Domains.Host(l.Key.Domain) + a.base.Path,
		Domain:   a.domainParam(l.Key.Domain),
		State:    a.Links.Status(&l),
	}
}

// Deleted has a value receiver, unlike the link's own method, so that a template can call it on any row.
func (l linkRow) Deleted() bool { return l.Link.Deleted() }

// TakenDown reports whether it was an admin, and not a blocklist, that stopped the link.
func (l linkRow) TakenDown() bool { return l.Block == link.TakenDown }

// At returns the address of a page about this link.
func (l linkRow) At(path string) string { return address(path, "code", l.Key.Code, "domain", l.Domain) }

// Page returns the address of the link's first tab. A deleted link has only its history.
func (l linkRow) Page() string {
	if l.Deleted() {
		return l.At(historyPath)
	}
	return l.At(linkPath)
}

func (a *App) countedRows(r *request, links ...link.Link) []linkRow {
	counts, counted := a.Insight.Counts(r.Context(), links)
	rows := make([]linkRow, len(links))
	for i, l := range links {
		if rows[i] = a.row(l); counted {
			rows[i].Counts = &counts[i]
		}
	}
	return rows
}

// linkAddress is [linkRow.At] for a link of which only the key is at hand.
func (a *App) linkAddress(path string, key ref.Link) string {
	return address(path, "code", key.Code, "domain", a.domainParam(key.Domain))
}

// linkKey returns the key that the request's address names.
func (a *App) linkKey(r *request) (ref.Link, error) {
	return a.Domains.Key(r.value("domain"), r.value("code"))
}

// namedLink returns the link that the request's address names, and makes its team the page's.
func (a *App) namedLink(r *request) (link.Link, error) {
	key, err := a.linkKey(r)
	if err != nil {
		return link.Link{}, err
	}
	l, err := a.Links.Get(r.Context(), r.actor, key)
	if err != nil {
		return link.Link{}, err
	}
	return l, a.enterTeam(r, l.Team)
}

// ownerName returns how pages name the team of a link.
func (a *App) ownerName(r *request, team ref.Team) (string, error) {
	if team == ref.NoTeam {
		return "No team (anonymous)", nil
	}
	return a.Auth.TeamName(r.Context(), team)
}

// parseKey leaves it to the service to say that damaged text names no link.
func parseKey(text string) ref.Link {
	key, _ := ref.ParseLink(text)
	return key
}
