// Package share opens the statistics of one link or one tag to whoever has an unguessable address.
package share

import (
	"time"

	"github.com/shorthop/shorthop/internal/audit"
	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// Path is where the web app serves a share. Its token follows.
const Path = "/-/share/"

// Share is a page of statistics that needs no sign-in. It has either a link or a tag.
type Share struct {
	ID        string    `cbor:"1,keyasint"`
	Team      ref.Team  `cbor:"2,keyasint,omitempty"`
	Link      *ref.Link `cbor:"3,keyasint,omitempty"`
	Tag       string    `cbor:"4,keyasint,omitempty"`
	CreatedBy ref.User  `cbor:"5,keyasint,omitempty"`
	CreatedAt time.Time `cbor:"6,keyasint"`
	ExpiresAt time.Time `cbor:"7,keyasint,omitempty"` // zero for never

	Status Status `cbor:"-"`
}

// Status says whether a share's page opens and, if not, why.
type Status string

// The statuses. Each is worked out when it is asked for, so undoing its cause makes the share active again.
const (
	Active         Status = "active"
	LinkGone       Status = "link_gone"       // deleted, or no longer the team's
	LinkBlocked    Status = "link_blocked"    // taken down, or on a blocklist
	LinkUnreadable Status = "link_unreadable" // damaged, or stored by a newer release
	MakerRemoved   Status = "maker_removed"   // disabled, or no longer able to write in the team
)

// shareRecord is a share as it is stored.
type shareRecord struct {
	Share
	Digest    digest.Sum `cbor:"10,keyasint"`           // of the token
	LinkNonce uint64     `cbor:"11,keyasint,omitempty"` // tells its link from a later one with the same code
}

// describe says what the audit log tells of a share.
func describe(_ string, s shareRecord) []audit.Thing {
	subject := audit.Subject{Kind: audit.Share, Name: s.ID, Team: s.Team}
	if s.Link != nil {
		subject.Link = *s.Link
	}
	return []audit.Thing{{Subject: subject, Fields: audit.Fields{"tag": s.Tag, "expires_at": s.ExpiresAt}}}
}
