package link_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/clicklimit"
	"github.com/shorthop/shorthop/internal/link/linktest"
)

var spentClicks = record.Bucket{Name: "spent-clicks"}

func limited(t *testing.T, s *linktest.Fixture, clicks int64) link.Link {
	t.Helper()
	draft := to(target)
	draft.MaxClicks = clicks
	return create(t, s, draft)
}

// afterA returns another service on the stores of s, whose clock is ahead.
func afterA(s *linktest.Fixture, while time.Duration) *linktest.Fixture {
	config := s.Config
	config.Now = func() time.Time { return time.Now().Add(while) }
	return linktest.New(config)
}

func wantAdmission(t *testing.T, s *linktest.Fixture, l link.Link, attempt clicklimit.Attempt, want clicklimit.Admission) {
	t.Helper()
	if got, err := s.SpendAttempt(t.Context(), &l, attempt); got != want || err != nil {
		t.Fatalf("attempt %d: got admission %d, %v; want %d", attempt, got, err, want)
	}
}

func wantFailedSpend(t *testing.T, s *linktest.Fixture, l link.Link, attempt clicklimit.Attempt) {
	t.Helper()
	if got, err := s.SpendAttempt(t.Context(), &l, attempt); !fault.Is(err, fault.Unavailable) {
		t.Fatalf("got admission %d, %v; want a failure", got, err)
	}
}

func wantSpent(t *testing.T, s *linktest.Fixture, l link.Link, want int64) {
	t.Helper()
	spent, usedUp := must[int64](t)(s.Spent(t.Context(), l.Key)), stored(t, s, l).UsedUp
	if spent != want || usedUp != (want == l.MaxClicks) {
		t.Errorf("%d of %d clicks are spent, and used up is %t; want %d spent", spent, l.MaxClicks, usedUp, want)
	}
}

func TestAVisitThatFailsCostsNoClick(t *testing.T) {
	onEveryStore(t, func(t *testing.T, s *linktest.Fixture) {
		for _, fate := range linktest.Fates {
			for _, landsLast := range []bool{false, true} {
				node, faults := faultyNode(s)
				l := limited(t, s, 1)
				faults.FailFrom("", 0, fate)
				wantFailedSpend(t, node, l, clicklimit.NoAttempt)
				if !landsLast {
					faults.Land()
				}
				faults.Set(nil)
				node.FinishRefunds(t.Context())
				faults.Land()

				wantSpent(t, s, l, 0)
				wantAdmission(t, s, l, clicklimit.NoAttempt, clicklimit.Admitted)
				wantAdmission(t, s, l, clicklimit.NoAttempt, clicklimit.Refused)
			}
		}
	})
}

func TestAVisitThatStopsWaitingCostsNoClick(t *testing.T) {
	s, faults := faultyNode(linktest.Service(t))
	l := limited(t, s, 1)
	ctx, hangUp := context.WithCancel(t.Context())
	gone := make(chan struct{})
	faults.Set(func(_ string, write func() error) error {
		hangUp()
		<-gone
		return write()
	})
	if _, err := s.SpendAttempt(ctx, &l, clicklimit.NoAttempt); err == nil {
		t.Fatal("the visit did not fail")
	}
	close(gone)
	wantAdmission(t, s, l, clicklimit.NoAttempt, clicklimit.Admitted)
	wantAdmission(t, s, l, clicklimit.NoAttempt, clicklimit.Refused)
}

func TestAnotherNodeDoesNotRefuseAVisitForAClickInDoubt(t *testing.T) {
	t.Parallel()
	now := time.Now()
	s := linktest.Service(t, clockAt(&now))
	for _, clicks := range []int64{1, 3} {
		node, faults := faultyNode(s)
		l := limited(t, s, clicks)
		faults.FailFrom("", 0, linktest.Landed)
		wantFailedSpend(t, node, l, clicklimit.NoAttempt)
		for range clicks - 1 {
			wantAdmission(t, s, l, clicklimit.NoAttempt, clicklimit.Admitted)
		}

		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		if _, err := s.SpendAttempt(ctx, &l, clicklimit.NoAttempt); err == nil || stored(t, s, l).UsedUp {
			t.Errorf("before the refund: got %v, and used up is %t", err, stored(t, s, l).UsedUp)
		}
		cancel()
		faults.Set(nil)
		wantAdmission(t, s, l, clicklimit.NoAttempt, clicklimit.Admitted)
		wantSpent(t, s, l, clicks)
	}
}

