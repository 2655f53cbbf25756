package web

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/shorthop/shorthop/internal/foundation/weburl"
)

// maxShownRunes is more than a line holds. It keeps a page of very long targets small.
const maxShownRunes = 200

const (
	dateLayout = "2 Jan 2006"
	timeLayout = dateLayout + ", 15:04"
)

// zonedTime returns t to the minute in a zone, which it names.
func zonedTime(t time.Time, zone *time.Location) string {
	return t.In(zone).Format(timeLayout) + " (" + zone.String() + ")"
}

// formatNumber takes any kind of integer.
func formatNumber(n any) string { return message.NewPrinter(language.English).Sprint(n) }

// plural returns "1 link" or "1,200 links".
func plural(n any, noun string) string {
	count := formatNumber(n)
	if count != "1" {
		noun += "s"
	}
	return count + " " + noun
}

// bareURL returns an address as a list shows it: without its scheme, and cut short if it is very long.
func bareURL(url string) string {
	return clip(strings.TrimPrefix(strings.TrimPrefix(url, "https://"), "http://"))
}

// readableURL is bareURL for a short URL, whose code people know without its escapes.
func readableURL(url string) string { return bareURL(weburl.Unescape(url)) }

func clip(text string) string {
	if runes := []rune(text); len(runes) > maxShownRunes {
		return string(runes[:maxShownRunes]) + "…"
	}
	return text
}

// initial returns the letter that stands for a name or a site. Fetching the site's own
// icon would tell it who is looking.
func initial(text string) string {
	for _, r := range strings.TrimPrefix(bareURL(text), "www.") {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return string(r)
		}
	}
	return ""
}

// capitalize takes any kind of string whose first letter is ASCII.
func capitalize(word any) string {
	text := fmt.Sprint(word)
	return strings.ToUpper(text[:min(len(text), 1)]) + text[min(len(text), 1):]
}
