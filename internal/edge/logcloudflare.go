package edge

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"
)

// cloudflareFields are those of Logpush's dataset http_requests without which clicks would be
// miscounted. RayID keeps two logs from having the same first line. ClientRequestURI is
// not among them, since its query can hold an API key or a YOURLS signature.
var cloudflareFields = []string{
	"RayID", "EdgeStartTimestamp", "ClientRequestMethod", "ClientRequestHost", "ClientRequestPath", "ClientRequestUserAgent",
	"EdgeResponseStatus", "CacheCacheStatus", "CacheTieredFill", "OriginResponseStatus",
}

func (o object) cloudflareEntry() (entry, error) {
	var missing []string
	for _, name := range cloudflareFields {
		if !o.has(name) {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		return entry{}, fmt.Errorf("it lacks %s; add that to the fields of the Logpush job", strings.Join(missing, ", "))
	}
	var headers object
	_ = json.Unmarshal(o["RequestHeaders"], &headers) // only there with the zone's custom fields

	at, err := parseTime(o.text("EdgeStartTimestamp"))
	client, _ := netip.ParseAddr(o.text("ClientIP"))
	return entry{
		at: at, client: client, host: o.text("ClientRequestHost"), path: o.text("ClientRequestPath"),
		referrer: o.text("ClientRequestReferer"), agent: o.text("ClientRequestUserAgent"), country: o.text("ClientCountry"),
		prefetch:   isPrefetch(headers.text("sec-purpose") + headers.text("purpose") + headers.text("x-moz") + headers.text("x-purpose")),
		redirected: o.fromCloudflaresCache() && isRedirect(o.text("ClientRequestMethod"), o.text("EdgeResponseStatus")),
	}, err
}

// fromCloudflaresCache is false for "unknown", which is the status of Cloudflare's own redirects, such as the one to HTTPS.
func (o object) fromCloudflaresCache() bool {
	originSilent := o.text("OriginResponseStatus") == "0"
	switch strings.ToLower(o.text("CacheCacheStatus")) {
	case "hit", "stream_hit", "stale":
		return true
	case "updating": // the visit that set off the refresh reached the origin
		return originSilent
	case "miss", "expired": // in this data centre, but an upper tier may have had it
		return originSilent && o.text("CacheTieredFill") == "true"
	}
	return false
}
