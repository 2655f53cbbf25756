package web_test

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/shorthop/shorthop/internal/abuse"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/backend/sqlite/sqlitetest"
	"github.com/shorthop/shorthop/internal/code"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/cidr"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/front/api"
	"github.com/shorthop/shorthop/internal/front/reqbody"
	"github.com/shorthop/shorthop/internal/front/web"
	"github.com/shorthop/shorthop/internal/history"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
	"github.com/shorthop/shorthop/internal/share"
	"github.com/shorthop/shorthop/internal/sso"
	"github.com/shorthop/shorthop/internal/sso/ssotest"
	"github.com/shorthop/shorthop/internal/stats"
	"github.com/shorthop/shorthop/internal/stats/statstest"
	"github.com/shorthop/shorthop/internal/transfer"
	"github.com/shorthop/shorthop/internal/webhook"
	"github.com/shorthop/shorthop/internal/yourlsauth"
)

const (
	basePath = "/s"
	baseURL  = "https://sho.example" + basePath
	password = "a long enough password"
)

// site is the app over real services and SQLite, always under a base path.
type site struct {
	*web.App
	t      *testing.T
	url    string // where it listens, with the base path
	clicks stats.Store
	server *httptest.Server
	links  *linktest.Fixture
	store  *swappableStore
	token  string // of the share in the access table

	provider *ssotest.Provider // nil without single sign-on
}

// swappableStore lets a test put a broken store under a running app.
type swappableStore struct{ link.Store }

type siteOptions struct {
	base      string // baseURL over plain HTTP if empty, so that clients send its cookies
	anonymous bool
	clicks    func(stats.Store) stats.Store
	sso       bool // with a mock provider, whose group "staff" gives the team sales
	ssoOnly   bool
}

func newSite(t *testing.T, options siteOptions) *site {
	t.Helper()
	ctx, log := t.Context(), slog.New(slog.NewTextHandler(t.Output(), nil))
	if options.base == "" {
		options.base = strings.Replace(baseURL, "https", "http", 1)
	}
	base := must(domain.ParseBaseURL(options.base))
	store, limiter := sqlitetest.Store(t), limit.NewBuckets()
	var clicks stats.Store = statstest.Store(t)
	if options.clicks != nil {
		clicks = options.clicks(clicks)
	}
	blocklist := must(abuse.NewBlocklist(abuse.BlocklistConfig{Records: store.Records()}, log))
	swappable := &swappableStore{store.Links()}
	links := linktest.New(link.Config{
		Store: swappable, Records: store.Records(), Codes: must(code.NewGenerator(ctx, store.Records())),
		Domains: domain.NewRegistry(base, store.Records()), Blocklist: blocklist, Anonymous: options.anonymous,
		Erasers: []link.Eraser{clicks.Erase},
	})
	users := auth.NewService(store.Records(), limiter, log)
	must(users.Bootstrap(ctx, ""))
	figures := insight.NewService(links.Service, links.Domains, clicks, log)

	config := web.Config{
		Auth: users, Links: links.Service, Domains: links.Admin, Insight: figures,
		Abuse: abuse.NewService(abuse.Config{
			Links: links.Service, Store: links.Store, Records: links.Records, Domains: links.Domains, Blocklist: blocklist, Limiter: limiter,
		}),
		Transfer: transfer.NewService(transfer.Config{Links: links.Service, Domains: links.Admin, Auth: users, Counter: figures, TempDir: t.TempDir()}),
		Shares: share.NewService(share.Config{
			Records: store.Records(), Auth: users, Links: links.Service, Domains: links.Domains, Insight: figures, Limiter: limiter,
		}),
		History:  history.NewService(links.Service, users, links.Domains, store.Records()),
		Webhooks: webhook.NewService(webhook.Config{Records: store.Records(), Links: links.Service, Limiter: limiter, Allowed: webhook.Allowed(cidr.Loopback)}),
		Tokens:   yourlsauth.NewService(store.Records(), users, limiter),
		Bodies:   reqbody.NewBudget(limiter),
	}
	config.OpenAPI = func() []byte { return api.New(api.Config{Domains: links.Admin}, log).OpenAPI() }
	var provider *ssotest.Provider
	if options.sso {
		provider = ssotest.Start(t)
		settings := provider.Config(base.String(), "staff=sales:member")
		settings.Only = options.ssoOnly
		config.SSO = sso.NewService(settings, users, limiter, log)
	}
	app := must(web.New(config, log))
	server := httptest.NewServer(http.StripPrefix(base.Path, app))
	t.Cleanup(server.Close)
	return &site{App: app, links: links, store: swappable, t: t, url: server.URL + base.Path, clicks: clicks, server: server, provider: provider}
}

