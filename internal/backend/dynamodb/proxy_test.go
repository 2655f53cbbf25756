package dynamodb_test

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/backend/dynamodb"
	"github.com/shorthop/shorthop/internal/testenv"
)

// A fate is what the proxy does with a call.
type fate int

const (
	pass      fate = iota
	throttle       // refuse it, as a hot partition would
	drop           // fail before it is applied
	loseReply      // fail after it is applied
	swallow        // report success without troubling the emulator
)

// A call is a request's operation and the kind of item that it names: "PutItem link".
type call string

// proxy stands before the emulator. It counts calls, and adds the failures that the emulator lacks.
type proxy struct {
	url, emulator string
	skew          atomic.Int64 // how far DynamoDB's clock is ahead of this machine's

	mu     sync.Mutex
	calls  map[call]int
	decide func(call) fate
}

func tableURL(endpoint string) string {
	return "dynamodb://" + rand.Text() + "?region=us-east-1&create=true&endpoint=" + endpoint
}

func open(t *testing.T, url string) *dynamodb.Store {
	t.Helper()
	store, err := dynamodb.Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func newProxy(t *testing.T) *proxy {
	t.Helper()
	emulator, err := url.Parse(testenv.DynamoDB(t))
	if err != nil {
		t.Fatal(err)
	}
	p := &proxy{emulator: emulator.String(), calls: map[call]int{}}
	forward := httputil.NewSingleHostReverseProxy(emulator)
	forward.ErrorLog = log.New(io.Discard, "", 0) // a failed call cancels those beside it
	forward.ModifyResponse = func(r *http.Response) error {
		r.Header.Set("Date", p.date())
		return nil
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch p.fateOf(r) {
		case pass:
			forward.ServeHTTP(w, r)
		case throttle:
			p.fail(w, http.StatusBadRequest, "ProvisionedThroughputExceededException")
		case loseReply:
			forward.ServeHTTP(httptest.NewRecorder(), r)
			fallthrough
		case drop:
			p.fail(w, http.StatusInternalServerError, "InternalServerError")
		case swallow:
			fmt.Fprint(w, "{}")
		}
	}))
	t.Cleanup(server.Close)
	p.url = tableURL(server.URL)
	return p
}

func (p *proxy) date() string {
	return time.Now().Add(time.Duration(p.skew.Load())).UTC().Format(http.TimeFormat)
}

func (p *proxy) fail(w http.ResponseWriter, status int, kind string) {
	w.Header().Set("Date", p.date())
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"__type":"com.amazonaws.dynamodb.v20120810#%s","message":"injected"}`, kind)
}

func (p *proxy) fateOf(r *http.Request) fate {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return drop // Its sender gave up before it had said which item it meant.
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	var input struct {
		Item, Key      struct{ PK struct{ S string } }
		IndexName      string
		ConsistentRead *bool
	}
	_ = json.Unmarshal(body, &input)
	_, name, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	switch parts := strings.Split(input.Item.PK.S+input.Key.PK.S+input.IndexName, "/"); parts[0] {
	case "":
	case "list", "record":
		name += " " + parts[1]
	default:
		name += " " + parts[0]
	}
	if input.ConsistentRead != nil && !*input.ConsistentRead && input.IndexName == "" {
		name += " eventually"
	}
	p.mu.Lock()
	p.calls[call(name)]++
	decide := p.decide
	p.mu.Unlock()
	if decide == nil {
		return pass
	}
	return decide(call(name))
}

// set has decide choose the fate of every call from now on. Nil lets all pass.
func (p *proxy) set(decide func(call) fate) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.decide = decide
}

// once gives the next such call a fate.
func (p *proxy) once(target call, f fate) {
	var done atomic.Bool
	p.set(func(c call) fate {
		if c == target && !done.Swap(true) {
			return f
		}
		return pass
	})
}

// take returns the calls since it was last called.
func (p *proxy) take() map[call]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	calls := maps.Clone(p.calls)
	clear(p.calls)
	return calls
}
