package insight_test

import (
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/stats/statstest"
)

func TestALinkTakesItsStatisticsAlongAndItsOldTeamKeepsItsTotals(t *testing.T) {
	f, ctx := newFixture(t, statstest.Store(t)), t.Context()
	f.clicked(1, "stays")
	moved := f.clicked(3, "goes")
	_, err := f.links.Edit(ctx, auth.System, moved.Key, link.Patch{Team: &outsider.Team, Options: link.Options{ExternalID: "crm-7"}})
	check(t, err)
	statstest.Load(t, f.store, click.Click{At: now, Link: moved.Key, Team: outsider.Team})

	for _, actor := range []auth.Actor{member, auth.System} {
		old, err := f.Team(ctx, actor, insight.Scope{Team: &member.Team}, thatDay)
		check(t, err)
		same(t, "the old team's clicks and top links", []any{old.Clicks, len(old.TopLinks), old.TopLinks[0].Link.Key.Code}, []any{int64(4), 1, "stays"})
		feed, err := f.Feed(ctx, actor, insight.FeedQuery{Team: &member.Team})
		check(t, err)
		same(t, "the old team's single clicks and external IDs", []int{len(feed.Clicks), len(feed.ExternalIDs)}, []int{4, 0})
	}

	team, err := f.Team(ctx, outsider, insight.Scope{}, thatDay)
	check(t, err)
	same(t, "the new team's clicks, and its top link's", []int64{team.Clicks, team.TopLinks[0].Clicks}, []int64{1, 1})
	own, err := f.Link(ctx, outsider, moved.Key, thatDay)
	check(t, err)
	same(t, "the link's clicks", own.Clicks, 4)
	feed, err := f.Feed(ctx, outsider, insight.FeedQuery{Code: "goes"})
	check(t, err)
	same(t, "the link's single clicks and external ID", []any{len(feed.Clicks), feed.ExternalIDs[moved.Key]}, []any{4, "crm-7"})
	if _, err := f.Feed(ctx, member, insight.FeedQuery{Code: "goes"}); err == nil {
		t.Error("the old team still reads the link's feed")
	}
}
