package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/testenv"
	"github.com/shorthop/shorthop/internal/testenv/fleet"
)

// Each backup is taken while a busy team makes and visits links, and each server goes on after its backup.
func TestABackupUnderLoadGoesThroughEveryBackendAndBack(t *testing.T) {
	t.Parallel()
	legs := []struct {
		name    string
		storage fleet.Storage
	}{
		{"PostgreSQL and ClickHouse", fleet.Storage{Store: testenv.Postgres(t), ClickStore: testenv.ClickHouse(t)}},
		{"DynamoDB", fleet.Storage{
			Store:       "dynamodb://shorthop?region=us-east-1&create=true&endpoint=" + testenv.DynamoDB(t),
			ClickStream: "embedded", ClickStore: testenv.Postgres(t),
		}},
		{"PostgreSQL through PgBouncer", fleet.Storage{Store: testenv.PgBouncer(t, testenv.Postgres(t), "default_pool_size = 2").URL()}},
		{"SQLite", fleet.Storage{}},
	}
	flags := []string{"--base-url=https://sho.example", "--create-rate=0"}
	from := startNode(t, settings{flags: flags, withoutRace: true})
	m := newMove(t, from)

	for _, leg := range legs {
		m.addClicks(from)
		want := m.inventory(from)
		archive := filepath.Join(t.TempDir(), "move.backup")
		acknowledged := m.backUpUnderLoad(from, archive)
		from.stop()

		// Without the variable, the admin's key can come only from the archive.
		next := settings{flags: slices.Concat(flags, leg.storage.Flags()), dataDir: t.TempDir(), withoutKey: true, withoutRace: true}
		shorthop(t, nil, slices.Concat([]string{"restore", archive, "--data-dir=" + next.dataDir}, next.flags)...)
		to := startNode(t, next)
		if diff := cmp.Diff(want, m.inventory(to)); diff != "" {
			t.Fatalf("on %s (-before +after):\n%s", leg.name, diff)
		}
		for _, link := range acknowledged {
			wantRedirect(t, to.url()+"/"+link.Code, link.URL)
		}
		t.Logf("%s has the %d links that the load had made when the backup began; %d codes have been issued", leg.name, len(acknowledged), len(m.issued))
		from = to
	}
	m.addClicks(from)
	m.issueSome(from)
}

// move is what a test knows of an instance that goes from backend to backend.
type move struct {
	t       *testing.T
	keys    map[string]string // Secrets, by what they are for.
	visited []client.Link
	clicks  map[string]int64
	shared  string // The path of a shared page.

	mu     sync.Mutex
	issued map[string]bool // Every code that the busy team has had, also from servers since replaced.
}

// newMove gives a node links and keys of every kind.
func newMove(t *testing.T, n *node) *move {
	t.Helper()
	m := &move{t: t, keys: map[string]string{"admin": adminKey}, clicks: map[string]int64{}, issued: map[string]bool{}}
	ctx, api, s := t.Context(), n.api(), &site{t: t, nodes: []*node{n}}
	for _, user := range []client.NewUser{{Name: "busy"}, {Name: "viewer", Role: client.RoleViewer, CreateRate: "5/m"}} {
		m.keys[user.Name] = answerOf(t, func() (client.CreatedUser, error) { return api.CreateUser(ctx, user) }).Secret
	}
	later := time.Now().Add(time.Hour)
	for _, key := range []client.NewKey{{Name: "read-only", ReadOnly: true, ExpiresAt: later}, {Name: "revoked"}} {
		made := answerOf(t, func() (client.CreatedKey, error) { return api.CreateKey(ctx, key) })
		if m.keys[key.Name] = made.Secret; key.Name == "revoked" {
			answerOf(t, func() (any, error) { return nil, api.RevokeKey(ctx, made.ID) })
		}
	}
	answerOf(t, func() (client.Domain, error) { return api.CreateDomain(ctx, client.NewDomain{Host: "other.example"}) })

	const target = "https://example.com/"
	for _, link := range []client.NewLink{
		{URL: target + "plain"},
		{URL: target + "alias", Alias: "Menü", Title: "The menu", Tags: []string{"print", "food"}, ExternalID: "42"},
		{URL: target + "limited", Unguessable: true, MaxClicks: 1000, ExpiresAt: later},
	} {
		m.visited = append(m.visited, s.create(link))
	}
	s.create(client.NewLink{URL: target, Domain: "other.example", Password: "open sesame", RedirectStatus: http.StatusMovedPermanently})
	s.create(client.NewLink{URL: target, ForwardQuery: true, Rules: []client.Rule{{URL: target + "de", Countries: []string{"DE"}}}})
	deleted := s.create(client.NewLink{URL: target + "deleted"})
	answerOf(t, func() (any, error) { return nil, api.DeleteLink(ctx, deleted.Ref()) })
	shared := answerOf(t, func() (client.CreatedShare, error) {
		return api.CreateShare(ctx, client.NewShare{Tag: "print", ExpiresAt: later})
	})
	m.shared = strings.TrimPrefix(shared.URL, "https://sho.example")
	hook := answerOf(t, func() (client.WebhookWithSecret, error) {
		return api.CreateWebhook(ctx, client.NewWebhook{URL: "https://receiver.invalid/hook", Events: []string{"link.purged"}})
	})
	answerOf(t, func() (client.Webhook, error) { // So that nothing is ever sent.
		return api.EditWebhook(ctx, hook.ID, client.WebhookPatch{Enabled: client.Set(false)})
	})
	return m
}

