package link

import "github.com/shorthop/shorthop/internal/foundation/fault"

// A Part is one text of an option that has several, such as a [Card]. Such an option is
// a pointer, so that the links without it stay small, and is nil if all of its parts are empty.
type Part struct {
	Name string // as in JSON
	Text *string
}

func unlessEmpty[T comparable](option T) *T {
	var empty T
	if option == empty {
		return nil
	}
	return &option
}

// errInPart turns an error about a field into one about that part of an option.
func errInPart(option string, err error) error {
	cause := fault.From(err)
	return cause.In(option).At(cause.Field)
}
