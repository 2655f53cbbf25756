// Package auth knows users, teams and their credentials, and decides who may do what.
package auth

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// Role is what a user may do.
type Role string

// The roles. An admin acts in the whole instance. The other two are held in a team.
const (
	Admin  Role = "admin"
	Member Role = "member"
	Viewer Role = "viewer"
)

func (r Role) check() error {
	if r != Admin && r != Member && r != Viewer {
		return fault.Field("role", "The role must be admin, member or viewer.")
	}
	return nil
}

func (r Role) checkInTeam() error {
	if r != Member && r != Viewer {
		return fault.Field("role", "The role in a team must be member or viewer.")
	}
	return nil
}

// ErrNoCredentials answers a request that needs a user and names none.
var ErrNoCredentials = fault.New(fault.Unauthenticated, "unauthenticated", "Send a valid API key as \"Authorization: Bearer KEY\".")

var (
	errOtherTeam = fault.New(fault.Forbidden, "other_team", "This belongs to another team.")
	errReadOnly  = fault.New(fault.Forbidden, "read_only", "You can look but not make changes. Ask an admin for the member role or for a key that can write.")
	errNotAdmin  = fault.New(fault.Forbidden, "admin_only", "Only an admin can do this.")
	errLimited   = fault.New(fault.Forbidden, "limited_key", "This key is limited to one team. Use a key without that limit.")
	errTeamless  = fault.New(fault.Forbidden, "no_team", "You are in no team, or no longer in the one that your key is limited to. An admin can add you.")
)

// Actor is whoever makes a request. The zero Actor is anonymous and may do nothing.
type Actor struct {
	User       ref.User
	Team       ref.Team    // what a request that names no team is about: the user's default, or the key's
	Role       Role        // Admin, or the role in Team. For what a may do in a team, ask MayRead and MayWrite
	Limited    bool        // the key or token in use reaches only Team
	ReadOnly   bool        // the key in use cannot write
	Until      time.Time   // when the key in use expires; zero for never
	CreateRate *limit.Rate // the user's own, in place of the default
	Addr       netip.Addr  // for rate limits; never stored or logged

	key, session digest.Sum // the credential in use; at most one is set
	version1     bool       // the key is limited only by having version 1.0's form; see keyteam.go

	// teams is shared between copies, and never changed. If it is nil, Team is the only one.
	teams *Memberships
}

// System is the actor of background jobs and of commands that open the stores themselves.
var System = Actor{Role: Admin}

// Anonymous reports whether the request came without credentials.
func (a Actor) Anonymous() bool { return a.Role == "" }

// TeamOrDefault returns the team that a request is about: the one that it names, or if that is nil, a's Team.
func (a Actor) TeamOrDefault(named *ref.Team) ref.Team { return *cmp.Or(named, &a.Team) }

// Memberships returns the teams that a is in, as far as their key reaches. Do not change it.
func (a Actor) Memberships() Memberships {
	switch {
	case a.teams != nil:
		return *a.teams
	case a.Anonymous():
		return nil
	}
	return soleMembership(a.Team, a.Role)
}

// roleIn returns "" for a team that a cannot see.
func (a Actor) roleIn(team ref.Team) Role {
	if a.Role == Admin {
		return Member
	}
	return a.Memberships().RoleIn(team)
}

// LimitedTo returns a with only the rights that they have in team. An admin becomes a member of it.
func (a Actor) LimitedTo(team ref.Team) Actor {
	if a.Anonymous() {
		return a
	}
	role := a.roleIn(team)
	a.Team, a.Limited = team, true
	if role == "" {
		a.Role, a.teams = Viewer, &Memberships{}
	} else {
		a.Role, a.teams = role, nil
	}
	return a
}

// MayRead returns nil if a can see the things of team.
func (a Actor) MayRead(team ref.Team) error {
	switch {
	case a.Anonymous():
		return ErrNoCredentials
	case a.roleIn(team) != "":
		return nil
	case len(a.Memberships()) == 0:
		return errTeamless
	}
	return errOtherTeam
}

// MayChange returns nil if a can make changes in at least one team. It says nothing about
// any given team, not even the default one: ask [Actor.MayWrite] for that.
func (a Actor) MayChange() error {
	switch {
	case a.Anonymous():
		return ErrNoCredentials
	case a.ReadOnly:
		return errReadOnly
	case a.Role == Admin, slices.ContainsFunc(a.Memberships(), func(m Membership) bool { return m.Role == Member }):
		return nil
	case len(a.Memberships()) == 0:
		return errTeamless
	}
	return errReadOnly
}

// MayWrite returns nil if a can change the things of team.
func (a Actor) MayWrite(team ref.Team) error {
	if err := a.MayRead(team); err != nil {
		return err
	}
	if a.ReadOnly || a.roleIn(team) != Member {
		return errReadOnly
	}
	return nil
}

// MayOversee returns nil if a can see what belongs to the whole instance.
func (a Actor) MayOversee() error {
	switch {
	case a.Anonymous():
		return ErrNoCredentials
	case a.Role != Admin:
		return errNotAdmin
	}
	return nil
}

// MayAdminister returns nil if a can change what belongs to the whole instance.
func (a Actor) MayAdminister() error {
	if err := a.MayOversee(); err != nil {
		return err
	}
	return a.MayChange()
}

// CredentialExpiry returns the expiry for a key or a share that a makes. Neither may outlive the key in use:
// if asked is zero, that key's expiry is taken, and if asked is later, the error is tooLate.
func (a Actor) CredentialExpiry(asked, now time.Time, tooLate error) (time.Time, error) {
	switch {
	case asked.IsZero():
		return a.Until, nil
	case !asked.After(now) || asked.Year() > 9999:
		return time.Time{}, fault.Field("expires_at", "The expiry must be in the future, and before the year 10000.")
	case !a.Until.IsZero() && asked.After(a.Until):
		return time.Time{}, tooLate
	}
	return asked, nil
}
