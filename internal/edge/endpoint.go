package edge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/retryafter"
)

const (
	attempts = 3
	backoff  = 200 * time.Millisecond

	maxAnswerBytes = 1 << 16

	// How long an endpoint is left alone once it is over its rate limit.
	minPause     = time.Second
	defaultPause = 30 * time.Second // when the answer does not say
	maxPause     = time.Hour        // Fastly's limits are by the hour
)

var errRateLimited = errors.New("it is over its rate limit")

// endpoint is one URL that takes purges.
type endpoint struct {
	url      *url.URL
	protocol protocol
	client   *http.Client

	pausedUntil atomic.Pointer[time.Time] // set with errRateLimited
}

func newEndpoint(address *url.URL, p protocol) *endpoint {
	return &endpoint{url: address, protocol: p, client: &http.Client{
		Timeout: p.timeout(),
		// Following one would turn the POST into a GET that purges nothing, and pass the token on.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// batches divides keys among as few requests as will hold them.
func (e *endpoint) batches(keys []string) (batches [][]string) {
	for len(keys) > 0 {
		n := e.protocol.fit(keys)
		batches, keys = append(batches, keys[:n]), keys[n:]
	}
	return batches
}

// pause returns how much longer the endpoint wants no requests. It is zero or less if it takes them.
func (e *endpoint) pause() time.Duration {
	if until := e.pausedUntil.Load(); until != nil {
		return time.Until(*until)
	}
	return 0
}

// purge sends one batch. It retries any failure but errRateLimited.
func (e *endpoint) purge(ctx context.Context, keys []string) error {
	for attempt := 1; ; attempt++ {
		err := e.post(ctx, keys)
		if err == nil {
			return nil
		}
		if errors.Is(err, errRateLimited) || attempt == attempts || !job.Sleep(ctx, rand.N(backoff<<attempt)) {
			return fmt.Errorf("purging %s: %w", e.url.Host, err)
		}
	}
}

func (e *endpoint) post(ctx context.Context, keys []string) error {
	header, body := e.protocol.encode(keys)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header
	response, err := e.client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err // the URL can hold a secret
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes)) // the protocol judges what arrived
	err = e.protocol.refusal(response.StatusCode, answer)
	if errors.Is(err, errRateLimited) {
		now := time.Now()
		until := now.Add(requestedPause(response.Header, now))
		e.pausedUntil.Store(&until)
	}
	return err
}

// requestedPause returns how long the headers of a refusal ask a client to wait.
func requestedPause(header http.Header, now time.Time) time.Duration {
	pause := defaultPause
	if wait, ok := retryafter.Read(header, now); ok {
		pause = wait
	} else if unix, err := strconv.ParseInt(header.Get("Fastly-RateLimit-Reset"), 10, 64); err == nil {
		pause = time.Unix(unix, 0).Sub(now)
	}
	return min(max(pause, minPause), maxPause)
}
