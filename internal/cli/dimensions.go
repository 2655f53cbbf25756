package cli

import (
	"reflect"
	"strings"
)

// fieldNamed returns the field that one of the client's structs has for a dimension.
func fieldNamed[T any](from any, name string) T {
	return reflect.ValueOf(from).FieldByNameFunc(func(field string) bool { return strings.EqualFold(field, name) }).Interface().(T)
}
