package link

import (
	"cmp"
	"fmt"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/fault"
)

// The limits on a link's rules.
const (
	MaxRules         = 20
	maxRuleNameBytes = 64
	maxRuleValues    = 250 // every country
	maxWeight        = 1_000_000

	// DefaultVariant is reported for the visitors of a link with rules whom none of them sends elsewhere.
	DefaultVariant = "default"
)

// Rule sends some visitors to another target. It has either conditions, all of which
// must hold, or a weight, which is its share of the visitors whom no condition matches.
type Rule struct {
	Name      string   `json:"name,omitempty" cbor:"1,keyasint,omitempty"` // the variant that statistics report
	URL       string   `json:"url" cbor:"2,keyasint" option:"target"`
	Countries []string `json:"countries,omitempty" cbor:"3,keyasint,omitempty"` // ISO 3166-1 alpha-2, upper case
	Systems   []string `json:"systems,omitempty" cbor:"4,keyasint,omitempty"`   // from Systems
	Devices   []string `json:"devices,omitempty" cbor:"5,keyasint,omitempty"`   // from Devices
	Languages []string `json:"languages,omitempty" cbor:"6,keyasint,omitempty"` // BCP 47, lower case; "pt" covers "pt-br"
	Weight    int      `json:"weight,omitempty" cbor:"7,keyasint,omitempty"`

	Browsers []string    `json:"browsers,omitempty" cbor:"8,keyasint,omitempty"`  // from Browsers
	Cities   []string    `json:"cities,omitempty" cbor:"9,keyasint,omitempty"`    // "Paris", or "Paris, FR"
	Networks []string    `json:"networks,omitempty" cbor:"10,keyasint,omitempty"` // in CIDR notation
	Query    []Parameter `json:"query,omitempty" cbor:"11,keyasint,omitempty"`
	After    time.Time   `json:"after,omitzero" cbor:"12,keyasint,omitzero"` // from this moment on
	Before   time.Time   `json:"before,omitzero" cbor:"13,keyasint,omitzero"`
}

// Parameter is a condition on the query of a visit.
type Parameter struct {
	Name  string `json:"name" cbor:"1,keyasint"`
	Value string `json:"value,omitempty" cbor:"2,keyasint,omitempty"` // empty for any
}

func normalizeRules(typed []Rule) ([]Rule, error) {
	if len(typed) > MaxRules {
		return nil, fault.Field("rules", "A link can have at most %d rules.", MaxRules)
	}
	var rules []Rule
	size := 0
	for i, rule := range typed {
		rule, err := rule.normalize(i)
		if err != nil {
			return nil, inRule(i, err)
		}
		if size += rule.conditionBytes(); size > maxConditionBytes {
			return nil, inRule(i, fault.Field("url", "The cities, networks and parameters of a link's rules can have %d bytes in all.", maxConditionBytes))
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// inRule makes an error about a field of a rule say which rule that is.
func inRule(index int, err error) error {
	cause := fault.From(err)
	code := cause.Code
	if cause.Kind == fault.Invalid {
		code = "invalid_rules"
	}
	return fault.New(cause.Kind, code, "Rule %d: %s", index+1, cause.Detail).In("rules").At(fmt.Sprintf("%d.%s", index, cmp.Or(cause.Field, "url")))
}

func (r Rule) normalize(index int) (Rule, error) {
	name, err := normalizeText("name", r.Name, maxRuleNameBytes)
	if err != nil {
		return r, err
	}
	r.Name = cmp.Or(name, fmt.Sprintf("rule %d", index+1))
	for _, l := range r.listConditions() {
		if *l.values, err = l.normalize(); err != nil {
			return r, err
		}
	}
	if r.Query, err = normalizeParameters(r.Query); err != nil {
		return r, err
	}
	if err := r.normalizePeriod(); err != nil {
		return r, err
	}
	switch {
	case r.Weight < 0 || r.Weight > maxWeight:
		return r, fault.Field("weight", "A weight is from 1 to %d.", maxWeight)
	case r.conditional() == (r.Weight > 0):
		return r, fault.Field("weight", "Give either conditions, such as countries or devices, or a weight.")
	}
	return r, nil
}

// conditional takes a rule in its stored form, which has no empty list.
func (r *Rule) conditional() bool {
	return len(r.Countries)+len(r.Systems)+len(r.Devices)+len(r.Languages) > 0 || r.namesLaterConditions()
}
