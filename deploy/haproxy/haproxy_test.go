package haproxy_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/shorthop/shorthop/internal/testenv"
	"github.com/shorthop/shorthop/internal/testenv/daemon"
)

func TestShlinksPathsGoToAPINodesOnlyWhenAskedFor(t *testing.T) {
	off, on := startBalancer(t, "SHLINK_API=0"), startBalancer(t, "SHLINK_API=1")
	for path, want := range map[string]string{
		"/api/v1/links":       "api api",
		"/rest/v3/short-urls": "redirect api",
		"/rest/health":        "redirect api",
		"/rest":               "redirect redirect",
		"/rest?a=/b":          "redirect redirect",
		"/rest/":              "redirect redirect",
		"/restaurant":         "redirect redirect",
	} {
		if got := roleAt(t, off+path) + " " + roleAt(t, on+path); got != want {
			t.Errorf("%s without and with SHLINK_API: got %s, want %s", path, got, want)
		}
	}
}

// startBalancer returns the URL of HAProxy, in front of nodes that answer with their role.
func startBalancer(t *testing.T, env ...string) string {
	program := testenv.Program(t, "haproxy")
	for variable, role := range map[string]string{"REDIRECT_1": "redirect", "REDIRECT_2": "redirect", "API_1": "api"} {
		node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, role) }))
		t.Cleanup(node.Close)
		env = append(env, variable+"="+node.Listener.Addr().String())
	}
	config, err := filepath.Abs("haproxy.cfg")
	must(t, err)
	listen, err := daemon.FreeAddr()
	must(t, err)
	balancer, err := daemon.Start(t.Context(), daemon.Spec{
		Program: program, Args: []string{"-db", "-dR", "-f", config}, Env: append(env, "LISTEN="+listen.String()), Ready: daemon.Listening(listen),
	})
	must(t, err)
	t.Cleanup(balancer.Close)
	return "http://" + listen.String()
}

func roleAt(t *testing.T, url string) string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	role, err := io.ReadAll(response.Body)
	must(t, err)
	return string(role)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
