package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/front/reqbody"
	"github.com/shorthop/shorthop/internal/front/web"
)

const (
	memoryLimit = 300e6
	floodSize   = 60
	sampleEvery = 15 // Odd, since each route has two floods.
	formType    = "application/x-www-form-urlencoded"
)

// flood is a kind of request, of which floodSize are sent at once.
type flood struct {
	route       string // a method and a path
	contentType string
	body        string
}

func TestNoBodyTakesANodePastItsMemory(t *testing.T) {
	n := startNode(t, settings{withoutRace: true, flags: []string{"--anonymous", "--create-rate=0"}})
	defer keepVisiting(t, n)()
	viewer, err := n.api().CreateUser(t.Context(), client.NewUser{Name: "viewer", Role: client.RoleViewer})
	must(t, err)
	asAdmin, asViewer := "Authorization: Bearer "+adminKey, "Authorization: Bearer "+viewer.Secret
	signedIn := "Cookie: " + sessionOf(t, n, "viewer")

	var sent int
	for i, f := range slices.Concat(apiFloods(t, n), formFloods()) {
		if !*everyRoute && i%sampleEvery != 0 {
			continue
		}
		callers := []string{"X-Key: none", asViewer}
		if strings.Contains(f.route, "/api/v1/links") { // Those two are refused before most bodies are read.
			callers = append(callers, asAdmin)
		}
		if strings.Contains(f.route, " /-/") && !strings.HasSuffix(f.route, "/sign-out") { // The web app ignores keys.
			callers[1] = signedIn
		}
		for _, caller := range callers {
			answers := f.send(n, caller, sent)
			sent += floodSize
			if len(answers) == 0 || answers[http.StatusInternalServerError] > 0 || answers[http.StatusCreated] > 0 {
				t.Errorf("%s with %.20q was answered %v", f.route, f.body, answers)
			}
			if peak := peakMemory(t, n); peak > memoryLimit {
				t.Fatalf("%s with %.20q and %.25q took the node to %d MB", f.route, f.body, caller, peak/1e6)
			}
		}
	}
	t.Logf("%d requests took the node to %d MB", sent, peakMemory(t, n)/1e6)
}

// sessionOf has the admin give a user a password, and returns the cookie of that user's session.
func sessionOf(t *testing.T, n *node, user string) string {
	post := func(cookie, path string, form url.Values) (newCookie, page string) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, n.url()+path, strings.NewReader(form.Encode()))
		must(t, err)
		request.Header = http.Header{"Content-Type": {formType}, "Cookie": {cookie}}
		response, err := httpClient.Do(request)
		must(t, err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		if err != nil || response.StatusCode >= http.StatusBadRequest {
			t.Fatalf("POST %s answered %d, %v", path, response.StatusCode, err)
		}
		var pairs []string
		for _, c := range response.Cookies() {
			pairs = append(pairs, c.Name+"="+c.Value)
		}
		return strings.Join(pairs, "; "), string(text)
	}
	follow := func(withLink string) string {
		cookie, _ := post("", "/-/password", url.Values{"token": {tokenInLink.FindStringSubmatch(withLink)[1]}, "password": {adminPassword}})
		return cookie
	}
	_, page := post(follow(n.process.Stdout()), "/-/admin/user/password-link", url.Values{"user": {user}})
	return follow(page)
}

