package redirect

import (
	"fmt"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shorthop/shorthop/internal/front/server"
	"github.com/shorthop/shorthop/internal/resolve"
)

// Every redirect says how long it may be kept, since browsers keep a bare 301 for good.
// [server.NoStore] has the reasons for "private" and "stale-if-error=0".
const uncached = "private, max-age=0"

// caching decides who may keep a redirect, and for how long.
type caching struct {
	browser, cdn time.Duration
	cacheTag     bool
	// The headers for a link whose expiry is far enough off, which is nearly every link.
	private, public string
}

func newCaching(browser, cdn time.Duration, cacheTag bool) caching {
	c := caching{browser: browser, cdn: cdn, cacheTag: cacheTag}
	c.private, c.public = c.cacheControl(browser, 0), c.cacheControl(browser, cdn)
	return c
}

// cacheControl rounds down, so that nothing is kept past an expiry.
func (c *caching) cacheControl(browser, cdn time.Duration) string {
	header := fmt.Sprintf("private, max-age=%d", browser/time.Second)
	if cdn >= time.Second {
		header = fmt.Sprintf("public, max-age=%d, s-maxage=%d", browser/time.Second, cdn/time.Second)
	}
	if c.cdn > 0 {
		header += ", stale-if-error=0"
	}
	return header
}

// send writes the redirect for a link. Only a plain one is the same for everyone, and fit for a CDN.
func (c *caching) send(ctx *fasthttp.RequestCtx, e *resolve.Entry, target string, now time.Time) {
	header, browser, cdn := c.public, c.browser, c.cdn
	if e.Full != nil {
		header, browser, cdn = c.private, e.Full.UntilRulesChange(browser, now), 0
	}
	if e.Full != nil && gated(e.Full) {
		header = server.NoStore
	} else if longest := max(browser, cdn); browser < c.browser || e.Within(longest, now) < longest.Truncate(time.Microsecond) {
		header = c.cacheControl(e.Within(browser, now), e.Within(cdn, now))
	}
	send(ctx, e.RedirectStatus(), target, header)
	if cdn > 0 {
		var scratch [64]byte
		key := resolve.AppendSurrogateKey(scratch[:0], e.Key)
		ctx.Response.Header.SetCanonical(unsafeBytes("Surrogate-Key"), key)
		if c.cacheTag {
			ctx.Response.Header.SetCanonical(unsafeBytes("Cache-Tag"), key)
		}
	}
}
