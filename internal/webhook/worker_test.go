package webhook_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/record"
)

var switchOn = client.WebhookPatch{Enabled: client.Set(true)}

func TestATeamHearsOfItsOwnEventsFromNowOnAndBothTeamsOfAMove(t *testing.T) {
	s := newSite(t)
	s.link("earlier")
	all := []string{"link.created", "link.updated", "link.taken_down"}
	ours, theirs := s.subscribe(s.sales, all...), s.subscribe(s.user("bob", "support", client.RoleMember), all...)
	stuck := s.subscribe(s.sales, all...)
	stuck.status.Store(-1)
	s.work()

	menu := s.link("menu")
	must(0, s.sales.DeleteLink(s.ctx, client.Code("earlier")))
	must(s.Admin.EditLink(s.ctx, menu.Ref(), client.LinkPatch{Team: client.Set("support")}))
	must(s.Admin.TakeDownLink(s.ctx, menu.Ref()))
	s.link("last")

	first := ours.wants("link.created menu", "link.updated menu", "link.created last")[0]
	theirs.wants("link.updated menu", "link.taken_down menu")
	events := must(s.Admin.HistoryPage(s.ctx, menu.Ref(), client.PageQuery{})).Events
	if want := events[len(events)-1]; !reflect.DeepEqual(first.Data.Event, want) {
		t.Errorf("the data is %+v, and the history has %+v", first.Data.Event, want)
	}
	if want := "`ada` created `https://sho.example/menu`, which leads to `https://example.com/menu`"; first.Text != want {
		t.Errorf("the text is %s", first.Text)
	}
}

func TestABatchLargerThanTheQueueArrivesInOrder(t *testing.T) {
	s := newSite(t)
	r := s.subscribe(s.sales, "link.created")
	var batch []client.NewLink
	for range 300 {
		batch = append(batch, client.NewLink{URL: "https://example.com/"})
	}
	var want []string
	for _, result := range must(s.sales.CreateLinks(s.ctx, batch)) {
		want = append(want, "link.created "+result.Link.Code)
	}
	s.work()
	r.wants(want...)
}

func TestClicksComeInThousandsAsTheFeedHasThem(t *testing.T) {
	s := newSite(t)
	menu, other := s.link("menu"), must(s.Admin.CreateLink(s.ctx, client.NewLink{URL: "example.com"}))
	earlier := time.Now().Add(-time.Second)
	r := s.subscribe(s.sales, "link.clicked")
	s.Visit(t, menu, click.Click{At: earlier})
	s.Visit(t, other, click.Click{})
	clicks := make([]click.Click, 2500)
	clicks[0].Bot = true
	s.Visit(t, menu, clicks...)
	s.work()

	got := map[string]client.Click{}
	for _, one := range r.await(3) {
		for _, c := range one.Data.Clicks {
			got[c.ID] = c
		}
		if len(one.Data.Clicks) > 1000 {
			t.Errorf("a delivery has %d clicks", len(one.Data.Clicks))
		}
	}
	feed := must(s.sales.FeedPage(s.ctx, client.FeedQuery{Limit: 5000})).Clicks[1:]
	for _, want := range feed {
		if got[want.ID] != want || want.ExternalID != "id-menu" {
			t.Fatalf("got %+v, want %+v", got[want.ID], want)
		}
	}
	if len(got) != len(clicks) {
		t.Errorf("%d clicks came", len(got))
	}
}

func TestADeliveryIsTheSameAfterACrashAndARename(t *testing.T) {
	for name, status := range map[string]int32{"in the first attempt": -1, "after a failure": http.StatusServiceUnavailable} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			r := s.subscribe(s.sales, "link.created")
			r.status.Store(status)
			stop := s.work()
			s.link("menu")
			first := r.await(1)[0]
			if status > 0 {
				s.await(r.ID, "a failure", func(w client.Webhook) bool { return !w.FailingSince.IsZero() })
			}
			stop()

			sent := len(r.await(1))
			must(s.Admin.RenameTeam(s.ctx, "sales", "growth"))
			r.status.Store(0)
			must(s.sales.EditWebhook(s.ctx, r.ID, switchOn))
			s.work()
			if again := r.await(sent + 1)[sent]; again.id != first.id || again.body != first.body {
				t.Errorf("first %s %s\nthen  %s %s", first.id, first.body, again.id, again.body)
			}
		})
	}
}

