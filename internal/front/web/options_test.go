package web_test

import (
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
)

func TestEveryOptionHasAnInputInTheForm(t *testing.T) {
	t.Parallel()
	s, want := newSite(t, siteOptions{}), linktest.EveryOption(t)
	s.addLink(s.admin(), "full", want)
	s.addLink(s.admin(), "edited", link.Options{URL: "https://example.com/"})
	v := s.signedIn(admin)
	filled := v.get("/-/link/edit?code=full").form("/-/link/edit")

	const editor = "/-/link/edit?code=edited"
	filled.Set("shown", v.get(editor).form("/-/link/edit").Get("shown"))
	v.post(editor, filled).want(http.StatusSeeOther)
	filled.Set("alias", "made")
	v.post("/-/new", filled).want(http.StatusOK)

	for _, code := range []string{"edited", "made"} {
		if diff := cmp.Diff(want, s.stored(code).Options); diff != "" {
			t.Errorf("%s (-want +got)\n%s", code, diff)
		}
	}
}
