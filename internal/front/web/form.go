package web

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/shorthop/shorthop/internal/foundation/fault"
)

// form is an HTML form as it is drawn: its values, and the error that sent it back.
type form struct {
	name   string // unique on its page
	values url.Values
	err    *fault.Error
	shown  bool // a field has taken the error

	Restored bool  // from a [draft]
	page     *page // that it is drawn on
}

// field is one control, for the templates in controls.html.
type field struct {
	ID, Name, Label, Value string
	Kind, Hint, Error      string
	Placeholder            string
	Autocomplete           string
	Required, Focused      bool
	Choices                []choice

	formFailed bool
}

type choice struct{ Value, Label string }

// sortChoices puts choices in the order of their labels, whatever the case, and returns them.
func sortChoices(choices []choice) []choice {
	slices.SortFunc(choices, func(a, b choice) int { return strings.Compare(strings.ToLower(a.Label), strings.ToLower(b.Label)) })
	return choices
}

// Field returns the control for one input, with the form's error if that blames the input.
func (f *form) Field(name, label string) field {
	control := field{ID: f.name + "-" + name, Name: name, Label: label, Value: f.values.Get(name), Kind: "text", formFailed: f.Failed()}
	if f.Blames(name) {
		control.Error, f.shown = f.err.Detail, true
	}
	return control
}

// Value returns what an input holds.
func (f *form) Value(name string) string { return f.values.Get(name) }

// Failed reports whether the form was sent back.
func (f *form) Failed() bool { return f.err != nil }

// Returned reports whether the form holds what was typed, after an error or a new sign-in. It must then be in sight.
func (f *form) Returned() bool { return f.Failed() || f.Restored }

// Has reports whether value is among those of a repeated input.
func (f *form) Has(name, value string) bool { return slices.Contains(f.values[name], value) }

// Origin returns the hidden inputs that let a [draft] of the form find its way back.
func (f *form) Origin() map[string]string {
	r := f.page.r
	if r.actor.Anonymous() {
		return nil
	}
	// A form that is sent back keeps its page, so that sending it again is the same request.
	here := cmp.Or(f.Value(pageField), r.shownAt, r.URL.RequestURI())
	return map[string]string{userField: userID(r.actor), formField: f.name, pageField: here}
}

// Blames reports whether the form's error is about one of these inputs.
func (f *form) Blames(names ...string) bool {
	return f.Failed() && (slices.Contains(names, f.err.Field) || slices.Contains(names, partInput(f.err.Field, f.err.Part)))
}

// Uses reports whether any of these inputs holds something, or is at fault.
func (f *form) Uses(names ...string) bool {
	return f.Blames(names...) || slices.ContainsFunc(names, func(name string) bool { return f.Value(name) != "" })
}

// Reason returns why the form was sent back, or "".
func (f *form) Reason() string {
	if !f.Failed() {
		return ""
	}
	return f.err.Detail
}

// Problem returns the error that no field drawn so far has taken, so that none goes unseen.
func (f *form) Problem() string {
	if f.shown {
		return ""
	}
	return f.Reason()
}

// focused puts the cursor in f, unless there is an error to look at first.
func (f field) focused() field {
	f.Focused = !f.formFailed
	return f
}

// checked returns what a browser sends for a checkbox.
func checked(on bool) string {
	if on {
		return "on"
	}
	return ""
}
