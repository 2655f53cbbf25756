package api_test

import (
	"encoding/csv"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/audit"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/front/api/apitest"
	"github.com/shorthop/shorthop/internal/link"
)

func allEvents(t *testing.T, events iter.Seq2[client.Event, error]) (all []client.Event) {
	t.Helper()
	for e, err := range events {
		check(t, err)
		all = append(all, e)
	}
	return all
}

// outline returns a line for each event, oldest first. Only the listed fields are given with their values.
func outline(events []client.Event, fields ...string) (lines []string) {
	for _, e := range slices.Backward(events) {
		words := []string{e.Actor, e.Type, e.Team, e.User, e.Code}
		for _, name := range slices.Sorted(maps.Keys(e.Changes)) {
			if slices.Contains(fields, name) {
				words = append(words, fmt.Sprint(name, ":", e.Changes[name].From, ">", e.Changes[name].To))
			}
		}
		lines = append(lines, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return lines
}

func retarget(url string) client.LinkPatch { return client.LinkPatch{URL: client.Set(url)} }

func TestAHistorySaysWhoChangedWhatAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	s, ctx := apitest.Start(t), t.Context()
	sam := member(t, s, "sam")
	menu := create(t, sam, client.NewLink{URL: "https://a.example/", Alias: "menu", Password: "first secret"}).Ref()
	must(s.Admin.EditLink(ctx, menu, client.LinkPatch{URL: client.Set("https://b.example/"), Password: client.Set("second secret")}))(t)
	must(s.Admin.TakeDownLink(ctx, menu))(t)
	check(t, sam.DeleteLink(ctx, menu))

	events := allEvents(t, sam.History(ctx, menu, client.PageQuery{}))
	equal(t, outline(events, "url", "password", "blocked_by", "team"), []string{
		"sam link.created sam menu password:false>true team:<nil>>sam url:<nil>>https://a.example/",
		"admin link.updated sam menu password:true>true url:https://a.example/>https://b.example/",
		"admin link.taken_down sam menu blocked_by:<nil>>takedown",
		"sam link.deleted sam menu",
	})
	first := must(sam.HistoryPage(ctx, menu, client.PageQuery{Limit: 3}))(t)
	equal(t, first.Version, 4)
	equal(t, append(first.Events, must(sam.HistoryPage(ctx, menu, client.PageQuery{Cursor: first.NextCursor}))(t).Events...), events)
	wantProblem(t, errorOf(sam.HistoryPage(ctx, menu, client.PageQuery{Cursor: "x"})), 400, "invalid_cursor")
	if body := send(t, s, s.AdminKey, "GET /api/v1/links/menu/history", "").body; strings.Contains(body, "secret") || strings.Contains(body, "argon") {
		t.Errorf("the history holds a secret: %s", body)
	}

	check(t, s.Links.Purge(ctx, must(s.Store.Links().Get(ctx, ref.Link{Code: "menu"}))(t)))
	for _, path := range []string{"links/menu/history", "audit", "audit?format=csv"} {
		if body := send(t, s, s.AdminKey, "GET /api/v1/"+path, "").body; strings.Contains(body, "a.example") || !strings.Contains(body, "link.purged") {
			t.Errorf("after the purge, %s is %s", path, body)
		}
	}
}

func TestAHistoryMovesWithItsLink(t *testing.T) {
	t.Parallel()
	s, ctx := apitest.Start(t), t.Context()
	sam, kim := member(t, s, "sam"), member(t, s, "kim")
	menu := create(t, sam, client.NewLink{URL: "https://a.example/", Alias: "menu"}).Ref()
	must(s.Admin.EditLink(ctx, menu, client.LinkPatch{Team: client.Set("kim"), Title: client.Set("Moved")}))(t)
	want := []string{"sam link.created sam menu team:<nil>>sam", "admin link.updated kim menu team:sam>kim"}
	equal(t, outline(allEvents(t, kim.History(ctx, menu, client.PageQuery{})), "team"), want)
	wantProblem(t, errorOf(sam.HistoryPage(ctx, menu, client.PageQuery{})), 403, "other_team")
	equal(t, outline(allEvents(t, s.Admin.Audit(ctx, client.AuditQuery{Team: "sam", Type: "link"})), "team"), want)
	equal(t, outline(allEvents(t, s.Admin.Audit(ctx, client.AuditQuery{Team: "kim", Type: "link"})), "team"), want[1:])
	back := must(kim.RevertLink(ctx, menu, client.Revert{Version: 1}))(t)
	equal(t, []any{back.Title, back.Team, back.NotRestored}, []any{"", "kim", []string{"team"}})
}

func TestGoingBackIsDoneOnceAndNeverOverAnUnseenEdit(t *testing.T) {
	t.Parallel()
	s, ctx := apitest.Start(t), t.Context()
	made := create(t, s.Admin, client.NewLink{URL: "https://a.example/", Tags: []string{"print"}, Rules: []client.Rule{{URL: "https://a.example/de", Countries: []string{"DE"}}}})
	menu := made.Ref()
	must(s.Admin.EditLink(ctx, menu, client.LinkPatch{
		URL: client.Set("https://b.example/"), Title: client.Set("B"), Rules: client.Set([]client.Rule{}), Password: client.Set("a secret"),
	}))(t)

	var taps sync.WaitGroup
	for range 4 {
		taps.Go(func() {
			if _, err := s.Admin.RevertLink(ctx, menu, client.Revert{Version: 1, IfVersion: 2}); err != nil {
				t.Error(err)
			}
		})
	}
	taps.Wait()
	back := must(s.Admin.Link(ctx, menu))(t)
	back.UpdatedAt = made.UpdatedAt
	equal(t, back, made)
	equal(t, len(allEvents(t, s.Admin.History(ctx, menu, client.PageQuery{}))), 3)

	must(s.Admin.EditLink(ctx, menu, retarget("https://c.example/")))(t)
	wantProblem(t, errorOf(s.Admin.RevertLink(ctx, menu, client.Revert{Version: 1, IfVersion: 2})), 409, "link_changed")
	wantProblem(t, errorOf(s.Admin.RevertLink(ctx, menu, client.Revert{Version: 9})), 404, "version_not_found")

	must(s.Admin.TakeDownLink(ctx, menu))(t)
	second := must(s.Admin.RevertLink(ctx, menu, client.Revert{Version: 2}))(t)
	equal(t, []any{second.URL, second.HasPassword, second.Status, second.NotRestored}, []any{"https://b.example/", false, client.StatusBlocked, []string{"password"}})

	must(s.Admin.CreateBlock(ctx, client.NewBlock{Pattern: "c.example"}))(t)
	wantProblem(t, errorOf(s.Admin.RevertLink(ctx, menu, client.Revert{Version: 4})), 422, "target_blocked")
	check(t, s.Admin.DeleteLink(ctx, menu))
	wantProblem(t, errorOf(s.Admin.RevertLink(ctx, menu, client.Revert{Version: 1})), 410, "link_deleted")
}

func TestTheAuditLogHasEveryKindInOrderAndFilters(t *testing.T) {
	t.Parallel()
	s, ctx := apitest.Start(t), t.Context()
	start := time.Now().UTC().Format(time.RFC3339Nano)
	samKey := s.UserKey(t, client.NewUser{Name: "sam", Team: "sales"})
	sam := s.Client(t, samKey)
	menu := create(t, sam, client.NewLink{URL: "https://a.example/", Alias: "menu", Title: "=1+1"}).Ref()
	shared := must(sam.CreateShare(ctx, client.NewShare{Code: "menu"}))(t)
	must(sam.EditLink(ctx, menu, retarget("https://b.example/")))(t)
	check(t, sam.RevokeShare(ctx, shared.ID))
	middle := time.Now().UTC().Format(time.RFC3339Nano)
	must(s.Auth.SetMember(ctx, auth.System, "admin", "sam", auth.Viewer))(t)
	must(s.Admin.CreateDomain(ctx, client.NewDomain{Host: "go.example"}))(t)
	must(s.Admin.CreateBlock(ctx, client.NewBlock{Pattern: "spam.example"}))(t)
	token := must(s.Auth.CreatePasswordLink(ctx, auth.System, "sam"))(t).Token
	must(s.Auth.SetPassword(ctx, token, "a long password"))(t)
	visitor := netip.MustParseAddr("192.0.2.77")
	for _, name := range []string{"sam", "sam", "a mistyped password", "nobody"} {
		_, _ = s.Auth.SignIn(ctx, name, "a wrong password", visitor)
	}
	session := must(s.Auth.SignIn(ctx, "sam", "a long password", visitor))(t)

	all := allEvents(t, s.Admin.Audit(ctx, client.AuditQuery{From: start}))
	want := []string{
		"admin team.created sales", "admin key.created sam",
		"admin user.created sam role:<nil>>member", "admin membership.created sales sam role:<nil>>member",
		"sam link.created sales menu", "sam share.created sales menu", "sam link.updated sales menu", "sam share.deleted sales menu",
		"(system) membership.created admin sam role:<nil>>viewer", "admin domain.created", "admin block.created pattern:<nil>>spam.example",
		"(system) password_link.created sam", "sam user.updated sam password:false>true",
		"(anonymous) user.sign_in_failed sam attempts:<nil>>2", "(anonymous) user.sign_in_failed attempts:<nil>>2", "sam user.signed_in sam",
	}
	fields := []string{"role", "pattern", "password", "attempts"}
	equal(t, outline(all, fields...), want)
	for q, want := range map[client.AuditQuery][]string{
		{From: start, Limit: 1}:                want,
		{From: start, To: middle, Limit: 3}:    want[:8],
		{From: middle, To: "2999-01-01"}:       want[8:],
		{Actor: "sam", Team: "sales"}:          want[4:8],
		{Actor: "(anonymous)"}:                 want[13:15],
		{Type: "share"}:                        {want[5], want[7]},
		{Type: "link.updated"}:                 want[6:7],
		{Team: "sales", Actor: "admin"}:        {want[0], want[2], want[3]},
		{Team: "(none)"}:                       nil,
		{From: "2001-01-01", To: "2001-01-01"}: nil,
	} {
		if got := outline(allEvents(t, s.Admin.Audit(ctx, q)), fields...); !slices.Equal(got, want) {
			t.Errorf("%+v gives %q, want %q", q, got, want)
		}
	}
	for q, status := range map[client.AuditQuery]int{
		{Type: "lnk"}: 400, {From: "yesterday"}: 400, {From: middle, To: start}: 400, {Cursor: "1--1"}: 400, {Cursor: "\x00"}: 400,
		{Actor: "nobody"}: 404, {Team: "nowhere"}: 404,
	} {
		if problem, ok := errors.AsType[*client.Problem](errorOf(s.Admin.AuditPage(ctx, q))); !ok || problem.Status != status {
			t.Errorf("%+v gives %v, want %d", q, problem, status)
		}
	}

	var table strings.Builder
	check(t, s.Admin.AuditCSV(ctx, &table, client.AuditQuery{From: start, Limit: 1}))
	var ids []string
	for _, row := range must(csv.NewReader(strings.NewReader(table.String())).ReadAll())(t)[1:] {
		ids = append(ids, row[0])
	}
	if !slices.EqualFunc(slices.Compact(ids), all, func(id string, e client.Event) bool { return id == e.ID }) {
		t.Errorf("the CSV has other events than the JSON: %s", &table)
	}
	contains(t, table.String(), ",menu,title,,'=1+1\n")
	for _, secret := range []string{samKey, token, session, shared.URL[len(shared.URL)-20:], "argon", "a long", "mistyped", "nobody", visitor.String()} {
		if strings.Contains(table.String(), secret) {
			t.Errorf("the log holds %q", secret)
		}
	}
}

func TestTheAuditLogHasSingleSignOnsAndWhatTheirGroupsChanged(t *testing.T) {
	t.Parallel()
	s, start := apitest.Start(t), time.Now().UTC().Format(time.RFC3339Nano)
	s.Auth.UseSSO(auth.SSOPolicy{Issuer: "https://id.example"})
	ctx := audit.By(t.Context(), 1) // as if admin were signed in to the same browser
	person := auth.Person{Subject: "42", Names: []string{"kim"}}
	_, _ = s.Auth.SignInWithSSO(ctx, person, false)
	person.Access.Admin = true
	must(s.Auth.SignInWithSSO(ctx, person, false))(t)
	person.Access.Admin = false
	_, _ = s.Auth.SignInWithSSO(ctx, person, false)
	equal(t, outline(allEvents(t, s.Admin.Audit(ctx, client.AuditQuery{From: start, Type: "user"})), "role", "method", "sso_subject"), []string{
		"(anonymous) user.sign_in_failed", "(system) user.created kim role:<nil>>viewer sso_subject:<nil>>42",
		"(system) user.updated kim role:viewer>admin", "kim user.signed_in kim method:<nil>>sso",
		"(anonymous) user.sign_in_failed kim", "(system) user.updated kim role:admin>viewer",
	})
}

func TestTheAuditLogHasADomainsTeamsAndItsRemoval(t *testing.T) {
	t.Parallel()
	s, ctx := apitest.Start(t), t.Context()
	must(s.Admin.CreateTeam(ctx, "sales"))(t)
	equal(t, send(t, s, s.AdminKey, "POST /api/v1/domains", `{"host": "go.example", "teams": ["sales"]}`).status, 201)
	check(t, s.Domains.Remove(ctx, auth.System, "go.example"))
	events := allEvents(t, s.Admin.Audit(ctx, client.AuditQuery{Type: "domain", Team: "sales"}))
	equal(t, outline(events, "teams"), []string{"admin domain.created teams:<nil>>[sales]", "(system) domain.deleted teams:[sales]><nil>"})
	equal(t, events[0].Domain, "go.example")
}

func TestTheAuditLogNamesWhoImportedATeamAndADomain(t *testing.T) {
	t.Parallel()
	s, ctx := apitest.Start(t), t.Context()
	start := time.Now().UTC().Format(time.RFC3339Nano)
	const export = "code,domain,url,team,origin,has_password\nmenu,go.example,https://a.example/,sales,alias,false\n"
	must(s.Admin.Import(ctx, strings.NewReader(export), client.ImportOptions{}))(t)
	equal(t, outline(allEvents(t, s.Admin.Audit(ctx, client.AuditQuery{From: start}))), []string{
		"admin domain.created", "admin team.created sales", "admin link.created sales menu",
	})
}

func TestARareEventIsFoundInPagesOfBoundedWork(t *testing.T) {
	t.Parallel()
	s, ctx := apitest.Start(t), t.Context()
	create(t, member(t, s, "sam"), client.NewLink{URL: "https://a.example/", Alias: "rare"})
	must(s.Admin.CreateLinks(ctx, slices.Repeat([]client.NewLink{{URL: "https://a.example/"}}, 600)))(t)
	first := must(s.Admin.AuditPage(ctx, client.AuditQuery{Actor: "sam"}))(t)
	equal(t, len(first.Events), 0)
	second := must(s.Admin.AuditPage(ctx, client.AuditQuery{Actor: "sam", Cursor: first.NextCursor}))(t)
	equal(t, outline(second.Events), []string{"sam link.created sam rare"})
	equal(t, second.NextCursor, "")
}

func TestEventsPastTheirRetentionAreNotShown(t *testing.T) {
	t.Parallel()
	var ahead atomic.Int64
	s, ctx := apitest.Start(t, func(c *link.Config) {
		c.EventRetention = time.Hour
		c.Now = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	}), t.Context()
	menu := create(t, s.Admin, client.NewLink{URL: "https://a.example/"}).Ref()
	must(s.Admin.EditLink(ctx, menu, retarget("https://b.example/")))(t)
	equal(t, len(allEvents(t, s.Admin.History(ctx, menu, client.PageQuery{}))), 2)
	ahead.Store(int64(61 * time.Minute))
	equal(t, allEvents(t, s.Admin.History(ctx, menu, client.PageQuery{})), nil)
	equal(t, allEvents(t, s.Admin.Audit(ctx, client.AuditQuery{})), nil)
}
