package pull

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/retryafter"
	"github.com/shorthop/shorthop/internal/shlink"
)

const (
	requestTimeout = 2 * time.Minute
	maxAnswerBytes = 32 << 20
)

// source calls a Shlink server.
type source struct {
	base     string
	key      string
	http     http.Client
	retrier  *retrier
	answered atomic.Bool // until then, a failure is more likely a wrong address than an outage
}

var apiPath = regexp.MustCompile(`(/rest(/v\d+)?)?/*$`)

func newSource(address, key string, retrier *retrier) (*source, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" || strings.ContainsAny(address, "?#") {
		return nil, errors.New("that is not a Shlink server's address: write it like https://s.example")
	}
	base.Path, base.RawPath = apiPath.ReplaceAllString(base.Path, "")+"/rest/v3", ""
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = requestsAtOnce
	return &source{base: base.String(), key: key, retrier: retrier, http: http.Client{
		Transport: transport, Timeout: requestTimeout,
		// The key would go along to wherever a redirect leads.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// refusalError is an answer of Shlink's, or of a proxy before it, that is not a success.
type refusalError struct {
	status     int
	retryAfter time.Duration
	location   string
	problem    shlink.Problem
}

func (e *refusalError) Error() string {
	text := fmt.Sprintf("Shlink answered %d %s", e.status, http.StatusText(e.status))
	switch {
	case e.status == http.StatusUnauthorized:
		return text + ": set SHORTHOP_IMPORT_KEY to one of its API keys"
	case e.location != "":
		return fmt.Sprintf("%s, which leads to %.200s: check its address", text, e.location)
	case e.problem.Detail != "":
		return fmt.Sprintf("%s (%.200s)", text, e.problem.Detail)
	}
	return text
}

func readRefusal(resp *http.Response, body []byte) *refusalError {
	refusal := &refusalError{status: resp.StatusCode, location: resp.Header.Get("Location")}
	_ = json.Unmarshal(body, &refusal.problem) // a proxy's page is no problem document
	refusal.retryAfter, _ = retryafter.Read(resp.Header, dateOf(resp))
	return refusal
}

func dateOf(resp *http.Response) time.Time {
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		return date
	}
	return time.Now()
}

// get decodes an answer, and returns the time by the server's clock.
func get[T any](ctx context.Context, s *source, path string, query url.Values) (answer T, now time.Time, err error) {
	err = s.retrier.do(ctx, func() error {
		var body []byte
		body, now, err = s.fetch(ctx, path+"?"+query.Encode())
		if err == nil {
			answer = *new(T)
			if err = json.Unmarshal(body, &answer); err != nil {
				err = fmt.Errorf("the answer is not that of Shlink's API: %w", err)
			}
		}
		if status, _ := statusOf(err); err == nil || status != 0 {
			s.answered.Store(true)
		} else if !s.answered.Load() {
			return permanentError{err}
		}
		return err
	})
	return answer, now, err
}

func (s *source) fetch(ctx context.Context, path string) (body []byte, now time.Time, _ error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.base+path, nil)
	if err != nil {
		return nil, now, permanentError{err}
	}
	req.Header.Set(shlink.KeyHeader, s.key)
	req.Header.Set("Accept", "application/json")
	resp, err := s.http.Do(req)
	if err != nil {
		return nil, now, fmt.Errorf("calling Shlink: %w", errors.Unwrap(err)) // without the long URL
	}
	defer resp.Body.Close()
	switch body, err = io.ReadAll(io.LimitReader(resp.Body, maxAnswerBytes+1)); {
	case resp.StatusCode != http.StatusOK:
		return nil, now, readRefusal(resp, body)
	case err != nil:
		return nil, now, fmt.Errorf("reading Shlink's answer: %w", err)
	case len(body) > maxAnswerBytes:
		return nil, now, permanentError{fmt.Errorf("an answer of Shlink's has over %d MB", maxAnswerBytes>>20)}
	}
	return body, dateOf(resp), nil
}
