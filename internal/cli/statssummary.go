package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/click"
)

// summary returns the totals, and then whatever a reader must know to take the figures rightly.
func (c *statsCommand) summary(stats client.Stats) []string {
	lines := []string{fmt.Sprintf("%s, %s and %s %s (%s)", plural(stats.Clicks, "click"),
		plural(stats.DailyVisitors, "daily visitor"), plural(stats.Bots, "bot"), span(stats.From, stats.To), cmp.Or(c.TZ, "UTC"))}
	if filters := describeFilter(c.Filter); filters != "" {
		lines = append(lines, "Only "+filters+".")
	}
	if before := stats.Previous; before != nil {
		lines = append(lines, fmt.Sprintf("%s %s %s.", trend(stats.Clicks, before.Clicks), plural(before.Clicks, "click"), span(before.From, before.To)))
	} else if c.Compare {
		lines = append(lines, "There are no complete figures of a period before to compare with.")
	}
	if undated := stats.UndatedClicks; undated != nil && *undated > 0 {
		lines = append(lines, fmt.Sprintf("Also %s without a date, in none of these figures.", plural(*undated, "imported click")))
	}
	if !stats.FilteredSince.IsZero() {
		lines = append(lines, fmt.Sprintf("Incomplete: a filter needs single clicks, and those before %s are gone.", stats.FilteredSince.Format(minuteLayout)))
	}
	if stats.Estimated {
		lines = append(lines, "Estimated: visitors and breakdowns are partly shared out from whole UTC days. Clicks and bots are exact.")
	}
	return lines
}

// span names a period by its first and last days, or by its times if it does not run from midnight to midnight.
func span(from, to time.Time) string {
	last := to.Add(-time.Second)
	if from.Add(-time.Second).Day() == from.Day() || last.Day() == to.Day() {
		return "from " + from.Format(minuteLayout) + " to " + to.Format(minuteLayout)
	}
	return "from " + from.Format(time.DateOnly) + " to " + last.Format(time.DateOnly)
}

// trend starts a sentence that ends with the clicks before.
func trend(now, before int64) string {
	percent := 100 * float64(now-before) / float64(before)
	switch {
	case now == before:
		return "Level with"
	case before == 0:
		return "Up on"
	case now > before:
		return fmt.Sprintf("Up %.1f%% on", percent)
	}
	return fmt.Sprintf("Down %.1f%% on", -percent)
}

func describeFilter(filter client.Dimensions) string {
	var parts []string
	for d := range click.Dimensions {
		if name := fieldNamed[string](filter, d.Name()); name != "" {
			parts = append(parts, fmt.Sprintf("%s %q", d.Name(), name))
		}
	}
	return strings.Join(parts, " and ")
}
