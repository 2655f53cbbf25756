package web_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

func TestSavingALinkKeepsWhatChangedWhileItsEditorWasOpen(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	l := s.addLink(s.admin(), "menu", link.Options{URL: "https://example.com/old", ExternalID: "42", ForwardPath: true})
	v := s.signedIn(admin)
	const editor = "/-/link/edit?code=menu"
	form := v.get(editor).form("/-/link/edit")
	want := must(s.Links.Edit(t.Context(), s.admin(), l.Key, link.Patch{Options: link.Options{URL: "https://example.com/new", ForwardQuery: true, Rules: []link.Rule{{URL: "https://example.com/b", Weight: 1}}}, AddTags: []string{"theirs"}})).Options

	form.Del("forward_path")
	form.Set("external_id", "")
	form.Set("max_clicks", "0")
	form = v.post(editor, form).shows("Give a whole number").form("/-/link/edit")
	form.Set("max_clicks", "5")
	v.follow(v.post(editor, form))

	want.ForwardPath, want.ExternalID, want.MaxClicks = false, "", 5
	if diff := cmp.Diff(want, s.stored("menu").Options); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestSavingAUserDoesNotGiveBackRightsTakenMeanwhile(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addUser("leaver", auth.Admin, "")
	v := s.signedIn(admin)
	const editor = "/-/admin/user?user=leaver"
	form := v.get(editor).form(editor)
	must(s.Auth.EditUser(t.Context(), s.admin(), "leaver", auth.UserPatch{Role: new(auth.Viewer), Disabled: new(true)}))

	form.Set("create_rate", "600/h")
	v.follow(v.post(editor, form))
	if got := must(s.Auth.User(t.Context(), s.admin(), "leaver")); got.Role != auth.Viewer || !got.Disabled || got.CreateRate == nil {
		t.Errorf("role %s, disabled %t, limit %v", got.Role, got.Disabled, got.CreateRate)
	}
}

func TestSavingADomainKeepsWhatChangedWhileItsEditorWasOpen(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	const root, notFound = "https://example.com/", "https://example.com/404"
	v := s.signedIn(admin)
	form := v.get(brandPage).form("/-/admin/domains/edit")
	must(s.Domains.Edit(t.Context(), s.admin(), "sho.example", domain.Patch{RootURL: new(root)}))

	form.Set("not_found_url", notFound)
	v.follow(v.post("/-/admin/domains/edit?host=sho.example", form))
	if got := s.Domains.All()[0]; got.RootURL != root || got.NotFoundURL != notFound {
		t.Errorf("the domain is %+v", got)
	}
}

// A browser sends a date without its time, or a mistyped number, as an empty field, which
// would mean "never expires" or "no limit". Only its own check can stop that.
func TestTheBrowserMayCheckTimesAndNumbers(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addLink(s.admin(), "menu", link.Options{URL: "https://example.com/"})
	v := s.signedIn(admin)
	for _, path := range []string{"/-/new", "/-/link/edit?code=menu"} {
		for node := range v.get(path).shows("Expires").byID("link-expires_at").Ancestors() {
			if has(node, "novalidate") {
				t.Errorf("%s turns the check off", path)
			}
		}
	}
}

func TestTheBlankRuleThatShowsWithoutScriptsIsNoEdit(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	l := s.addLink(s.admin(), "menu", link.Options{URL: "https://example.com/", Rules: []link.Rule{{URL: "https://example.com/a", Weight: 1}}})
	v := s.signedIn(admin)
	const editor = "/-/link/edit?code=menu"
	form := v.get(editor).form("/-/link/edit")
	theirs := []link.Rule{{URL: "https://example.com/b", Weight: 1}}
	theirs = must(s.Links.Edit(t.Context(), s.admin(), l.Key, link.Patch{Options: link.Options{Rules: theirs}})).Rules

	form.Add("rule_url", "")
	form.Add("rule_weight", "")
	v.follow(v.post(editor, form))
	if diff := cmp.Diff(theirs, s.stored("menu").Rules); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

type unreadableStore struct{ link.Store }

func (unreadableStore) Get(context.Context, ref.Link) (link.Link, error) { return link.Link{}, errDown }

func TestAnEditIsKeptInItsFormWhileTheStoreIsDown(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addLink(s.admin(), "menu", link.Options{URL: "https://example.com/"})
	v := s.signedIn(admin)
	const editor = "/-/link/edit?code=menu"
	form := v.get(editor).form("/-/link/edit")
	form.Set("title", "Winter menu")
	s.store.Store = unreadableStore{s.store.Store}
	if kept := v.post(editor, form).want(http.StatusServiceUnavailable).form("/-/link/edit"); kept.Get("title") != "Winter menu" {
		t.Errorf("the form has %v", kept)
	}
}
