package auth_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// withTeams returns a node with the teams a, b and c, and the key of sam, who is a member of a.
func withTeams(t *testing.T) (n node, admin auth.Actor, sam string) {
	n, admin = started(t)
	for _, name := range []string{"a", "b", "c"} {
		must(n.CreateTeam(t.Context(), admin, name))
	}
	return n, admin, n.addUser(auth.UserDraft{Name: "sam", Team: "a"}).Secret
}

func (n node) join(team, user string, role auth.Role) {
	must(n.SetMember(n.t.Context(), auth.System, team, user, role))
}

// wantRights compares what a key may do with a text such as "admin *a:write b:read", where * marks its default team.
func (n node) wantRights(what, key, want string) {
	n.t.Helper()
	actor := n.actor(key)
	var got []string
	if actor.MayOversee() == nil {
		got = append(got, "admin")
	}
	for _, name := range []string{"a", "b", "c", ref.NoTeamName} {
		team := must(n.Owner(n.t.Context(), auth.System, name)).ID
		if team == actor.Team {
			name = "*" + name
		}
		if actor.MayWrite(team) == nil {
			got = append(got, name+":write")
		} else if actor.MayRead(team) == nil {
			got = append(got, name+":read")
		}
	}
	text := strings.Join(got, " ")
	if text != want {
		n.t.Errorf("%s: the rights are %q, want %q", what, text, want)
	}
	if (actor.MayChange() == nil) != strings.Contains(text, "write") {
		n.t.Errorf("%s: MayChange says %v with the rights %q", what, actor.MayChange(), text)
	}
}

const everything = "admin *a:write b:write c:write (none):write"

func TestRightsFollowMemberships(t *testing.T) {
	n, admin, sam := withTeams(t)
	ctx := t.Context()
	n.wantRights("at first", sam, "*a:write")
	n.join("b", "sam", auth.Viewer)
	n.join("c", "sam", auth.Member)
	n.wantRights("in three teams", sam, "*a:write b:read c:write")
	if teams := must(n.Teams(ctx, n.actor(sam))); len(teams) != 3 {
		t.Errorf("sam sees the teams %v", teams)
	}

	must(n.EditUser(ctx, admin, "sam", auth.UserPatch{Role: new(auth.Admin)}))
	n.wantRights("as an admin", sam, everything)
	must(n.EditUser(ctx, admin, "sam", auth.UserPatch{Role: new(auth.Viewer)}))
	n.wantRights("with the role viewer", sam, "*a:read b:read c:write")
	must(n.EditUser(ctx, admin, "sam", auth.UserPatch{Team: new("b"), Role: new(auth.Member)}))
	n.wantRights("with a team and a role in one patch", sam, "a:read *b:write c:write")
	must(n.SetDefaultTeam(ctx, n.actor(sam), "c"))
	must(n.RemoveMember(ctx, admin, "c", "sam"))
	n.wantRights("out of the default team", sam, "*a:read b:write")

	must(n.RemoveMember(ctx, admin, "a", "sam"))
	must(n.RemoveMember(ctx, admin, "b", "sam"))
	n.wantRights("in no team", sam, "")
	for _, role := range []auth.Role{auth.Member, auth.Admin} {
		wantKind(t, "a role without a team", errOf(n.EditUser(ctx, admin, "sam", auth.UserPatch{Role: &role})), fault.Refused)
	}
	n.join("c", "sam", auth.Member)
	n.wantRights("in a team again", sam, "*c:write")
}

func TestChangesOfMembershipAreChecked(t *testing.T) {
	n, admin, sam := withTeams(t)
	ctx := t.Context()
	wantKind(t, "the role admin", errOf(n.SetMember(ctx, admin, "b", "sam", auth.Admin)), fault.Invalid)
	wantKind(t, "an unknown team", errOf(n.SetMember(ctx, admin, "z", "sam", auth.Member)), fault.NotFound)
	wantKind(t, "the links without a team", errOf(n.SetMember(ctx, admin, ref.NoTeamName, "sam", auth.Member)), fault.NotFound)
	wantKind(t, "no user", errOf(n.SetMember(ctx, admin, "b", "", auth.Member)), fault.NotFound)
	wantKind(t, "joining by oneself", errOf(n.SetMember(ctx, n.actor(sam), "b", "sam", auth.Member)), fault.Forbidden)
	wantKind(t, "leaving another team", errOf(n.RemoveMember(ctx, admin, "b", "sam")), fault.NotFound)
	wantKind(t, "an admin's last team", errOf(n.RemoveMember(ctx, admin, "admin", "admin")), fault.Refused)
	wantKind(t, "another team as default", errOf(n.EditUser(ctx, admin, "sam", auth.UserPatch{Team: new("b")})), fault.Refused)
	wantKind(t, "another team as one's own default", errOf(n.SetDefaultTeam(ctx, n.actor(sam), "b")), fault.Forbidden)
	n.wantRights("after all that", sam, "*a:write")
}

