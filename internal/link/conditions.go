package link

import (
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/shorthop/shorthop/internal/foundation/cidr"
	"github.com/shorthop/shorthop/internal/foundation/fault"
)

// This file checks the values of a rule's conditions, and gives them their stored form. Route matches visitors against them.

const (
	maxCityBytes      = 200
	maxParameterBytes = 255

	// maxConditionBytes bounds a link's cities, networks and parameters together, so that the largest link fits an item of DynamoDB.
	maxConditionBytes = 8192
)

// What a rule can ask for.
var (
	Systems  = []string{"android", "chromeos", "ios", "linux", "macos", "windows"}
	Devices  = []string{"desktop", "mobile", "tablet", "tv"}
	Browsers = []string{
		"android browser", "android webview", "chrome", "duckduckgo", "edge", "facebook", "firefox", "google app", "instagram", "internet explorer",
		"linkedin", "opera", "safari", "samsung internet", "snapchat", "tiktok", "uc browser", "vivaldi", "wechat", "yandex",
	}
)

// A listCondition is a condition of a rule that holds if the visitor has any of its values.
type listCondition struct {
	name   string
	values *[]string
	parse  func(string) (string, bool)
	want   string // what parse takes
}

var (
	anySystem  = "one of " + strings.Join(Systems, ", ")
	anyDevice  = "one of " + strings.Join(Devices, ", ")
	anyBrowser = "one of " + strings.Join(Browsers, ", ")
)

func (r *Rule) listConditions() []listCondition {
	return []listCondition{
		{"countries", &r.Countries, parseCountry, "a two-letter country code, such as GB"},
		{"languages", &r.Languages, parseLanguage, "a language tag, such as de or pt-BR"},
		{"systems", &r.Systems, oneOf(Systems), anySystem},
		{"devices", &r.Devices, oneOf(Devices), anyDevice},
		{"browsers", &r.Browsers, oneOf(Browsers), anyBrowser},
		{"cities", &r.Cities, parseCity, `a city, such as "Paris" or "Paris, Texas, US"`},
		{"networks", &r.Networks, normalizeNetwork, "an address or a network, such as 192.0.2.0/24"},
	}
}

func (l listCondition) normalize() ([]string, error) {
	if len(*l.values) > maxRuleValues {
		return nil, errTooManyValues(l.name)
	}
	var values []string
	for _, text := range *l.values {
		value, ok := l.parse(strings.TrimSpace(text))
		if !ok {
			return nil, fault.Field(l.name, "%.40q is not %s.", text, l.want)
		}
		if !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values, nil
}

func errTooManyValues(condition string) error {
	return fault.Field(condition, "A condition can list at most %d values.", maxRuleValues)
}

// parseCountry also reads UK, which people write for GB.
func parseCountry(text string) (string, bool) {
	region, err := language.ParseRegion(text)
	region = region.Canonicalize()
	return region.String(), err == nil && len(text) == 2 && region.IsCountry()
}

// parseLanguage gives a tag the form that a visitor's gets, in which iw is he and tl is fil.
func parseLanguage(text string) (string, bool) {
	const longestTag = 35 // by RFC 5646
	tag, err := language.Parse(text)
	return strings.ToLower(tag.String()), err == nil && len(text) <= longestTag && !tag.IsRoot()
}

func oneOf(known []string) func(string) (string, bool) {
	return func(text string) (string, bool) {
		value := strings.ToLower(text)
		return value, slices.Contains(known, value)
	}
}

// parseCity takes a name, which its region and its country can follow, as in "Paris, Texas, US".
func parseCity(text string) (string, bool) {
	city, err := normalizeText("cities", text, maxCityBytes)
	parts := strings.Split(city, ",")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	return strings.Join(parts, ", "), err == nil && !slices.Contains(parts, "") && !strings.Contains(city, ";")
}

// normalizeNetwork returns a network, or a single address, as a rule stores it.
func normalizeNetwork(text string) (string, bool) {
	network, err := cidr.ParseNetwork(text)
	return network.Masked().String(), err == nil && !network.Addr().Is4In6()
}

func normalizeParameters(typed []Parameter) (parameters []Parameter, err error) {
	if len(typed) > maxRuleValues {
		return nil, errTooManyValues("query")
	}
	for _, p := range typed {
		if p.Name, err = normalizeText("name", p.Name, maxParameterBytes); err == nil {
			p.Value, err = normalizeText("value", p.Value, maxParameterBytes)
		}
		switch {
		case err != nil:
			return nil, fault.From(err).In("query")
		case p.Name == "":
			return nil, fault.Field("query", "A query parameter needs a name.")
		case !slices.Contains(parameters, p):
			parameters = append(parameters, p)
		}
	}
	return parameters, nil
}

func (r *Rule) normalizePeriod() error {
	r.After, r.Before = storedTime(r.After), storedTime(r.Before)
	switch {
	case r.After.Year() > lastYear:
		return fault.Field("after", "The time must be before the year %d.", lastYear+1)
	case r.Before.Year() > lastYear:
		return fault.Field("before", "The time must be before the year %d.", lastYear+1)
	case !r.Before.IsZero() && !r.After.Before(r.Before):
		return fault.Field("before", "Its period ends before it starts.")
	}
	return nil
}

func (r *Rule) conditionBytes() (size int) {
	for _, text := range slices.Concat(r.Cities, r.Networks) {
		size += len(text) + 1
	}
	for _, p := range r.Query {
		size += len(p.Name) + len(p.Value) + 1
	}
	return size
}
