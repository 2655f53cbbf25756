package web

import (
	"slices"
	"strings"
)

const maxShownRows = 100

// shortlist is the start of a list that a search narrows down.
type shortlist[T any] struct {
	Rows   []T
	Hidden int
}

func narrow[T any](all []T, search string, text func(T) string) shortlist[T] {
	search = strings.ToLower(strings.TrimSpace(search))
	all = slices.DeleteFunc(all, func(row T) bool { return !strings.Contains(strings.ToLower(text(row)), search) })
	shown := min(len(all), maxShownRows)
	return shortlist[T]{all[:shown], len(all) - shown}
}

// searchBox is the input that narrows a shortlist.
type searchBox struct{ Path, Label, Text, Team string }

// Search returns the box for the list on this page.
func (p *page) Search(label string) searchBox {
	box := searchBox{Path: p.r.pagePath(), Label: label, Text: p.r.value("q")}
	if p.r.team != nil {
		box.Team = p.r.team.param
	}
	return box
}
