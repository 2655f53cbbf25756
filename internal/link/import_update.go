package link

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/record"
)

// ImportUpdate names what a row says about its link. The rest stays as it is, so a file
// without a column of expiry dates does not open a link that another import gave one.
type ImportUpdate struct {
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

// stateOf returns a hash of what people can change about a link. It leaves out what the system changes, such as UsedUp.
func stateOf(r *Revision) uint64 {
	l := Link{Version: 1, Team: r.Team, Options: r.Options, PasswordHash: r.PasswordHash, DeletedAt: r.DeletedAt}
	return importNonce(string(l.Encode()))
}

func (l *Link) state() uint64 { return stateOf(new(NewRevision(*l, UnknownAuthor))) }

// lineageOf tells whether an import made l, and whether anyone has edited it since. It compares l with what the last
// updating import wrote, or else with its first version. rowNonce is the nonce that the row at hand would give a new link.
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
		first = Revision{}
		if len(kept) > 0 {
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

// updateImported makes the link that holds a row's code agree with the row, if an import made it and nobody has
// edited it since. It reports false if no import of this team made it.
func (s *Service) updateImported(ctx context.Context, by Author, item *pendingImport, dryRun bool) (imported bool, err error) {
	for range maxUpdateTries {
		err = record.RetryThrottled(ctx, func() (err error) {
			imported, err = s.tryUpdateImported(ctx, by, item, dryRun)
			return err
		})
		if !raced(err) {
			break
		}
	}
	return imported, err
}

func (s *Service) tryUpdateImported(ctx context.Context, by Author, item *pendingImport, dryRun bool) (imported bool, _ error) {
	l, err := s.store.Get(ctx, item.Key)
	if err != nil || l.Purged || item.row.Key.Code == "" && l.Nonce != item.link.Nonce {
		return false, err
	}
	p, lineage, err := s.lineageOf(ctx, &l, item.link.Nonce)
	if err != nil || lineage == notImported {
		return false, err
	}
	if l.Team != item.link.Team && !s.StandsFor(&l, p, item.link.URL) {
		return false, nil // another team's import happens to have this code
	}
	if lineage == edited || l.Team != item.link.Team {
		item.Kept = true
		return true, nil
	}

	next, err := s.applyRow(l, p, item)
	item.Err = err
	if err != nil {
		return true, nil
	}
	var raised bool
	next.UsedUp = false
	if next.MaxClicks > 0 {
		var spent int64
		if spent, raised, err = s.clickLimits.Raise(ctx, l.Key, min(item.row.SpentClicks, next.MaxClicks), dryRun); err != nil {
			return true, err
		}
		next.UsedUp = spent >= next.MaxClicks
	}
	same := sameState(&l, &next)
	item.Updated = item.Updated || raised || !same
	if same || dryRun {
		return true, nil
	}

	p.Over, p.State, p.Row = l.Version, next.state(), item.link.Nonce
	if err := s.SaveProvenance(ctx, &l, p); err != nil {
		return true, err
	}
	next.Version, next.UpdatedAt = l.Version+1, s.storedNow()
	if err := s.store.Update(ctx, next, by); err != nil {
		return true, err
	}
	s.notifyObservers(ctx, []Link{next})
	return true, nil
}

// applyRow returns l with what the row says, and gives p the row's total. An error is the row's fault.
func (s *Service) applyRow(l Link, p *Provenance, item *pendingImport) (_ Link, err error) {
	update, row := item.row.Update, &item.link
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
