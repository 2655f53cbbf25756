package edge

import (
	"encoding/json"
	"maps"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"
)

type fields = map[string]any

var (
	cloudflareHit = fields{
		"RayID": "8f1", "EdgeStartTimestamp": "2026-03-04T05:06:07Z", "ClientRequestMethod": "GET", "ClientRequestHost": "sho.example",
		"ClientRequestPath": "/Men%C3%BC", "ClientRequestUserAgent": "agent", "EdgeResponseStatus": 302, "CacheCacheStatus": "hit",
		"CacheTieredFill": false, "OriginResponseStatus": 0, "ClientIP": "2001:db8::7", "ClientCountry": "de", "ClientRequestReferer": "",
	}
	fastlyHit = fields{
		"time": "1772600767", "id": "cache-fra1 7", "client": "2001:db8::7", "country": "de", "method": "GET", "host": "sho.example",
		"path": "/Men%C3%BC", "status": "302", "fastly_state": "HIT", "referrer": "(null)", "agent": "agent", "purpose": "   ",
	}
)

// line returns base with some changes. A nil removes the field.
func line(base, changes fields) string {
	all := maps.Clone(base)
	maps.Copy(all, changes)
	maps.DeleteFunc(all, func(_ string, v any) bool { return v == nil })
	text, _ := json.Marshal(all)
	return string(text)
}

func TestEachWayToLogAHitGivesTheSameEntry(t *testing.T) {
	at := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	want := entry{at: at, client: netip.MustParseAddr("2001:db8::7"), host: "sho.example", path: "/Men%C3%BC", agent: "agent", country: "de", redirected: true}
	for _, text := range []string{
		line(cloudflareHit, nil),
		line(cloudflareHit, fields{"EdgeStartTimestamp": at.Unix()}),
		line(cloudflareHit, fields{"EdgeStartTimestamp": at.UnixNano()}),
		line(cloudflareHit, fields{"EdgeStartTimestamp": "2026-03-04T05:06:07.000Z", "RequestHeaders": fields{}}),
		line(cloudflareHit, fields{"EdgeStartTimestamp": "2026-03-04 05:06:07Z", "EdgeResponseStatus": json.Number("302.0")}),
		line(fastlyHit, nil),
		"<134>2026-03-04T05:06:07Z cache-fra1 shorthop[62959]: " + line(fastlyHit, nil),
	} {
		got, err := parseJSON(text)
		if got.at = got.at.UTC(); err != nil || got != want {
			t.Errorf("%s\ngave %+v, %v", text, got, err)
		}
	}
}

func TestOnlyARedirectThatTheOriginDidNotSeeCounts(t *testing.T) {
	cloudflare := func(status string, tiered bool, origin int) string {
		return line(cloudflareHit, fields{"CacheCacheStatus": status, "CacheTieredFill": tiered, "OriginResponseStatus": origin})
	}
	fastly := func(state string) string { return line(fastlyHit, fields{"fastly_state": state}) }
	for want, lines := range map[bool][]string{
		true: {
			cloudflare("hit", true, 302), cloudflare("stale", false, 0), cloudflare("updating", false, 0),
			cloudflare("miss", true, 0), cloudflare("expired", true, 0),
			fastly("HIT-CLUSTER"), fastly("HIT-CLUSTER-WAIT"), fastly("HIT-STALE"),
		},
		false: {
			cloudflare("miss", false, 302), cloudflare("miss", true, 302), cloudflare("miss", false, 0), cloudflare("expired", true, 302),
			cloudflare("updating", false, 302), cloudflare("revalidated", false, 304), cloudflare("bypass", false, 302),
			cloudflare("dynamic", false, 302), cloudflare("unknown", false, 0),
			line(cloudflareHit, fields{"ClientRequestMethod": "HEAD"}), line(cloudflareHit, fields{"EdgeResponseStatus": 200}),
			fastly("MISS"), fastly("MISS-CLUSTER"), fastly("PASS"), fastly("HITPASS"), fastly("HIT-SYNTH"), fastly("HIT-REFRESH"), fastly("ERROR"),
			line(fastlyHit, fields{"method": "HEAD"}), line(fastlyHit, fields{"status": "410"}),
		},
	} {
		for _, text := range lines {
			if got, err := parseJSON(text); err != nil || got.redirected != want {
				t.Errorf("%s\ncounts: %t, %v", text, got.redirected, err)
			}
		}
	}
}

func TestAPrefetchIsToldFromAClick(t *testing.T) {
	for _, text := range []string{
		line(cloudflareHit, fields{"RequestHeaders": fields{"sec-purpose": "prefetch;prerender"}}),
		line(fastlyHit, fields{"purpose": "   preview"}),
	} {
		if got, err := parseJSON(text); err != nil || !got.prefetch {
			t.Errorf("%s\ngave %+v, %v", text, got, err)
		}
	}
}

func TestALineThatCannotBeCountedSaysWhy(t *testing.T) {
	for text, cause := range map[string]string{
		line(cloudflareHit, fields{"CacheCacheStatus": nil, "RayID": nil}): "lacks RayID, CacheCacheStatus",
		line(cloudflareHit, fields{"EdgeStartTimestamp": "04/03/2026"}):    `"04/03/2026"`,
		line(fastlyHit, fields{"fastly_state": nil}):                       "deploy/fastly/edge-log.format",
		`"8f1",1772600767,"GET"`:                                           "NDJSON",
		"null":                                                             "NDJSON",
	} {
		if _, err := parseJSON(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s\ngave %v, want %q", text, err, cause)
		}
	}
}

func TestTheLogpushJobHasTheNeededFieldsAndNoQuery(t *testing.T) {
	text, err := os.ReadFile("../../deploy/cloudflare/logpush-job.json")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range cloudflareFields {
		if !strings.Contains(string(text), `"`+name+`"`) {
			t.Errorf("the job lacks %s", name)
		}
	}
	if strings.Contains(string(text), "ClientRequestURI") {
		t.Error("the job logs queries, which can hold keys")
	}
}
