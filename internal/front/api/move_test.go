package api_test

import (
	"testing"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/front/api/apitest"
)

func TestLinksAreHandedOverAndTheirSharesClose(t *testing.T) {
	t.Parallel()
	s, ctx := apitest.Start(t), t.Context()
	leaver, heir := member(t, s, "leaver"), member(t, s, "heir")
	for _, alias := range []string{"one", "two", "deleted"} {
		create(t, leaver, client.NewLink{URL: target, Alias: alias})
	}
	check(t, leaver.DeleteLink(ctx, client.Code("deleted")))
	must(leaver.CreateShare(ctx, client.NewShare{Code: "one"}))(t)

	move := func(c *client.Client, to client.Change[string]) (client.Link, error) {
		return c.EditLink(ctx, client.Code("one"), client.LinkPatch{Team: to})
	}
	wantProblem(t, errorOf(move(leaver, client.Set("heir"))), 403, "other_team")
	wantProblem(t, errorOf(move(heir, client.Set("heir"))), 403, "other_team")
	wantProblem(t, errorOf(move(s.Admin, client.Set("nobody"))), 404, "team_not_found")
	wantProblem(t, errorOf(move(s.Admin, client.Clear[string]())), 400, "invalid_team")
	equal(t, must(move(s.Admin, client.Set("heir")))(t).Team, "heir")
	contains(t, send(t, s, s.AdminKey, "GET /api/v1/shares?team=leaver", "").body, `"link_gone"`)

	equal(t, must(s.Admin.MoveLinks(ctx, "leaver", "heir"))(t), client.MoveResult{Changed: 2})
	equal(t, codesOf(t, leaver.Links(ctx, client.LinkQuery{})), nil)
	must(heir.UndeleteLink(ctx, client.Code("deleted")))(t)
	equal(t, codesOf(t, heir.Links(ctx, client.LinkQuery{})), []string{"deleted", "two", "one"})
}

func TestAUserMovesLinksOnlyBetweenTeamsThatTheyWriteIn(t *testing.T) {
	t.Parallel()
	s, ctx := apitest.Start(t), t.Context()
	sam := member(t, s, "sam")
	member(t, s, "sales")
	l := create(t, sam, client.NewLink{URL: target})
	moveTo := func(c *client.Client, team string) error {
		return errorOf(c.EditLink(ctx, l.Ref(), client.LinkPatch{Team: client.Set(team)}))
	}

	must(s.Admin.SetMember(ctx, "sales", "sam", client.RoleMember))(t)
	limited := s.Client(t, must(sam.CreateKey(ctx, client.NewKey{Team: "sam"}))(t).Secret)
	both := s.Client(t, must(s.Admin.CreateKey(ctx, client.NewKey{User: "sam"}))(t).Secret)
	wantProblem(t, moveTo(limited, "sales"), 403, "other_team")
	check(t, moveTo(both, "sales"))
	equal(t, must(both.MoveLinks(ctx, "sales", "sam"))(t).Changed, 1)

	must(s.Admin.SetMember(ctx, "sales", "sam", client.RoleViewer))(t)
	wantProblem(t, moveTo(both, "sales"), 403, "read_only")
	wantProblem(t, errorOf(both.MoveLinks(ctx, "sales", "sam")), 403, "read_only")
}
