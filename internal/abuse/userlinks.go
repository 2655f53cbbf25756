package abuse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/link"
)

// resumeWindow is how long a run over a user's links can be resumed after it was cut short. A later run starts over.
const resumeWindow = 15 * time.Minute

// A checkpoint is where a run over a user's links was cut short.
type checkpoint struct {
	Goal   link.Block `cbor:"1,keyasint,omitempty"`
	Pass   int        `cbor:"2,keyasint,omitempty"`
	Cursor string     `cbor:"3,keyasint,omitempty"`
}

// changeAll calls change for every link that user made, and counts those that it changes.
// A large store takes longer than a request may, so it resumes the last run if that had the same goal.
func (s *Service) changeAll(ctx context.Context, user auth.User, goal link.Block, change func(context.Context, link.Link) (bool, error)) (int, error) {
	key := fmt.Sprint("user/", user.ID)
	last, err := s.checkpoints.Get(ctx, key)
	if err == nil {
		err = s.checkpoints.Delete(ctx, key)
	}
	if err != nil && !errors.Is(err, record.ErrNotFound) {
		return 0, err
	}
	at := last.Value
	if at.Goal != goal {
		at = checkpoint{Goal: goal}
	}

	var changed atomic.Int64
	err = s.walk(ctx, user, &at, func(ctx context.Context, l link.Link) error {
		did, err := change(ctx, l)
		if did {
			changed.Add(1)
		}
		return err
	})
	if err != nil {
		// A user who is not disabled can make links behind the checkpoint, which a takedown must not miss.
		if user.Disabled || goal != link.TakenDown {
			// If this fails too, the next run starts over.
			_ = s.checkpoints.Put(context.WithoutCancel(ctx), record.Row[checkpoint]{Key: key, Value: at, ExpiresAt: s.links.Now().Add(resumeWindow)})
		}
		err = cutShort(err, changed.Load())
	}
	return int(changed.Load()), err
}

// walk calls do for user's links from at onwards, and moves at past each page that is done.
// No index has links by their maker, so it reads them all. The user's own team comes first, since it has most of them.
func (s *Service) walk(ctx context.Context, user auth.User, at *checkpoint, do func(context.Context, link.Link) error) error {
	passes := []func(cursor string) (link.Page, error){
		func(cursor string) (link.Page, error) {
			return s.store.List(ctx, link.Filter{Team: user.Team}, cursor, walkPageSize)
		},
		func(cursor string) (link.Page, error) { return s.store.Scan(ctx, cursor, walkPageSize) },
	}
	for ; at.Pass < len(passes); at.Pass++ {
		for page, err := range link.Pages(at.Cursor, passes[at.Pass]) {
			if errors.Is(err, link.ErrBadCursor) {
				at.Cursor = ""
			}
			if err != nil {
				return err
			}
			theirs := slices.DeleteFunc(page.Links, func(l link.Link) bool { return l.Purged || l.CreatedBy != user.ID })
			if err := job.Each(ctx, concurrency, theirs, do); err != nil {
				return err
			}
			at.Cursor = page.Next
		}
	}
	return nil
}

// cutShort says "at least", since a write that failed may have landed.
func cutShort(cause error, changed int64) error {
	err := fault.Down(cause)
	err.Detail = fmt.Sprintf("This stopped partway, with at least %d of the user's links changed. Repeat it to do the rest.", changed)
	return err
}
