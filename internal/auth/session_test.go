package auth_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
)

func TestTheSetupLinkWorksOnce(t *testing.T) {
	n, _ := started(t)
	ctx := t.Context()
	earlier, token := must(n.SetupToken(ctx)), must(n.SetupToken(ctx))

	wantKind(t, "a short password", errOf(n.SetPassword(ctx, token, "short")), fault.Invalid)
	if !n.signedIn(must(n.SetPassword(ctx, token, goodPassword))) {
		t.Error("setting the password did not sign in")
	}
	for _, spent := range []string{token, earlier, "made up"} {
		wantKind(t, "a spent link", errOf(n.SetPassword(ctx, spent, "another long password")), fault.Gone)
	}
	if must(n.SetupToken(ctx)) != "" {
		t.Error("a start still offers a link")
	}
}

func TestWhatEndsASession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, admin := started(t)
		ctx := t.Context()
		phone, laptop := n.givePassword(auth.AdminName), must(n.SignIn(ctx, " Admin ", goodPassword, office))
		if !n.signedIn(laptop) || n.SignOut(ctx, laptop) != nil || n.signedIn(laptop) || !n.signedIn(phone) {
			t.Error("signing out should end that session alone")
		}

		wantKind(t, "a wrong current password", errOf(n.ChangePassword(ctx, admin, "wrong", "another long password")), fault.Invalid)
		fresh := must(n.ChangePassword(ctx, admin, goodPassword, "another long password"))
		if n.signedIn(phone) || !n.signedIn(fresh) {
			t.Error("changing the password should end the other sessions")
		}

		time.Sleep(auth.SessionLife)
		if n.signedIn(fresh) {
			t.Error("a session outlived its time")
		}
	})
}

func TestSignInDoesNotTellWhoHasAnAccount(t *testing.T) {
	n, admin := started(t)
	n.addUser(auth.UserDraft{Name: "disabled"})
	n.givePassword("disabled")
	must(n.EditUser(t.Context(), admin, "disabled", auth.UserPatch{Disabled: new(true)}))
	n.addUser(auth.UserDraft{Name: "member"})
	n.givePassword("member")

	want := errOf(n.SignIn(t.Context(), "member", "wrong", office))
	wantKind(t, "a wrong password", want, fault.Unauthenticated)
	for name, secret := range map[string]string{"nobody": goodPassword, "disabled": goodPassword, auth.AdminName: "", "\x00": ""} {
		if got := errOf(n.SignIn(t.Context(), name, secret, office)); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("signing in as %q: got %v, want %v", name, got, want)
		}
	}
}

func TestGuessesSentTogetherCannotPassTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, _ := started(t)
		n.givePassword(auth.AdminName)
		for range 11 {
			must(n.SignIn(t.Context(), auth.AdminName, goodPassword, office)) // right ones cost nothing
		}

		var refused atomic.Int32
		var group sync.WaitGroup
		for range 40 {
			group.Go(func() {
				if fault.Is(errOf(n.SignIn(t.Context(), auth.AdminName, "wrong", office)), fault.RateLimited) {
					refused.Add(1)
				}
			})
		}
		group.Wait()
		if refused.Load() != 30 {
			t.Errorf("%d of 40 guesses were refused, want 30", refused.Load())
		}
		must(n.SignIn(t.Context(), auth.AdminName, goodPassword, elsewhere))
	})
}

func TestAnInvitationMakesOneAccount(t *testing.T) {
	n, admin := started(t)
	ctx := t.Context()
	token := must(n.Invite(ctx, admin, auth.InvitationDraft{Role: auth.Viewer, Team: "Sales"})).Token
	wantKind(t, "a taken name", errOf(n.Accept(ctx, token, auth.AdminName, goodPassword)), fault.Conflict)

	sessions := make(chan string, 4)
	var group sync.WaitGroup
	for i := range cap(sessions) {
		group.Go(func() {
			if session, err := n.Accept(ctx, token, fmt.Sprint("guest", i), goodPassword); err == nil {
				sessions <- session
			}
		})
	}
	group.Wait()
	if users := must(n.Users(ctx, admin)); len(sessions) != 1 || len(users) != 2 {
		t.Fatalf("%d accepts succeeded, and the users are %v", len(sessions), users)
	}
	guest := must(n.Session(ctx, <-sessions, office))
	if guest.Role != auth.Viewer || must(n.TeamName(ctx, guest.Team)) != "Sales" || len(must(n.Invitations(ctx, admin))) != 0 {
		t.Errorf("got %+v", guest)
	}
}

func TestWhatEndsAnInvitation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, admin := started(t)
		ctx := t.Context()
		deputy := n.actor(n.addUser(auth.UserDraft{Name: "deputy", Role: auth.Admin}).Secret)
		for _, c := range []struct {
			name    string
			inviter auth.Actor
			end     func(auth.Invitation) error
		}{
			{"revoking it", admin, func(i auth.Invitation) error { return n.RevokeInvitation(ctx, admin, i.ID) }},
			{"a week", admin, func(auth.Invitation) error { time.Sleep(7 * 24 * time.Hour); return nil }},
			{"demoting its sender", deputy, func(auth.Invitation) error {
				return errOf(n.EditUser(ctx, admin, "deputy", auth.UserPatch{Role: new(auth.Member)}))
			}},
		} {
			token := must(n.Invite(ctx, c.inviter, auth.InvitationDraft{Role: auth.Admin})).Token
			if err := c.end(must(n.Invitation(ctx, token))); err != nil {
				t.Fatal(err)
			}
			wantKind(t, c.name, errOf(n.Accept(ctx, token, "guest", goodPassword)), fault.Gone)
		}
	})
}
