package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/foundation/fault"
)

// usageError is a mistake in how a command was called that the grammar cannot catch.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

var errCSVOrJSON = usagef("choose --csv or --json")

// linkError is the failure of one link among several.
type linkError struct {
	link string // as it was typed
	err  error
}

func (e linkError) Error() string { return e.link + ": " + e.err.Error() }
func (e linkError) Unwrap() error { return e.err }

// fail reports the error that ended a command, or each of several that were joined, and then what might mend them.
func (s *stdio) fail(err error) {
	var hint string
	for _, err := range flatten(err) {
		if problem, ok := errors.AsType[*client.Problem](err); ok && s.json {
			failed, _ := errors.AsType[linkError](err)
			_ = (&stdio{out: s.err}).printJSON(struct {
				*client.Problem
				Link string `json:"link,omitempty"`
			}{problem, failed.link})
			continue
		}
		s.notef("shorthop: %v", err)
		hint = cmp.Or(hint, connectionHint(err), flagHint(err))
	}
	if hint != "" {
		s.notef("%s", hint)
	}
}

// flatten undoes [errors.Join].
func flatten(err error) (all []error) {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	for _, err := range joined.Unwrap() {
		all = append(all, flatten(err)...)
	}
	return all
}

// connectionHint says which setting to look at when the server was not reached or refused the key.
func connectionHint(err error) string {
	const notShorthop = "Check that SHORTHOP_URL is the server's address, with its scheme and any base path. It is now %s."
	problem, answered := errors.AsType[*client.Problem](err)
	call, _ := errors.AsType[*url.Error](err)
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case answered && problem.Status == http.StatusUnauthorized:
		return "Set SHORTHOP_API_KEY to a valid key. The server prints the admin's key on its first start."
	case answered && problem.Status == http.StatusNotFound && problem.Code == client.CodeUnexpectedResponse:
		return fmt.Sprintf(notShorthop, serverURL())
	case call == nil || !strings.HasPrefix(call.URL, serverURL()): // a backend that speaks HTTP, such as DynamoDB, fails in the same way
		return ""
	case op != nil && op.Op == "dial":
		return fmt.Sprintf("No server answers at %s. Start one with \"shorthop serve\", or set SHORTHOP_URL.", serverURL())
	case errors.Is(err, http.ErrSchemeMismatch):
		return fmt.Sprintf(notShorthop, serverURL())
	}
	return ""
}

// flagHints say how to give each option that a file can turn out to need.
var flagHints = map[string]string{
	"date_order": "Use --date-order dmy or --date-order mdy.",
	"delimiter":  "Use --delimiter, with comma, semicolon, tab, pipe or none.",
	"map_domain": "Use --map-domain OLD=NEW, where NEW is one of the server's domains.",
}

// flagHint names the flag that mends err, whether the server read the file or the command did.
func flagHint(err error) string {
	if problem, ok := errors.AsType[*client.Problem](err); ok {
		return flagHints[problem.Field]
	}
	return flagHints[fault.From(err).Field]
}
