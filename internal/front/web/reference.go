package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

var methodOrder = []string{"get", "post", "put", "patch", "delete"}

// reference is the part of an OpenAPI document that the page shows.
type reference struct {
	Info       struct{ Description string }
	Tags       []section
	Paths      map[string]map[string]operation
	Components struct{ Schemas map[string]*schema }
}

type section struct {
	Name, Description string
	Operations        []operation `json:"-"`
}

type operation struct {
	Method, Path         string `json:"-"`
	Summary, Description string
	Tags                 []string
	Parameters           []struct {
		Name, In, Description string
		Required              bool
		Schema                *schema
	}
	RequestBody *body
	Input       *schema `json:"-"` // of the request's body, if that is an object
	Responses   map[string]body
}

type body struct {
	Description string
	Content     map[string]struct{ Schema *schema } // by media type
}

// Types returns the media types in which the body can come.
func (b *body) Types() []string { return slices.Sorted(maps.Keys(b.Content)) }

type schema struct {
	Ref                 string `json:"$ref"`
	Type                any    // a name, or a list of them
	Format, Description string
	Default             any
	Enum                []any
	OpenEnum            []any `json:"x-extensible-enum"` // later releases can add values
	Items               *schema
	Properties          map[string]*schema
	Required            []string
}

// parseReference files each operation under its first tag, in the document's order of tags.
func parseReference(document []byte) (reference, error) {
	var doc reference
	if err := json.Unmarshal(document, &doc); err != nil {
		return doc, err
	}
	for _, route := range slices.Sorted(maps.Keys(doc.Paths)) {
		for _, method := range methodOrder {
			if op, ok := doc.Paths[route][method]; ok {
				op.Method, op.Path = strings.ToUpper(method), route
				doc.file(op)
			}
		}
	}
	return doc, nil
}

func (doc *reference) file(op operation) {
	if op.RequestBody != nil {
		op.Input = doc.Components.Schemas[op.RequestBody.Content["application/json"].Schema.Object()]
	}
	name := cmp.Or(append(op.Tags, "Other")...)
	i := slices.IndexFunc(doc.Tags, func(s section) bool { return s.Name == name })
	if i < 0 {
		i, doc.Tags = len(doc.Tags), append(doc.Tags, section{Name: name})
	}
	doc.Tags[i].Operations = append(doc.Tags[i].Operations, op)
}

// Object returns the name of the schema that s, or each of its items, refers to.
func (s *schema) Object() string {
	switch {
	case s == nil:
		return ""
	case s.Ref != "":
		return path.Base(s.Ref)
	}
	return s.Items.Object()
}

// Kind describes the values of s in a few words.
func (s *schema) Kind() string {
	switch {
	case s == nil:
		return ""
	case s.Ref != "":
		return s.Object()
	case s.Items != nil:
		return "list of " + s.Items.Kind()
	case len(s.Enum) > 0:
		return alternatives(s.Enum)
	case len(s.OpenEnum) > 0:
		return alternatives(s.OpenEnum) + " | …"
	case s.Format == "date-time":
		return "time"
	}
	if names, several := s.Type.([]any); several {
		return alternatives(names)
	}
	name, _ := s.Type.(string)
	return cmp.Or(name, "any")
}

// Needs reports whether an object must have the property.
func (s *schema) Needs(property string) bool { return slices.Contains(s.Required, property) }

func alternatives(values []any) string {
	var words []string
	for _, value := range values {
		if value == nil {
			value = "null"
		}
		words = append(words, fmt.Sprint(value))
	}
	return strings.Join(words, " | ")
}

// Anchor returns the section's name as part of an address.
func (s section) Anchor() string {
	return strings.ToLower(strings.NewReplacer(" ", "-", ",", "").Replace(s.Name))
}

// span is a stretch of a description: plain text, or what Markdown sets between backticks.
type span struct {
	Text string
	Code bool
}

func spans(text string) []span {
	var all []span
	for i, part := range strings.Split(text, "`") {
		all = append(all, span{part, i%2 == 1})
	}
	return all
}

func paragraphs(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n\n"), func(p string) bool { return p == "" })
}

func (a *App) referencePage(r *request) error {
	doc, err := a.reference()
	if err != nil {
		return fmt.Errorf("reading the OpenAPI document: %w", err)
	}
	return r.render("reference", doc)
}
