// Package retryafter reads the Retry-After header of another server's answer.
package retryafter

import (
	"net/http"
	"strconv"
	"time"
)

// Read returns the wait that header asks for, in seconds or until a date, and whether it asks for one.
func Read(header http.Header, now time.Time) (wait time.Duration, ok bool) {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(at.Sub(now), 0), true
	}
	return 0, false
}
