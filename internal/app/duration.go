package app

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Duration is a setting such as 90s, 720h or 30d. Both 0 and "never" turn off what it times.
type Duration time.Duration

// UnmarshalText reads a duration that is not negative.
func (d *Duration) UnmarshalText(text []byte) error {
	const day = 24 * time.Hour
	value, err := time.ParseDuration(string(text))
	if number, inDays := strings.CutSuffix(string(text), "d"); inDays {
		days, parseErr := strconv.ParseUint(number, 10, 16)
		value, err = time.Duration(days)*day, parseErr
	} else if string(text) == "never" {
		value, err = 0, nil
	}
	if err != nil || value < 0 {
		return fmt.Errorf("%q is not a duration: write one such as 90s, 12h or 30d (up to %dd), or never", text, math.MaxUint16)
	}
	*d = Duration(value)
	return nil
}

// Retention is how long data is kept. It refuses 0, which could be taken for "at once" or for "never".
type Retention Duration

// UnmarshalText reads a positive duration, or "never" as 0.
func (r *Retention) UnmarshalText(text []byte) error {
	err := (*Duration)(r).UnmarshalText(text)
	if err == nil && *r == 0 && string(text) != "never" {
		return fmt.Errorf("%q is unclear: write never to keep the data for good, or a short time such as 1m", text)
	}
	return err
}
