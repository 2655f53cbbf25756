package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/testenv"
)

// vendor is how a hosted CDN's documentation says that it tags, purges and logs.
type vendor struct {
	tagHeader, purgePath string
	// purged returns the tags that a request to the API names, or none if it is not authorised.
	purged func(r *http.Request) []string
	// logged returns the lines for a request. hits has an element for each tier that it came to.
	logged func(t *testing.T, r *http.Request, id, status int, hits []bool) []string
}

var vendors = map[string]vendor{
	"Cloudflare": {"Cache-Tag", "/client/v4/zones/ZONE/purge_cache", func(r *http.Request) []string {
		var body struct{ Tags []string }
		if r.Header.Get("Authorization") != "Bearer token" || json.NewDecoder(r.Body).Decode(&body) != nil {
			return nil
		}
		return body.Tags
	}, logpushLines},
	"Fastly": {"Surrogate-Key", "/service/ID/purge", func(r *http.Request) []string {
		if r.Header.Get("Fastly-Key") != "token" {
			return nil
		}
		return strings.Fields(r.Header.Get("Surrogate-Key"))
	}, fastlyLines},
}

// logpushLines writes one line for all tiers, with the fields that the job in deploy/ asks for.
func logpushLines(t *testing.T, r *http.Request, id, status int, hits []bool) []string {
	known := map[string]any{
		"RayID": fmt.Sprint(id), "EdgeStartTimestamp": time.Now().UTC().Format(time.RFC3339), "ClientRequestMethod": r.Method,
		"ClientRequestHost": r.Host, "ClientRequestPath": r.URL.EscapedPath(), "ClientRequestUserAgent": r.UserAgent(), "EdgeResponseStatus": status,
		"CacheCacheStatus": map[bool]string{true: "hit", false: "miss"}[hits[0]], "CacheTieredFill": len(hits) > 1,
		"OriginResponseStatus": map[bool]int{false: status}[slices.Contains(hits, true)],
		"ClientIP":             "203.0.113.7", "ClientCountry": "de", "ClientRequestReferer": r.Referer(), "RequestHeaders": struct{}{},
	}
	var job struct {
		Options struct {
			Fields []string `json:"field_names"`
		} `json:"output_options"`
	}
	must(t, json.Unmarshal([]byte(readText(t, "../deploy/cloudflare/logpush-job.json")), &job))
	maps.DeleteFunc(known, func(name string, _ any) bool { return !slices.Contains(job.Options.Fields, name) })
	line, err := json.Marshal(known)
	must(t, err)
	return []string{string(line) + "\n"}
}

// fastlyLines fills in the format in deploy/, once for the edge and once for the shield.
func fastlyLines(t *testing.T, r *http.Request, id, status int, hits []bool) (lines []string) {
	placeholder := regexp.MustCompile(`%\{(?:json\.escape\()?([\w.-]+)\)?\}V`)
	for tier, hit := range hits {
		variables := map[string]any{
			"time.start.sec": time.Now().Unix(), "server.identity": tier, "req.xid": id, "req.method": r.Method, "req.url.path": r.URL.EscapedPath(),
			"resp.status": status, "fastly_info.state": map[bool]string{true: "HIT-CLUSTER", false: "MISS-CLUSTER"}[hit],
			"req.http.Host": r.Host, "req.http.Fastly-Client-IP": "203.0.113.7",
		}
		lines = append(lines, placeholder.ReplaceAllStringFunc(readText(t, "../deploy/fastly/edge-log.format"), func(match string) string {
			name := placeholder.FindStringSubmatch(match)[1]
			if value, known := variables[name]; known {
				return fmt.Sprint(value)
			}
			return r.Header.Get(strings.TrimPrefix(name, "req.http."))
		}))
	}
	return lines
}

// hostedCDN stands in for a vendor: data centres, one upper tier that they share, and the API.
type hostedCDN struct {
	vendor
	t *testing.T

	mu     sync.Mutex
	origin string
	kept   map[[2]string]*http.Response // by data centre and URI
	served []func() []string            // for each request, what writes its lines of the log
}

