package backup

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/stats"
)

const (
	markKey = "unfinished"

	maxPageBytes = 2 << 20 // of frames; ends a page of large entries early

	// A page that the store cannot take is tried again after pauses that double from the first to the last.
	firstPause = 125 * time.Millisecond
	lastPause  = 32 * time.Second
)

// Why a store is refused.
var (
	ErrNotEmpty = fault.New(fault.Conflict, "store_not_empty",
		"The store is not empty, so nothing was written. Restore into a new data directory or database, before any server has started on it.")
	ErrUnfinished = fault.New(fault.Conflict, "restore_unfinished",
		"A restore into this store has not finished. Run \"shorthop restore\" again with the same file, or start over with an empty store.")
)

// marks holds the checksum of the archive that is being restored, from before the first write until after the last.
func marks(records record.Store) record.Table[[sha256.Size]byte] {
	return record.NewTable[[sha256.Size]byte](records, record.Bucket{Name: "restore"})
}

// CheckFinished returns [ErrUnfinished] for a store that holds part of an archive. Serving from
// it would answer 404 for real links, and hand out their codes again.
func CheckFinished(ctx context.Context, records record.Store) error {
	if _, err := marks(records).Get(ctx, markKey); err != nil {
		return record.IfAbsent(err, nil)
	}
	return ErrUnfinished
}

// Verify reads a whole archive, and returns an error unless it can be restored.
func Verify(ctx context.Context, archive io.Reader) (Contents, error) {
	return readArchive(ctx, archive, sink{
		discard[stats.Rollup], discard[click.Batch], discard[link.Link], discard[record.Record], discard[link.LogRow], discard[link.KeptRevision],
	})
}

func discard[T any](T, int) error { return nil }

// Restore fills empty stores from an archive, and then does what [Recover] does. It writes
// nothing until it has verified the whole archive. If it is interrupted, calling it again
// with the same archive finishes the work.
func Restore(ctx context.Context, archive io.ReadSeeker, to Stores) (Contents, Recovery, error) {
	contents, err := Verify(ctx, archive)
	if err != nil {
		return Contents{}, Recovery{}, err
	}
	if _, err := archive.Seek(0, io.SeekStart); err != nil {
		return Contents{}, Recovery{}, fmt.Errorf("a backup is read twice, so it must be a file: %w", err)
	}
	if err := record.RetryThrottled(ctx, func() error { return to.begin(ctx, contents) }); err != nil {
		return Contents{}, Recovery{}, err
	}
	if err := to.fill(ctx, archive, contents); err != nil {
		return Contents{}, Recovery{}, fmt.Errorf("the restore stopped part way; run it again with the same file: %w", err)
	}
	recovery, err := moveAhead(ctx, to.Records, contents.TakenAt)
	if err != nil {
		return Contents{}, Recovery{}, err
	}
	return contents, recovery, record.RetryThrottled(ctx, func() error { return marks(to.Records).Delete(ctx, markKey) })
}

// begin marks empty stores as taking this archive, unless they are marked so already.
func (s Stores) begin(ctx context.Context, contents Contents) error {
	mark, err := marks(s.Records).Get(ctx, markKey)
	if errors.Is(err, record.ErrNotFound) {
		if err := s.checkEmpty(ctx); err != nil {
			return err
		}
		mark.Key, mark.Value = markKey, contents.checksum
		mark, err = marks(s.Records).Claim(ctx, mark)
	}
	if err == nil && mark.Value != contents.checksum {
		return ErrUnfinished
	}
	return err
}

func (s Stores) checkEmpty(ctx context.Context) error {
	if err := s.eachRecord(ctx, func(record.Record) error { return ErrNotEmpty }); err != nil {
		return err
	}
	if err := s.eachLink(ctx, func(link.Link) error { return ErrNotEmpty }); err != nil {
		return err
	}
	return s.eachRollup(ctx, func(stats.Rollup) error { return ErrNotEmpty })
}

// fill writes what the stores lack of the archive.
func (s Stores) fill(ctx context.Context, archive io.Reader, verified Contents) error {
	rollups := batcher[stats.Rollup]{write: retried(ctx, s.Stats.Restore)}
	clicks := batcher[click.Batch]{write: retried(ctx, s.Stats.RestoreClicks)}
	records := batcher[record.Record]{write: retried(ctx, s.putRecords)}
	links := batcher[link.Link]{write: retried(ctx, func(ctx context.Context, page []link.Link) error {
		_, err := link.InsertAll(ctx, s.Links.Restore, page)
		return err
	})}
	log := batcher[link.LogRow]{write: retried(ctx, unthrottled(s, link.History.RestoreLog))}
	restoreRevisions := retried(ctx, unthrottled(s, link.History.RestoreRevisions))
	revisions := batcher[link.KeptRevision]{write: func(page []link.KeptRevision) error {
		if err := links.flush(); err != nil { // a link is stored before its revisions
			return err
		}
		return restoreRevisions(page)
	}}
	read, err := readArchive(ctx, archive, sink{rollups.add, clicks.add, links.add, records.add, log.add, revisions.add})
	if err != nil {
		return err
	}
	if read.checksum != verified.checksum {
		return errors.New("the file changed while it was being read")
	}
	return errors.Join(rollups.flush(), clicks.flush(), links.flush(), records.flush(), log.flush(), revisions.flush())
}

// unthrottled writes a page to the links' history, and repeats the part of it that the store throttles.
func unthrottled[T any](s Stores, write func(link.History, context.Context, []T) error) func(context.Context, []T) error {
	return func(ctx context.Context, page []T) error {
		return record.WriteAll(ctx, page, func(left []T) error { return write(s.Links.History(), ctx, left) })
	}
}

// retried waits out a store that is briefly down, since a second run would
// start from the top. Writing a page twice does no harm.
func retried[T any](ctx context.Context, write func(context.Context, []T) error) func([]T) error {
	return func(page []T) error {
		for pause := firstPause; ; pause *= 2 {
			if err := write(ctx, page); !fault.Is(err, fault.Unavailable) || pause > lastPause {
				return err
			}
			if !job.Sleep(ctx, pause) {
				return ctx.Err()
			}
		}
	}
}

// putRecords passes over those that have expired, and those that an interrupted restore put there.
func (s Stores) putRecords(ctx context.Context, page []record.Record) error {
	expired := func(r record.Record) bool { return !r.ExpiresAt.IsZero() && r.ExpiresAt.Before(time.Now()) }
	return record.Fill(ctx, s.Records, slices.DeleteFunc(slices.Clone(page), expired))
}

// batcher gathers items into pages.
type batcher[T any] struct {
	write func([]T) error
	page  []T
	bytes int
}

func (b *batcher[T]) add(item T, size int) error {
	if b.page, b.bytes = append(b.page, item), b.bytes+size; len(b.page) < pageSize && b.bytes < maxPageBytes {
		return nil
	}
	return b.flush()
}

func (b *batcher[T]) flush() error {
	page := b.page
	if b.page, b.bytes = nil, 0; len(page) == 0 {
		return nil
	}
	return b.write(page)
}
