package auth_test

import (
	"slices"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
)

func TestOnlyPasswordLinksThatWorkAreListed(t *testing.T) {
	n, admin, deputy := withStaff(t)
	ctx := t.Context()
	want := func(when string, links ...auth.PasswordLink) {
		t.Helper()
		if got := must(n.PasswordLinks(ctx, admin)); !slices.Equal(got, links) {
			t.Errorf("%s, the list is %+v; want %+v", when, got, links)
		}
	}
	revoked := must(n.CreatePasswordLink(ctx, deputy, "person"))
	want("with one link", auth.PasswordLink{ID: revoked.ID, User: must(n.User(ctx, admin, "person")).ID, CreatedBy: deputy.User, ExpiresAt: revoked.ExpiresAt})

	used := must(n.CreatePasswordLink(ctx, admin, "person"))
	for _, id := range []string{"", revoked.ID[:2], n.addUser(auth.UserDraft{Name: "bot"}).ID} {
		wantKind(t, "revoking "+id, n.RevokePasswordLink(ctx, admin, id), fault.Gone)
	}
	if err := n.RevokePasswordLink(ctx, admin, revoked.ID); err != nil {
		t.Fatal(err)
	}
	wantKind(t, "using a revoked link", errOf(n.SetPassword(ctx, revoked.Token, goodPassword)), fault.Gone)
	want("after revoking one", used.PasswordLink)

	must(n.CreatePasswordLink(ctx, admin, "person"))
	must(n.SetPassword(ctx, used.Token, goodPassword))
	want("once the password is set")
	wantKind(t, "revoking a used link", n.RevokePasswordLink(ctx, admin, used.ID), fault.Gone)
}