func (c *hostedCDN) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.URL.Path == c.purgePath {
		tags := c.purged(r)
		maps.DeleteFunc(c.kept, func(_ [2]string, kept *http.Response) bool {
			return slices.Contains(tags, kept.Header.Get(c.tagHeader))
		})
		_, _ = io.WriteString(w, `{"success":true}`)
		return
	}
	local := r.Context().Value(http.LocalAddrContextKey)
	response, hits, err := c.fetch(r, fmt.Sprint(local), "upper tier")
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	id := len(c.served)
	c.served = append(c.served, func() []string { return c.logged(c.t, r, id, response.StatusCode, hits) })
	w.Header().Set("Location", response.Header.Get("Location"))
	w.WriteHeader(response.StatusCode)
}

// fetch asks each tier in turn, and then the origin.
func (c *hostedCDN) fetch(r *http.Request, tiers ...string) (*http.Response, []bool, error) {
	if len(tiers) == 0 {
		request, err := http.NewRequestWithContext(r.Context(), r.Method, c.origin+r.RequestURI, nil)
		if err != nil {
			return nil, nil, err
		}
		request.Header = r.Header
		response, err := http.DefaultTransport.RoundTrip(request)
		if err != nil {
			return nil, nil, err
		}
		return response, nil, response.Body.Close()
	}
	key := [2]string{tiers[0], r.RequestURI}
	if kept := c.kept[key]; kept != nil {
		return kept, []bool{true}, nil
	}
	response, hits, err := c.fetch(r, tiers[1:]...)
	if err == nil && strings.Contains(response.Header.Get("Cache-Control"), "s-maxage=") {
		c.kept[key] = response
	}
	return response, append([]bool{false}, hits...), err
}

func (c *hostedCDN) saveLog() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var lines []string
	for _, logged := range c.served {
		lines = append(lines, logged()...)
	}
	path := filepath.Join(c.t.TempDir(), "edge.log")
	must(c.t, os.WriteFile(path, []byte(strings.Join(lines, "")), 0o600))
	return path
}

func TestBehindAHostedCDNsStandInEachClickCountsOnceAndADeleteHolds(t *testing.T) {
	const target = "https://example.com/menu"
	for name, vendor := range vendors {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cdn := &hostedCDN{vendor: vendor, t: t, kept: map[[2]string]*http.Response{}}
			centres := []*httptest.Server{httptest.NewServer(cdn), httptest.NewServer(cdn)}
			for _, centre := range centres {
				t.Cleanup(centre.Close)
			}
			origin := startNode(t, settings{
				flags: []string{"--cdn-cache=1h", "--cdn-purge-url=" + centres[0].URL + vendor.purgePath},
				env:   []string{"SHORTHOP_CDN_PURGE_TOKEN=token"},
			})
			cdn.mu.Lock()
			cdn.origin = origin.url()
			cdn.mu.Unlock()
			s := &site{t: t, nodes: []*node{origin}}
			s.create(client.NewLink{URL: target, Alias: "menü"})
			s.create(client.NewLink{URL: target, Alias: "limited", MaxClicks: 100})

			// The first visit reaches the origin, the second the upper tier, and the rest neither.
			for i := range 6 {
				wantRedirect(t, centres[i%2].URL+"/Men%C3%BC?from=mail", target)
				wantRedirect(t, centres[i%2].URL+"/limited", target)
			}
			s.wantClicks(map[string]int64{"menü": 1, "limited": 6})
			log := cdn.saveLog()
			for _, added := range []int{5, 0} {
				output := shorthop(t, nil, "ingest-edge-log", log, "--data-dir", origin.dataDir)
				wantText(t, "the report", output, "Visits counted: "+strconv.Itoa(added)+".")
			}
			s.wantClicks(map[string]int64{"menü": 6, "limited": 6})

			// Only Cloudflare strips its header, so behind any other edge it would reach visitors.
			cdn.mu.Lock()
			for _, kept := range cdn.kept {
				if tag := kept.Header.Get("Cache-Tag"); (tag != "") != (name == "Cloudflare") {
					t.Errorf("Cache-Tag is %q", tag)
				}
			}
			cdn.mu.Unlock()

			must(t, s.api().DeleteLink(t.Context(), client.Code("menü")))
			testenv.Eventually(t, "the delete to hold at the edge", func() bool {
				got, _ := visit(centres[1].URL + "/Men%C3%BC?from=mail")
				return got.status == http.StatusGone
			})
		})
	}
}
