package e2e

import (
	"errors"
	"net/http"
	"testing"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/testenv"
)

func TestVersion1AndTodaysCodeWidenNoKeyOfTheOther(t *testing.T) {
	t.Parallel()
	flags := []string{"--store", testenv.Postgres(t), "--base-url", "https://sho.example"}
	old := startNode(t, settings{binary: testenv.Releases[0].Binary(t), flags: flags})
	ctx := t.Context()
	oldKey := answerOf(t, func() (client.CreatedUser, error) {
		return old.api().CreateUser(ctx, client.NewUser{Name: "sam", Team: "acme"})
	}).Secret

	today := startNode(t, settings{flags: flags})
	newKey := func(key client.NewKey) string {
		return answerOf(t, func() (client.CreatedKey, error) { return today.api().CreateKey(ctx, key) }).Secret
	}
	wantTeam := func(what string, n *node, key, team string) {
		t.Helper()
		if made, err := n.apiWith(key).CreateLink(ctx, client.NewLink{URL: fixtureTarget}); err != nil || made.Team != team {
			t.Errorf("%s made a link in %q, want %s: %v", what, made.Team, team, err)
		}
	}
	wantStatus := func(what string, n *node, key string, status int) {
		t.Helper()
		_, err := n.apiWith(key).Team(ctx, "admin")
		if problem, ok := errors.AsType[*client.Problem](err); !ok || problem.Status != status {
			t.Errorf("%s asked for the team admin, and got %v, want status %d", what, err, status)
		}
	}
	plain, unused := newKey(client.NewKey{User: "sam"}), newKey(client.NewKey{User: "sam"})
	wantTeam("a new key on the old node", old, plain, "acme")
	wantStatus("an admin's limited key on the old node", old, newKey(client.NewKey{Team: "acme"}), http.StatusInternalServerError)
	minted := answerOf(t, func() (client.CreatedKey, error) { return old.apiWith(oldKey).CreateKey(ctx, client.NewKey{}) }).Secret

	answerOf(t, func() (client.Member, error) { return today.api().SetMember(ctx, "admin", "sam", client.RoleMember) })
	answerOf(t, func() (client.Identity, error) { return today.apiWith(plain).SetDefaultTeam(ctx, "admin") })
	wantTeam("a new key", today, plain, "admin")
	for what, key := range map[string]string{"an old key": oldKey, "one that the old node made meanwhile": minted} {
		wantTeam(what, today, key, "acme")
		wantStatus(what, today, key, http.StatusForbidden)
	}
	wantStatus("a user of two teams on the old node", old, unused, http.StatusInternalServerError)
}
