// Package client calls a Shorthop server, and defines the JSON that its API speaks.
//
//	shorthop, err := client.New("https://sho.example", key)
//	...
//	link, err := shorthop.CreateLink(ctx, client.NewLink{URL: "https://example.com/menu"})
//
// Every error that the server answers with is a [*Problem]. The client never retries;
// set [NewLink.IdempotencyKey] to make your own retries of a create safe.
//
// A later server may answer with a status, a role, a type of event or an error code that is not named here,
// so give each switch on one a default case.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// Client calls one server with one API key. It is safe for concurrent use.
type Client struct {
	base string
	key  string
	http http.Client
}

// Option changes how a [Client] works.
type Option func(*Client)

// WithHTTPClient sends requests through a copy of h, which follows no redirect.
func WithHTTPClient(h *http.Client) Option { return func(c *Client) { c.http = *h } }

// New returns a client of the server at baseURL, which may have a path.
// With an empty key its requests are anonymous.
func New(baseURL, key string, options ...Option) (*Client, error) {
	base, err := url.Parse(baseURL)
	if err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https") || strings.ContainsAny(baseURL, "?#") {
		return nil, fmt.Errorf("%q is not a server's address: write it like https://sho.example", baseURL)
	}
	c := &Client{base: strings.TrimRight(base.String(), "/"), key: key}
	for _, option := range options {
		option(c)
	}
	// Following a redirect turns a write into a GET, which would then seem to succeed.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

// Ready returns nil if the server has started and is not draining. It needs no key.
func (c *Client) Ready(ctx context.Context) error {
	return c.exec(ctx, request{method: http.MethodGet, path: "/-/readyz"})
}

const v1 = "/api/v1"

type request struct {
	method string
	path   string // escaped
	query  query
	tags   TagSet // more values of the parameter tag
	body   any    // an io.Reader is sent as it is, and anything else as JSON
}

// query holds URL parameters. Those that are empty are not sent.
type query map[string]string

func (r request) encodeQuery() string {
	values, _ := url.ParseQuery(r.tags.encoded) // AllTags wrote it
	for name, value := range r.query {
		if value != "" {
			values.Add(name, value)
		}
	}
	if len(values) == 0 {
		return ""
	}
	return "?" + values.Encode()
}

func intParam(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func boolParam(b bool) string {
	if !b {
		return ""
	}
	return "true"
}

// segment escapes name as one step of a path, with the slash before it.
func segment(name string) string {
	if name == "." || name == ".." {
		return "/" + strings.Repeat("%2E", len(name))
	}
	return "/" + url.PathEscape(name)
}

func (c *Client) build(ctx context.Context, r request) (*http.Request, error) {
	body, isRaw := r.body.(io.Reader)
	contentType := "application/octet-stream"
	if r.body != nil && !isRaw {
		encoded, err := json.Marshal(r.body)
		if err != nil {
			return nil, err
		}
		body, contentType = bytes.NewReader(encoded), "application/json"
	}
	req, err := http.NewRequestWithContext(ctx, r.method, c.base+r.path+r.encodeQuery(), body)
	if err != nil {
		return nil, err
	}
	if body != nil {
		req.Header.Set("Content-Type", contentType)
	}
	if c.key != "" {
		req.Header.Set("Authorization", "Bearer "+c.key)
	}
	return req, nil
}

// send returns a successful answer, whose body the caller must close.
func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	req, err := c.build(ctx, r)
	if err != nil {
		return nil, err
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		defer resp.Body.Close()
		return nil, readProblem(resp)
	}
	return resp, nil
}

// exec makes a request whose answer says nothing but that it worked.
func (c *Client) exec(ctx context.Context, r request) error { return c.download(ctx, r, io.Discard) }

// call makes a request and decodes its answer.
func call[T any](ctx context.Context, c *Client, r request) (answer T, err error) {
	var body bytes.Buffer
	if err := c.download(ctx, r, &body); err != nil {
		return answer, err
	}
	if err := json.Unmarshal(body.Bytes(), &answer); err != nil {
		return answer, fmt.Errorf("%s did not answer like a Shorthop server: %w", c.base, err)
	}
	return answer, nil
}
