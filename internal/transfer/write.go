package transfer

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/transfer/source"
)

const (
	maxBatchMemory = 2 << 20 // as [source.Size.Memory] counts it; ends a batch of very large rows early
	maxUnderWay    = 3       // batches: some share a commit while the others are screened
	aliasesAtOnce  = 64_000

	// stopTimeout is how long the writes under way may go on after the import was called off.
	stopTimeout = 30 * time.Second
)

// batch is rows of one team, in step with the links that they become.
type batch struct {
	team    ref.Team
	rows    []source.Row
	links   []link.Imported
	memory  int
	repeats bool // it has a code that the file has more than once

	done    chan struct{} // closed when the rest is set
	results []link.ImportResult
	err     error
}

func newBatch(likelyRows int) *batch {
	return &batch{rows: make([]source.Row, 0, likelyRows), links: make([]link.Imported, 0, likelyRows)}
}

// write reads the file a second time and stores its links.
func (j *importJob) write(ctx context.Context, file *source.File) error {
	if err := j.registerDomains(ctx); err != nil {
		return err
	}
	// A batch that was called off could be stored all the same, and nobody would know its aliases.
	// So the writes outlast ctx, and what is stored gets its other spellings.
	writes, stop := outlast(ctx, stopTimeout)
	defer stop()
	b := new(batch)
	err := file.Read(func(row source.Row) error {
		team, imported, err := j.convert(ctx, &row)
		if fault.Is(err, fault.Invalid) {
			j.report.count(&row, link.ImportResult{Err: err})
			return j.checkpoint(ctx)
		} else if err != nil {
			return err
		}
		if len(b.rows) > 0 && (team != b.team || len(b.rows) == link.MaxBatch || b.memory+row.Size.Memory() > maxBatchMemory) {
			err, b = j.send(ctx, writes, b), newBatch(len(b.rows))
		}
		key := j.claimOf(&row).key
		first, repeats := j.repeated[key]
		if j.options.Update && !first.offered {
			imported.Update = j.updateOf(&row)
		}
		if first.offered = true; repeats {
			j.repeated[key] = first
		}
		b.team, b.rows, b.links = team, append(b.rows, row), append(b.links, imported)
		b.memory, b.repeats = b.memory+row.Size.Memory(), b.repeats || repeats
		return err
	})
	if err == nil {
		err = j.send(ctx, writes, b)
	}
	err = cmp.Or(err, j.await(0), j.pointAliases(writes))
	j.warnOfMissingMakers()
	slices.SortStableFunc(j.report.Problems, func(a, b Remark) int { return a.Line - b.Line })
	return err
}

// outlast returns a context that ends some time after ctx does, or with stop.
func outlast(ctx context.Context, by time.Duration) (_ context.Context, stop func()) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	unregister := context.AfterFunc(ctx, func() {
		job.Sleep(later, by)
		cancel()
	})
	return later, func() {
		unregister()
		cancel()
	}
}

// convert returns the link that a row asks for. An Invalid error is the row's fault.
func (j *importJob) convert(ctx context.Context, row *source.Row) (ref.Team, link.Imported, error) {
	if row.Err != nil {
		return 0, link.Imported{}, row.Err
	}
	p := j.place(row.Host)
	if p.err != nil {
		return 0, link.Imported{}, p.err
	}
	l := link.Imported{
		Options: row.Options, Key: ref.Link{Domain: cmp.Or(p.registered, p.domain), Code: row.Code}, Origin: row.Origin,
		CreatedAt: row.CreatedAt, UpdatedAt: row.UpdatedAt, Clicks: row.Clicks, Bots: row.Bots, SpentClicks: row.SpentClicks,
		PasswordHash: row.PasswordHash, TakenDown: row.Blocked, ExpiresWhenIdle: row.ExpiresWhenIdle,
		SourceHas: j.hasCode(row.Host),
	}
	if row.Code == "" {
		l.Fingerprint = fingerprint(row)
	}
	if !row.KnowsForwardQuery {
		l.ForwardQuery = j.options.ForwardQuery
	}
	if row.Deleted {
		l.DeletedAt = cmp.Or(row.DeletedAt, time.Now())
	}
	if locked(row) {
		l.PasswordHash = link.Locked
	}
	// Other shorteners copy a page's title, however long. That must not cost a code in print.
	if len(l.Title) > link.MaxTitleBytes {
		l.Title = link.CutTitle(l.Title)
		j.report.warn("Titles of over %d bytes are cut to that length.", link.MaxTitleBytes)
	}
	var err error
	if l.CreatedBy, err = j.userOf(ctx, row.CreatedBy); err != nil {
		return 0, l, err
	}
	team, err := j.teamOf(ctx, row.Team)
	return team, l, err
}