func TestAHookThatIsSwitchedOffSaysWhyAndGoesOnWhereItStopped(t *testing.T) {
	s := newSite(t)
	r := s.subscribe(s.sales, "link.created")
	r.status.Store(http.StatusGone)
	s.work()
	s.link("one")
	if off := s.await(r.ID, "it to be off", func(w client.Webhook) bool { return !w.Enabled }); !strings.Contains(off.DisabledReason, "410") {
		t.Errorf("the reason is %q", off.DisabledReason)
	}
	s.link("two")
	r.status.Store(0)
	must(s.sales.EditWebhook(s.ctx, r.ID, switchOn))
	r.wants("link.created one", "link.created one", "link.created two")
}

func TestSomeoneWhoLeavesHearsNoMore(t *testing.T) {
	s := newSite(t)
	r := s.subscribe(s.user("bob", "sales", client.RoleMember), "link.created")
	must(s.Admin.SetMember(s.ctx, "sales", "bob", client.RoleViewer))
	s.link("menu")
	s.work()
	s.await(r.ID, "it to be off", func(w client.Webhook) bool { return strings.Contains(w.DisabledReason, "owner") })
	r.wants()
	if taken := must(s.sales.EditWebhook(s.ctx, r.ID, switchOn)); taken.Owner != "ada" {
		t.Errorf("the owner is %s", taken.Owner)
	}
	r.wants("link.created menu")
}

func TestAGapIsShownAndDeliveriesGoOn(t *testing.T) {
	for want, lose := range map[string]func(*site){
		"log no longer reached": func(s *site) { must(s.Store.Links().History().TrimLog(s.ctx, time.Now().Add(time.Minute), 100)) },
		"restored":              func(s *site) { must(record.Epoch(s.Store.Records()).Add(s.ctx, 1)) },
	} {
		t.Run(want, func(t *testing.T) {
			s := newSite(t)
			r := s.subscribe(s.sales, "link.updated")
			menu := s.link("menu")
			lose(s)
			s.work()
			s.await(r.ID, "the gap", func(w client.Webhook) bool { return strings.Contains(w.MissedReason, want) })
			must(s.sales.EditLink(s.ctx, menu.Ref(), client.LinkPatch{Title: client.Set("Menu")}))
			r.wants("link.updated menu")
		})
	}
}

func TestClicksPastTheirRetentionAreAGap(t *testing.T) {
	s := newSite(t)
	menu, r := s.link("menu"), s.subscribe(s.sales, "link.clicked")
	s.Visit(t, menu, click.Click{})
	s.DropSingleClicks(t)
	s.retention = time.Nanosecond
	s.work()
	s.await(r.ID, "the gap", func(w client.Webhook) bool { return strings.Contains(w.MissedReason, "Clicks may be missing") })
}

func TestAnEventTooLargeToStoreGoesWithoutItsChanges(t *testing.T) {
	s := newSite(t)
	rules := func() (rules []client.Rule) {
		for range 20 {
			noise := make([]byte, 8000)
			_, _ = rand.Read(noise)
			for i, b := range noise {
				noise[i] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.~!$'()*+,;=:@/[]|^{}`"[b%86]
			}
			rules = append(rules, client.Rule{URL: "https://example.com/?" + strings.ReplaceAll(string(noise), "'", "?"), Countries: []string{"DE"}})
		}
		return rules
	}
	large := must(s.sales.CreateLink(s.ctx, client.NewLink{URL: "example.com", Alias: "large", Rules: rules()}))
	r := s.subscribe(s.sales, "link.updated")
	must(s.sales.EditLink(s.ctx, large.Ref(), client.LinkPatch{Rules: client.Set(rules())}))
	s.work()
	if got := r.wants("link.updated large")[0]; !got.Truncated || len(got.Data.Changes) > 0 {
		t.Errorf("the body is %.300s", got.body)
	}
}

func TestAdminsHearOfEachNewReportOnce(t *testing.T) {
	s := newSite(t)
	r := s.subscribe(s.Admin, "report.created")
	s.work()
	menu, flyer := s.link("menu"), s.link("flyer")
	for i, l := range []client.Link{menu, menu, flyer} {
		must(0, s.Admin.CreateReport(s.ctx, client.NewReport{ShortURL: l.ShortURL, Reason: fmt.Sprint("@all ", i)}))
	}
	if first := r.wants("report.created menu", "report.created flyer")[0]; strings.Contains(first.Text, "all") || !strings.Contains(first.body, "@all 0") {
		t.Errorf("the body is %s", first.body)
	}
}
