package backendtest

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
)

const (
	replayUsers   = 4
	replayActions = 60 // by each user, at least
	replayChanges = 60 // that must have events, in all
	replayAliases = 6
)

// unreliableUser changes a few shared links at random. Some of its writes are lost, some are
// stored though it sees them fail, and some are stored several writes later.
type unreliableUser struct {
	actor        auth.Actor
	links        *linktest.Fixture
	random       *rand.Rand
	acknowledged []link.Link // as its successful edits left them
	created      int         // links that its batches surely made

	mu   sync.Mutex // a batch writes concurrently
	late []func() error
}

func (u *unreliableUser) fail(_ string, write func() error) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	switch u.random.IntN(12) {
	case 0:
	case 1:
		_ = write()
	case 2:
		u.late = append(u.late, write)
	case 3, 4:
		u.landLateWrites()
		fallthrough
	default:
		return write()
	}
	return linktest.ErrTimeout
}

func (u *unreliableUser) landLateWrites() {
	for _, write := range u.late {
		_ = write()
	}
	u.late = nil
}

// act ignores errors: whatever they are, the events must agree with the links.
func (u *unreliableUser) act(t *testing.T, n int) {
	ctx, key := t.Context(), ref.Link{Code: fmt.Sprint("shared", u.random.IntN(replayAliases))}
	draft := linktest.To(fmt.Sprintf("https://example.com/%d/%d", u.actor.User, n))
	switch u.random.IntN(12) {
	case 0:
		results, _ := u.links.CreateBatch(ctx, u.actor, []link.Draft{draft, draft})
		for _, result := range results {
			if result.Err == nil {
				u.created++
			}
		}
	case 1, 2:
		draft.Alias = key.Code
		_, _ = u.links.Create(ctx, u.actor, draft)
	case 3:
		_, _ = u.links.Import(ctx, u.actor, u.actor.Team, []link.Imported{{Key: key, Options: draft.Options}}, false)
	case 4:
		_ = u.links.Delete(ctx, u.actor, key)
	case 5, 6:
		_, _ = u.links.Undelete(ctx, u.actor, key)
	case 7:
		if n%2 == 0 {
			_, _ = u.links.TakeDown(ctx, u.actor, key, "")
		} else {
			_, _ = u.links.Reinstate(ctx, u.actor, key)
		}
	default:
		patch := retarget(draft.URL)
		patch.AddTags = []string{fmt.Sprint("tag", n%5)}
		patch.Team = new(ref.Team(1 + n%2))
		if l, err := u.links.Edit(ctx, u.actor, key, patch); err == nil {
			u.acknowledged = append(u.acknowledged, l)
		}
	}
}

func eventsReplay(t *testing.T, s EventStore) {
	links := s.service(t)
	follower := followEvents(t, links)
	users := make([]*unreliableUser, replayUsers)
	for i := range users {
		u := &unreliableUser{actor: auth.Actor{User: ref.User(i + 1), Team: 1, Role: auth.Admin}, random: rand.New(rand.NewPCG(15, uint64(i)))}
		var faults linktest.Faults
		faults.Set(u.fail)
		u.links, users[i] = s.service(t, faults.Inject), u
	}

	if s.FailInside != nil {
		s.FailInside(true)
	}
	var running sync.WaitGroup
	for _, u := range users {
		running.Go(func() {
			// How many actions succeed depends on the order in which the users run.
			for n := 0; n < replayActions || n < 20*replayActions && len(u.acknowledged)+u.created < replayChanges/replayUsers; n++ {
				u.act(t, n)
			}
			u.landLateWrites()
		})
	}
	done := make(chan struct{})
	go func() { running.Wait(); close(done) }()
	for limit, acting := 1, true; acting; limit = limit%7 + 1 {
		select {
		case <-done:
			acting = false
		case <-time.After(time.Millisecond):
			if _, err := follower.step(limit); err != nil && s.FailInside == nil {
				t.Error(err)
			}
		}
	}
	if s.FailInside != nil {
		s.FailInside(false)
	}

	stored := allPages(t, "", 1000, func(cursor string) ([]link.Link, string, error) {
		page, err := s.Links.Scan(t.Context(), cursor, 1000)
		return page.Links, page.Next, err
	})
	histories, followed := map[ref.Link][]link.Event{}, map[ref.Link][]link.Event{}
	for _, l := range stored {
		histories[l.Key] = historyOf(t, links, l.Key)
		wantNoError(t, replay(histories[l.Key], l))
	}
	for _, e := range follower.finish() {
		followed[e.Key] = append(followed[e.Key], e)
	}
	wantSame(t, "followed events", followed, histories)
	logged := map[ref.Link][]link.Event{}
	for _, e := range loggedEvents(t, links, 7) {
		if histories[e.Key] != nil { // not the follower's last link
			logged[e.Key] = append(logged[e.Key], e)
		}
	}
	wantSame(t, "the log read backwards", logged, histories)

	for _, u := range users {
		for _, l := range u.acknowledged {
			if !slices.ContainsFunc(histories[l.Key], func(e link.Event) bool { return e.Changes["url"].To == l.URL }) {
				t.Errorf("the edit of %s to %s has no event", l.Key, l.URL)
			}
		}
	}
	if len(follower.seen) < replayChanges {
		t.Errorf("only %d changes were made", len(follower.seen))
	}
}

// replay checks that each event starts from the state that those before it led to, and that they end at want.
func replay(events []link.Event, want link.Link) error {
	got := link.Link{
		Key: want.Key, Version: want.Version, Nonce: want.Nonce, Origin: want.Origin,
		CreatedBy: want.CreatedBy, CreatedAt: want.CreatedAt,
	}
	fields := map[string]any{"url": &got.URL, "tags": &got.Tags, "team": &got.Team, "block": &got.Block, "deleted_at": &got.DeletedAt}
	for i, e := range events {
		if (e.Type == link.EventCreated) != (i == 0) {
			return fmt.Errorf("event %d of %s is %s", i, want.Key, e.Type)
		}
		for name, change := range e.Changes {
			field := reflect.ValueOf(fields[name]).Elem()
			if !reflect.DeepEqual(field.Interface(), change.From) {
				return fmt.Errorf("%s was %v before the event %+v", name, field, e)
			}
			field.Set(reflect.ValueOf(change.To))
		}
		// Each user's targets bear that user's number.
		if url, ok := e.Changes["url"].To.(string); ok && !strings.HasPrefix(url, fmt.Sprintf("https://example.com/%d/", e.By)) {
			return fmt.Errorf("%s has the author %d", url, e.By)
		}
		got.UpdatedAt = e.At
	}
	if !reflect.DeepEqual(got, want) {
		return fmt.Errorf("the events replay to %+v, and the link is %+v", got, want)
	}
	return nil
}
