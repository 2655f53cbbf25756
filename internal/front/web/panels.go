package web

import (
	"slices"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/stats"
)

const (
	barsPerPanel = 8
	fullParam    = "full" // names the dimension whose panel shows every row
)

// widePanels come first. Every other dimension follows in a narrow panel.
var widePanels = []click.Dimension{click.Referrer, click.Country}

// panel is one breakdown, as bars.
type panel struct {
	ID, Title string
	Width     string // a class in app.css
	Bars      []bar
	Advice    string
	Toggle    *tab // shows all rows or fewer, if there are more than barsPerPanel
}

type bar struct {
	Name   string
	Path   string // of the page about it, if there is one
	Clicks int64
	Length float64 // in percent of the longest
}

func (a *App) panels(r *request, at statsAddress, report insight.Report) []panel {
	var all []panel
	if len(report.TopLinks) > 0 {
		all = append(all, a.topLinksPanel(r, at, report.TopLinks))
	}
	order := slices.Clone(widePanels)
	for d := range click.Dimensions {
		if !slices.Contains(widePanels, d) {
			order = append(order, d)
		}
	}
	for _, d := range order {
		counts := report.Breakdowns[d]
		if len(counts) == 0 {
			continue
		}
		p := breakdownPanel(at, d, counts)
		if d == click.Country && !r.guest && report.Filter.Empty() && len(counts) == 1 && counts[0].Name == d.Blank() {
			p.Advice = "No country is known. To get countries, start the server with --geoip-db, or with --country-header behind a CDN."
		}
		all = append(all, p)
	}
	return all
}

func (a *App) topLinksPanel(r *request, at statsAddress, top []insight.TopLink) panel {
	p := panel{ID: "top-links", Title: "Top links", Width: "whole"}
	for _, entry := range top {
		row := a.row(entry.Link)
		b := bar{Name: readableURL(row.ShortURL), Clicks: entry.Clicks, Length: percent(entry.Clicks, top[0].Clicks)}
		if row.Title != "" {
			b.Name += " · " + row.Title
		}
		if !r.guest {
			b.Path = at.ofLink(row).String()
		}
		p.Bars = append(p.Bars, b)
	}
	return p
}

func breakdownPanel(at statsAddress, d click.Dimension, counts []stats.Count) panel {
	p := panel{ID: d.Plural(), Title: breakdownLabel(d)}
	if slices.Contains(widePanels, d) {
		p.Width = "half"
	}
	switch {
	case len(counts) <= barsPerPanel:
	case at.Get(fullParam) == d.Name():
		p.Width, p.Toggle = "whole full", &tab{Path: at.without(fullParam).String(), Label: "Show fewer"}
	default:
		p.Toggle = &tab{Path: at.with(fullParam, d.Name()).String(), Label: "Show all " + formatNumber(len(counts))}
		counts = counts[:barsPerPanel]
	}
	var most int64
	for _, count := range counts {
		most = max(most, count.Clicks)
	}
	for _, count := range counts {
		b := bar{Name: valueLabel(d, count.Name), Clicks: count.Clicks, Length: percent(count.Clicks, most)}
		if count.Name != stats.Other && count.Name != at.Get(d.Name()) {
			b.Path = at.withFilter(d, count.Name).String()
		}
		p.Bars = append(p.Bars, b)
	}
	return p
}
