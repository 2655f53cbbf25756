package web

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/shorthop/shorthop/internal/link"
)

// targetRow is one place that a link with rules leads to.
type targetRow struct {
	URL, Name string
	Visitors  string // who goes there
	Warning   string
}

// targetRows returns a link's targets in the order in which they are tried, each with its true share.
// The editor's script says the same as the rules are typed.
func (a *App) targetRows(d *link.Options, zone *time.Location) []targetRow {
	var conditional, weighted []targetRow
	total, everyone := d.TotalWeight(), "all visitors"
	for _, rule := range d.Rules {
		if rule.Weight > 0 {
			continue
		}
		row := targetRow{URL: rule.URL, Name: rule.Name, Visitors: "Visitors " + ruleConditions(rule, zone)}
		if len(rule.Cities) > 0 {
			row.Warning = a.Places.warning("cities")
		}
		if len(rule.Countries) > 0 {
			row.Warning = cmp.Or(a.Places.warning("countries"), row.Warning)
		}
		conditional, everyone = append(conditional, row), "all other visitors"
	}
	for _, rule := range d.Rules {
		if rule.Weight > 0 {
			weighted = append(weighted, targetRow{URL: rule.URL, Name: rule.Name, Visitors: formatShare(rule.Weight, total) + " of " + everyone})
		}
	}
	own := targetRow{URL: d.URL, Name: "the link's URL", Visitors: "All other visitors"}
	if total > 0 {
		own.Visitors = "0%: the split leaves it no visitors"
	}
	return append(append(conditional, weighted...), own)
}

// formatShare never rounds a share to none or to all.
func formatShare(part, total int) string {
	share := math.Round(1000*float64(part)/float64(total)) / 10
	switch {
	case share == 0:
		return "Under 0.1%"
	case share == 100 && part < total:
		return "Over 99.9%"
	}
	return fmt.Sprintf("%g%%", share)
}

// ruleVisitors says whom a rule is for, such as "for visitors in Germany, on iOS".
func ruleVisitors(rule link.Rule, zone *time.Location) string {
	if rule.Weight > 0 {
		return fmt.Sprintf("with a weight of %d", rule.Weight)
	}
	return "for visitors " + clip(ruleConditions(rule, zone))
}

func ruleConditions(rule link.Rule, zone *time.Location) string {
	var conditions []string
	add := func(lead string, values []string, name func(string) string) {
		names := make([]string, len(values))
		for i, value := range values {
			names[i] = name(value)
		}
		if len(names) > 0 {
			conditions = append(conditions, lead+" "+strings.Join(names, " or "))
		}
	}
	add("in", rule.Countries, countryName)
	add("in", rule.Cities, strings.TrimSpace)
	add("from", rule.Networks, strings.TrimSpace)
	add("who prefer", rule.Languages, languageName)
	add("on", rule.Devices, softwareName)
	add("on", rule.Systems, softwareName)
	add("using", rule.Browsers, softwareName)
	if len(rule.Query) > 0 {
		conditions = append(conditions, "with ?"+formatParameters(rule.Query))
	}
	if !rule.After.IsZero() {
		conditions = append(conditions, "from "+zonedTime(rule.After, zone))
	}
	if !rule.Before.IsZero() {
		conditions = append(conditions, "until "+zonedTime(rule.Before, zone))
	}
	return strings.Join(conditions, ", ")
}

// Leads says in one line where the link leads.
func (l linkRow) Leads() string {
	var split []string
	for _, rule := range l.Rules {
		if rule.Weight > 0 {
			split = append(split, formatShare(rule.Weight, l.TotalWeight())+" "+bareURL(rule.URL))
		}
	}
	if split == nil {
		return bareURL(l.URL)
	}
	return clip(strings.Join(split, ", "))
}

// Visitors says whom a rule is for.
func (p *page) Visitors(rule link.Rule) string { return ruleVisitors(rule, p.r.zone()) }
