package auth_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/testenv"
)

// interruptEachWrite runs an operation with the store failing from its first write on, then
// from its second, and so on. Whenever it reports a failure, repeating it must succeed.
func interruptEachWrite(t *testing.T, n node, prepare func(name string) (operation func(node) error)) {
	t.Helper()
	for write := int64(1); ; write++ {
		operation := prepare(fmt.Sprint("name", write))
		store := &faultyStore{Store: n.store}
		store.writesLeft.Store(write)
		if operation(newNode(t, store)) != nil {
			if err := operation(n); err != nil {
				t.Errorf("repeating it after a failure at write %d: %v", write, err)
			}
		}
		if !store.down.Load() {
			if write < 3 {
				t.Errorf("there were only %d writes, so nothing came between two", write-1)
			}
			return
		}
	}
}

func TestAnInterruptedWriteCanBeRepeated(t *testing.T) {
	t.Parallel()
	testenv.SkipIfShort(t, "hashes hundreds of passwords")
	n, admin := started(t)
	ctx := t.Context()
	for name, prepare := range map[string]func(string) func(node) error{
		"join": func(name string) func(node) error {
			token := must(n.Invite(ctx, admin, auth.InvitationDraft{Role: auth.Member})).Token
			return func(n node) error { return errOf(n.Accept(ctx, token, "guest "+name, goodPassword)) }
		},
		"create a user": func(name string) func(node) error {
			return func(n node) error {
				_, _, err := n.CreateUser(ctx, admin, auth.UserDraft{Name: "new " + name})
				return err
			}
		},
		"set a password": func(name string) func(node) error {
			n.addUser(auth.UserDraft{Name: name})
			token := must(n.CreatePasswordLink(ctx, admin, name)).Token
			return func(n node) error { return errOf(n.SetPassword(ctx, token, goodPassword)) }
		},
		"rename a team": func(name string) func(node) error {
			must(n.CreateTeam(ctx, admin, "old "+name))
			return func(n node) error { return errOf(n.RenameTeam(ctx, admin, "old "+name, "renamed "+name)) }
		},
		"revoke a key": func(string) func(node) error {
			key := must(n.CreateKey(ctx, admin, auth.KeyDraft{}))
			return func(n node) error { return n.RevokeKey(ctx, admin, key.ID) }
		},
		"revoke an invitation": func(string) func(node) error {
			id := must(n.Invitation(ctx, must(n.Invite(ctx, admin, auth.InvitationDraft{Role: auth.Member})).Token)).ID
			return func(n node) error { return n.RevokeInvitation(ctx, admin, id) }
		},
		"disable an admin": func(name string) func(node) error {
			name = "leaver " + name
			works := n.key(n.actor(n.addUser(auth.UserDraft{Name: name, Role: auth.Admin}).Secret), auth.AdminName)
			return func(through node) error {
				_, err := through.EditUser(ctx, admin, name, disable)
				if must(n.User(ctx, admin, name)).Disabled && works() {
					t.Errorf("%s is disabled, and the key that they handed out works", name)
				}
				return err
			}
		},
	} {
		t.Run(name, func(t *testing.T) { interruptEachWrite(t, n, prepare) })
	}
}

func TestRevokingAnInvitationSaysWhatBecameOfIt(t *testing.T) {
	t.Parallel()
	n, admin := started(t)
	ctx := t.Context()
	for write := int64(1); ; write++ {
		name, token := fmt.Sprint("guest", write), must(n.Invite(ctx, admin, auth.InvitationDraft{Role: auth.Member})).Token
		id := must(n.Invitation(ctx, token)).ID
		store := &faultyStore{Store: n.store}
		store.writesLeft.Store(write)
		joined := errOf(newNode(t, store).Accept(ctx, token, name, goodPassword)) == nil

		if open := len(must(n.Invitations(ctx, admin))) == 1; open == joined {
			t.Errorf("failing at write %d: joined is %t, and open is %t", write, joined, open)
		}
		err := n.RevokeInvitation(ctx, admin, id)
		if said := strings.Contains(fmt.Sprint(err), name+"” has already accepted"); said != joined {
			t.Errorf("failing at write %d: joined is %t, and revoking says %v", write, joined, err)
		}
		wantKind(t, "accepting it afterwards", errOf(n.Accept(ctx, token, name, goodPassword)), fault.Gone)
		wantKind(t, "revoking it again", n.RevokeInvitation(ctx, admin, id), fault.Gone)
		if !store.down.Load() {
			return
		}
	}
}
