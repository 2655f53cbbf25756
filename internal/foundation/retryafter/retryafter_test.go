package retryafter_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/retryafter"
)

func TestAWaitIsInSecondsOrUntilADate(t *testing.T) {
	now := time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		value string
		wait  time.Duration
		ok    bool
	}{
		{"120", 2 * time.Minute, true},
		{"0", 0, true},
		{"Fri, 20 Mar 2026 12:00:30 GMT", 30 * time.Second, true},
		{"Fri, 20 Mar 2026 11:00:00 GMT", 0, true},
		{"", 0, false},
		{"-5", 0, false},
		{"soon", 0, false},
		{"99999999999999", 0, false},
	} {
		if wait, ok := retryafter.Read(http.Header{"Retry-After": {c.value}}, now); wait != c.wait || ok != c.ok {
			t.Errorf("%q gives %v, %t; want %v, %t", c.value, wait, ok, c.wait, c.ok)
		}
	}
}
