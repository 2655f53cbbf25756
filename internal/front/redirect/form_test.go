package redirect_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/metric/metrictest"
	"github.com/shorthop/shorthop/internal/front/web/browsertest"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/clicklimit"
)

var tokenField = regexp.MustCompile(`name="token" value="(\w+)"`)

// form returns what the page's button posts, with the password "sesame".
func (r reply) form() string {
	r.t.Helper()
	token := tokenField.FindStringSubmatch(r.body)
	if token == nil {
		r.t.Fatalf("%s: the page has no token:\n%s", r.what, r.body)
	}
	return "password=sesame&token=" + token[1]
}

func TestASecondPressGetsThroughAndNobodyElseDoes(t *testing.T) {
	const visitor, stranger = "X-Forwarded-For: 203.0.113.7", "X-Forwarded-For: 203.0.113.8"
	for _, password := range []string{"", "sesame"} {
		s := newSite(t)
		key := s.create(link.Draft{Alias: "once", Password: password, Options: link.Options{MaxClicks: 1}})
		form, otherPage := s.get("/once", chatBot).form(), s.get("/once", chatBot).form()
		for range 2 {
			s.send(http.MethodPost, "/once", form, visitor).is(http.StatusSeeOther).has("Location", target)
		}
		if spent, err := s.links.Spent(t.Context(), key); spent != 1 || err != nil || len(s.recorded()) != 1 {
			t.Errorf("spent %d, %v, and recorded %d", spent, err, len(s.recorded()))
		}

		s.send(http.MethodPost, "/once", form, stranger).is(http.StatusGone).hidesTheTarget()
		s.send(http.MethodPost, "/once", form, visitor, iPhone).is(http.StatusGone)
		s.send(http.MethodPost, "/once", otherPage, visitor).is(http.StatusGone)
		s.send(http.MethodPost, "/once", "password=sesame", visitor).is(http.StatusGone)
		s.send(http.MethodPost, "/once+", form, visitor).is(http.StatusGone)
		s.get("/once", visitor).is(http.StatusGone)
		s.ahead.Store(int64(clicklimit.RepeatWindow))
		s.send(http.MethodPost, "/once", form, visitor).is(http.StatusGone)

		s.ahead.Store(0)
		_, err := s.links.TakeDown(t.Context(), admin, key, "")
		check(t, err)
		s.send(http.MethodPost, "/once", form, visitor).is(http.StatusGone)
	}
}

func TestAScriptCanConfirmWithAnyBody(t *testing.T) {
	s := newSite(t)
	s.alias("twice", link.Options{MaxClicks: 2})
	for _, body := range []string{"%zz", strings.Repeat("a", 5000)} {
		s.send(http.MethodPost, "/twice", body).is(http.StatusSeeOther)
	}
}

func TestASlowFormHoldsNoSlotAndUsesUpNoDeadline(t *testing.T) {
	s := newSite(t)
	s.create(link.Draft{Alias: "once", Password: "sesame", Options: link.Options{MaxClicks: 1}})
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
	check(t, err)
	defer conn.Close()
	const form = "password=sesame"
	fmt.Fprintf(conn, "POST /once HTTP/1.1\r\nHost: sho.example\r\nTransfer-Encoding: chunked\r\n\r\n")
	for i := range len(form) { // for longer than a spend may take
		fmt.Fprintf(conn, "1\r\n%c\r\n", form[i])
		<-time.After(100 * time.Millisecond)
	}
	if held := metrictest.Value(s.config.Shedder.Collect, "requests_in_flight"); held != 0 || s.store.reads.Load() == 0 {
		t.Errorf("after %d lookups, the slots held are %v", s.store.reads.Load(), held)
	}
	fmt.Fprint(conn, "0\r\n\r\n")
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	check(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusSeeOther {
		t.Errorf("the answer is %d", response.StatusCode)
	}
}

func TestABrowserThatPressesTwiceReachesTheTarget(t *testing.T) {
	b := browsertest.Start(t)
	for _, scripts := range []bool{true, false} {
		for _, password := range []string{"", "sesame"} {
			// The target keeps the first press waiting, so that the page is still there for the second.
			pressed := make(chan struct{})
			var first sync.Once
			elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				first.Do(func() {
					close(pressed)
					<-r.Context().Done()
				})
				fmt.Fprint(w, "<html>Arrived")
			}))
			t.Cleanup(elsewhere.Close)
			s := newSite(t)
			key := s.create(link.Draft{Alias: "once", Password: password, Options: link.Options{URL: elsewhere.URL, MaxClicks: 1}})

			b.Impersonate("Mozilla/5.0 (compatible; Googlebot/2.1)", scripts) // a person mistaken for a bot
			b.Open(s.url + "/once")
			if password != "" {
				b.Fill("#password", password)
			}
			b.PressTwice("button", pressed)
			if shown := b.Eval("document.body.innerText"); shown != "Arrived" {
				t.Errorf("scripts %t, password %q: the page says %q", scripts, password, shown)
			}
			if spent, err := s.links.Spent(t.Context(), key); spent != 1 || err != nil || len(s.recorded()) != 1 {
				t.Errorf("spent %d, %v, and recorded %d", spent, err, len(s.recorded()))
			}
			s.get("/once").is(http.StatusGone)
		}
	}
}
