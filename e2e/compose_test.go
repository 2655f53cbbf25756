package e2e

import (
	"encoding/json"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/testenv"
	"github.com/shorthop/shorthop/internal/testenv/daemon"
)

// These tests need no Docker engine. They start the binary with each service's arguments and variables,
// changing only addresses and folders.

// composeService is part of what "docker compose config" says of a service.
type composeService struct {
	Build       any
	Command     []string
	Environment map[string]string
	Volumes     []struct{ Type, Source, Target string }
	Networks    map[string]struct {
		Address string `json:"ipv4_address"`
	}
}

func composeServices(t *testing.T, name string, more ...string) map[string]composeService {
	env := append([]string{"DOMAIN=sho.example", "PASSWORD=secret", "ADMIN_KEY=" + adminKey, "COMPOSE_DISABLE_ENV_FILE=true"}, more...)
	dir := filepath.Join(testenv.ModuleRoot(t), "deploy", "compose", name)
	var project struct{ Services map[string]composeService }
	must(t, json.Unmarshal([]byte(runIn(t, dir, env, testenv.Program(t, "docker-compose"), "config", "--format=json")), &project))

	image := map[string]string{}
	for _, line := range regexp.MustCompile(`(?m)^ENV (\w+)=(.*)$`).FindAllStringSubmatch(readText(t, "../Dockerfile"), -1) {
		image[line[1]] = line[2]
	}
	for name, service := range project.Services {
		if service.Build != nil {
			own := service.Environment
			service.Environment = maps.Clone(image)
			maps.Copy(service.Environment, own)
			project.Services[name] = service
		}
	}
	return project.Services
}

// start runs a service of Shorthop's image. local replaces some of its variables.
func (s composeService) start(t *testing.T, local map[string]string) *node {
	if len(s.Volumes) != 1 || s.Volumes[0].Type != "volume" || s.Volumes[0].Target != s.Environment["SHORTHOP_DATA_DIR"] {
		t.Errorf("the data directory is not on a volume: %+v", s)
	}
	if s.Environment["SHORTHOP_TRUSTED_PROXIES"] == "" {
		t.Errorf("the trusted proxies are not set: %+v", s)
	}
	variables := maps.Clone(s.Environment)
	maps.Copy(variables, local)
	var start settings
	for name, value := range variables {
		start.env = append(start.env, name+"="+value)
	}
	if s.Command != nil {
		if s.Command[0] != "serve" {
			t.Fatalf("the command is %q", s.Command)
		}
		start.flags = s.Command[1:]
	}
	n := startNode(t, start)
	t.Cleanup(n.kill) // Spares the shutdown delay.
	return n
}

func TestTheComposeFileOfOneNodeHasSettingsThatWork(t *testing.T) {
	t.Parallel()
	free := func() string {
		addr, err := daemon.FreeAddr()
		must(t, err)
		return addr.String()
	}
	n := composeServices(t, "single")["shorthop"].start(t, map[string]string{
		"SHORTHOP_HTTP_LISTEN": free(), "SHORTHOP_HTTPS_LISTEN": free(),
		"SHORTHOP_ACME_DIRECTORY": "https://" + free() + "/directory", // Never the real CA.
	})
	wantText(t, "the health check", shorthop(t, []string{"SHORTHOP_URL=" + n.url()}, "healthcheck"), "Ready")
	useComposed(t, n, n)
}

func TestTheComposeFileOfTheFleetHasSettingsThatWork(t *testing.T) {
	t.Parallel()
	services := composeServices(t, "fleet")
	local := map[string]string{
		"SHORTHOP_STORE": testenv.Postgres(t), "SHORTHOP_CACHE": testenv.Valkey(t), "SHORTHOP_CLICK_STORE": testenv.ClickHouse(t),
	}
	balancer := services["haproxy"]
	nodes, volumes := map[string]*node{}, map[string]bool{}
	for name, service := range services {
		if service.Build == nil {
			continue
		}
		for variable, standIn := range local {
			address, err := url.Parse(service.Environment[variable])
			must(t, err)
			if _, exists := services[address.Hostname()]; !exists || !strings.HasPrefix(standIn, address.Scheme+"://") {
				t.Errorf("%s of %s names no service of its kind", variable, name)
			}
		}
		if !slices.Contains(strings.Split(service.Environment["SHORTHOP_TRUSTED_PROXIES"], ","), balancer.Networks["default"].Address) {
			t.Errorf("%s does not trust the balancer", name)
		}
		nodes[name] = service.start(t, local)
		volumes[service.Volumes[0].Source] = true
	}
	if len(volumes) != len(nodes) {
		t.Errorf("%d nodes share %d volumes", len(nodes), len(volumes))
	}

	for variable, name := range map[string]string{"REDIRECT_1": "redirect-1", "REDIRECT_2": "redirect-2", "API_1": "api"} {
		if want := services[name].Networks["default"].Address + services[name].Environment["SHORTHOP_LISTEN"]; balancer.Environment[variable] != want {
			t.Errorf("the balancer's %s is %q, want %q", variable, balancer.Environment[variable], want)
		}
	}
	var env []string
	for name, value := range balancer.Environment {
		env = append(env, name+"="+value)
	}
	runIn(t, t.TempDir(), env, testenv.Program(t, "haproxy"), "-c", "-f", balancer.Volumes[0].Source)
	useComposed(t, nodes["api"], nodes["redirect-1"], nodes["redirect-2"])
}

func TestOneVariableTurnsOnShlinksAPIInTheWholeFleet(t *testing.T) {
	t.Parallel()
	services := composeServices(t, "fleet", "SHLINK_API=1")
	if node, balancer := services["api"].Environment["SHORTHOP_SHLINK_API"], services["haproxy"].Environment["SHLINK_API"]; node != "1" || balancer != "1" {
		t.Errorf("the API node gets %q, and the balancer %q", node, balancer)
	}
}

func useComposed(t *testing.T, api *node, redirects ...*node) {
	s := &site{t: t, nodes: []*node{api}}
	link := s.create(client.NewLink{URL: "https://example.com/composed"})
	wantText(t, "the short URL", link.ShortURL, "https://sho.example/")
	for _, n := range redirects {
		wantRedirect(t, n.url()+"/"+link.Code, link.URL)
	}
	s.wantClicks(map[string]int64{link.Code: int64(len(redirects))})
}
