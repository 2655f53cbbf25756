package auth_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
)

var provider = auth.SSOPolicy{Issuer: "https://id.example"}

func (n node) with(policy auth.SSOPolicy) node {
	n.UseSSO(policy)
	return n
}

// person is a member of each of teams.
func person(subject, name string, teams ...string) auth.Person {
	p := auth.Person{Subject: subject, Names: []string{name}}
	for _, team := range teams {
		p.Access.Teams = append(p.Access.Teams, auth.TeamRole{Team: team, Role: auth.Member})
	}
	return p
}

func asAdmin(p auth.Person) auth.Person {
	p.Access.Admin = true
	return p
}

func (n node) signOn(p auth.Person) (session string) {
	return must(n.SignInWithSSO(n.t.Context(), p, false))
}

func (n node) sessionActor(session string) auth.Actor {
	return must(n.Session(n.t.Context(), session, office))
}

func (n node) sessionName(session string) string {
	return must(n.UserName(n.t.Context(), n.sessionActor(session).User))
}

func TestASingleSignOnLastsTwelveHours(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, _ := started(t)
		session := n.with(provider).signOn(person("1", "ada", "sales"))
		for range 11 {
			time.Sleep(time.Hour)
			n.sessionActor(session) // use does not prolong it
		}
		time.Sleep(time.Hour - time.Second)
		n.sessionActor(session)
		time.Sleep(time.Second)
		if n.signedIn(session) {
			t.Error("the sign-in works after 12 hours")
		}
	})
}

func TestAPersonIsKnownByIssuerAndSubjectAndNeverByName(t *testing.T) {
	n, admin := started(t)
	ctx := t.Context()
	n.with(provider).addUser(auth.UserDraft{Name: "local"})
	n.signOn(person("1", "ada", "sales"))
	if got := n.sessionName(n.signOn(person("1", "local", "sales"))); got != "ada" {
		t.Errorf("after a change of name at the provider, ada is %q", got)
	}
	otherIssuer := newNode(t, n.store).with(auth.SSOPolicy{Issuer: "https://other.example"})
	wantKind(t, "the same subject at another issuer", errOf(otherIssuer.SignInWithSSO(ctx, person("1", "ada", "sales"), false)), fault.Conflict)

	for _, name := range []string{"LOCAL", "Admin", "ada"} {
		newcomer := person("new "+name, name, "guests")
		if _, err := n.SignInWithSSO(ctx, newcomer, false); !errors.Is(err, auth.ErrNameClash) {
			t.Errorf("a newcomer called %s got %v", name, err)
		}
		separate := n.sessionName(must(n.SignInWithSSO(ctx, newcomer, true)))
		if !strings.HasPrefix(separate, name+"-") || n.sessionName(n.signOn(newcomer)) != separate {
			t.Errorf("the separate account of %s is %q", name, separate)
		}
	}
	if local := must(n.User(ctx, admin, "local")); local.Identity != (auth.Identity{}) || must(n.TeamName(ctx, local.Team)) != "local" {
		t.Errorf("the local account has become %+v", local)
	}
	if got := n.sessionName(n.signOn(person("2", "<nobody>", "sales"))); !strings.HasPrefix(got, "user-") {
		t.Errorf("a person without a usable name is %q", got)
	}
	if got := n.sessionName(must(n.SignInWithSSO(ctx, person("3", strings.Repeat("é", 64), "sales"), true))); !auth.IsName(got) {
		t.Errorf("a long name became %q", got)
	}
}

func TestFirstSignOnsThatRaceOrAreInterruptedMakeOneAccount(t *testing.T) {
	n, admin := started(t)
	ctx := t.Context()
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if _, err := newNode(t, n.store).with(provider).SignInWithSSO(ctx, person("1", "ada", "sales"), false); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if users := must(n.Users(ctx, admin)); len(users) != 2 {
		t.Errorf("the users are %+v", users)
	}
	interruptEachWrite(t, n, func(name string) func(node) error {
		return func(n node) error {
			return errOf(n.with(provider).SignInWithSSO(ctx, person(name, name, "team "+name), false))
		}
	})
}

