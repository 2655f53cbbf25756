package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/retryafter"
)

const (
	sendTimeout    = 15 * time.Second // for the whole exchange
	maxHeaderBytes = 32 << 10
	maxReadBytes   = 16 << 10 // of an answer's body; reading a short one to its end keeps the connection
	maxKeptBytes   = 256      // of that
)

// Answer is what came of one attempt.
type Answer struct {
	At     time.Time     `cbor:"1,keyasint"`
	Took   time.Duration `cbor:"2,keyasint,omitempty"`
	Status int           `cbor:"3,keyasint,omitempty"` // 0 if there was no answer
	Body   string        `cbor:"4,keyasint,omitempty"` // its start
	Error  string        `cbor:"5,keyasint,omitempty"` // why there was none

	retryAfter time.Duration
}

// Accepted reports whether the receiver took the delivery.
func (a Answer) Accepted() bool { return a.Status/100 == 2 }

// Summary says in a sentence how the attempt went.
func (a Answer) Summary() string {
	if a.Status == 0 {
		return a.Error
	}
	summary := strings.TrimSpace(fmt.Sprintf("The receiver answered %d %s", a.Status, http.StatusText(a.Status)))
	if a.Status/100 == 3 {
		return summary + ", and redirects are not followed."
	}
	return summary + "."
}

// sender makes the requests to receivers.
type sender struct{ client *http.Client }

func newSender(allowed Allowed) sender {
	return sender{&http.Client{
		Timeout:       sendTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		// It has no Proxy, since the address that is checked would be the proxy's.
		Transport: &http.Transport{
			DialContext:            (&net.Dialer{Timeout: sendTimeout, Control: allowed.control}).DialContext,
			TLSHandshakeTimeout:    sendTimeout,
			MaxResponseHeaderBytes: maxHeaderBytes,
			DisableCompression:     true,
			MaxIdleConns:           256,
			MaxIdleConnsPerHost:    2 * parallelClicks,
			IdleConnTimeout:        30 * time.Second,
		},
	}}
}

// send makes one attempt at a delivery.
func (s sender) send(ctx context.Context, hook *hookRecord, id string, body []byte) Answer {
	began := time.Now()
	answer, err := s.exchange(ctx, hook, id, body)
	if err != nil {
		answer.Error = explain(err)
	}
	answer.At, answer.Took = began.UTC(), time.Since(began)
	return answer
}

func (s sender) exchange(ctx context.Context, hook *hookRecord, id string, body []byte) (Answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, hook.URL, bytes.NewReader(body))
	if err != nil {
		return Answer{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Shorthop-Webhooks")
	// This lets the transport repeat a request that crossed the closing of a kept connection. It is not sent.
	request.Header["Idempotency-Key"] = nil
	hook.Secrets.sign(request.Header, id, body, time.Now())
	response, err := s.client.Do(request)
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxReadBytes)) // the status stands, even if the body breaks off
	answer := Answer{Status: response.StatusCode, Body: oneLine(strings.ToValidUTF8(string(text[:min(len(text), maxKeptBytes)]), ""))}
	answer.retryAfter, _ = retryafter.Read(response.Header, time.Now())
	return answer, nil
}

// explain never repeats err, which holds the URL and can name hosts of the operator's network.
func explain(err error) string {
	timeout, isNetError := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, errAddress), errors.As(err, new(*net.DNSError)): // told apart, they would show which private names exist
		return "The host's name did not resolve, or its address is not public and --webhook-allow does not list it."
	case isNetError && timeout.Timeout():
		return fmt.Sprintf("The receiver did not answer within %.0f s.", sendTimeout.Seconds())
	case errors.Is(err, syscall.ECONNREFUSED):
		return "The connection was refused."
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "The receiver's certificate is not valid for its name, has expired, or comes from an unknown authority."
	case errors.Is(err, http.ErrSchemeMismatch):
		return "The receiver speaks plain HTTP, but the URL starts with https."
	}
	return "The connection failed, or the answer was not HTTP."
}
