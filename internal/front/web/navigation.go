package web

import (
	"slices"
	"strings"
)

// tab is an entry of a menu.
type tab struct {
	Path, Label string
	Current     bool
}

// Tab returns an entry that is current on its own page, and on those whose paths start with a prefix.
func (p *page) Tab(path, label string, prefixes ...string) tab {
	here := p.r.pagePath()
	current := here == path || slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(here, prefix) })
	return tab{path, label, current}
}

// TeamTab is [page.Tab] for a page that is about a team, and stays in that of this one.
func (p *page) TeamTab(path, label string, prefixes ...string) tab {
	entry := p.Tab(path, label, prefixes...)
	entry.Path = p.InTeam(path)
	return entry
}

// LinkTab is [page.Tab] for a page that is about a link.
func (p *page) LinkTab(l linkRow, path, label string) tab {
	entry := p.Tab(path, label)
	entry.Path = l.At(path)
	return entry
}

// ListTabs returns the tabs under Links. Tags belong to one team, so the list of all teams has no tab for them.
func (p *page) ListTabs() []tab {
	team, onList, deleted := p.r.value("team"), strings.HasPrefix(p.r.pagePath(), linksPath), p.r.listsDeleted()
	tabs := []tab{
		{address(linksPath, "team", team), "Current", onList && !deleted},
		{address(linksPath, "team", team, "deleted", "1"), "Deleted", onList && deleted},
	}
	if !p.r.allTeams {
		tabs = append(tabs, p.TeamTab(tagsPath, "Tags", tagPath))
	}
	return tabs
}

// pager leads to the other pages of a list. An address is empty if there is no such page.
type pager struct {
	First, Next string
	ByClicks    bool // the list is not in order of time
}