// updateOf returns what a row says about its link, with what the options say for it.
func (j *importJob) updateOf(row *source.Row) *link.ImportUpdate {
	said := *row
	said.ForwardQuery = said.ForwardQuery || j.options.ForwardQuery
	return said.Update()
}

// locked reports whether a row had a password that did not come along.
func locked(row *source.Row) bool {
	return row.Protected && row.PasswordHash == "" || row.PasswordHash == link.Locked
}

// send starts to store a batch, once there is room for it. It starts none after ctx has ended.
func (j *importJob) send(ctx, writes context.Context, b *batch) error {
	others := maxUnderWay - 1
	if b.repeats {
		others = 0 // of two rows with one code, the earlier must win
	}
	if err := cmp.Or(j.await(others), ctx.Err()); err != nil {
		return err
	}
	if len(j.aliases) >= aliasesAtOnce {
		if err := j.pointAliases(writes); err != nil {
			return err
		}
	}
	actor := j.actor
	if b.team == ref.NoTeam {
		actor.User = 0 // these were made without a key, and stay nobody's
	}
	b.done, j.underWay = make(chan struct{}), append(j.underWay, b)
	go func() {
		defer close(b.done)
		b.results, b.err = j.Links.Import(writes, actor, b.team, b.links, j.options.DryRun)
	}()
	return nil
}

// await adds batches to the report, oldest first, until no more than left are under way.
func (j *importJob) await(left int) (err error) {
	for len(j.underWay) > left {
		b := j.underWay[0]
		j.underWay = slices.Delete(j.underWay, 0, 1)
		j.waitFor(b.done)
		err = cmp.Or(err, b.err)
		for i, result := range b.results {
			if result.Alias {
				// The code is part of its line, which would stay in memory with it.
				j.aliases = append(j.aliases, ref.Link{Domain: result.Key.Domain, Code: strings.Clone(result.Key.Code)})
			}
			row := &b.rows[i]
			if b.repeats {
				result = j.againstEarlierRows(row, result)
			}
			j.report.count(row, result)
		}
		j.tellProgress()
	}
	return err
}

func (j *importJob) pointAliases(ctx context.Context) error {
	if err := j.withHeartbeat(func() error { return j.Links.PointAliases(ctx, j.aliases) }); err != nil {
		return err
	}
	j.aliases = j.aliases[:0]
	return nil
}

// againstEarlierRows decides a code that the file repeats. The store cannot in a dry run,
// and could never name the line.
func (j *importJob) againstEarlierRows(row *source.Row, result link.ImportResult) link.ImportResult {
	c := j.claimOf(row)
	first, repeated := j.repeated[c.key]
	switch {
	case !repeated, result.Err != nil && !fault.Is(result.Err, fault.Conflict):
	case first.line == 0:
		if result.Err == nil {
			j.repeated[c.key] = holder{line: uint32(row.Line), link: c.link, offered: true}
		}
	case first.link == c.link:
		result.Added, result.Err = false, nil // in a dry run, the link has not caught up with either row
	default:
		result.Err = fault.New(fault.Conflict, "code_taken", "Line %d has this code for a different link.", first.line)
	}
	return result
}