func TestRacingChangesOfMembershipAllLand(t *testing.T) {
	n, _, sam := withTeams(t)
	var group sync.WaitGroup
	group.Go(func() { n.join("a", "sam", auth.Viewer) })
	group.Go(func() { n.join("b", "sam", auth.Member) })
	group.Go(func() { n.join("c", "sam", auth.Viewer) })
	group.Wait()
	n.wantRights("afterwards", sam, "*a:read b:write c:read")
}

func TestARemovalHoldsAtOnceHereAndWithinASecondElsewhere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		here, admin, sam := withTeams(t)
		there := newNode(t, here.store)
		here.join("b", "sam", auth.Member)
		session, b := here.givePassword("sam"), must(here.Team(t.Context(), admin, "b")).ID
		reaches := func(n node) [2]bool {
			return [2]bool{n.actor(sam).MayRead(b) == nil, must(n.Session(t.Context(), session, office)).MayRead(b) == nil}
		}
		if both := [2]bool{true, true}; reaches(here) != both || reaches(there) != both {
			t.Fatal("sam is not in b to begin with")
		}
		must(here.RemoveMember(t.Context(), admin, "b", "sam"))
		if got := reaches(here); got != [2]bool{} {
			t.Errorf("on the same node: %v", got)
		}
		time.Sleep(time.Second)
		if got := reaches(there); got != [2]bool{} {
			t.Errorf("on another node: %v", got)
		}
	})
}

func TestALimitedKeyReachesOneTeamAndMakesNoWiderKey(t *testing.T) {
	n, admin, sam := withTeams(t)
	ctx := t.Context()
	n.join("b", "sam", auth.Member)
	wantKind(t, "a team that the owner is not in", errOf(n.CreateKey(ctx, admin, auth.KeyDraft{User: "sam", Team: "c"})), fault.Refused)
	var limited string
	for _, maker := range []auth.Actor{admin, n.actor(sam)} {
		wide := must(n.Keys(ctx, maker, ""))[0]
		limited = must(n.CreateKey(ctx, maker, auth.KeyDraft{Team: "b"})).Secret
		holder := n.actor(limited)
		n.wantRights("the key", limited, "*b:write")
		n.wantRights("a key that it made", must(n.CreateKey(ctx, holder, auth.KeyDraft{})).Secret, "*b:write")
		wantKind(t, "a key for another team", errOf(n.CreateKey(ctx, holder, auth.KeyDraft{Team: "a"})), fault.Forbidden)
		wantKind(t, "revoking a wider key", n.RevokeKey(ctx, holder, wide.ID), fault.Forbidden)
		wantKind(t, "changing the default team", errOf(n.SetDefaultTeam(ctx, holder, "b")), fault.Forbidden)
		keys, user := must(n.Keys(ctx, holder, "")), must(n.User(ctx, holder, ""))
		if len(keys) != 2 || user.Role != auth.Member || user.Team != holder.Team || len(user.Memberships) != 1 {
			t.Errorf("it sees the keys %v and the user %v", keys, user)
		}
	}
	n.join("b", "sam", auth.Viewer)
	n.wantRights("a viewer's", limited, "*b:read")
	must(n.RemoveMember(ctx, admin, "b", "sam"))
	n.wantRights("after removal", limited, "")
}

// version1 stores keys as version 1.0 did.
type version1 struct{ record.Store }

func (s version1) Put(ctx context.Context, r record.Record, over int64) error {
	if r.Bucket.Name == "all-team-keys" {
		return nil
	}
	return s.Store.Put(ctx, r, over)
}

