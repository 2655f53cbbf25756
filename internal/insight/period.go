package insight

import (
	"cmp"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/datespan"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/stats"
)

// The lengths of a period, in days.
const (
	DefaultDays    = 30
	MaxDays        = 1100
	MaxHourlyDays  = 93
	MaxMonthlyDays = 7400
)

// AllTime is the From of a [Period] that starts with the first interval that has a visit.
const AllTime = "start"

// Since 1980 every zone has been a whole number of quarter hours from UTC.
const firstYear, lastYear = 1980, 2200

// Period is a span of time as a user asks for it. All of it is optional.
type Period struct {
	From     string // a date, an RFC 3339 time or AllTime; DefaultDays before the end if empty
	To       string // a date, which is included, or a time, which is not; now if empty
	Interval string // "day", the default, "hour" or "month"
	Zone     string // an IANA name; UTC if empty
}

// Range checks the period, and widens it to whole hours, days or months in its zone.
func (p Period) Range(now time.Time) (stats.Range, error) {
	interval := cmp.Or(stats.Interval(p.Interval), stats.Daily)
	if interval != stats.Daily && interval != stats.Hourly && interval != stats.Monthly {
		return stats.Range{}, fault.Field("interval", "The interval must be \"hour\", \"day\" or \"month\".")
	}
	zone, err := time.LoadLocation(p.Zone)
	if err != nil || zone == time.Local {
		return stats.Range{}, fault.Field("tz", "The time zone is unknown. Give an IANA name such as Asia/Kolkata or UTC.")
	}

	to := now.In(zone).Add(time.Nanosecond)
	if p.To != "" {
		if to, err = parseBound("to", p.To, zone, stats.Daily.Next); err != nil {
			return stats.Range{}, err
		}
	}
	last := to.Add(-time.Nanosecond)
	if p.From == AllTime {
		return stats.Range{From: earliestVisit(last, now), To: interval.Next(last), Interval: interval, FromFirstVisit: true}, nil
	}
	from := stats.Daily.Start(noon(last, zone).AddDate(0, 0, 1-DefaultDays))
	if p.From != "" {
		if from, err = parseBound("from", p.From, zone, stats.Daily.Start); err != nil {
			return stats.Range{}, err
		}
	}
	if from.After(last) {
		return stats.Range{}, fault.Field("from", "The period ends before it starts. Give a \"from\" that is before \"to\", which is now unless given.")
	}
	span := stats.Range{From: interval.Start(from), To: interval.Next(last), Interval: interval}
	return span, checkLength(span)
}

// earliestVisit returns how far back all time goes. If the period ends in the future it counts
// from now, since a far end would otherwise put the start after every visit.
func earliestVisit(last, now time.Time) time.Time {
	const years = MaxMonthlyDays / 366
	if now.Before(last) {
		last = now.In(last.Location())
	}
	return stats.Monthly.Next(last.AddDate(-years, 0, 0))
}

// parseBound reads a time, or a date, for which edge picks the start or the end of the day.
func parseBound(field, text string, zone *time.Location, edge func(time.Time) time.Time) (time.Time, error) {
	t, isDate, err := datespan.Parse(field, text)
	switch {
	case err != nil:
		return t, err
	case t.Year() < firstYear || t.Year() > lastYear:
		return t, fault.Field(field, "The year of %q must be from %d to %d.", field, firstYear, lastYear)
	case isDate:
		return edge(noon(t, zone)), nil
	}
	return t.In(zone), nil
}

// noon stands for a date because, unlike its midnight, it is there exactly once.
func noon(date time.Time, zone *time.Location) time.Time {
	return time.Date(date.Year(), date.Month(), date.Day(), 12, 0, 0, 0, zone)
}

func checkLength(span stats.Range) error {
	const day = 24 * time.Hour
	days := span.To.Sub(span.From).Round(day) / day // rounding absorbs changes of the clock
	switch {
	case days > MaxMonthlyDays:
		return fault.Field("from", "A period can be at most %d days long, or %d by the month. Ask for a longer one in parts.", MaxDays, MaxMonthlyDays)
	case days > MaxDays && span.Interval != stats.Monthly:
		return fault.Field("from", "A period can be at most %d days long, unless its interval is \"month\".", MaxDays)
	case days > MaxHourlyDays && span.Interval == stats.Hourly:
		return fault.Field("interval", "A period by the hour can be at most %d days long. Shorten it, or ask by the day.", MaxHourlyDays)
	}
	return nil
}
