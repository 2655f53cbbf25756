package link_test

import (
	"errors"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/codec"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func withRule(rule link.Rule) link.Draft {
	rule.URL = target + "rule"
	return link.Draft{Options: link.Options{URL: target, Rules: []link.Rule{rule}}}
}

func TestEachConditionTakesOnlyItsVisitors(t *testing.T) {
	type visitors = []link.Visitor
	s, addr := linktest.Service(t), netip.MustParseAddr
	for _, c := range []struct {
		rule         link.Rule
		takes, skips visitors
	}{
		{link.Rule{Browsers: []string{"Samsung Internet"}}, visitors{{Browser: "Samsung Internet"}}, visitors{{Browser: "Chrome"}}},
		{
			link.Rule{Cities: []string{"munich", "Paris,us"}},
			visitors{{City: "Munich, Bavaria, DE"}, {City: "Paris, Texas, US"}},
			visitors{{City: "Paris, Île-de-France, FR"}, {City: "Garching, Munich, DE"}},
		},
		{
			link.Rule{Networks: []string{"192.0.2.9/24", "2001:db8::1"}},
			visitors{{Addr: addr("192.0.2.200")}, {Addr: addr("::ffff:192.0.2.1")}, {Addr: addr("2001:db8::1")}},
			visitors{{Addr: addr("192.0.3.1")}, {Addr: addr("2001:db8::2")}},
		},
		{
			link.Rule{Query: []link.Parameter{{Name: "ref", Value: "a b"}, {Name: "ref", Value: "c"}, {Name: "promo"}}},
			visitors{{Query: "ref=a+b&promo"}, {Query: "promo=1&%zz&ref=x&ref=c"}},
			visitors{{Query: "ref=c"}, {Query: "ref=C&promo"}},
		},
		{link.Rule{After: noon, Before: noon.Add(time.Hour)}, visitors{{At: noon}}, visitors{{At: noon.Add(-time.Second)}, {At: noon.Add(time.Hour)}}},
	} {
		l := stored(t, s, create(t, s, withRule(c.rule)))
		for _, v := range slices.Concat(c.takes, c.skips, visitors{{}}) {
			if got, _ := l.Route(v); (got != target) != slices.Contains(c.takes, v) {
				t.Errorf("%+v sends %+v to %s", c.rule, v, got)
			}
		}
	}
}

func TestABadConditionNamesItsPlace(t *testing.T) {
	s := linktest.Service(t)
	var many []string
	for i := range 100 {
		many = append(many, strings.Repeat("x", 100)+strconv.Itoa(i))
	}
	for _, c := range []struct {
		part string
		rule link.Rule
	}{
		{"0.browsers", link.Rule{Browsers: []string{"mosaic"}}},
		{"0.cities", link.Rule{Cities: []string{"Paris,"}}},
		{"0.networks", link.Rule{Networks: []string{"192.0.2.0/33"}}},
		{"0.query", link.Rule{Query: []link.Parameter{{Value: "x"}}}},
		{"0.before", link.Rule{After: noon, Before: noon}},
		{"0.weight", link.Rule{Browsers: []string{}, Query: []link.Parameter{}}},
		{"0.weight", link.Rule{After: noon, Weight: 1}},
		{"0.url", link.Rule{Cities: many}},
	} {
		if _, err := s.Create(t.Context(), member, withRule(c.rule)); err == nil || fault.From(err).Code != "invalid_rules" || fault.From(err).Part != c.part {
			t.Errorf("want an error in %s, got %v", c.part, err)
		}
	}
}

// version1 has the fields that a node of version 1.0 can read of the links in the test below.
type version1 struct {
	URL   string `cbor:"1,keyasint"`
	Rules []struct {
		Name    string   `cbor:"1,keyasint"`
		URL     string   `cbor:"2,keyasint"`
		Systems []string `cbor:"4,keyasint"`
	} `cbor:"18,keyasint"`
}

func TestVersion1RefusesOnlyTheRulesThatItWouldMisread(t *testing.T) {
	for i, rule := range []link.Rule{
		{}, {Browsers: []string{"safari"}}, {Cities: []string{"Paris"}}, {Networks: []string{"192.0.2.0/24"}},
		{Query: []link.Parameter{{Name: "a"}}}, {After: noon}, {Before: noon},
	} {
		rule.Systems = []string{"ios"}
		l := link.Link{Version: 1, Options: withRule(rule).Options}
		if err := codec.Format(1).Decode(l.Encode(), &version1{}); errors.Is(err, codec.ErrUnreadable) != (i > 0) {
			t.Errorf("%+v: %v", rule, err)
		}
	}
}
