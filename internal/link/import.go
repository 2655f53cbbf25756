package link

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/password"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// Locked is a password hash that nothing matches, for a link whose password could not be
// carried over. Its owner opens it by setting or clearing the password.
const Locked = "locked"

var errCodeTaken = fault.New(fault.Conflict, "code_taken", "Another link has this code, and was left as it is.").In("code")

// Imported is a link that comes from elsewhere, with its history.
type Imported struct {
	Options

	Key    ref.Link // with no code, one is derived from Fingerprint
	Origin Origin   // of a given code; only Alias makes it match in any case

	// Fingerprint tells a row without a code from the file's other rows for the same
	// target. It must be the same each time that the file is imported.
	Fingerprint string

	// SourceHas reports whether the row's source has another code on the same domain. Codes that
	// differ only in case can both be imported if they come from one source. It may be nil.
	SourceHas func(code string) bool

	CreatedBy    ref.User  // the actor, if 0
	CreatedAt    time.Time // now, if zero
	UpdatedAt    time.Time
	DeletedAt    time.Time
	Clicks       int64
	Bots         int64
	SpentClicks  int64  // of MaxClicks
	PasswordHash string // from package password, or Locked
	TakenDown    bool

	ExpiresWhenIdle bool

	// Update, if set, makes a link that an earlier import made catch up with this row, unless it has been edited since.
	Update *ImportUpdate
}

// ImportResult is the outcome of one [Imported] link.
type ImportResult struct {
	Key   ref.Link
	Added bool  // if not, and with no error, it was already there
	Alias bool  // it is stored, and waits for [Service.PointAliases]
	Err   error // what is wrong with this row

	// What became of a link that was there, if the row has an Update. With neither, it was up to date or no import's.
	Updated, Kept bool
}

// pendingImport is one imported link on its way to the store.
type pendingImport struct {
	ImportResult
	link  Link
	row   *Imported
	ended bool
}

// Import stores up to [MaxBatch] links for a team, or with dryRun only says what that would do.
// Targets are screened as in a create. No rate applies, and only an [ImportUpdate] overwrites anything.
// It waits out throttling. An error means that the store failed; calling again finishes the work and doubles nothing.
func (s *Service) Import(ctx context.Context, actor auth.Actor, team ref.Team, rows []Imported, dryRun bool) ([]ImportResult, error) {
	if err := actor.MayAdminister(); err != nil {
		return nil, err
	}
	if len(rows) > MaxBatch {
		return nil, fmt.Errorf("importing %d links in one call", len(rows))
	}
	all := make([]*pendingImport, len(rows))
	for i := range rows {
		item := &pendingImport{row: &rows[i]}
		item.link, item.Err = s.buildImported(actor, team, item.row)
		if item.Err == nil && !dryRun {
			item.Err = record.RetryThrottled(ctx, func() error { return s.domainUsage.Mark(ctx, item.link.Key.Domain) })
			if item.Err != nil && !fault.Is(item.Err, fault.Invalid) {
				return nil, item.Err
			}
		}
		item.Key, item.ended = item.link.Key, item.Err != nil
		all[i] = item
	}
	if err := job.Each(ctx, concurrency, all, s.refuseTakeover); err != nil {
		return nil, err
	}
	pending := slices.Clone(all)
	for draw := 0; ; draw++ {
		if pending = slices.DeleteFunc(pending, func(item *pendingImport) bool { return item.ended }); len(pending) == 0 {
			break
		} else if draw == maxDraws {
			return nil, errNoFreeCode
		}
		if err := s.insertImports(ctx, authorOf(actor), pending, draw, dryRun); err != nil {
			return nil, err
		}
	}
	results := make([]ImportResult, len(all))
	for i, item := range all {
		results[i] = item.ImportResult
	}
	return results, nil
}

