package link_test

import (
	"sync/atomic"
	"testing"

	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
)

func TestABatchWaitsOutThrottlingForAnAliasThatReplacesAPlaceholder(t *testing.T) {
	var faults linktest.Faults
	s := linktest.Service(t, faults.Inject)
	now := s.Service.Now()
	placeholder := link.Link{Key: ref.Link{Code: "menu"}, Version: 1, Origin: link.Placeholder, CreatedAt: now, DeletedAt: now, Purged: true}
	must[[]bool](t)(s.Store.Insert(t.Context(), []link.Link{placeholder}))
	var throttled atomic.Bool
	faults.Set(func(bucket string, write func() error) error {
		if bucket == "links" && !throttled.Swap(true) {
			return record.ErrThrottled
		}
		return write()
	})

	results := must[[]link.Result](t)(s.CreateBatch(t.Context(), member, []link.Draft{aliased("menu"), to(target)}))

	if got := results[0]; got.Err != nil || got.Link.Version != 2 || results[1].Err != nil {
		t.Errorf("the results are %+v", results)
	}
}
