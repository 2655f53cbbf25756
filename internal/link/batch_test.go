package link_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
	"github.com/shorthop/shorthop/internal/testenv"
)

func withTags(tags ...string) link.Draft {
	return link.Draft{Options: link.Options{URL: target, Tags: tags}}
}

func TestEachLinkOfABatchOfEditsHasItsOwnOutcome(t *testing.T) {
	s, ctx := linktest.Service(t), t.Context()
	l, theirs := create(t, s, withTags("a", "b")), must[link.Result](t)(s.Create(ctx, stranger, to(target))).Link
	patches := []link.LinkPatch{
		{Key: theirs.Key, Patch: link.Patch{AddTags: []string{"c"}}},
		{Key: ref.Link{Code: "absent"}},
		{Key: l.Key, Patch: link.Patch{AddTags: []string{"a"}, RemoveTags: []string{"a", "unused"}}},
		{Key: l.Key, Patch: link.Patch{AddTags: []string{"c"}, RemoveTags: []string{" b "}}},
	}
	for i := range 50 { // more than would get through by racing
		patches = append(patches, link.LinkPatch{Key: l.Key, Patch: link.Patch{Options: link.Options{Title: fmt.Sprint(i)}}})
	}
	got := must[[]link.Outcome](t)(s.EditBatch(ctx, member, patches))
	wantCode(t, got[0].Err, "other_team")
	wantCode(t, got[1].Err, "link_not_found")
	if got[2].Err != nil || got[2].Changed || !got[3].Changed {
		t.Errorf("the outcomes are %+v", got[2:4])
	}
	if l = stored(t, s, l); l.Title != "49" || l.Version != 52 || !slices.Equal(l.Tags, []string{"a", "c"}) {
		t.Errorf("the link is %+v", l)
	}
	_, err := s.DeleteBatch(ctx, member, make([]ref.Link, link.MaxBatch+1))
	wantCode(t, err, "invalid_links")
}

func TestATagIsRenamedMergedAndRemovedInItsTeamAlone(t *testing.T) {
	s, ctx := linktest.Service(t), t.Context()
	one, both, deleted := create(t, s, withTags("old", "z")), create(t, s, withTags("new", "old")), create(t, s, withTags("old"))
	theirs := must[link.Result](t)(s.Create(ctx, stranger, withTags("old"))).Link
	check(t, s.Delete(ctx, member, deleted.Key))
	want := func(c link.TagChange, tags string) {
		t.Helper()
		c.Team = member.Team
		done := must[link.Progress](t)(s.Retag(ctx, member, c))
		got := fmt.Sprint(stored(t, s, one).Tags, stored(t, s, both).Tags, stored(t, s, deleted).Tags, stored(t, s, theirs).Tags)
		if got != tags || done != (link.Progress{Changed: 3}) {
			t.Errorf("after %+v the tags are %s, want %s", done, got, tags)
		}
	}
	want(link.TagChange{Tag: "old", Name: new(" new ")}, "[new z] [new] [new] [old]")
	want(link.TagChange{Tag: "new"}, "[z] [] [] [old]")

	_, err := s.Retag(ctx, member, link.TagChange{Team: member.Team, Tag: " "}) // which as a filter would match every link
	wantCode(t, err, "tag_not_found")
	_, err = s.Retag(ctx, member, link.TagChange{Team: member.Team, Tag: "z", Name: new(" ")})
	wantCode(t, err, "invalid_name")
	_, err = s.Retag(ctx, member, link.TagChange{Team: stranger.Team, Tag: "old"})
	wantCode(t, err, "other_team")
}

func TestATagOfManyLinksIsRenamedInSteps(t *testing.T) {
	t.Parallel()
	testenv.SkipIfShort(t, "it changes 6,000 links")
	s, ctx := linktest.Service(t, clockAt(new(time.Now()))), t.Context()
	const links = link.RetagStep + link.MaxBatch
	for range links / link.MaxBatch {
		must[[]link.Result](t)(s.CreateBatch(ctx, member, slices.Repeat([]link.Draft{withTags("old")}, link.MaxBatch)))
	}
	change := link.TagChange{Team: member.Team, Tag: "old", Name: new("new")}
	first := must[link.Progress](t)(s.Retag(ctx, member, change))
	change.Cursor = first.Next
	second := must[link.Progress](t)(s.Retag(ctx, member, change))
	if first.Changed != link.RetagStep || second != (link.Progress{Changed: link.MaxBatch}) || must[bool](t)(s.HasTag(ctx, member, member.Team, "old")) {
		t.Errorf("the steps are %+v and %+v", first, second)
	}
}

func TestABatchLeavesAloneWhatItsAnswerCannotHold(t *testing.T) {
	testenv.SkipIfShort(t, "it reads 16 MB of links")
	s, large := linktest.Service(t), to(target)
	for i := range 20 {
		large.Rules = append(large.Rules, link.Rule{Name: fmt.Sprint(i), URL: target + strings.Repeat("a", 8000), Weight: 1})
	}
	l := create(t, s, large)
	patches := slices.Repeat([]link.LinkPatch{{Key: l.Key}}, 200)
	patches[199].Title = "Too late"
	got := must[[]link.Outcome](t)(s.EditBatch(t.Context(), member, patches))
	wantCode(t, got[199].Err, "answer_too_large")
	if got[50].Err != nil || stored(t, s, l).Title != "" {
		t.Errorf("an early item got %v, and the title is %q", got[50].Err, stored(t, s, l).Title)
	}
}

func TestASlowRenameStopsEarlyWithACursor(t *testing.T) {
	var minutes atomic.Int64
	start := time.Now()
	s := linktest.Service(t, func(c *link.Config) {
		c.Now = func() time.Time { return start.Add(time.Duration(minutes.Add(1)) * time.Minute) }
	})
	create(t, s, withTags("old"))
	check(t, s.Delete(t.Context(), member, create(t, s, withTags("old")).Key))
	change := link.TagChange{Team: member.Team, Tag: "old"}
	first := must[link.Progress](t)(s.Retag(t.Context(), member, change))
	change.Cursor = first.Next
	if second := must[link.Progress](t)(s.Retag(t.Context(), member, change)); first.Changed != 1 || second != (link.Progress{Changed: 1}) {
		t.Errorf("the steps are %+v and %+v", first, second)
	}
}
