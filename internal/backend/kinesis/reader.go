package kinesis

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"github.com/shorthop/shorthop/internal/backend/awsconfig"
	"github.com/shorthop/shorthop/internal/foundation/job"
)

const (
	readInterval  = time.Second / 5 // a shard takes five reads a second
	throttlePause = time.Second     // after which it may take them again
	// Throttling is normal after a large page, or when workers meet. Past this it is a failure.
	throttleTimeout = 30 * time.Second
	// pagesARead bounds the empty pages that one claim passes. The next goes on from there.
	pagesARead = 5
)

// reader reads one shard in order, within the service's limits.
type reader struct {
	service service
	shardID string

	last     string  // the sequence number read last; empty before the first
	iterator *string // nil when a new one is needed
	ended    bool

	nextRead       time.Time
	throttledSince time.Time
	reached        time.Time // how far into the shard the last page got; before one, when the reading began
}

// seek makes the next read start after a sequence number.
func (r *reader) seek(sequence string) {
	if sequence != r.last {
		r.last, r.iterator, r.ended = sequence, nil, false
	}
}

// read returns the next records, if there are any within reach.
func (r *reader) read(ctx context.Context) ([]types.Record, error) {
	if !r.throttledSince.IsZero() && time.Now().Before(r.nextRead) {
		return nil, nil
	}
	for page := 0; page < pagesARead && !r.ended; page++ {
		if !job.Sleep(ctx, time.Until(r.nextRead)) {
			return nil, ctx.Err()
		}
		out, err := r.getRecords(ctx)
		r.nextRead = time.Now().Add(readInterval)
		switch {
		case throttled(err):
			return nil, r.backOff(err)
		case awsconfig.HasCode(err, "ExpiredIteratorException"):
			r.iterator = nil
			continue
		case err != nil:
			r.iterator = nil // it may be what is wrong
			return nil, err
		}
		r.iterator, r.ended, r.throttledSince = out.NextShardIterator, out.NextShardIterator == nil, time.Time{}
		r.reached = time.Now().Add(-time.Duration(aws.ToInt64(out.MillisBehindLatest)) * time.Millisecond)
		if n := len(out.Records); n > 0 {
			r.last = aws.ToString(out.Records[n-1].SequenceNumber)
			return out.Records, nil
		}
		if aws.ToInt64(out.MillisBehindLatest) == 0 {
			break
		}
	}
	return nil, nil
}

func (r *reader) getRecords(ctx context.Context) (*kinesis.GetRecordsOutput, error) {
	if r.iterator == nil {
		in := &kinesis.GetShardIteratorInput{StreamName: r.service.name, ShardId: &r.shardID, ShardIteratorType: types.ShardIteratorTypeTrimHorizon}
		if r.last != "" {
			in.ShardIteratorType, in.StartingSequenceNumber = types.ShardIteratorTypeAfterSequenceNumber, &r.last
		}
		out, err := r.service.client.GetShardIterator(ctx, in)
		if err != nil {
			return nil, err
		}
		r.iterator = out.ShardIterator
	}
	return r.service.client.GetRecords(ctx, &kinesis.GetRecordsInput{ShardIterator: r.iterator})
}

// backOff returns err only once the throttling has lasted too long.
func (r *reader) backOff(err error) error {
	now := time.Now()
	r.nextRead = now.Add(throttlePause)
	if r.throttledSince.IsZero() {
		r.throttledSince = now
	}
	if now.Sub(r.throttledSince) < throttleTimeout {
		return nil
	}
	return err
}
