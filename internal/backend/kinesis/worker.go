package kinesis

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"golang.org/x/sync/semaphore"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/record"
)

const (
	// shardsAtOnce are read together. Each can yield a page of 10 MiB.
	shardsAtOnce = 4
	// describeEvery is how soon a worker notices that its stream was deleted and made anew.
	describeEvery = time.Minute
)

// worker reads the shards that no other is reading.
type worker struct {
	name      string
	service   service
	positions record.Table[position]
	behind    atomic.Int64 // a time.Duration, after the last claim

	turn        *semaphore.Weighted // guards the rest, through a claim or an acknowledgement
	prefix      string              // of the stream's keys in positions
	described   time.Time
	shards      map[string]*shard // by key in positions
	deferredErr error             // of shards that failed while others gave records; the next claim returns it
}

func (w *worker) claim(ctx context.Context, maxBytes int, lease time.Duration) ([]click.Delivery, error) {
	if err := w.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer w.turn.Release(1)
	if err := w.deferredErr; err != nil {
		w.deferredErr = nil
		return nil, err
	}
	if err := w.refreshShards(ctx); err != nil {
		return nil, err
	}

	// In random order, a worker that is behind starves no shard. Those that it misses go to others.
	shards := slices.DeleteFunc(slices.Collect(maps.Values(w.shards)), (*shard).leasedToAnother)
	rand.Shuffle(len(shards), func(i, j int) { shards[i], shards[j] = shards[j], shards[i] })
	var deliveries []click.Delivery
	var failures error
	for group := range slices.Chunk(shards, shardsAtOnce) {
		byShard, errs := job.All(group, func(s *shard) ([]click.Delivery, error) { return s.claim(ctx, lease) })
		claimed := slices.Concat(byShard...)
		deliveries, failures = append(deliveries, claimed...), errors.Join(failures, errors.Join(errs...))
		for _, d := range claimed {
			maxBytes -= len(d.Record)
		}
		if maxBytes <= 0 {
			break
		}
	}
	var behind time.Duration
	for _, s := range shards {
		if !s.leasedToAnother() && !s.reader.ended {
			behind = max(behind, time.Since(s.reader.reached))
		}
	}
	w.behind.Store(int64(behind))
	if len(deliveries) == 0 {
		return nil, failures
	}
	w.deferredErr = failures
	return deliveries, nil
}

func (w *worker) ack(ctx context.Context, deliveries []click.Delivery) error {
	if err := w.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer w.turn.Release(1)
	receipts := make(map[string]bool, len(deliveries))
	for _, d := range deliveries {
		receipts[d.Receipt] = true
	}
	var failures error
	for _, s := range w.shards {
		failures = errors.Join(failures, s.ack(ctx, receipts))
	}
	return failures
}

// refreshShards brings shards up to date: those that have records left, and whose parents have none.
func (w *worker) refreshShards(ctx context.Context) error {
	if err := w.identify(ctx); err != nil {
		return err
	}
	// Rows are read first, so a shard that has one and is not listed has expired.
	rows := map[string]record.Row[position]{}
	for row, err := range w.positions.Rows(ctx, w.prefix, "") {
		if err != nil {
			return fault.Wrap("reading positions", err)
		}
		rows[strings.TrimPrefix(row.Key, w.prefix)] = row
	}
	listed, err := w.service.listShards(ctx)
	if err != nil {
		return err
	}
	unfinished := map[string]bool{}
	for _, s := range listed {
		unfinished[*s.ShardId] = !rows[*s.ShardId].Value.Ended
	}
	w.shards = w.readable(listed, unfinished, rows)

	for id, row := range rows {
		if _, isListed := unfinished[id]; !isListed {
			err = errors.Join(err, w.positions.Delete(ctx, row.Key))
		}
	}
	return fault.Wrap("forgetting expired shards", err)
}

func (w *worker) readable(listed []types.Shard, unfinished map[string]bool, rows map[string]record.Row[position]) map[string]*shard {
	shards := map[string]*shard{}
	for _, l := range listed {
		id := *l.ShardId
		if !unfinished[id] || unfinished[aws.ToString(l.ParentShardId)] || unfinished[aws.ToString(l.AdjacentParentShardId)] {
			continue
		}
		row := rows[id]
		row.Key = w.prefix + id
		s := w.shards[row.Key]
		if s == nil {
			s = &shard{worker: w, reader: reader{service: w.service, shardID: id, reached: time.Now()}}
		}
		s.follow(row)
		shards[row.Key] = s
	}
	return shards
}

// identify names the stream by its creation too, since a new one of the same name reuses the shards' IDs.
func (w *worker) identify(ctx context.Context) error {
	if time.Since(w.described) < describeEvery {
		return nil
	}
	summary, err := w.service.describe(ctx)
	if err != nil {
		return err
	}
	w.prefix = fmt.Sprintf("%s/%d/", aws.ToString(summary.StreamARN), aws.ToTime(summary.StreamCreationTimestamp).Unix())
	w.described = time.Now()
	return nil
}
