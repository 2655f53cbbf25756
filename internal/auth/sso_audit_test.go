package auth_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/shorthop/shorthop/internal/audit"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
)

// wantRecorded checks the entries that do adds to the audit log, in any order. Each is
// written as its type, its author, and the new value of its method or its subject, if it has one.
func (n node) wantRecorded(what string, do func(), want ...string) {
	n.t.Helper()
	ctx, log := n.t.Context(), audit.NewLog(n.store)
	read := func() map[string]audit.Entry {
		rows, _, err := log.Read(ctx, "", 1000)
		if err != nil {
			n.t.Fatal(err)
		}
		entries := map[string]audit.Entry{}
		for _, row := range rows {
			entries[row.Key] = row.Value
		}
		return entries
	}
	before := read()
	do()
	var got []string
	for key, e := range read() {
		if _, old := before[key]; !old {
			got = append(got, fmt.Sprintf("%s by(%s)%s%s", e.Type, must(n.UserName(ctx, e.By)), e.Changes["method"].To.JSON, e.Changes["sso_subject"].To.JSON))
		}
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		n.t.Errorf("%s recorded %q; want %q", what, got, want)
	}
}

func TestSingleSignOnsAndJoinsAreInTheAuditLog(t *testing.T) {
	n, admin := started(t)
	ctx := audit.By(t.Context(), admin.User) // also in a browser that is signed in as admin
	n.with(provider).addUser(auth.UserDraft{Name: "grace", Team: "sales"})
	signOn := func(p auth.Person) func() { return func() { must(n.SignInWithSSO(ctx, p, false)) } }
	refused := func(p auth.Person) func() {
		return func() { wantKind(t, "a person in no group", errOf(n.SignInWithSSO(ctx, p, false)), fault.Forbidden) }
	}

	n.wantRecorded("a first sign-on", signOn(person("1", "ada", "sales")),
		`user.created by()"1"`, "user.updated by()", "membership.created by()", `user.signed_in by(ada)"sso"`)
	n.wantRecorded("the next", signOn(person("1", "ada", "sales")), `user.signed_in by(ada)"sso"`)
	n.wantRecorded("a leaver", refused(person("1", "ada")), "user.updated by()", "membership.deleted by()", "user.sign_in_failed by()")
	n.wantRecorded("two strangers", func() { refused(person("8", "x"))(); refused(person("9", "y"))() }, "user.sign_in_failed by()")
	n.givePassword("grace")
	n.wantRecorded("a join", func() { must(n.JoinIdentity(ctx, admin, "grace", "2")) }, `user.updated by(admin)"2"`)
	n.wantRecorded("the password from before it", func() {
		wantKind(t, "a joined user's password", errOf(n.SignIn(ctx, "grace", goodPassword, office)), fault.Refused)
	}, "user.sign_in_failed by()")
	n.wantRecorded("undoing it", func() { must(n.UnjoinIdentity(ctx, admin, "grace")) }, "user.updated by(admin)")
}

func TestInvitationsAndPasswordLinksAreInTheAuditLog(t *testing.T) {
	n, admin := started(t)
	ctx := audit.By(t.Context(), admin.User)
	n.wantRecorded("making and revoking one of each", func() {
		invitation, link := must(n.Invite(ctx, admin, auth.InvitationDraft{})), must(n.CreatePasswordLink(ctx, admin, auth.AdminName))
		if err := errors.Join(n.RevokeInvitation(ctx, admin, invitation.ID), n.RevokePasswordLink(ctx, admin, link.ID)); err != nil {
			t.Fatal(err)
		}
	}, "invitation.created by(admin)", "invitation.deleted by(admin)", "password_link.created by(admin)", "password_link.deleted by(admin)")
}