// apiFloods has, for every operation with a body, the JSON that takes the most memory to decode:
// as many small objects as fit the limit on bytes, and as many as fit the limit on values.
func apiFloods(t *testing.T, n *node) (floods []flood) {
	response, err := httpClient.Get(n.url() + "/api/openapi.json")
	must(t, err)
	defer response.Body.Close()
	var document struct {
		Paths map[string]map[string]struct{ RequestBody any }
	}
	must(t, json.NewDecoder(response.Body).Decode(&document))

	list := func(name, item string, count int) string {
		return `{"` + name + `":[` + strings.Repeat(item+",", count-1) + item + `]}`
	}
	for _, path := range slices.Sorted(maps.Keys(document.Paths)) {
		for method, operation := range document.Paths[path] {
			if operation.RequestBody == nil {
				continue
			}
			const object = `{"":0}`
			bodies := []string{
				list("link", object, int(reqbody.JSON.MaxBytes)/len(object+",")-10),
				list("rules", object, reqbody.JSON.MaxValues/2-10),
			}
			if strings.HasSuffix(path, "/batch") {
				rules := reqbody.JSONBatch.MaxValues/2/1000 - 1
				bodies = []string{
					list("links", object, int(reqbody.JSONBatch.MaxBytes)/len(object+",")-10),
					list("links", list("rules", `{"url":"`+strings.Repeat("a", 50)+`"}`, rules), 1000),
				}
			}
			route := strings.ToUpper(method) + " " + regexp.MustCompile(`{\w+}`).ReplaceAllString(path, "any")
			for _, body := range bodies {
				floods = append(floods, flood{route, "application/json", body})
			}
		}
	}
	if len(floods) == 0 {
		t.Fatal("no operation takes a body")
	}
	return floods
}

// formFloods has, for every form, as many fields as fit, and text that grows fivefold when a page repeats it.
func formFloods() (floods []flood) {
	var fields strings.Builder
	for i := 0; fields.Len() < int(reqbody.Form.MaxBytes)-10; i++ {
		fmt.Fprintf(&fields, "%x&", i)
	}
	quotes := strings.Repeat(`"`, int(reqbody.Form.MaxBytes)/3-20)
	for _, route := range append(new(web.App).Routes(), "POST /yourls-api.php", "POST /cached") {
		if strings.HasPrefix(route, "POST ") {
			floods = append(floods, flood{route, formType, fields.String()}, flood{route, formType, "name=" + quotes + "&title=" + quotes + "&reason=" + quotes})
		}
	}
	return floods
}

// send returns how often each status was the answer. Every request comes by way of a proxy from
// an address of its own, counted from first, so that no limit on an address helps the node.
func (f flood) send(n *node, header string, first int) map[int]int {
	var mu sync.Mutex
	answers := map[int]int{}
	race(floodSize, func(i int) {
		conn, err := net.Dial("tcp", n.addr.String())
		if err != nil {
			n.t.Error(err)
			return
		}
		defer conn.Close()
		go func() { // A refusal comes before the body is read.
			fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: %s\r\nX-Forwarded-For: 2001:db8:%x::1\r\n%s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n",
				f.route, n.addr, first+i, header, f.contentType, len(f.body))
			for piece := range len(f.body)>>16 + 1 {
				if _, err := io.WriteString(conn, f.body[piece<<16:min(len(f.body), (piece+1)<<16)]); err != nil {
					return
				}
			}
		}()
		if response, err := http.ReadResponse(bufio.NewReader(conn), nil); err == nil {
			_, _ = io.Copy(io.Discard, response.Body)
			mu.Lock()
			defer mu.Unlock()
			answers[response.StatusCode]++
		}
	})
	return answers
}

// keepVisiting makes the link "cached", and checks that it redirects until stop is called.
func keepVisiting(t *testing.T, n *node) (stop func()) {
	link, err := n.api().CreateLink(t.Context(), client.NewLink{URL: "https://example.com/", Alias: "cached"})
	must(t, err)
	wantRedirect(t, n.url()+"/cached", link.URL)
	var over atomic.Bool
	var visitor sync.WaitGroup
	visitor.Go(func() {
		for tick := time.Tick(10 * time.Millisecond); !over.Load(); <-tick {
			if got, err := visit(n.url() + "/cached"); err != nil || got.location != link.URL {
				t.Errorf("a cached link answered %+v, %v", got, err)
				return
			}
		}
	})
	return func() {
		over.Store(true)
		visitor.Wait()
	}
}

func peakMemory(t *testing.T, n *node) uint64 {
	process, err := procfs.NewProc(n.process.PID())
	must(t, err)
	status, err := process.NewStatus()
	must(t, err)
	return status.VmHWM
}