func TestALeaverKeepsTheirKeysUntilTheyAreTurnedAwayOrDisabled(t *testing.T) {
	n, admin := started(t)
	ctx := t.Context()
	session := n.with(provider).signOn(asAdmin(person("1", "ada", "sales")))
	ada := n.sessionActor(session)
	key, invitation := must(n.CreateKey(ctx, ada, auth.KeyDraft{})).Secret, n.invitation(ada)
	if err := n.actor(key).MayAdminister(); err != nil {
		t.Fatal(err)
	}

	if _, err := n.SignInWithSSO(ctx, person("1", "ada"), false); !errors.Is(err, auth.ErrNoGroup) {
		t.Fatalf("in no group, ada got %v", err)
	}
	if n.signedIn(session) || invitation() || n.actor(key).MayRead(ada.Team) == nil || n.actor(key).MayChange() == nil {
		t.Error("ada's sign-in, invitation or key still does something")
	}

	n.signOn(person("1", "ada", "sales"))
	if err := n.actor(key).MayWrite(ada.Team); err != nil {
		t.Errorf("back in the group, ada's key gets %v", err)
	}
	if must(n.EditUser(ctx, admin, "ada", disable)).IsServiceAccount() || n.works(key) {
		t.Error("ada counts as a service account, or her key works while she is disabled")
	}
	wantKind(t, "a disabled user's sign-on", errOf(n.SignInWithSSO(ctx, person("1", "ada", "sales"), true)), fault.Forbidden)
}

func TestAUserJoinsAndUndoesItWithoutKeepingWhatGroupsGave(t *testing.T) {
	n, admin := started(t)
	ctx := t.Context()
	key := n.with(provider).addUser(auth.UserDraft{Name: "ada", Role: auth.Viewer, Team: "sales"}).Secret
	old, link := n.givePassword("ada"), n.passwordLink(admin, "ada")
	me := asAdmin(person("1", "lovelace", "finance", "sales"))
	n.signOn(person("2", "grace", "sales"))

	wantKind(t, "joining with a key", errOf(n.JoinWithSSO(ctx, n.actor(key), me)), fault.Forbidden)
	wantKind(t, "joining in no group", errOf(n.JoinWithSSO(ctx, n.sessionActor(old), person("1", "ada"))), fault.Forbidden)
	wantKind(t, "joining another account's identity", errOf(n.JoinWithSSO(ctx, n.sessionActor(old), person("2", "ada", "sales"))), fault.Conflict)
	session := must(n.JoinWithSSO(ctx, n.sessionActor(old), me))
	ada := n.sessionActor(session)
	if ada.Role != auth.Admin || n.sessionName(n.signOn(me)) != "ada" || n.signedIn(old) || link() {
		t.Errorf("after the join ada is %+v, or her old sign-in or password link works", ada)
	}
	wantKind(t, "her password", errOf(n.SignIn(ctx, "ada", goodPassword, office)), fault.Refused)
	wantKind(t, "a wrong password", errOf(n.SignIn(ctx, "ada", "a guess", office)), fault.Unauthenticated)
	wantKind(t, "changing it", errOf(n.ChangePassword(ctx, ada, goodPassword, goodPassword)), fault.Refused)
	wantKind(t, "a new password link", errOf(n.CreatePasswordLink(ctx, admin, "ada")), fault.Refused)
	wantKind(t, "a second identity", errOf(n.JoinWithSSO(ctx, ada, person("3", "ada", "sales"))), fault.Conflict)

	invitation := n.invitation(ada)
	wantKind(t, "undoing it with a key", n.UnjoinOwnIdentity(ctx, n.actor(key)), fault.Forbidden)
	if err := n.UnjoinOwnIdentity(ctx, ada); err != nil {
		t.Fatal(err)
	}
	back := n.sessionActor(must(n.SignIn(ctx, "ada", goodPassword, office)))
	if back.Role != auth.Viewer || len(back.Memberships()) != 1 || must(n.TeamName(ctx, back.Team)) != "sales" || n.signedIn(session) || invitation() {
		t.Errorf("after undoing it ada is %+v, or her single sign-on or invitation works", back)
	}
	joined := auth.Identity{Issuer: provider.Issuer, Subject: "1"}
	wantKind(t, "a sign-on that the undoing overtook", n.SetAccess(ctx, ada.User, joined, me.Access), fault.Gone)
	wantKind(t, "undoing it with no password", n.UnjoinOwnIdentity(ctx, n.sessionActor(n.signOn(person("2", "grace", "sales")))), fault.Refused)
}

