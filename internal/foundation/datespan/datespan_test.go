package datespan_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/shorthop/shorthop/internal/foundation/datespan"
)

func TestADateCoversItsDayWhenTheClocksSkipMidnight(t *testing.T) {
	for _, c := range []struct{ zone, date, start, end string }{
		{"America/Santiago", "2024-09-07", "2024-09-07T00:00:00-04:00", "2024-09-08T01:00:00-03:00"},
		{"America/Santiago", "2024-09-08", "2024-09-08T01:00:00-03:00", "2024-09-09T00:00:00-03:00"},
		{"Asia/Beirut", "2024-03-31", "2024-03-31T01:00:00+03:00", "2024-04-01T00:00:00+03:00"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		start, startErr := datespan.Start("from", c.date, zone)
		end, endErr := datespan.End("to", c.date, zone)
		if startErr != nil || endErr != nil || start.Format(time.RFC3339) != c.start || end.Format(time.RFC3339) != c.end {
			t.Errorf("%s in %s is from %v (%v) to %v (%v)", c.date, c.zone, start, startErr, end, endErr)
		}
	}
}
