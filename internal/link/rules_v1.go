package link

import (
	"slices"

	"github.com/shorthop/shorthop/internal/foundation/fault"
)

// Version 1.0 knows only the conditions countries, systems, devices and languages. Its nodes refuse a stored link that has
// another, as package codec makes them do for any unknown field, and answer 503. Its clients silently drop the others.

// namesLaterConditions reports whether r has a condition that version 1.0 does not know, even as an empty list.
func (r *Rule) namesLaterConditions() bool {
	return r.Browsers != nil || r.Cities != nil || r.Networks != nil || r.Query != nil || !r.After.IsZero() || !r.Before.IsZero()
}

// checkNoneDropped refuses rules that look as if a program read the stored ones, lost the conditions
// that it does not know, and sent the rest back. They would take visitors whom they were not meant for.
func checkNoneDropped(stored, sent []Rule) error {
	if slices.ContainsFunc(sent, func(r Rule) bool { return r.namesLaterConditions() }) {
		return nil
	}
	for i, rule := range sent {
		if slices.ContainsFunc(stored, func(old Rule) bool { return old.Name == rule.Name && old.namesLaterConditions() }) {
			return inRule(i, fault.New(fault.Conflict, "conditions_dropped",
				`It would lose conditions that older programs do not know. Upgrade the program, or, to remove them, give the rule "query": [].`))
		}
	}
	return nil
}
