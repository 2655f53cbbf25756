package link

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/record"
)

// Update names what a row says about its link. The rest stays as it is, so a file
// without a column of expiry dates does not open a link that another import gave one.
type Update struct {
	Options                   []Option
	Clicks, Password, Deleted bool
}

// lineage is what a stored link has to do with imports.
type lineage uint8

const (
	notImported lineage = iota
	asImported          // it is as the last import left it
	edited              // or moved to another team; or its history no longer shows that it was not
)

// stateOf sums up what people can change about a link. It leaves out what the system does, such as marking it as used up.
func stateOf(r *Revision) uint64 {
	l := Link{Version: 1, Team: r.Team, Options: r.Options, PasswordHash: r.PasswordHash, DeletedAt: r.DeletedAt}
	return importNonce(string(l.Encode()))
}

func (l *Link) state() uint64 { return stateOf(new(NewRevision(*l, UnknownAuthor))) }

// lineageOf compares l with what the last update wrote, or else with its first version.
// rowNonce is the nonce that the row at hand would give a new link.
func (s *Service) lineageOf(ctx context.Context, l *Link, rowNonce uint64) (*Provenance, lineage, error) {
	p, err := s.Provenance(ctx, l)
	switch {
	case err != nil:
		return nil, 0, err
	case p.Over == 0:
	case l.Version == p.Over || l.state() == p.State:
		return p, asImported, nil
	default:
		return p, edited, nil
	}
	first := NewRevision(*l, UnknownAuthor)
	if l.Version > 1 {
		kept, err := s.store.History().Revisions(ctx, l.Key, 1, 1)
		if err != nil {
			return nil, 0, err
		}
		if first = (Revision{}); len(kept) > 0 {
			first = kept[0]
		}
	}
	switch {
	case l.Nonce != rowNonce && l.Nonce != importNonce(rowIdentity(l.Key, first.URL)):
		return p, notImported, nil
	case stateOf(&first) == l.state():
		return p, asImported, nil
	}
	return p, edited, nil
}

// catchUp makes the link that holds a row's code agree with the row, if an import made it and nobody has
// edited it since. It reports false if no import of this team made it.
func (s *Service) catchUp(ctx context.Context, by Author, a *arrival, dryRun bool) (imported bool, err error) {
	for range maxUpdateTries {
		err = record.RetryThrottled(ctx, func() (err error) {
			imported, err = s.tryCatchUp(ctx, by, a, dryRun)
			return err
		})
		if !raced(err) {
			break
		}
	}
	return imported, err
}

func (s *Service) tryCatchUp(ctx context.Context, by Author, a *arrival, dryRun bool) (imported bool, _ error) {
	l, err := s.store.Get(ctx, a.Key)
	if err != nil || l.Purged || a.row.Key.Code == "" && l.Nonce != a.link.Nonce {
		return false, err
	}
	p, lineage, err := s.lineageOf(ctx, &l, a.link.Nonce)
	if err != nil || lineage == notImported {
		return false, err
	}
	if l.Team != a.link.Team && !s.StandsFor(&l, p, a.link.URL) {
		return false, nil // another team's import happens to have this code
	}
	if lineage == edited || l.Team != a.link.Team {
		a.Kept = true
		return true, nil
	}

	next, err := s.updated(l, p, a)
	if a.Err = err; err != nil {
		return true, nil
	}
	var raised bool
	if next.UsedUp = false; next.MaxClicks > 0 {
		var spent int64
		if spent, raised, err = s.clickLimits.Raise(ctx, l.Key, min(a.row.SpentClicks, next.MaxClicks), dryRun); err != nil {
			return true, err
		}
		next.UsedUp = spent >= next.MaxClicks
	}
	same := sameState(&l, &next)
	if a.Updated = a.Updated || raised || !same; same || dryRun {
		return true, nil
	}

	p.Over, p.State, p.Row = l.Version, next.state(), a.link.Nonce
	if err := s.SaveProvenance(ctx, &l, p); err != nil {
		return true, err
	}
	next.Version, next.UpdatedAt = l.Version+1, s.now()
	if err := s.store.Update(ctx, next, by); err != nil {
		return true, err
	}
	s.announce(ctx, []Link{next})
	return true, nil
}

// updated returns l with what the row says, and gives p the row's total. An error is the row's fault.
func (s *Service) updated(l Link, p *Provenance, a *arrival) (_ Link, err error) {
	update, row := a.row.Update, &a.link
	var patch Patch
	for _, o := range update.Options {
		patch.Take(o, &row.Options)
	}
	if l.Options, err = s.patchOptions(l.Options, &patch); err != nil {
		return l, err
	}
	if slices.ContainsFunc(update.Options, func(o Option) bool { return o.Name == "expires_at" }) {
		l.ExpiresWhenIdle = row.ExpiresWhenIdle
	}
	if update.Clicks {
		p.Total = counts{row.ImportedClicks, row.ImportedBots}
	}
	l.ImportedClicks, l.ImportedBots = p.undated()
	// A row that lacks the hash must not lock a link that has it.
	if update.Password && (row.PasswordHash != Locked || l.PasswordHash == "") {
		l.PasswordHash = row.PasswordHash
	}
	if row.Deleted() {
		l.DeletedAt = cmp.Or(l.DeletedAt, row.DeletedAt)
	} else if update.Deleted {
		l.DeletedAt = time.Time{}
	}
	l.Block = max(row.Block, s.Verdict(&l)) // a row can take a link down, but only an admin reinstates one
	return l, nil
}
