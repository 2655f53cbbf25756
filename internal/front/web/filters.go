package web

import (
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/stats"
)

// filterParams are named as their dimensions, as in the API.
var filterParams = func() (names []string) {
	for d := range click.Dimensions {
		names = append(names, d.Name())
	}
	return names
}()

func (at statsAddress) filter() (filter stats.Filter) {
	for d := range click.Dimensions {
		filter[d] = at.Get(d.Name())
	}
	return filter
}

// withFilter sets a filter, or removes it if name is empty. It closes a breakdown
// that is open in full, since the others are now the ones to look at.
func (at statsAddress) withFilter(d click.Dimension, name string) statsAddress {
	return at.without(fullParam).with(d.Name(), name)
}

// Unfiltered returns the same page without any filter.
func (at statsAddress) Unfiltered() string { return at.without(filterParams...).String() }

// chip is a filter that is in force.
type chip struct {
	Dimension, Value string
	Remove           string // the page without it
}

// Chips returns the filters.
func (at statsAddress) Chips() []chip {
	var chips []chip
	for d := range click.Dimensions {
		if name := at.Get(d.Name()); name != "" {
			chips = append(chips, chip{dimensionLabel(d), clip(valueLabel(d, name)), at.withFilter(d, "").String()})
		}
	}
	return chips
}

// dimensionLabel returns what the app calls a dimension. Everywhere else in it, a variant is a rule.
func dimensionLabel(d click.Dimension) string {
	if d == click.Variant {
		return "Rule"
	}
	return capitalize(d.Name())
}

func breakdownLabel(d click.Dimension) string {
	if d == click.Variant {
		return "Rules"
	}
	return capitalize(d.Plural())
}

// valueLabel returns what the app calls a name in a breakdown.
func valueLabel(d click.Dimension, name string) string {
	switch {
	case d == click.Country:
		return countryName(name)
	case d == click.Source && name == click.SourceQR:
		return "QR code"
	case d == click.Source && name == d.Blank():
		return "Link"
	}
	return name
}

// countryName returns the English name for a country's code, and any other text as it is.
func countryName(code string) string {
	if region, err := language.ParseRegion(code); err == nil && region.String() == code {
		if name := display.English.Regions().Name(region); name != "" {
			return name
		}
	}
	return code
}
