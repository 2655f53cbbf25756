package history

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/shorthop/shorthop/internal/audit"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/datespan"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

// Query asks for part of the audit log. All of it is optional.
type Query struct {
	Actor string         // as an event names it
	Team  string         // a name that the team has or had
	Type  string         // as in "key.created", or "key" for all of that kind
	From  string         // a date or an RFC 3339 time
	To    string         // a date, which is included, or a time, which is not
	Zone  *time.Location // of the dates; UTC if nil

	Cursor string
	Limit  int
}

// Types returns every type that an event can have, sorted.
func Types() (types []string) {
	for _, t := range link.EventTypes {
		types = append(types, string(t))
	}
	for _, t := range audit.Types() {
		types = append(types, string(t))
	}
	slices.Sort(types)
	return types
}

// Kinds returns the first parts of the types, sorted.
func Kinds() (kinds []string) {
	for _, t := range Types() {
		kinds = append(kinds, kindOf(t))
	}
	return slices.Compact(kinds)
}

const linkKind = "link"

func kindOf(eventType string) string {
	kind, _, _ := strings.Cut(eventType, ".")
	return kind
}

// endOfTime is later than any event, and still fits every store's positions.
var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// filter is a query with its names looked up.
type filter struct {
	author   *link.Author
	team     *ref.Team
	kind     string // of typ
	typ      string
	from, to time.Time
}

func (s *Service) filter(ctx context.Context, actor auth.Actor, q Query) (f filter, err error) {
	f.typ, f.kind = q.Type, kindOf(q.Type)
	if q.Type != "" && !slices.Contains(Types(), q.Type) && !slices.Contains(Kinds(), q.Type) {
		return f, fault.Field("type", "Give a type such as link.updated, or one of these for all its types: %s.", strings.Join(Kinds(), ", "))
	}
	if q.Actor != "" {
		author, err := s.authorNamed(ctx, actor, q.Actor)
		if err != nil {
			return f, err
		}
		f.author = &author
	}
	if q.Team != "" {
		team, err := s.users.Owner(ctx, actor, q.Team)
		if err != nil {
			return f, err
		}
		f.team = &team.ID
	}
	zone := cmp.Or(q.Zone, time.UTC)
	if f.from, err = datespan.Start("from", q.From, zone); err != nil {
		return f, err
	}
	if f.to, err = datespan.End("to", q.To, zone); err != nil {
		return f, err
	}
	if f.to.IsZero() {
		f.to = endOfTime
	}
	if !f.from.Before(f.to) {
		return f, fault.Field("from", "The period ends before it starts. Give a \"from\" that is before \"to\".")
	}
	if kept := s.links.EventsKeptSince(); f.from.Before(kept) {
		f.from = kept
	}
	return f, nil
}

func (s *Service) authorNamed(ctx context.Context, actor auth.Actor, name string) (link.Author, error) {
	for author, known := range authorNames {
		if name == known {
			return author, nil
		}
	}
	user, err := s.users.User(ctx, actor, name)
	if fault.Is(err, fault.NotFound) {
		err = fault.From(err).In("actor")
	}
	return link.Author(user.ID), err
}

func (f *filter) matches(eventType string, by link.Author, teams ...ref.Team) bool {
	return (f.typ == "" || f.typ == eventType || f.typ == kindOf(eventType)) &&
		(f.author == nil || *f.author == by) &&
		(f.team == nil || slices.Contains(teams, *f.team))
}

func (f *filter) matchesLinkEvent(e *link.Event) bool {
	return f.matches(string(e.Type), e.By, e.Teams()...)
}

// matchesEntry counts an entry for the team of its subject, and for each that its changes name.
func (f *filter) matchesEntry(e *audit.Entry) bool {
	teams := []ref.Team{e.Subject.Team}
	for _, c := range e.Changes {
		teams = slices.Concat(teams, []ref.Team{c.From.Team, c.To.Team}, c.From.Teams, c.To.Teams)
	}
	return f.matches(string(e.Type), authorOf(e), slices.DeleteFunc(teams, func(t ref.Team) bool { return t == ref.NoTeam })...)
}
