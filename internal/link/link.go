package link

import (
	"time"

	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// Link is a short link as it is stored. Times are UTC and whole microseconds; zero means none.
type Link struct {
	Key     ref.Link
	Version int64  // 1 when made, and one more with every change
	Nonce   uint64 // tells the create that made this link from any other that wanted its code

	Team      ref.Team
	CreatedBy ref.User
	CreatedAt time.Time
	UpdatedAt time.Time

	Options

	PasswordHash   string
	ImportedClicks int64
	ImportedBots   int64
	DeletedAt      time.Time

	// The small fields stand together, where they need no padding.
	Origin          Origin
	ExpiresWhenIdle bool // clicks move ExpiresAt ahead
	UsedUp          bool // all of MaxClicks are spent
	Block           Block
	Purged          bool // only a tombstone is left
}

// Origin says where a link's code came from.
type Origin uint8

// The origins. Only an Alias matches in any case.
const (
	Generated Origin = iota
	Unguessable
	Alias // chosen by its owner, or imported

	// A Placeholder is a tombstone that never was a link. It keeps the write of a failed create
	// from landing after another spelling has become the alias. To users its code is unknown.
	Placeholder
)

// Block says why a link was stopped for abuse.
type Block uint8

// The reasons for a block.
const (
	NotBlocked  Block = iota
	Blocklisted       // a scan found a target on a blocklist; a visit checks the lists itself
	TakenDown         // by an admin, until an admin reinstates it
)

var blockNames = map[Block]string{Blocklisted: "blocklist", TakenDown: "takedown"}

// Name returns b as a link's "blocked_by" gives it, which is empty for NotBlocked.
func (b Block) Name() string { return blockNames[b] }

// Status is the state of a link at some moment.
type Status string

// The statuses. A Scheduled link answers 404, and all others but Active answer 410.
const (
	Active    Status = "active"
	Scheduled Status = "scheduled"
	Expired   Status = "expired"
	UsedUp    Status = "used_up"
	Blocked   Status = "blocked"
	Deleted   Status = "deleted"
)

// Status returns the state of l at now.
func (l *Link) Status(now time.Time) Status {
	switch {
	case l.Deleted():
		return Deleted
	case l.Block != NotBlocked:
		return Blocked
	case !l.ExpiresAt.IsZero() && !now.Before(l.ExpiresAt):
		return Expired
	case l.UsedUp:
		return UsedUp
	case now.Before(l.StartsAt):
		return Scheduled
	}
	return Active
}

// Deleted reports whether l was deleted or purged.
func (l *Link) Deleted() bool { return !l.DeletedAt.IsZero() }

// Protected reports whether the target of l is not for everyone who asks.
func (l *Link) Protected() bool { return l.PasswordHash != "" || l.MaxClicks > 0 }

// Plain reports whether every visit gets the same redirect, with nothing to ask or spend.
func (l *Link) Plain() bool {
	for _, o := range AllOptions {
		if !o.plain && o.IsSet(&l.Options) {
			return false
		}
	}
	return l.PasswordHash == ""
}