func TestLargePagesDoNotTakeANodePastItsMemory(t *testing.T) {
	n := startNode(t, settings{withoutRace: true, flags: []string{"--create-rate=0"}})
	long := "https://example.com/" + strings.Repeat("a", 8000)
	for range 10 {
		_, err := patiently(func() ([]client.BatchResult, error) {
			return n.api().CreateLinks(t.Context(), slices.Repeat([]client.NewLink{{URL: long}}, 100))
		})
		must(t, err)
	}
	answers := flood{route: "GET /api/v1/links?limit=1000"}.send(n, "Authorization: Bearer "+adminKey, 0)
	if peak := peakMemory(t, n); peak > memoryLimit || answers[http.StatusOK] == 0 {
		t.Errorf("the answers %v took the node to %d MB", answers, peak/1e6)
	}
}

func TestAnswersThatNobodyReadsDoNotTakeANodePastItsMemory(t *testing.T) {
	t.Parallel()
	clientsOf := map[string]int{"/api/v1/links?limit=100": 200}
	if *everyRoute {
		clientsOf["/api/v1/export"] = 200
		clientsOf["/-/docs"] = 600 // The web app ignores the key, so this is a page that anyone can ask for.
	}
	var cases sync.WaitGroup // Each mostly waits for its node's timeouts, so they share one turn of -parallel.
	for path, clients := range clientsOf {
		cases.Go(func() { t.Run(path, func(t *testing.T) { leaveAnswersUnread(t, path, clients) }) })
	}
	cases.Wait()
}

func leaveAnswersUnread(t *testing.T, path string, clients int) {
	n := startNode(t, settings{withoutRace: true, flags: []string{"--create-rate=0"}})
	long := "https://example.com/" + strings.Repeat("a", 8000)
	large := client.NewLink{URL: long, Rules: []client.Rule{{URL: long, Countries: []string{"DE"}}}}
	_, err := patiently(func() ([]client.BatchResult, error) {
		return n.api().CreateLinks(t.Context(), slices.Repeat([]client.NewLink{large}, 100))
	})
	must(t, err)

	// With small segments and buffers, the kernel takes little of an answer off the node's hands.
	dialer := net.Dialer{Control: func(_, _ string, raw syscall.RawConn) (err error) {
		failed := raw.Control(func(fd uintptr) {
			err = errors.Join(
				syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 2048),
				syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, 1400))
		})
		return errors.Join(failed, err)
	}}
	conns := make([]net.Conn, clients)
	for i := range conns {
		conns[i], err = dialer.Dial("tcp", n.addr.String())
		must(t, err)
		defer conns[i].Close()
		_, err = fmt.Fprintf(conns[i], "GET %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n\r\n", path, n.addr, adminKey)
		must(t, err)
	}
	answers := map[string]int{}
	for _, conn := range conns {
		status := make([]byte, len("HTTP/1.1 200"))
		_, err := io.ReadFull(conn, status)
		must(t, err)
		answers[string(status)]++
	}
	peak := peakMemory(t, n)
	if t.Logf("the answers %v took the node to %d MB", answers, peak/1e6); peak > memoryLimit || answers["HTTP/1.1 200"] == 0 {
		t.Fail()
	}
}

func TestStalledBodiesLeaveTheAPIAnswering(t *testing.T) {
	n := startNode(t, settings{withoutRace: true, env: []string{"GOMAXPROCS=1"}}) // The node then has 1,024 slots.
	// A large body stalls with room from the node's budget, or waits for it. A small one needs none.
	for _, sent := range append(slices.Repeat([]int{20_000}, 100), slices.Repeat([]int{10_000}, 1024)...) {
		conn, err := net.Dial("tcp", n.addr.String())
		must(t, err)
		defer conn.Close()
		_, err = fmt.Fprintf(conn, "POST /-/sign-in HTTP/1.1\r\nHost: %s\r\nContent-Type: %s\r\nContent-Length: 1000000\r\n\r\n%s",
			n.addr, formType, strings.Repeat("a", sent))
		must(t, err)
		if _, err := n.api().Me(t.Context()); err != nil {
			t.Fatalf("beside stalled bodies, the API answered: %v", err)
		}
	}
	large := slices.Repeat([]client.NewLink{{URL: "https://example.com/" + strings.Repeat("a", 1000)}}, 100)
	_, err := n.api().CreateLinks(t.Context(), large)
	must(t, err)
}
