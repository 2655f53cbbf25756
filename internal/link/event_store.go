package link

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const (
	// DefaultEventRetention is how long events are kept, unless that is set.
	DefaultEventRetention = 365 * 24 * time.Hour
	// RevisionMargin is how much longer revisions are kept, so that a reader of the log's oldest entry still finds them.
	RevisionMargin = 24 * time.Hour
)

// A Revision is a link as it was at one version, and the author of that version.
// Its PasswordHash is only a fingerprint, which tells whether the password has changed.
type Revision struct {
	Link
	By Author
}

// NewRevision returns the revision to keep of a stored link.
func NewRevision(l Link, by Author) Revision {
	if l.PasswordHash != "" {
		// The hash's salt is not kept, so no guess at the password can be checked against this.
		sum := sha256.Sum256([]byte(l.PasswordHash))
		l.PasswordHash = hex.EncodeToString(sum[:8])
	}
	return Revision{l, by}
}

// erased returns what a purge leaves of r.
func (r Revision) erased() Revision {
	r.Options, r.PasswordHash = Options{}, ""
	return r
}

// isErased reports whether a purge has erased r. A revived alias has such revisions. All others have a URL.
func (r *Revision) isErased() bool { return r.URL == "" }

// KeptRevision is a revision in a backup. Its retention counts from Touched.
type KeptRevision struct {
	Revision
	Touched time.Time
}

// Place is where an entry is in the log of a [History]. A position is about the time of the write, in
// microseconds. The links that are stored together share one, and Index counts them from 0.
type Place struct {
	Position Position
	Index    int
}

// Logged is an entry of the log with its place.
type Logged struct {
	Place
	Change
}

// LogPage is part of the log, newest first. It may be short or empty. Next is zero once there is nothing left to read.
type LogPage struct {
	Entries []Logged
	Next    Place
}

// LogRow is all the entries at one position, in order.
type LogRow struct {
	Position Position
	Changes  []Change
}

// History is what a [Store] keeps for events: each link's revisions, and a log of the versions that were stored.
//
// Unlike the [ChangeLog], its log includes inserts, and names each stored version exactly once and no other.
// A link's versions come in order. Nodes of version 1.0 write neither revisions nor this log.
type History interface {
	// Revisions returns up to limit revisions of a link, from version upTo down: those that
	// [Store.Update] replaced or wrote. Their versions can have gaps.
	Revisions(ctx context.Context, key ref.Link, upTo int64, limit int) ([]Revision, error)

	// Overwrite stores r in place of the revision with its key and version, if that is still kept.
	Overwrite(ctx context.Context, r Revision) error

	// Head returns a position from which Since misses no write made after the call.
	Head(ctx context.Context) (Position, error)

	// Since returns about limit entries of the log after a position, with no Overlap. It may lag by seconds.
	// If the log does not reach to that position, the answer is Lost and Next is the nearest that it has.
	Since(ctx context.Context, after Position, limit int) (Changes, error)

	// Before returns up to limit entries that lie before a place, with those that were restored. It does not lag.
	Before(ctx context.Context, place Place, limit int) (LogPage, error)

	// RestoreLog puts back rows from a backup, where Before finds them and Since never does.
	// RestoreRevisions puts back revisions of links that have been restored. Both can be repeated.
	RestoreLog(ctx context.Context, rows []LogRow) error
	RestoreRevisions(ctx context.Context, revisions []KeptRevision) error

	// TrimLog forgets up to limit rows of the log from before a time, and TrimRevisions as many revisions that
	// were last written or replaced before it. Both return how many, which is 0 if the store does so by itself.
	TrimLog(ctx context.Context, before time.Time, limit int) (int, error)
	TrimRevisions(ctx context.Context, before time.Time, limit int) (int, error)
}
