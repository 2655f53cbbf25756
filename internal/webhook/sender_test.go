package webhook

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/history"
)

func TestTheSenderKeepsToItsBounds(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
		case "/endless":
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, strings.Repeat("é\n", 1000))
			}
		case "/headers":
			w.Header().Set("Large", strings.Repeat("a", 2*maxHeaderBytes))
		case "/silent":
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	send := func(s sender, path string) Answer {
		return s.send(t.Context(), &hookRecord{Hook: Hook{URL: server.URL + path}}, "msg_1", []byte("{}"))
	}

	if got := send(newSender(nil), "/token"); requests.Load() > 0 || !strings.Contains(got.Error, "--webhook-allow") || strings.Contains(got.Error, "token") {
		t.Errorf("without leave to call loopback, %d requests came, and the answer is %+v", requests.Load(), got)
	}
	s := newSender(allowing(t, "loopback"))
	if got := send(s, "/moved"); got.Accepted() || got.Status != http.StatusTemporaryRedirect || requests.Load() != 1 {
		t.Errorf("a redirect led to %d requests, and %+v", requests.Load(), got)
	}
	if got := send(s, "/endless"); !got.Accepted() || len(got.Body) > maxKeptBytes || !strings.HasPrefix(got.Body, "é é") {
		t.Errorf("an endless answer gives %+v", got)
	}
	if got := send(s, "/headers"); got.Status != 0 {
		t.Errorf("outsize headers give %+v", got)
	}
	s.client.Timeout = 10 * time.Millisecond
	if got := send(s, "/silent"); !strings.Contains(got.Error, "did not answer") {
		t.Errorf("silence gives %+v", got)
	}
}

func TestAReplacedSecretSignsForADay(t *testing.T) {
	var s secrets
	now := time.Now()
	signatures := func(at time.Time) []string {
		header := http.Header{}
		s.sign(header, "msg_1", []byte("{}"), at)
		return strings.Fields(header.Get("Webhook-Signature"))
	}
	s.replace(now)
	old := signatures(now)
	s.replace(now)
	if both := signatures(now); len(old) != 1 || len(both) != 2 || both[1] != old[0] || both[0] == old[0] {
		t.Errorf("the signatures were %q, and are %q", old, both)
	}
	s.replace(now.Add(time.Hour))
	if three := signatures(now); len(three) != 3 || three[1] != old[0] {
		t.Errorf("the receiver's signature is %q, and after a second replacement they are %q", old, three)
	}
	if later := signatures(now.Add(secretOverlap)); len(later) != 2 {
		t.Errorf("a day after the first replacement they are %q", later)
	}
	if later := signatures(now.Add(time.Hour + secretOverlap)); len(later) != 1 {
		t.Errorf("a day after the second they are %q", later)
	}
	for range 2 * maxRetired {
		s.replace(now)
	}
	if many := signatures(now); len(many) != 1+maxRetired {
		t.Errorf("after many replacements there are %d", len(many))
	}
}

func TestUsersTextCannotPingOrFormatInAChat(t *testing.T) {
	got := eventText(history.Event{Type: "link.updated", Actor: "@all", Changes: []history.Change{
		{Field: "title", To: []byte(`"@here"`)},
		{Field: "url", To: []byte("\"https://example.com/`<!channel>\\n\\u202e*[a](b)*\"")},
	}}, "https://sho.example/a_b")
	if want := "`＠all` changed `title, url` of `https://sho.example/a_b`, which leads to `https://example.com/'‹!channel› *[a](b)*`"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