func TestARefundUndoesAMarkThatCountedItsClick(t *testing.T) {
	for _, fate := range []linktest.Fate{linktest.Landed, linktest.Late} {
		s := linktest.Service(t)
		failing, faults := faultyNode(s)
		marking, marks := faultyNode(afterA(s, time.Minute)) // when the click is no longer in doubt
		l := limited(t, s, 2)
		faults.FailFrom("", 0, linktest.Landed)
		wantFailedSpend(t, failing, l, clicklimit.NoAttempt)
		marks.FailFrom("links", 0, fate)
		wantAdmission(t, marking, l, clicklimit.NoAttempt, clicklimit.Admitted)

		faults.Set(nil)
		failing.FinishRefunds(t.Context())
		marks.Land()
		wantSpent(t, s, l, 1)
	}
}

func TestAnAttemptSpendsOneClickOnAnyNodeForAShortWhile(t *testing.T) {
	onEveryStore(t, func(t *testing.T, s *linktest.Fixture) {
		other := linktest.New(s.Config)
		l := limited(t, s, 1)
		wantAdmission(t, s, l, 7, clicklimit.Admitted)
		wantAdmission(t, other, stored(t, s, l), 7, clicklimit.Repeated)
		wantAdmission(t, other, l, 8, clicklimit.Refused)
		wantAdmission(t, other, l, clicklimit.NoAttempt, clicklimit.Refused)
		wantAdmission(t, afterA(s, clicklimit.RepeatWindow), l, 7, clicklimit.Refused)
		wantSpent(t, s, l, 1)
	})
}

func TestAClickThatARepeatSharesIsNotRefunded(t *testing.T) {
	s := linktest.Service(t)
	node, faults := faultyNode(s)
	l := limited(t, s, 1)
	faults.FailFrom("", 0, linktest.Landed)
	wantFailedSpend(t, node, l, 7)
	wantAdmission(t, s, l, 7, clicklimit.Repeated)
	faults.Set(nil)
	node.FinishRefunds(t.Context())
	wantSpent(t, s, l, 1)
}

func TestALimitIsExactOnNodesWhoseWritesFailAtRandom(t *testing.T) {
	onEveryStore(t, func(t *testing.T, s *linktest.Fixture) {
		const clicks = 40
		l := limited(t, s, clicks)
		var admitted atomic.Int64
		var nodes sync.WaitGroup
		for seed := range uint64(3) {
			node, faults := faultyNode(s)
			var mu sync.Mutex
			random := rand.New(rand.NewPCG(seed, 1))
			var late func() error
			faults.Set(func(bucket string, write func() error) error {
				mu.Lock()
				defer mu.Unlock()
				if bucket != spentClicks.Name {
					return write()
				}
				if late != nil {
					_, late = late(), nil
				}
				switch random.IntN(6) {
				case 0:
				case 1:
					_ = write()
				case 2:
					late = write
				default:
					return write()
				}
				return linktest.ErrTimeout
			})
			nodes.Go(func() {
				var visitors sync.WaitGroup
				for range 3 {
					visitors.Go(func() {
						for range 4 {
							if got, _ := node.SpendAttempt(t.Context(), &l, clicklimit.NoAttempt); got == clicklimit.Admitted {
								admitted.Add(1)
							}
						}
					})
				}
				visitors.Wait()
				node.FinishRefunds(t.Context())
			})
		}
		nodes.Wait()
		wantSpent(t, s, l, admitted.Load())
		for range clicks - admitted.Load() {
			wantAdmission(t, s, l, clicklimit.NoAttempt, clicklimit.Admitted)
		}
		wantAdmission(t, s, l, clicklimit.NoAttempt, clicklimit.Refused)
	})
}

func TestNodesOfVersion1CanShareTheCounter(t *testing.T) {
	onEveryStore(t, func(t *testing.T, s *linktest.Fixture) {
		node, faults := faultyNode(s)
		l := limited(t, s, 5)
		spendAsReleased := func() error {
			_, err := s.Records.Add(t.Context(), spentClicks, l.Key.String(), 1, l.MaxClicks)
			return err
		}
		check(t, spendAsReleased())
		faults.FailFrom("", 0, linktest.Landed)
		wantFailedSpend(t, node, l, clicklimit.NoAttempt)
		check(t, spendAsReleased())
		faults.Set(nil)
		node.FinishRefunds(t.Context())
		wantSpent(t, s, l, 2)

		for range 3 {
			wantAdmission(t, s, l, clicklimit.NoAttempt, clicklimit.Admitted)
		}
		if err := spendAsReleased(); !errors.Is(err, record.ErrConflict) {
			t.Errorf("a sixth click: got %v", err)
		}
	})
}
