package click_test

import (
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/click/clicktest"
	"github.com/shorthop/shorthop/internal/stats/statstest"
	"github.com/shorthop/shorthop/internal/testenv"
)

// clickFrom records one visit, and returns its click and its batch.
func clickFrom(t *testing.T, cfg click.RecorderConfig, addr string, change ...func(*click.Visit)) (click.Click, click.Batch) {
	t.Helper()
	var s sink
	cfg.Sink = &s
	r, v := newRecorder(t, cfg), visit()
	v.Addr = netip.MustParseAddr(addr)
	for _, apply := range change {
		apply(&v)
	}
	r.Record(v)
	statstest.Run(t, r.Run)()
	s.want(t, 1)
	return s.clicks()[0], s.batches[0]
}

func TestCitiesAreRecordedOnlyOnRequest(t *testing.T) {
	cfg := click.RecorderConfig{Locator: openLocator(t, clicktest.CityDatabase(t))}
	if c, batch := clickFrom(t, cfg, "81.2.69.142"); c.Country != "GB" || c.City != "" || batch.HasNamedDimensions() {
		t.Errorf("unasked, got %+v", c)
	}
	check(t, cfg.Locator.RecordCities())
	for _, c := range []struct{ addr, header, want string }{
		{"81.2.69.142", "", "London, England, GB"},
		{"::ffff:216.160.83.56", "us", "Milton, Washington, US"},
		{"89.160.20.112", "", "Linköping, Östergötland County, SE"},
		{"81.2.69.142", "FR", ""},
		{"2001:218::", "", ""},
		{"127.0.0.1", "", ""},
	} {
		if got, _ := clickFrom(t, cfg, c.addr, func(v *click.Visit) { v.Country = []byte(c.header) }); got.City != c.want {
			t.Errorf("%s with the header %q is in %q, want %q", c.addr, c.header, got.City, c.want)
		}
	}
}

func TestARuleLearnsTheCityThoughNoneIsRecorded(t *testing.T) {
	l, addr := openLocator(t, clicktest.CityDatabase(t)), netip.MustParseAddr("81.2.69.142")
	if got, elsewhere := l.City(addr, "GB"), l.City(addr, "FR"); got != "London, England, GB" || elsewhere != "" {
		t.Errorf("got %q, and %q against the CDN's country", got, elsewhere)
	}
}

func TestCitiesAreReadFromAFlatDatabase(t *testing.T) {
	path := filepath.Join(t.TempDir(), "flat.mmdb")
	check(t, os.WriteFile(path, flatDatabase("city", "Pokhara", "region", "Pokhara"), 0o600))
	l := openLocator(t, path)
	check(t, l.RecordCities())
	if c, _ := clickFrom(t, click.RecorderConfig{Locator: l}, "10.0.0.1"); c.City != "Pokhara, NP" {
		t.Errorf("got %q", c.City)
	}
}

func TestCitiesNeedADatabaseThatHasThem(t *testing.T) {
	for _, path := range []string{"", testenv.SharedFile(t, "GeoLite2-Country-Test.mmdb")} {
		if err := openLocator(t, path).RecordCities(); err == nil || !strings.Contains(err.Error(), "--geoip-db") {
			t.Errorf("%q: got %v", path, err)
		}
	}
}

func TestOnlyAScanHasASource(t *testing.T) {
	if c, batch := clickFrom(t, click.RecorderConfig{}, "192.0.2.1"); c.Source != "" || batch.HasNamedDimensions() {
		t.Errorf("version 1.0 could not read the batch of %+v", c)
	}
	if c, _ := clickFrom(t, click.RecorderConfig{}, "192.0.2.1", func(v *click.Visit) { v.Scanned = true }); c.Source != "qr" {
		t.Errorf("got %+v", c)
	}
}
