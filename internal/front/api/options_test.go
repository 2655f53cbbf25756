package api_test

import (
	"testing"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/front/api/apitest"
	"github.com/shorthop/shorthop/internal/link/clicklimit"
)

func TestAnOlderProgramCannotWidenARuleBySendingItBack(t *testing.T) {
	s := apitest.Start(t)
	made := create(t, s.Admin, client.NewLink{URL: target, Rules: []client.Rule{{URL: target, Systems: []string{"ios"}, Networks: []string{"192.0.2.0/24"}}}})
	send := func(rule client.Rule) (client.Link, error) {
		return s.Admin.EditLink(t.Context(), made.Ref(), client.LinkPatch{Rules: client.Set([]client.Rule{rule})})
	}
	rule := made.Rules[0]
	if _, err := send(rule); err != nil {
		t.Errorf("the whole rule: %v", err)
	}
	rule.Networks = nil
	if _, err := send(rule); client.ErrorCode(err) != "conditions_dropped" {
		t.Errorf("the rule without what that program does not know: %v", err)
	}
	rule.Networks = []string{}
	if l, err := send(rule); err != nil || l.Rules[0].Networks != nil {
		t.Errorf("removing the condition on purpose: %+v, %v", l.Rules, err)
	}
}

func TestOnlyALinkWithALimitHasClicksLeft(t *testing.T) {
	s := apitest.Start(t)
	if plain := create(t, s.Admin, client.NewLink{URL: target}); plain.ClicksLeft != nil {
		t.Errorf("a plain link has %d left", *plain.ClicksLeft)
	}
	shown := create(t, s.Admin, client.NewLink{URL: target, MaxClicks: 2})
	for want := int64(2); want >= 0; want-- {
		if shown.ClicksLeft == nil || *shown.ClicksLeft != want {
			t.Fatalf("want %d left: %+v", want, shown)
		}
		l, err := s.Links.Lookup(t.Context(), ref.Link{Code: shown.Code})
		if err == nil {
			_, err = s.Links.SpendAttempt(t.Context(), &l, clicklimit.NoAttempt)
		}
		if err == nil {
			shown, err = s.Admin.Link(t.Context(), shown.Ref())
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
