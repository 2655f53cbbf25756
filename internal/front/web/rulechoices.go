package web

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"github.com/shorthop/shorthop/internal/link"
)

// Places says what the server is set up to know of where a visitor is.
type Places struct{ Countries, Cities bool }

// warning returns why a condition cannot hold on this server, or "".
func (p Places) warning(condition string) string {
	switch {
	case condition == "countries" && !p.Countries:
		return "This server knows no countries, so this rule matches nobody. It needs --geoip-db, or --country-header behind a CDN."
	case condition == "cities" && !p.Cities:
		return "This server knows no cities, so this rule matches nobody. It needs --geoip-db with a database of cities."
	}
	return ""
}

// Choices returns what the editor offers for each condition that has a known set of values.
func (linkForm) Choices() map[string][]choice { return ruleChoices() }

var ruleChoices = sync.OnceValue(func() map[string][]choice {
	countries, languages := []string{}, []string{"fil", "en-gb", "en-us", "es-mx", "fr-ca", "pt-br", "pt-pt", "zh-cn", "zh-tw"}
	for i := range 26 * 26 {
		code := string([]byte{'a' + byte(i/26), 'a' + byte(i%26)})
		if region, err := language.ParseRegion(code); err == nil && region.IsCountry() && region.Canonicalize() == region {
			countries = append(countries, region.String())
		}
		if tag, err := language.Parse(code); err == nil && tag.String() == code {
			languages = append(languages, code)
		}
	}
	named := func(values []string, name func(string) string) (choices []choice) {
		for _, value := range values {
			if label := name(value); label != value {
				choices = append(choices, choice{value, label})
			}
		}
		return sortChoices(choices)
	}
	return map[string][]choice{
		"countries": named(countries, countryName), "languages": named(languages, languageName),
		"devices": named(link.Devices, softwareName), "systems": named(link.Systems, softwareName), "browsers": named(link.Browsers, softwareName),
	}
})

// languageName returns the English name for a language's tag, and any other text as it is.
func languageName(text string) string {
	tag, err := language.Parse(text)
	if err != nil {
		return text
	}
	base, _ := tag.Base()
	name := display.English.Languages().Name(base)
	if _, variety, found := strings.Cut(text, "-"); found && name != "" {
		name += " (" + countryName(strings.ToUpper(variety)) + ")"
	}
	return cmp.Or(name, text)
}

// oddlyCased are the names of devices, systems and browsers that do not just start with a capital.
var oddlyCased = []string{
	"TV", "ChromeOS", "iOS", "macOS", "Android Browser", "Android WebView", "DuckDuckGo", "Internet Explorer",
	"LinkedIn", "Samsung Internet", "TikTok", "UC Browser", "WeChat",
}

// softwareName returns a value of a rule as its maker writes it.
func softwareName(value string) string {
	if i := slices.IndexFunc(oddlyCased, func(name string) bool { return strings.EqualFold(name, value) }); i >= 0 {
		return oddlyCased[i]
	}
	return label(value)
}