func TestAKeyOfVersion1KeepsToTheTeamThatItHad(t *testing.T) {
	n, admin, sam := withTeams(t)
	ctx := t.Context()
	old := must(newNode(t, version1{n.store}).CreateKey(ctx, admin, auth.KeyDraft{User: "sam"})).Secret
	if keys := must(n.Keys(ctx, n.actor(old), "")); len(keys) != 2 || keys[0].Team != ref.NoTeam || keys[1].Team != n.actor(sam).Team {
		t.Errorf("while sam has one team, it sees %v", keys)
	}
	must(n.EditUser(ctx, admin, "sam", auth.UserPatch{Role: new(auth.Admin)}))
	n.wantRights("an admin's", old, everything)
	must(n.EditUser(ctx, admin, "sam", auth.UserPatch{Role: new(auth.Member)}))

	n.join("b", "sam", auth.Member)
	n.wantRights("with a second team", old, "*a:write")
	must(n.SetDefaultTeam(ctx, n.actor(sam), "b"))
	n.wantRights("with another default", old, "*a:write")
	n.wantRights("a key that it made", must(n.CreateKey(ctx, n.actor(old), auth.KeyDraft{})).Secret, "*a:write")
	must(n.RemoveMember(ctx, admin, "a", "sam"))
	n.wantRights("after removal", old, "")
	n.wantRights("a new key", sam, "*b:write")
}

func TestVersion1ReadsOnlyWhatItWouldNotWiden(t *testing.T) {
	n, admin, sam := withTeams(t)
	ctx, id := t.Context(), fmt.Sprintf("%012d", n.actor(sam).User)
	// It refuses a record with a field that it does not know.
	wantReadable := func(what, bucket, key string, known []int, want bool) {
		t.Helper()
		fields := must(record.NewTable[map[int]any](n.store, record.Bucket{Name: bucket, Listed: true}).Get(ctx, key)).Value
		for _, number := range known {
			delete(fields, number)
		}
		if (len(fields) == 0) != want {
			t.Errorf("%s has the new fields %v", what, fields)
		}
	}
	keyFields := []int{1, 2, 3, 4, 5, 6, 10, 11}
	userFields := slices.Concat(keyFields, []int{7})
	wantReadable("a plain key", "keys", id+"/"+must(n.CreateKey(ctx, n.actor(sam), auth.KeyDraft{})).ID, keyFields, true)
	wantReadable("a limited key", "keys", id+"/"+must(n.CreateKey(ctx, n.actor(sam), auth.KeyDraft{Team: "a"})).ID, keyFields, false)
	n.join("a", "sam", auth.Viewer)
	wantReadable("a user with a new role", "users", id, userFields, true)
	must(n.RemoveMember(ctx, admin, "a", "sam"))
	wantReadable("a user in no team", "users", id, userFields, false)
	n.join("b", "sam", auth.Member)
	wantReadable("a user in another team", "users", id, userFields, false)
}

func TestSetAccessReplacesAllRights(t *testing.T) {
	t.Parallel()
	n, admin, sam := withTeams(t)
	ctx, id := t.Context(), n.actor(sam).User
	set := func(isAdmin bool, teams ...auth.TeamRole) error {
		return n.SetAccess(ctx, id, auth.Identity{}, auth.Access{Admin: isAdmin, Teams: teams})
	}
	in := func(team string, role auth.Role) auth.TeamRole { return auth.TeamRole{Team: team, Role: role} }
	step := func(want string, isAdmin bool, teams ...auth.TeamRole) {
		t.Helper()
		if err := set(isAdmin, teams...); err != nil {
			t.Fatal(err)
		}
		n.wantRights(fmt.Sprint(isAdmin, teams), sam, want)
	}
	step("*a:read b:write", false, in("b", auth.Member), in("B", auth.Viewer), in("a", auth.Viewer), in("new", auth.Member))
	must(n.Team(ctx, n.actor(sam), "new"))
	step(everything, true)
	invitation := n.invitation(n.actor(sam))
	step("b:read *c:write", false, in("c", auth.Member), in("b", auth.Viewer))
	step("", false)
	step("admin a:write b:write c:write (none):write", true)
	if invitation() {
		t.Error("an invitation outlasted its sender's rights")
	}

	wantKind(t, "the role admin in a team", set(false, in("a", auth.Admin)), fault.Invalid)
	wantKind(t, "demoting admin", n.SetAccess(ctx, admin.User, auth.Identity{}, auth.Access{}), fault.Refused)
	var many []auth.TeamRole
	for i := range auth.MaxMemberships + 1 {
		many = append(many, in(fmt.Sprint("team", i), auth.Viewer))
	}
	wantKind(t, "too many teams", set(false, many...), fault.Refused)
}
