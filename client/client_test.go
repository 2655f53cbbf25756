package client_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shorthop/shorthop/client"
)

// The calls themselves are tested against the real API, in its own package.
// These tests are about what only a proxy or a rare moment would answer.
func serve(t *testing.T, handler http.HandlerFunc, options ...client.Option) *client.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	c, err := client.New(server.URL+"/s/", "key", options...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestNewRefusesWhatIsNotAnAddress(t *testing.T) {
	for _, address := range []string{"", "sho.example", "localhost:8080", "ftp://sho.example", "https://sho.example/?a", "http://"} {
		if _, err := client.New(address, ""); err == nil {
			t.Errorf("%q was taken", address)
		}
	}
}

func TestAPatchTellsAbsentFromNull(t *testing.T) {
	const text = `{"title":"","tags":null}`
	patch := client.LinkPatch{Title: client.Set(""), Tags: client.Clear[[]string]()}
	if got, err := json.Marshal(patch); err != nil || string(got) != text {
		t.Errorf("got %s, %v", got, err)
	}
	var read client.LinkPatch
	if err := json.Unmarshal([]byte(text), &read); err != nil {
		t.Fatal(err)
	}
	if read.URL.Value() != nil || read.Title.Value() == nil || read.Title.IsClear() || !read.Tags.IsClear() {
		t.Errorf("got %+v", read)
	}
}

func TestAProxysErrorPageBecomesAProblem(t *testing.T) {
	c := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "7")
		http.Error(w, "<h1>Bad gateway</h1>", http.StatusBadGateway)
	})
	_, err := c.Me(t.Context())
	problem, ok := errors.AsType[*client.Problem](err)
	if !ok || problem.Status != http.StatusBadGateway || problem.RetryAfter != 7 || client.ErrorCode(err) != client.CodeUnexpectedResponse {
		t.Errorf("got %#v", err)
	}
}

func TestARedirectedWriteDoesNotSeemToSucceed(t *testing.T) {
	moved := func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete {
			http.Redirect(w, r, "/elsewhere", http.StatusMovedPermanently)
		}
	}
	for name, c := range map[string]*client.Client{
		"by default":               serve(t, moved),
		"with the caller's client": serve(t, moved, client.WithHTTPClient(new(http.Client))),
	} {
		if err := c.DeleteLink(t.Context(), client.Code("a")); err == nil || !strings.Contains(err.Error(), "/elsewhere") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestLinksGoPastEmptyPagesAndFetchNoMoreThanIsUsed(t *testing.T) {
	pages := map[string]string{
		"":  `{"links": [{"code": "a"}], "next_cursor": "1"}`,
		"1": `{"links": [], "next_cursor": "2"}`,
		"2": `{"links": [{"code": "b"}], "next_cursor": "3"}`,
		"3": `not JSON`,
	}
	var requests atomic.Int32
	links := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, pages[r.FormValue("cursor")])
	}).Links(t.Context(), client.LinkQuery{})

	for range links {
		break
	}
	if requests.Load() != 1 {
		t.Errorf("%d requests for one link", requests.Load())
	}
	var got []string
	for link, err := range links {
		got = append(got, fmt.Sprint(link.Code, " ", err != nil))
	}
	if want := []string{"a false", "b false", " true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnImportWithoutAReportIsAnError(t *testing.T) {
	c := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, `{"progress": {"stage": "importing", "rows": 1000}}`)
	})
	if _, err := c.Import(t.Context(), strings.NewReader(""), client.ImportOptions{}); err == nil {
		t.Error("no error")
	}
}
