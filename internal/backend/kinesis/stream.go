// Package kinesis is the click stream on Amazon Kinesis Data Streams.
//
// Kinesis has positions where a [click.Stream] has acknowledgements. So a worker leases a shard while
// it has records of it, and saves the position before the first that is not acknowledged yet.
// Leases only save work: the click store counts a batch once, however many workers deliver it.
package kinesis

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"golang.org/x/sync/semaphore"

	"github.com/shorthop/shorthop/internal/backend/awsconfig"
	"github.com/shorthop/shorthop/internal/backend/setup"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/record"
)

const creationPoll = 500 * time.Millisecond

// Stream is one node's connection to a stream.
type Stream struct {
	service service
	ready   *setup.Gate
	worker  *worker
}

var _ click.Stream = (*Stream)(nil)

// NewStream returns kinesis://STREAM?region=&endpoint=&create=true without waiting for the service.
// Workers keep positions and leases in records, which must be the same for all. Append does not need it.
func NewStream(ctx context.Context, url string, records record.Store) (*Stream, error) {
	resource, err := awsconfig.Parse("kinesis", url)
	if err != nil {
		return nil, err
	}
	cfg, err := resource.Config(ctx)
	if err != nil {
		return nil, err
	}
	svc := service{kinesis.NewFromConfig(cfg), &resource.Name}
	ready := setup.NewGate(func(ctx context.Context) error {
		err := setup.RefuseIf(awsconfig.WrongSetting, svc.prepare(ctx, resource.Create))
		return fault.Wrap("Kinesis stream "+resource.Name+" in "+cfg.Region, err)
	})
	return &Stream{svc, ready, &worker{
		name:      rand.Text(),
		service:   svc,
		positions: record.NewTable[position](records, positionBucket),
		turn:      semaphore.NewWeighted(1),
	}}, nil
}

// Prepare finds or creates the stream, as the first call of any other method would.
// A wrong setting is a [setup.RefusalError].
func (s *Stream) Prepare(ctx context.Context) error { return s.ready.Pass(ctx) }

// Close calls off Prepare. Leases are left to lapse, which takes seconds once all is acknowledged.
func (s *Stream) Close() error {
	s.ready.Close()
	return nil
}

// Append implements [click.Sink].
func (s *Stream) Append(ctx context.Context, record []byte) error {
	if err := s.Prepare(ctx); err != nil {
		return err
	}
	return fault.Wrap("appending a batch", s.service.put(ctx, record))
}

// Claim implements [click.Stream].
func (s *Stream) Claim(ctx context.Context, maxBytes int, lease time.Duration) ([]click.Delivery, error) {
	if err := s.Prepare(ctx); err != nil {
		return nil, err
	}
	deliveries, err := s.worker.claim(ctx, maxBytes, lease)
	return deliveries, fault.Wrap("claiming batches", err)
}

// Behind implements [click.Stream].
func (s *Stream) Behind() time.Duration { return time.Duration(s.worker.behind.Load()) }

// Ack implements [click.Stream].
func (s *Stream) Ack(ctx context.Context, deliveries []click.Delivery) error {
	return fault.Wrap("acknowledging batches", s.worker.ack(ctx, deliveries))
}

// Postpone implements [click.Stream]. Records that cannot be appended anew stay claimed.
func (s *Stream) Postpone(ctx context.Context, deliveries []click.Delivery) error {
	appended, err := s.service.putAgain(ctx, deliveries)
	return fault.Wrap("postponing batches", errors.Join(err, s.worker.ack(ctx, appended)))
}

// service is the calls to one stream.
type service struct {
	client *kinesis.Client
	name   *string
}

func (s service) describe(ctx context.Context) (*types.StreamDescriptionSummary, error) {
	out, err := s.client.DescribeStreamSummary(ctx, &kinesis.DescribeStreamSummaryInput{StreamName: s.name})
	if err != nil {
		return nil, err
	}
	return out.StreamDescriptionSummary, nil
}

func (s service) prepare(ctx context.Context, create bool) error {
	for {
		summary, err := s.describe(ctx)
		switch missing := awsconfig.HasCode(err, "ResourceNotFoundException"); {
		case missing && !create:
			return setup.RefusalError{Err: errors.New("there is no such stream: check the name and the region, or add create=true")}
		case missing:
			_, err := s.client.CreateStream(ctx, &kinesis.CreateStreamInput{StreamName: s.name, ShardCount: new(int32(1))})
			if err != nil && !awsconfig.HasCode(err, "ResourceInUseException") { // another node was first
				return err
			}
		case err != nil:
			return err
		case summary.StreamStatus != types.StreamStatusCreating:
			return nil
		}
		if !job.Sleep(ctx, creationPoll) {
			return ctx.Err()
		}
	}
}

// listShards returns the shards that are open, or closed but within the retention period.
func (s service) listShards(ctx context.Context) (shards []types.Shard, err error) {
	for in := (&kinesis.ListShardsInput{StreamName: s.name}); ; {
		out, err := s.client.ListShards(ctx, in)
		if err != nil {
			return nil, err
		}
		shards = append(shards, out.Shards...)
		if out.NextToken == nil {
			return shards, nil
		}
		in = &kinesis.ListShardsInput{NextToken: out.NextToken} // which must come without the name
	}
}

func throttled(err error) bool {
	return awsconfig.HasCode(err, "ProvisionedThroughputExceededException", "LimitExceededException", "KMSThrottlingException", "ThrottlingException")
}