// addUser makes a user with no password, and returns them as an actor.
func (s *site) addUser(name string, role auth.Role, team string) auth.Actor {
	s.t.Helper()
	user, _, err := s.Auth.CreateUser(s.t.Context(), auth.System, auth.UserDraft{Name: name, Role: role, Team: team})
	if err != nil {
		s.t.Fatal(err)
	}
	return auth.Actor{User: user.ID, Team: user.Team, Role: role}
}

func (s *site) admin() auth.Actor {
	user := must(s.Auth.User(s.t.Context(), auth.System, auth.AdminName))
	return auth.Actor{User: user.ID, Team: user.Team, Role: auth.Admin}
}

func (s *site) passwordToken(name string) string {
	return must(s.Auth.CreatePasswordLink(s.t.Context(), auth.System, name)).Token
}

func (s *site) addLink(maker auth.Actor, alias string, options link.Options) link.Link {
	return must(s.Links.Create(s.t.Context(), maker, link.Draft{Alias: alias, Options: options})).Link
}

// share returns the path of a new shared page.
func (s *site) share(maker auth.Actor, draft share.Draft) string {
	return strings.TrimPrefix(must(s.Shares.Create(s.t.Context(), maker, draft)).URL, s.Domains.Base().String())
}

func (s *site) stored(alias string) link.Link {
	return must(s.links.Store.Get(s.t.Context(), ref.Link{Code: alias}))
}

func (s *site) allLinks() []link.Link { return must(s.links.Store.Scan(s.t.Context(), "", 1000)).Links }

// state returns the version of everything in the link store but the audit log, which also notes a refused sign-in.
func (s *site) state() []string {
	var versions []string
	for _, r := range must(s.links.Records.Scan(s.t.Context(), "", 1000)).Records {
		if !strings.HasPrefix(r.Bucket.Name, "audit") {
			versions = append(versions, fmt.Sprint(r.Bucket.Name, " ", r.Key, " ", r.Version))
		}
	}
	for _, l := range s.allLinks() {
		versions = append(versions, fmt.Sprint(l.Key, " ", l.Version))
	}
	slices.Sort(versions)
	return versions
}

// visitor is a client with cookies, which follows no redirect.
type visitor struct {
	site   *site
	client *http.Client
	header http.Header
}

func (s *site) stranger() *visitor {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &visitor{s, &http.Client{Jar: must(cookiejar.New(nil)), CheckRedirect: stay}, http.Header{}}
}

// signedIn gives a user a password, which signs them in.
func (s *site) signedIn(name string) *visitor {
	v := s.stranger()
	v.post("/-/password", url.Values{"token": {s.passwordToken(name)}, "password": {password}}).want(http.StatusSeeOther)
	return v
}

func (v *visitor) get(path string) answer { return v.send(http.MethodGet, path, "", nil) }

func (v *visitor) post(path string, form url.Values) answer {
	return v.send(http.MethodPost, path, "application/x-www-form-urlencoded", strings.NewReader(form.Encode()))
}

func (v *visitor) send(method, path, contentType string, body io.Reader) answer {
	request := must(http.NewRequestWithContext(v.site.t.Context(), method, v.site.url+path, body))
	request.Header = v.header.Clone()
	request.Header.Set("Content-Type", contentType)
	response := must(v.client.Do(request))
	defer response.Body.Close()
	return answer{response, v.site.t, string(must(io.ReadAll(response.Body)))}
}