func TestAJoinEndsTheTeamsThatNoGroupGivesAndUndoingItBringsNoneBack(t *testing.T) {
	n, _, sam := withTeams(t)
	ctx := t.Context()
	session := must(n.with(provider).JoinWithSSO(ctx, n.sessionActor(n.givePassword("sam")), person("1", "sam", "b")))
	n.wantRights("after the join", sam, "*b:write")
	if err := n.UnjoinOwnIdentity(ctx, n.sessionActor(session)); err != nil {
		t.Fatal(err)
	}
	n.wantRights("after undoing it", sam, "")
}

func TestAnAdminMovesAnIdentityToAnotherAccount(t *testing.T) {
	n, admin := started(t)
	ctx := t.Context()
	n.addUser(auth.UserDraft{Name: "ada"})
	wantKind(t, "with single sign-on off", errOf(n.JoinIdentity(ctx, admin, "ada", "1")), fault.NotFound)
	me := person("1", "lovelace", "sales")
	session := n.with(provider).signOn(me)

	wantKind(t, "a joined identity", errOf(n.JoinIdentity(ctx, admin, "ada", "1")), fault.Conflict)
	wantKind(t, "the user admin", errOf(n.JoinIdentity(ctx, admin, auth.AdminName, "2")), fault.Refused)
	wantKind(t, "no subject", errOf(n.JoinIdentity(ctx, admin, "ada", "")), fault.Invalid)
	if left := must(n.UnjoinIdentity(ctx, admin, "lovelace")); left.Role != auth.Member || n.signedIn(session) {
		t.Errorf("lovelace is %+v, or is still signed in", left)
	}
	wantKind(t, "undoing it twice", errOf(n.UnjoinIdentity(ctx, admin, "lovelace")), fault.Gone)
	must(n.JoinIdentity(ctx, admin, "ada", "1"))
	if got := n.sessionName(n.signOn(me)); got != "ada" {
		t.Errorf("the identity signs in as %q", got)
	}
}

func TestSSOOnlyLeavesAPasswordToAdminAlone(t *testing.T) {
	before, admin := started(t)
	ctx := t.Context()
	before.addUser(auth.UserDraft{Name: "ada"})
	session, adminSession := before.givePassword("ada"), before.givePassword(auth.AdminName)
	link, invitation := must(before.CreatePasswordLink(ctx, admin, "ada")), must(before.Invite(ctx, admin, auth.InvitationDraft{}))

	n := newNode(t, before.store).with(auth.SSOPolicy{Issuer: provider.Issuer, Only: true})
	if n.signedIn(session) || !n.signedIn(adminSession) || !n.signedIn(n.signOn(person("1", "grace", "sales"))) {
		t.Error("only admin's sign-in and a single sign-on should work")
	}
	wantKind(t, "a password", errOf(n.SignIn(ctx, "ada", goodPassword, office)), fault.Refused)
	wantKind(t, "an earlier password link", errOf(n.SetPassword(ctx, link.Token, goodPassword)), fault.Gone)
	wantKind(t, "a new password link", errOf(n.CreatePasswordLink(ctx, admin, "ada")), fault.Refused)
	wantKind(t, "an earlier invitation", errOf(n.Accept(ctx, invitation.Token, "guest", goodPassword)), fault.Refused)
	wantKind(t, "a new invitation", errOf(n.Invite(ctx, admin, auth.InvitationDraft{})), fault.Refused)
	must(n.SignIn(ctx, auth.AdminName, goodPassword, office))
	must(n.CreatePasswordLink(ctx, admin, auth.AdminName))

	must(n.JoinIdentity(ctx, admin, "ada", "2"))
	wantKind(t, "going back to a password", n.UnjoinOwnIdentity(ctx, n.sessionActor(n.signOn(person("2", "ada", "sales")))), fault.Refused)
}
