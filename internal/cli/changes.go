package cli

import (
	"errors"
	"slices"

	"github.com/shorthop/shorthop/client"
)

// changes follows a patch as it is built from flags.
type changes struct {
	clear     []string // the fields named by --clear
	count     int
	conflicts []error
}

// change returns what the flags ask of one field. Its value is nil if its own flag was not given.
func change[T any](fields *changes, name string, value *T) client.Change[T] {
	cleared := slices.Contains(fields.clear, name)
	switch {
	case cleared && value != nil:
		fields.conflicts = append(fields.conflicts, usagef("set %s or clear it, not both", name))
	case cleared:
		fields.count++
		return client.Clear[T]()
	case value != nil:
		fields.count++
		return client.Set(*value)
	}
	return client.Change[T]{}
}

func (c *changes) check() error {
	if c.count == 0 && len(c.conflicts) == 0 {
		return usagef("nothing to change: --help lists what can be")
	}
	return errors.Join(c.conflicts...)
}

// given returns nil for a repeatable flag that was not given.
func given(values []string) *[]string {
	if values == nil {
		return nil
	}
	return &values
}
