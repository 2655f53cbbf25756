package limit_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/limit"
)

func TestSlotsRefuseAfterTheirWaitAndAreFreedByARelease(t *testing.T) {
	for _, maxWait := range []time.Duration{0, time.Second} {
		synctest.Test(t, func(t *testing.T) {
			slots, began := limit.NewSlots(2, maxWait), time.Now()
			release, err := slots.Take(t.Context(), 2)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := slots.Take(t.Context(), 1); !errors.Is(err, limit.ErrOverloaded) || time.Since(began) != maxWait {
				t.Errorf("with none free: %v after %v, want a refusal after %v", err, time.Since(began), maxWait)
			}
			release()
			ctx, hangUp := context.WithCancel(t.Context())
			hangUp()
			if _, err := slots.Take(ctx, 1); !errors.Is(err, context.Canceled) {
				t.Errorf("for a caller who has left: %v", err)
			}
			if _, err := slots.Take(t.Context(), 2); err != nil {
				t.Errorf("after the release: %v", err)
			}
		})
	}
}
