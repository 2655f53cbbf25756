package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/record"
)

const maxTests = 32 // under way on a node

// testRate is for a team. At the longest wait for an answer, one team cannot take all of maxTests.
var testRate = limit.Rate{Count: 20, Per: time.Minute}

// SendTest makes one attempt at a delivery of the type [Test], also to a hook that is switched off.
// A receiver that fails is no error: the delivery tells of that.
func (s *Service) SendTest(ctx context.Context, actor auth.Actor, id string) (Delivery, error) {
	hook, err := s.writable(ctx, actor, id)
	if err != nil {
		return Delivery{}, err
	}
	if err := limit.Spend(ctx, s.config.Limiter, fmt.Sprint("webhook-test:", hook.Team), testRate, 1, "tests of webhooks"); err != nil {
		return Delivery{}, err
	}
	release, err := s.testSlots.Take(ctx, 1)
	if err != nil {
		return Delivery{}, err
	}
	defer release()

	d := newDelivery(Test, "")
	body, err := json.Marshal(payload{Type: Test, Timestamp: d.CreatedAt, Text: "This is a test from Shorthop.", Data: map[string]string{"webhook": hook.ID}})
	if err != nil {
		return Delivery{}, err
	}
	d.Attempts, d.Answer, d.State = 1, s.sender.send(ctx, &hook, d.ID, body), Failed
	if d.Answer.Accepted() {
		d.State = Delivered
	}
	return d, s.rememberTest(ctx, id, d)
}

func (s *Service) rememberTest(ctx context.Context, hookID string, d Delivery) error {
	if _, err := s.hooks.Get(ctx, hookID); err != nil {
		return record.IfAbsent(err, nil) // deleted while the test waited for its answer
	}
	key := queueKey(hookID, testTopic)
	if _, err := s.queues.Claim(ctx, record.Row[queue]{Key: key}); err != nil {
		return err
	}
	_, err := s.queues.Update(ctx, key, func(q *queue) error {
		q.remember(d)
		return nil
	})
	return err
}
