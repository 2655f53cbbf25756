package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// moment is a time on the command line: RFC 3339, a local date with or without a time
// of day, or a span from now such as 90m, 7d or -24h.
type moment struct{ time.Time }

func (m *moment) UnmarshalText(text []byte) (err error) {
	m.Time, err = parseMoment(string(text), time.Now())
	return err
}

// time returns nil for a flag that was not given.
func (m *moment) time() *time.Time {
	if m == nil {
		return nil
	}
	return &m.Time
}

// parseMoment reads a [moment]. Dates are in now's zone.
func parseMoment(text string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04"} {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return t, nil
		}
	}
	if number, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseInt(number, 10, 20); err == nil {
			return now.AddDate(0, 0, int(days)), nil
		}
	}
	if span, err := time.ParseDuration(text); err == nil {
		return now.Add(span), nil
	}
	return time.Time{}, fmt.Errorf("%q is not a time: write it like 2030-01-31, \"2030-01-31 18:00\", 2030-01-31T18:00:00Z, or 7d or 90m from now", text)
}
