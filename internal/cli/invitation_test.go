package cli_test

import (
	"strings"
	"testing"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/front/api/apitest"
)

func TestInvitationsAreAddedListedAndRevoked(t *testing.T) {
	term := newTerminal(t)
	term.run("invitation").says("No open invitations.")
	if page := term.run("invitation add").out; !strings.HasPrefix(page, apitest.BaseURL+"/-/join?token=") || strings.Count(page, "\n") != 1 {
		t.Errorf("the output is %q", page)
	}
	term.run("team add sales")
	made := parsed[client.CreatedInvitation](term.run("invitation add --team sales --role viewer --json", "Ada Lovelace"))
	term.run("team rename sales growth")
	term.run("invitation list").says(made.ID+" viewer growth admin", "Ada Lovelace", "member (their own) admin")
	if listed := term.run("invitation --json").out; strings.Contains(listed, "token") {
		t.Errorf("the list holds an address: %s", listed)
	}

	term.run("invitation revoke", made.ID).says("Revoked")
	term.exits(1, "invitation revoke", made.ID).says("no longer open")
	term.exits(1, "invitation add", strings.Repeat("x", 201)).says("at most 200 characters")
}

func TestPasswordLinksAreAddedListedAndRevoked(t *testing.T) {
	term := newTerminal(t)
	term.run("user add ada")
	made := parsed[client.CreatedPasswordLink](term.run("password-link add ada --json"))
	if !strings.HasPrefix(made.URL, apitest.BaseURL+"/-/password?token=") {
		t.Errorf("the link is %+v", made)
	}
	term.run("password-link").says(made.ID + " ada admin")

	term.run("password-link revoke", made.ID).says("Revoked")
	term.run("password-link").says("No open password links.")
	term.exits(1, "password-link revoke", made.ID).says("no longer open")
	term.exits(1, "password-link add nobody").says("no user with this name")
}
