package edge_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/shorthop/shorthop/internal/backend/sqlite/sqlitetest"
	"github.com/shorthop/shorthop/internal/edge"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/resolve"
	"github.com/shorthop/shorthop/internal/testenv"
)

const (
	zonePath     = "/client/v4/zones/ZONE/purge_cache"
	purged       = `{"success":true,"errors":[],"messages":[],"result":{"id":"ZONE"}}`
	limitReached = `{"success":false,"errors":[{"code":1134,"message":"rate limit reached"}],"result":null}`
)

type answer struct {
	status int
	body   string
}

// cloudflare stands in for Cloudflare's purge by tag.
type cloudflare struct {
	url string

	mu       sync.Mutex
	refusals []answer // for the next requests
	requests int
	taken    [][]string // the tags of each request that succeeded
}

func startCloudflare(t *testing.T, refusals ...answer) (*cloudflare, *edge.CDN) {
	c := &cloudflare{refusals: refusals}
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	c.url = server.URL + zonePath
	cdn, err := edge.NewCDN([]string{c.url}, "token")
	check(t, err)
	return c, cdn
}

func (c *cloudflare) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var request struct{ Tags []string }
	reply := answer{http.StatusOK, purged}
	switch c.requests++; {
	case r.Method != http.MethodPost || r.Header.Get("Authorization") != "Bearer token" || r.Header.Get("Content-Type") != "application/json",
		json.NewDecoder(r.Body).Decode(&request) != nil || len(request.Tags) == 0 || len(request.Tags) > 100:
		reply = answer{http.StatusBadRequest, `{"success":false}`}
	case len(c.refusals) > 0:
		reply, c.refusals = c.refusals[0], c.refusals[1:]
		w.Header().Set("Retry-After", "1")
	default:
		c.taken = append(c.taken, request.Tags)
	}
	w.WriteHeader(reply.status)
	_, _ = io.WriteString(w, reply.body)
}

func (c *cloudflare) seen() (requests int, taken [][]string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.requests, slices.Clone(c.taken)
}

func TestCloudflareGetsAHundredTagsARequest(t *testing.T) {
	c, cdn := startCloudflare(t)
	var links []ref.Link
	var want []string
	for i := range 250 {
		key := ref.Link{Code: fmt.Sprint(i)}
		links, want = append(links, key, key), append(want, resolve.SurrogateKey(key))
	}
	check(t, cdn.Purge(t.Context(), links))
	slices.Sort(want)
	if requests, taken := c.seen(); requests != 3 || !slices.Equal(slices.Concat(taken...), want) {
		t.Errorf("%d requests purged %q", requests, taken)
	}
}

func TestOnlySuccessFromCloudflareIsAPurge(t *testing.T) {
	testenv.SkipIfShort(t, "waits between retries")
	for name, c := range map[string]struct {
		answer
		requests int
		cause    string
	}{
		"an error with 200":  {answer{200, `{"success":false,"errors":[{"code":1107,"message":"not on this plan"}]}`}, 3, `1107: "not on this plan"`},
		"a page with 200":    {answer{200, "<html>"}, 3, "did not confirm"},
		"a wrong token":      {answer{401, `{"success":false,"errors":[{"code":10000,"message":"Authentication error"}]}`}, 3, "Authentication error"},
		"success with 500":   {answer{500, purged}, 3, "status 500"},
		"the limit with 200": {answer{200, limitReached}, 1, "rate limit"},
		"the limit with 429": {answer{429, limitReached}, 1, "rate limit"},
		"a bare 429":         {answer{429, ""}, 1, "rate limit"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			api, cdn := startCloudflare(t, c.answer, c.answer, c.answer)
			err := cdn.Purge(t.Context(), []ref.Link{{Code: "a"}})
			if requests, _ := api.seen(); err == nil || !strings.Contains(err.Error(), c.cause) || requests != c.requests {
				t.Errorf("after %d requests, got %v", requests, err)
			}
		})
	}
}

func TestChangesThatAreDueShareARequestAndOutlastARateLimit(t *testing.T) {
	t.Parallel()
	testenv.SkipIfShort(t, "waits out a rate limit")
	c, cdn := startCloudflare(t, answer{http.StatusOK, limitReached})
	var parts []link.Changes
	for i := range 20 {
		parts = append(parts, link.Changes{Changes: []link.Change{{Key: ref.Link{Code: fmt.Sprint(i)}, Version: 2}}, More: true})
	}
	follow(t, cdn, &scriptedLog{parts: parts}, sqlitetest.Store(t).Records()).awaitReads(t)
	testenv.Eventually(t, "the purges", func() bool {
		_, taken := c.seen()
		return len(slices.Concat(taken...)) == len(parts)
	})
	if requests, _ := c.seen(); requests != 2 {
		t.Errorf("they took %d requests, want one that is refused and one more", requests)
	}
}

func TestCloudflaresTokenGoesNowhereElse(t *testing.T) {
	c, _ := startCloudflare(t)
	headers := make(chan http.Header, 1)
	varnish := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { headers <- r.Header }))
	t.Cleanup(varnish.Close)
	cdn, err := edge.NewCDN([]string{varnish.URL + "/-/purge", c.url}, "token")
	check(t, err)
	check(t, cdn.Purge(t.Context(), []ref.Link{{Code: "a"}}))
	if got := <-headers; got.Get("Surrogate-Key") != "0-YQ" || strings.Contains(fmt.Sprint(got), "token") {
		t.Errorf("Varnish got %v", got)
	}
}

func TestOnlyAZonesPathIsTakenForCloudflares(t *testing.T) {
	for path, want := range map[string]bool{zonePath: true, "/relay" + zonePath: true, "/purge_cache": false, "/hooks/purge_cache": false, "/-/purge": false} {
		headers := make(chan http.Header, 1)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			headers <- r.Header
			fmt.Fprint(w, `{"success":true}`)
		}))
		t.Cleanup(server.Close)
		cdn, err := edge.NewCDN([]string{server.URL + path}, "token")
		check(t, err)
		check(t, cdn.Purge(t.Context(), []ref.Link{{Code: "a"}}))
		if got := <-headers; cdn.NeedsCacheTag() != want || (got.Get("Surrogate-Key") == "") != want {
			t.Errorf("%s got %v, and NeedsCacheTag is %t", path, got, cdn.NeedsCacheTag())
		}
	}
}

// NewCDN sends nothing, so these hosts are never called.
func TestPurgeSettingsThatCannotWorkAreRefused(t *testing.T) {
	const zone = "https://api.cloudflare.com" + zonePath
	for cause, c := range map[string]struct{ urls, token string }{
		"Cache Purge":         {zone, ""},
		"ZONE_ID/purge_cache": {"https://api.cloudflare.com/client/v4/zones/ZONE", "token"},
		"not both":            {"https://api.fastly.com/service/ID/purge " + zone, "token"},
	} {
		if _, err := edge.NewCDN(strings.Fields(c.urls), c.token); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", c.urls, err, cause)
		}
	}
}