// addClicks makes each backend add to the counts that it was given.
func (m *move) addClicks(n *node) {
	m.t.Helper()
	s := &site{t: m.t, nodes: []*node{n}}
	for i, link := range m.visited {
		for range i + 2 {
			wantRedirect(m.t, s.shortURL(link.Code), link.URL)
			m.clicks[link.Code]++
		}
	}
	s.wantClicks(m.clicks)
}

// inventory is all that the API tells of an instance, but for the busy team's links.
type inventory struct {
	Links, Deleted []client.Link
	Stats          map[string]client.Stats // By code, and the team's under "".
	Users          []client.User
	Teams          []client.Team
	Domains        []client.Domain
	Shares         []client.Share
	Webhooks       []client.Webhook
	Audit          []client.Event             // What the admin did.
	Histories      map[string][]client.Event  // By code.
	Keys           map[string][]client.Key    // By user.
	Identities     map[string]client.Identity // By what the key is for; none for one that is refused.
}

func (m *move) inventory(n *node) inventory {
	m.t.Helper()
	t, ctx, api := m.t, m.t.Context(), n.api()
	// Fixed, in case midnight passes.
	day := m.visited[0].CreatedAt.UTC()
	period := client.Period{From: day.Format(time.DateOnly), To: day.AddDate(0, 0, 1).Format(time.DateOnly), Interval: "hour"}
	all := inventory{
		Links:      (&site{t: t, nodes: []*node{n}}).links(),
		Deleted:    answerOf(t, func() (client.LinkPage, error) { return api.LinkPage(ctx, client.LinkQuery{Deleted: true}) }).Links,
		Stats:      map[string]client.Stats{"": answerOf(t, func() (client.Stats, error) { return api.TeamStats(ctx, client.Scope{}, period) })},
		Users:      answerOf(t, func() ([]client.User, error) { return api.Users(ctx) }),
		Teams:      answerOf(t, func() ([]client.Team, error) { return api.Teams(ctx) }),
		Domains:    answerOf(t, func() ([]client.Domain, error) { return api.Domains(ctx) }),
		Shares:     answerOf(t, func() ([]client.Share, error) { return api.Shares(ctx, "") }),
		Webhooks:   answerOf(t, func() ([]client.Webhook, error) { return api.Webhooks(ctx, "") }),
		Audit:      eventsOf(t, api.Audit(ctx, client.AuditQuery{Actor: "admin"})),
		Histories:  map[string][]client.Event{},
		Keys:       map[string][]client.Key{},
		Identities: map[string]client.Identity{},
	}
	all.Webhooks[0].MissedAt, all.Webhooks[0].MissedReason = time.Time{}, "" // A restore can be noted there.
	for _, link := range m.visited {
		all.Stats[link.Code] = answerOf(t, func() (client.Stats, error) { return api.LinkStats(ctx, link.Ref(), period) })
	}
	for _, link := range slices.Concat(all.Links, all.Deleted) {
		all.Histories[link.Code] = eventsOf(t, api.History(ctx, link.Ref(), client.PageQuery{}))
	}
	for _, user := range all.Users {
		all.Keys[user.Name] = answerOf(t, func() ([]client.Key, error) { return api.Keys(ctx, user.Name) })
	}
	for name, secret := range m.keys {
		identity, err := patiently(func() (client.Identity, error) { return n.apiWith(secret).Me(ctx) })
		if statusOf(err) != http.StatusUnauthorized {
			must(t, err)
			all.Identities[name] = identity
		}
	}
	if page := (exchange{Request: "GET " + m.shared}).sendTo(&site{t: t, nodes: []*node{n}}); page.Status != http.StatusOK {
		t.Errorf("the shared page answers %d", page.Status)
	}
	if len(all.Links) != 5 || len(all.Deleted) != 1 || len(all.Histories[all.Deleted[0].Code]) != 2 || len(all.Audit) < 15 || len(all.Identities) != len(m.keys)-1 || all.Stats[""].Clicks == 0 {
		t.Fatalf("the inventory lacks something: %+v", all)
	}
	return all
}

// backUpUnderLoad returns the links that the load had been given when the backup began.
func (m *move) backUpUnderLoad(n *node, archive string) (acknowledged []client.Link) {
	m.t.Helper()
	var (
		mu   sync.Mutex
		made []client.Link
	)
	underLoad(m.t, 2, 30, func(int) bool {
		link, ok := m.issue(n)
		if ok {
			wantRedirect(m.t, n.url()+"/"+link.Code, link.URL)
			mu.Lock()
			defer mu.Unlock()
			made = append(made, link)
		}
		return ok
	}, func() {
		mu.Lock()
		acknowledged = slices.Clone(made)
		mu.Unlock()
		shorthop(m.t, nil, slices.Concat([]string{"backup", archive, "--data-dir=" + n.dataDir}, n.flags)...)
	})
	// A restart leases the next block of IDs, as a server would from the counter in the backup.
	n.restart()
	m.issueSome(n)
	return acknowledged
}

func (m *move) issueSome(n *node) {
	for range 10 {
		m.issue(n)
	}
}

// issue makes a link for the busy team, and fails the test if its code has been seen before.
func (m *move) issue(n *node) (client.Link, bool) {
	draft := client.NewLink{URL: fmt.Sprint("https://example.com/", time.Now().UnixNano())}
	link, err := patiently(func() (client.Link, error) { return n.apiWith(m.keys["busy"]).CreateLink(m.t.Context(), draft) })
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil || m.issued[link.Code] {
		m.t.Errorf("a create failed, or repeated the code %q: %v", link.Code, err)
		return link, false
	}
	m.issued[link.Code] = true
	return link, true
}

func answerOf[T any](t *testing.T, call func() (T, error)) T {
	t.Helper()
	answer, err := patiently(call)
	must(t, err)
	return answer
}