type answer struct {
	*http.Response
	t    *testing.T
	body string
}

func (a answer) want(status int) answer {
	a.t.Helper()
	if a.StatusCode != status {
		a.t.Fatalf("%s %s: got status %d, want %d. The page says: %s", a.Request.Method, a.Request.URL, a.StatusCode, status, a.text())
	}
	return a
}

func (a answer) shows(texts ...string) answer {
	a.t.Helper()
	for _, text := range texts {
		if !strings.Contains(a.text(), text) {
			a.t.Errorf("%s does not show %q, but: %s", a.Request.URL, text, a.text())
		}
	}
	return a
}

func (a answer) hides(texts ...string) answer {
	a.t.Helper()
	for _, text := range texts {
		if strings.Contains(a.body, text) {
			a.t.Errorf("%s holds %q", a.Request.URL, text)
		}
	}
	return a
}

// link returns where the first link with this text or label leads, without the base path.
func (a answer) link(text string) string {
	a.t.Helper()
	for node := range a.document().Descendants() {
		if node.Data == "a" && (textOf(node) == text || attr(node, "aria-label") == text) {
			path, _, _ := strings.Cut(strings.TrimPrefix(attr(node, "href"), basePath), "#")
			return path
		}
	}
	a.t.Fatalf("%s has no link %q, but says: %s", a.Request.URL, text, a.text())
	return ""
}

// linksIn returns where the links within an element lead, without the base path.
func (a answer) linksIn(id string) (paths []string) {
	for node := range a.byID(id).Descendants() {
		if node.Data == "a" {
			paths = append(paths, strings.TrimPrefix(attr(node, "href"), basePath))
		}
	}
	return paths
}

// lastForm returns the inputs of the last form that goes to action.
func (a answer) lastForm(action string) url.Values {
	start := strings.LastIndex(a.body, `action="`+basePath+action+`"`)
	a.body = "<form " + a.body[start:]
	return a.form(action)
}

// follow returns the page that a form's redirect leads to.
func (v *visitor) follow(a answer) answer {
	a.t.Helper()
	return v.get(strings.TrimPrefix(a.want(http.StatusSeeOther).Header.Get("Location"), basePath)).want(http.StatusOK)
}

func (a answer) document() *html.Node { return must(html.Parse(strings.NewReader(a.body))) }

func (a answer) text() string { return textOf(a.document()) }

// byID returns the element, or an empty node.
func (a answer) byID(id string) *html.Node {
	for node := range a.document().Descendants() {
		if attr(node, "id") == id {
			return node
		}
	}
	return &html.Node{}
}

// form returns what a browser would send of the inputs in the form that posts to action.
func (a answer) form(action string) url.Values {
	values := url.Values{}
	var walk func(node *html.Node, inside bool)
	walk = func(node *html.Node, inside bool) {
		name := attr(node, "name")
		switch {
		case node.Data == "template":
			return
		case node.Data == "form":
			inside = strings.HasPrefix(attr(node, "action"), basePath+action)
		case inside && node.Data == "input" && attr(node, "type") != "checkbox":
			values.Add(name, attr(node, "value"))
		case inside && has(node, "checked"):
			values.Add(name, "on")
		case inside && node.Data == "option" && (node.PrevSibling == nil || has(node, "selected")):
			values.Set(attr(node.Parent, "name"), attr(node, "value"))
		}
		for child := range node.ChildNodes() {
			walk(child, inside)
		}
	}
	walk(a.document(), false)
	return values
}

func textOf(root *html.Node) string {
	var text strings.Builder
	for node := range root.Descendants() {
		if node.Type == html.TextNode {
			text.WriteString(node.Data)
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

func has(node *html.Node, name string) bool {
	return slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == name })
}

func attr(node *html.Node, name string) string {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
