package link

import (
	"context"
	"errors"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
)

// refuseTakeover ends a pendingImport whose code is an alias in another case. An exact code wins a visit,
// so storing it would take visitors from that alias.
func (s *Service) refuseTakeover(ctx context.Context, item *pendingImport) error {
	if item.ended || item.Key.Code == "" {
		return nil
	}
	return record.RetryThrottled(ctx, func() error {
		key, err := s.aliases.Lookup(ctx, item.Key)
		if err != nil || key == item.Key {
			return ignoreNotFound(err)
		}
		alias, err := s.store.Get(ctx, key)
		if err != nil || alias.Origin != Alias {
			return ignoreNotFound(err)
		}
		if item.row.SourceHas != nil && item.row.SourceHas(key.Code) {
			if _, lineage, err := s.lineageOf(ctx, &alias, item.link.Nonce); err != nil || lineage != notImported {
				return err
			}
		}
		// A code that is stored already takes nothing new, and the insert will tell whose it is.
		if _, err := s.store.Get(ctx, item.Key); !errors.Is(err, ErrNotFound) {
			return err
		}
		item.Err = fault.New(fault.Conflict, "code_taken", "This code leads to the alias %q, which differs only in case and was left as it is.", key.Code).In("code")
		item.ended = true
		return nil
	})
}

func ignoreNotFound(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}
