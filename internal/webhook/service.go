package webhook

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

// How many hooks there can be. These also bound the worker's requests and memory.
const (
	MaxPerTeam = 20
	MaxHooks   = 1000
)

var (
	errNoHook   = fault.New(fault.NotFound, "webhook_not_found", "There is no such webhook. It may have been deleted.")
	errTeamFull = fault.New(fault.Refused, "too_many_webhooks", "A team can have at most %d webhooks. Delete one first.", MaxPerTeam)
	errFull     = fault.New(fault.Refused, "too_many_webhooks", "All teams together can have at most %d webhooks. Ask an admin.", MaxHooks)
)

// Config is what a [Service] works with. Only Allowed is optional.
type Config struct {
	Records record.Store
	Links   *link.Service
	Limiter limit.Limiter
	Allowed Allowed
}

// Service makes, changes, shows and tests hooks.
type Service struct {
	tables
	config    Config
	sender    sender
	testSlots limit.Slots
	creating  sync.Mutex // held from counting the hooks to storing one more
}

// NewService returns a Service.
func NewService(config Config) *Service {
	return &Service{tables: newTables(config.Records), config: config, sender: newSender(config.Allowed), testSlots: limit.NewSlots(maxTests, 0)}
}

// Draft asks for a hook.
type Draft struct {
	URL    string
	Events []Type
	Team   *ref.Team // the actor's own if nil
}

// Issued is a hook with its secret, which is not shown again.
type Issued struct {
	Status
	Secret string
}

// Create makes a hook, which hears of what happens from now on.
func (s *Service) Create(ctx context.Context, actor auth.Actor, draft Draft) (Issued, error) {
	id, now := digest.Of(digest.NewSecret()).ID(), time.Now().UTC()
	hook := hookRecord{Hook: Hook{ID: id, Team: actor.TeamOrDefault(draft.Team), CreatedAt: now}}
	hook.Secrets.replace(now)
	if err := s.apply(ctx, actor, &hook, Patch{URL: &draft.URL, Events: &draft.Events}); err != nil {
		return Issued{}, err
	}

	s.creating.Lock()
	defer s.creating.Unlock()
	held, total, err := s.ofTeam(ctx, hook.Team)
	switch {
	case err != nil:
		return Issued{}, err
	case len(held) >= MaxPerTeam:
		return Issued{}, errTeamFull
	case total >= MaxHooks:
		return Issued{}, errFull
	}
	if _, err := s.hooks.Claim(ctx, record.Row[hookRecord]{Key: hook.ID, Value: hook}); err != nil {
		return Issued{}, err
	}
	s.announce(ctx)
	return Issued{Status{Hook: hook.Hook}, hook.Secrets.reveal()}, nil
}

// Delete removes a hook, with the deliveries that are waiting.
func (s *Service) Delete(ctx context.Context, actor auth.Actor, id string) error {
	if _, err := s.writable(ctx, actor, id); err != nil {
		return err
	}
	if err := s.hooks.Delete(ctx, id); err != nil {
		return err
	}
	s.announce(ctx)
	_ = s.dropQueues(context.WithoutCancel(ctx), id) // the hook has ended; a row left here leads nowhere
	return nil
}

func (s *Service) writable(ctx context.Context, actor auth.Actor, id string) (hookRecord, error) {
	if err := actor.MayChange(); err != nil {
		return hookRecord{}, err
	}
	hook, err := s.readable(ctx, actor, id)
	return hook, cmp.Or(err, hook.mayWrite(actor))
}

func (s *Service) readable(ctx context.Context, actor auth.Actor, id string) (hookRecord, error) {
	switch {
	case actor.Anonymous():
		return hookRecord{}, auth.ErrNoCredentials
	case !digest.IsID(id):
		return hookRecord{}, errNoHook
	}
	row, err := s.hooks.Get(ctx, id)
	return row.Value, cmp.Or(record.IfAbsent(err, errNoHook), row.Value.mayRead(actor))
}

// ofTeam returns a team's hooks, and how many all teams have.
func (s *Service) ofTeam(ctx context.Context, team ref.Team) (held []hookRecord, total int, _ error) {
	for row, err := range s.hooks.Rows(ctx, "", "") {
		if err != nil {
			return nil, 0, err
		}
		if total++; row.Value.Team == team {
			held = append(held, row.Value)
		}
	}
	return held, total, nil
}
