package link_test

import (
	"slices"
	"testing"

	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
)

func moveAll(t *testing.T, s *linktest.Fixture, from, to ref.Team) (all link.Progress, _ error) {
	t.Helper()
	for {
		step, err := s.MoveAll(t.Context(), admin, from, to, all.Next)
		if step.Changed > link.MoveStep {
			t.Errorf("one call moved %d links", step.Changed)
		}
		if all.Add(step); err != nil || all.Next == "" {
			return all, err
		}
	}
}

func TestAMoveTakesTheRightToWriteInBothTeams(t *testing.T) {
	s, ctx := linktest.Service(t), t.Context()
	l, away := create(t, s, to(target)), link.Patch{Team: &stranger.Team}
	_, err := s.Edit(ctx, member, l.Key, away)
	wantCode(t, err, "other_team")
	_, err = s.Edit(ctx, stranger, l.Key, away)
	wantCode(t, err, "other_team")
	_, err = s.MoveAll(ctx, member, member.Team, stranger.Team, "")
	wantCode(t, err, "other_team")
	_, err = s.MoveAll(ctx, stranger, member.Team, stranger.Team, "")
	wantCode(t, err, "other_team")
	_, err = s.MoveAll(ctx, admin, member.Team, member.Team, "")
	wantCode(t, err, "invalid_team")
	_, err = s.MoveAll(ctx, admin, member.Team, stranger.Team, "x")
	wantCode(t, err, "invalid_cursor")
	if same := edit(t, s, l, link.Patch{Team: &member.Team}); same.Version != 1 {
		t.Errorf("the link is at version %d", same.Version)
	}

	must[link.Link](t)(s.Edit(ctx, admin, l.Key, away))
	_, err = s.Get(ctx, member, l.Key)
	wantCode(t, err, "other_team")
	event := must[link.EventPage](t)(s.Events(ctx, stranger, l.Key, "", 1)).Events[0]
	if want := (link.FieldChange{From: member.Team, To: stranger.Team}); len(event.Changes) != 1 || event.Changes["team"] != want || event.Team != stranger.Team {
		t.Errorf("the event is %+v", event)
	}
}

func TestACreateNeverAnswersWithALinkThatMovedAway(t *testing.T) {
	s, ctx := linktest.Service(t), t.Context()
	reused, repeated := create(t, s, reusing(target)), create(t, s, keyed("once", to(target+"/2")))
	must[link.Progress](t)(moveAll(t, s, member.Team, stranger.Team))

	if again := create(t, s, reusing(target)); again.Key == reused.Key || again.Team != member.Team {
		t.Errorf("the old team reused %+v", again)
	}
	if got := must[link.Result](t)(s.Create(ctx, stranger, reusing(target))); !got.Reused || got.Link.Key != reused.Key {
		t.Errorf("the new team got %+v", got)
	}
	_, err := s.Create(ctx, member, keyed("once", to(target+"/2")))
	wantCode(t, err, "other_team")
	must[link.Link](t)(s.Edit(ctx, admin, repeated.Key, link.Patch{Team: new(member.Team)}))
	if again := create(t, s, keyed("once", to(target+"/2"))); again.Key != repeated.Key {
		t.Errorf("the repeated create made %v", again.Key)
	}
}

func TestAHandoverThatWasCutShortCanBeRepeated(t *testing.T) {
	s, ctx := linktest.Service(t), t.Context()
	const links = link.MoveStep + 20
	made := must[[]link.Result](t)(s.CreateBatch(ctx, member, slices.Repeat([]link.Draft{to(target)}, links)))
	check(t, s.Delete(ctx, member, made[0].Link.Key))
	bystander := must[link.Result](t)(s.Create(ctx, admin, to(target))).Link

	crashing, faults := faultyNode(s)
	faults.FailFrom("links", 7, linktest.Landed)
	_, err := moveAll(t, crashing, member.Team, stranger.Team)
	wantCode(t, err, "unavailable")
	if rest := must[link.Progress](t)(moveAll(t, s, member.Team, stranger.Team)); rest.Changed != links-8 || rest.Skipped != 0 {
		t.Errorf("the second run did %+v", rest)
	}
	for i, result := range made {
		if l := stored(t, s, result.Link); l.Team != stranger.Team || l.Deleted() != (i == 0) || i > 0 && l.Version != 2 {
			t.Fatalf("link %d is %+v", i, l)
		}
	}
	if again := must[link.Progress](t)(moveAll(t, s, member.Team, stranger.Team)); again.Changed != 0 || stored(t, s, bystander).Version != 1 {
		t.Errorf("the third run did %+v", again)
	}
}
