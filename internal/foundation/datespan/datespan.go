// Package datespan reads the ends of a span of time, as people give them in a filter.
package datespan

import (
	"time"

	"github.com/shorthop/shorthop/internal/foundation/fault"
)

// Start reads an RFC 3339 time, or a date, which starts in zone. It returns the zero time for no text.
func Start(field, text string, zone *time.Location) (time.Time, error) {
	return bound(field, text, zone, 0)
}

// End is [Start] for the first moment after a span. The day of a date is in the span.
func End(field, text string, zone *time.Location) (time.Time, error) {
	return bound(field, text, zone, 1)
}

// Parse reads an RFC 3339 time, or a date, which it returns as its midnight in UTC.
func Parse(field, text string) (t time.Time, isDate bool, err error) {
	if t, err = time.Parse(time.DateOnly, text); err == nil {
		return t, true, nil
	}
	if t, err = time.Parse(time.RFC3339, text); err != nil {
		return t, false, malformed(field)
	}
	return t, false, nil
}

func bound(field, text string, zone *time.Location, daysLater int) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	t, isDate, err := Parse(field, text)
	if isDate {
		t = startOfDay(t.AddDate(0, 0, daysLater), zone)
	}
	if err == nil && t.Unix() < 1 {
		err = malformed(field)
	}
	return t, err
}

func startOfDay(date time.Time, zone *time.Location) time.Time {
	t := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, zone)
	if t.Day() != date.Day() { // the clocks skip this midnight, so the day starts when they change
		_, t = t.ZoneBounds()
	}
	return t
}

func malformed(field string) error {
	return fault.Field(field, "Give %q as a date such as 2030-01-31, or a time such as 2030-01-31T09:00:00Z. In a URL, write \"+\" as %%2B.", field)
}