// buildImported checks a row and returns its link. The nonce comes from the row, so a second import
// knows the link as its own even if it has been edited since.
func (s *Service) buildImported(actor auth.Actor, team ref.Team, row *Imported) (Link, error) {
	created := cmp.Or(storedTime(row.CreatedAt), s.nextCreationTime())
	l := Link{
		Key: row.Key, Version: 1, Origin: row.Origin, Team: team, CreatedBy: cmp.Or(row.CreatedBy, actor.User),
		CreatedAt: created, UpdatedAt: cmp.Or(storedTime(row.UpdatedAt), created), DeletedAt: storedTime(row.DeletedAt),
		PasswordHash: row.PasswordHash, ImportedClicks: row.Clicks, ImportedBots: row.Bots,
		UsedUp:          row.MaxClicks > 0 && row.SpentClicks >= row.MaxClicks,
		ExpiresWhenIdle: row.ExpiresWhenIdle && !row.ExpiresAt.IsZero(),
	}
	if row.TakenDown {
		l.Block = TakenDown
	}
	err := s.domains.CheckTeam(l.Key.Domain, team)
	if err != nil {
		return l, err
	}
	if l.Options, err = s.checkOptions(row.Options); err != nil {
		return l, err
	}
	identity := rowIdentity(l.Key, l.URL)
	switch {
	case row.Clicks < 0, row.Bots < 0:
		return l, fault.Field("clicks", "A count of clicks cannot be negative.")
	case created.Year() > lastYear:
		return l, fault.Field("created_at", "The creation time must be before the year %d.", lastYear+1)
	case row.PasswordHash != "" && row.PasswordHash != Locked && !password.Valid(row.PasswordHash):
		return l, fault.Field("password", "The password hash is not one of Shorthop's, so the link could never be opened.")
	case l.Key.Code == "":
		l.Origin, identity = Generated, fmt.Sprintln(team, identity, row.Fingerprint)
	case s.reserved(l.Key.Code):
		return l, errReserved("code", l.Key.Code)
	default:
		err = checkImportedCode(l.Key.Code)
	}
	l.Nonce = importNonce(identity)
	return l, err
}

func rowIdentity(key ref.Link, target string) string { return fmt.Sprintln(key, target) }

func importNonce(identity string) uint64 {
	sum := sha256.Sum256([]byte(identity))
	return binary.BigEndian.Uint64(sum[:])
}

// insertImports stores the links, and ends every pendingImport but those whose derived code was taken.
func (s *Service) insertImports(ctx context.Context, by Author, pending []*pendingImport, draw int, dryRun bool) error {
	links := make([]Link, len(pending))
	for i, item := range pending {
		if item.row.Key.Code == "" {
			item.link.Key.Code = s.config.Codes.Derive(fmt.Sprintln(item.link.Nonce, draw))
		}
		item.Key, links[i] = item.link.Key, item.link
	}
	stored := make([]bool, len(links))
	if !dryRun {
		var err error
		if stored, err = InsertAll(ctx, s.store.Insert, links); err != nil {
			return err
		}
	}
	added := links[:0]
	for i, item := range pending {
		if item.Added = stored[i]; item.Added {
			added = append(added, item.link)
		}
	}
	err := job.Each(ctx, concurrency, pending, func(ctx context.Context, item *pendingImport) error { return s.finishImport(ctx, by, item, dryRun) })
	s.notifyObservers(ctx, added)
	return err
}

// finishImport finds out what became of a link that was not stored, and counts the spent clicks of one that is there.
func (s *Service) finishImport(ctx context.Context, by Author, item *pendingImport, dryRun bool) error {
	if !item.Added {
		holder, err := s.store.Get(ctx, item.Key)
		if err == nil && item.row.Update != nil {
			if item.ended, err = s.updateImported(ctx, by, item, dryRun); item.ended || err != nil {
				item.Alias = holder.Origin == Alias && !dryRun
				return err
			}
		}
		switch derived := item.row.Key.Code == ""; {
		case dryRun && errors.Is(err, ErrNotFound):
			item.Added = true
		case err != nil:
			return err
		case holder.Nonce == item.link.Nonce:
		case derived:
			return nil
		case holder.URL == item.link.URL:
			item.ended = true
			return nil
		default:
			item.Err = errCodeTaken
		}
	}
	item.ended = true
	if dryRun || item.Err != nil {
		return nil
	}
	item.Alias = item.link.Origin == Alias
	if spent := min(item.row.SpentClicks, item.link.MaxClicks); spent > 0 {
		return record.RetryThrottled(ctx, func() error { return s.clickLimits.Seed(ctx, item.Key, spent) })
	}
	return nil
}

// PointAliases gives imported aliases their other spellings. Old codes can differ only in case:
// each matches exactly, and one of them gets the rest.
//
// The more keys a call has, the less each costs. It sorts them, so that a commit rewrites a few
// neighbouring pages of the store and not one for every key.
func (s *Service) PointAliases(ctx context.Context, keys []ref.Link) error {
	slices.SortFunc(keys, ref.Link.Compare)
	const atOnce = 4 // so that they share commits
	return job.Each(ctx, atOnce, slices.Collect(slices.Chunk(keys, MaxBatch)), s.pointAliases)
}
