package dynamodb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/shorthop/shorthop/internal/foundation/codec"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

const linkPrefix = "link/"

type reader struct {
	table      *table
	consistent bool
}

func (r reader) Get(ctx context.Context, key ref.Link) (link.Link, error) {
	it, err := r.table.get(ctx, linkKey(key), r.consistent)
	switch {
	case err != nil:
		return link.Link{}, fmt.Errorf("reading a link: %w", err)
	case !holdsLink(it):
		return link.Link{}, link.ErrNotFound
	}
	return link.Decode(key, it.blob(attrBody))
}

// GetMany makes a request for each key. A partition that is throttled fails the call, so visits ask for one key at a time.
func (r reader) GetMany(ctx context.Context, keys []ref.Link) ([]link.Lookup, error) {
	return link.GetEach(ctx, keys, r.Get)
}

type linkStore struct {
	reader
	log     changeLog
	creates *createLog
}

// errFenced refuses an insert so slow that a follower of events has given up on it. Like a throttled one, it can be repeated.
var errFenced = fmt.Errorf("%w: %w: the write came too long after its log entry", record.ErrThrottled, guard.ErrNotApplied)

// Insert logs first, as Update does.
func (s linkStore) Insert(ctx context.Context, links []link.Link) ([]bool, error) {
	if len(links) == 0 {
		return nil, nil
	}
	logged, err := s.creates.append(ctx, s.log, links)
	if err != nil {
		return nil, fmt.Errorf("logging new links: %w", err)
	}
	at := number(logged.UnixMicro())
	return putLinks(ctx, links, func(ctx context.Context, it item) error {
		it[attrLogAt] = at
		err := s.table.put(ctx, it, "attribute_not_exists(pk) OR attribute_not_exists(ver) AND fence < :at", item{":at": at})
		if !errors.Is(err, errCondition) || !s.log.late(logged) { // only a late write can meet a fence
			return err
		}
		holder, err := s.table.get(ctx, keyOf(it.text(attrPK), it.text(attrSK)), true)
		if holdsLink(holder) {
			return errCondition
		}
		return cmp.Or(err, errFenced)
	})
}

func (s linkStore) Restore(ctx context.Context, links []link.Link) ([]bool, error) {
	return putLinks(ctx, links, func(ctx context.Context, it item) error {
		return s.table.put(ctx, it, "attribute_not_exists(ver)", nil)
	})
}

// putLinks calls put with the item of the first link with each key. errCondition means that the key is taken.
func putLinks(ctx context.Context, links []link.Link, put func(context.Context, item) error) ([]bool, error) {
	firsts := link.FirstOfEachKey(links)
	stored := make([]bool, len(links))
	err := putEach(ctx, len(links), func(ctx context.Context, i int) error {
		if _, isFirst := slices.BinarySearch(firsts, i); !isFirst {
			return nil
		}
		err := put(ctx, linkItem(&links[i]))
		stored[i] = err == nil
		if errors.Is(err, errCondition) {
			return nil
		}
		return err
	})
	return stored, fault.Wrap("storing links", err)
}

// Update copies the old version and logs the new one before it writes. A crash in between leaves a change that
// never happens, which costs followers a read. The other order would leave a change that they never hear of.
func (s linkStore) Update(ctx context.Context, l link.Link, by link.Author) error {
	old, err := s.table.get(ctx, linkKey(l.Key), true)
	if err == nil && (!holdsLink(old) || old.number(attrVersion) != l.Version-1) {
		return link.ErrChanged
	}
	if err == nil {
		err = history{s.table, s.log}.keep(ctx, l.Key, old)
	}
	if err != nil {
		return fmt.Errorf("keeping a link's old version: %w", err)
	}
	change := entry{Key: l.Key, Version: l.Version}
	logged, err := s.log.append(ctx, change, link.Position(old.number(attrLogAt)))
	if err != nil {
		return fmt.Errorf("logging a change: %w", err)
	}
	it := linkItem(&l)
	it[attrAuthor], it[attrLogAt] = number(int64(by)), number(logged.UnixMicro())
	err = s.table.put(ctx, it, "ver = :over AND "+notFenced, item{":over": number(l.Version - 1), ":at": it[attrLogAt]})
	switch {
	case errors.Is(err, errCondition):
		return link.ErrChanged
	case err != nil:
		return fmt.Errorf("updating a link: %w", err)
	case s.log.late(logged):
		// A node that has started since may have cached the old version. The update
		// stands even if this fails, and that node's cache then renews itself in time.
		_, _ = s.log.append(ctx, change, position(logged))
	}
	return nil
}

// holdsLink is false for no item, and for one that is only a fence against a create that never arrived.
func holdsLink(it item) bool { return it[attrVersion] != nil }

func linkKey(key ref.Link) item { return keyOf(linkPrefix+key.String(), "-") }

// linkItem returns l with the keys of the indexes that should hold it.
func linkItem(l *link.Link) item {
	it := linkKey(l.Key)
	it[attrVersion], it[attrBody] = number(l.Version), blob(l.Encode())
	name := l.Key.String()
	shard := int(crc32.ChecksumIEEE([]byte(name)) % indexShards)
	if !l.Purged {
		it[byTeam.pk] = text(shardKey(teamPartition(l.Team, l.Deleted()), shard))
		it[byTarget.pk] = text(shardKey(targetPartition(l.Team, l.URL), shard))
		it[byTeam.sk] = text(sortable(l.CreatedAt.UnixMicro()) + "/" + name)
	}
	if watch, at := l.Watch(); watch != link.Unwatched {
		it[byWatch.pk] = text(shardKey(watchPartition(watch), shard))
		it[byWatch.sk] = text(sortable(at.UnixMicro()) + "/" + name)
	}
	return it
}

// linkRef returns the key of the link in it.
func linkRef(it item) (ref.Link, error) {
	key, ok := ref.ParseLink(strings.TrimPrefix(it.text(attrPK), linkPrefix))
	if !ok {
		return ref.Link{}, fmt.Errorf("%w: the item %q", codec.ErrUnreadable, it.text(attrPK))
	}
	return key, nil
}
