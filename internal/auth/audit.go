package auth

import (
	"github.com/shorthop/shorthop/internal/audit"
	"github.com/shorthop/shorthop/internal/foundation/digest"
)

// These functions say what the audit log tells of each record. A field that is not named here stays out of it.

func describeUser(_ string, u userRecord) []audit.Thing {
	fields := audit.Fields{
		"role": u.Role, "team": u.Team, "disabled": u.Disabled, "password": audit.Secret(u.PasswordHash),
		"sso_issuer": u.Identity.Issuer, "sso_subject": u.Identity.Subject,
	}
	if u.CreateRate != nil {
		fields["create_rate"] = u.CreateRate.String()
	}
	things := []audit.Thing{{Subject: audit.Subject{Kind: audit.User, User: u.ID}, Fields: fields}}
	for _, m := range u.memberships() {
		things = append(things, audit.Thing{Subject: audit.Subject{Kind: audit.Membership, User: u.ID, Team: m.Team}, Fields: audit.Fields{"role": m.Role}})
	}
	return things
}

func describeTeam(_ string, t teamRecord) []audit.Thing {
	return []audit.Thing{{Subject: audit.Subject{Kind: audit.Team, Team: t.ID}, Fields: audit.Fields{"name": t.Name}}}
}

func describeKey(_ string, k keyRecord) []audit.Thing {
	return []audit.Thing{{
		Subject: audit.Subject{Kind: audit.Key, Name: k.ID, User: k.User, Team: k.Team},
		Fields:  audit.Fields{"name": k.Name, "read_only": k.ReadOnly, "expires_at": k.ExpiresAt},
	}}
}

func describeInvitation(_ string, i invitationRecord) []audit.Thing {
	if i.Taker == revoked {
		return nil
	}
	return []audit.Thing{{
		Subject: audit.Subject{Kind: audit.Invitation, Name: i.ID},
		Fields:  audit.Fields{"role": i.Role, "team": i.Team, "expires_at": i.ExpiresAt},
	}}
}

func describePasswordLink(sum string, g grant) []audit.Thing {
	return []audit.Thing{{Subject: audit.Subject{Kind: audit.PasswordLink, Name: sum[:digest.IDLength], User: g.User}}}
}
