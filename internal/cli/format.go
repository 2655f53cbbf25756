package cli

import (
	"strconv"
	"time"
)

const minuteLayout = "2006-01-02 15:04"

// clip cuts text to at most width characters.
func clip(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}

// formatTime returns t in the local zone, or "" for no time.
func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(minuteLayout + " MST")
}

// formatCount returns n, or a question mark when the server could not count.
func formatCount(n *int64) string {
	if n == nil {
		return "?"
	}
	return strconv.FormatInt(*n, 10)
}

// when returns text if the condition holds, and otherwise "".
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// plural returns a count with its noun, such as "2 links".
func plural[N int | int64](n N, noun string) string {
	return strconv.FormatInt(int64(n), 10) + " " + noun + when(n != 1, "s")
}
