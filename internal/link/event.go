package link

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// An Event tells of one change of a link. It is not stored, but derived from two of the link's revisions.
type Event struct {
	ID      string // the same however often, and in whichever way, the event is read
	Type    EventType
	At      time.Time
	By      Author
	Key     ref.Link
	Team    ref.Team
	Version int64                  // of the link after the change
	Changes map[string]FieldChange // by the field's name, as in "max_clicks"
	Erased  bool                   // the link was purged, so Changes lacks its options and its password
}

// Teams returns the teams that an event concerns: the link's, and for a move also the one that it left.
func (e *Event) Teams() []ref.Team {
	if from, moved := e.Changes["team"].From.(ref.Team); moved && e.Type != EventCreated {
		return []ref.Team{e.Team, from}
	}
	return []ref.Team{e.Team}
}

// EventType says what kind of change an event tells of.
type EventType string

// The types of event. The purge of a link that was not deleted before is an EventDeleted.
const (
	EventCreated    EventType = "link.created"
	EventUpdated    EventType = "link.updated"
	EventDeleted    EventType = "link.deleted"
	EventUndeleted  EventType = "link.undeleted"
	EventTakenDown  EventType = "link.taken_down"
	EventReinstated EventType = "link.reinstated"
	EventPurged     EventType = "link.purged"
)

// EventTypes lists them all.
var EventTypes = []EventType{EventCreated, EventUpdated, EventDeleted, EventUndeleted, EventTakenDown, EventReinstated, EventPurged}

// FieldChange holds a field before and after, in the type that it has in [Link].
// For "password" it holds only whether there is one, so a replaced password is true and true.
type FieldChange struct{ From, To any }

// Author is who made a change: a [ref.User], or one of these constants. The numbers are stored.
type Author int64

// The authors that are no user.
const (
	// UnknownAuthor marks what a node of version 1.0 changed. Such an event can sum up several changes.
	UnknownAuthor   Author = 0
	SystemAuthor    Author = -1
	AnonymousAuthor Author = -2
)

// User returns the author as a user, or false if it is none.
func (a Author) User() (ref.User, bool) { return ref.User(max(a, 0)), a > 0 }

// authorOf returns the author of an actor's edits. Only the system can edit without being a user.
func authorOf(actor auth.Actor) Author {
	if actor.User == 0 {
		return SystemAuthor
	}
	return Author(actor.User)
}

func (l *Link) creator() Author {
	if l.CreatedBy == 0 && l.Team == ref.NoTeam {
		return AnonymousAuthor
	}
	return authorOf(auth.Actor{User: l.CreatedBy})
}

// eventOf returns the event that led to the first of a link's revisions, which are newest first. It returns false
// if the revision before is no longer kept, if the write changed nothing, or if it stored a placeholder.
func eventOf(revisions []Revision) (Event, bool) {
	after, before := &revisions[0], &Revision{}
	e := Event{At: after.UpdatedAt, By: after.By, Key: after.Key, Team: after.Team, Version: after.Version, Erased: after.isErased()}
	switch {
	case after.Origin == Placeholder, after.Version > 1 && len(revisions) == 1:
		return Event{}, false
	case after.Version == 1 || revisions[1].Purged && !after.Purged: // over nothing, a placeholder or a tombstone
		e.Type, e.At, e.By = EventCreated, after.CreatedAt, after.creator()
		if after.Version > 1 {
			e.At = after.UpdatedAt // CreatedAt is that of what it replaced
		}
	default:
		before = &revisions[1]
		e.Type = updateType(&before.Link, &after.Link)
	}
	e.Changes = changedFields(&before.Link, &after.Link)
	// The time is in it because a restored store can reach a version again, by another change.
	sum := sha256.Sum256(fmt.Append(nil, e.Key, e.Version, e.At.UnixMicro()))
	e.ID = fmt.Sprintf("evt_%x", sum[:16])
	// A purge erases the fields that an edit changed, and then only UpdatedAt shows that there was one.
	return e, len(e.Changes) > 0 || !after.UpdatedAt.Equal(before.UpdatedAt)
}

func updateType(before, after *Link) EventType {
	switch {
	case after.Deleted() && !before.Deleted():
		return EventDeleted
	case before.Deleted() && !after.Deleted():
		return EventUndeleted
	case after.Purged:
		return EventPurged
	case after.Block == TakenDown && before.Block != TakenDown:
		return EventTakenDown
	case before.Block == TakenDown && after.Block != TakenDown:
		return EventReinstated
	}
	return EventUpdated
}

// eventFields has the index in [Link] of each field that events report, by its name.
// A new field is reported unless it is named here.
var eventFields = func() map[string]int {
	fields, wordStart := map[string]int{}, regexp.MustCompile(`([a-z])([A-Z])`)
	for field := range reflect.TypeFor[Link]().Fields() {
		switch field.Name {
		case "Key", "Version", "Nonce", "Origin", "CreatedBy", "CreatedAt", "UpdatedAt": // fixed, or part of the Event itself
		case "Options", "PasswordHash": // changedFields compares these separately
		default:
			fields[strings.ToLower(wordStart.ReplaceAllString(field.Name, "${1}_$2"))] = field.Index[0]
		}
	}
	return fields
}()

func changedFields(before, after *Link) map[string]FieldChange {
	changes := map[string]FieldChange{}
	compare := func(name string, from, to reflect.Value) {
		if change := (FieldChange{from.Interface(), to.Interface()}); !reflect.DeepEqual(change.From, change.To) {
			changes[name] = change
		}
	}
	for _, option := range AllOptions {
		compare(option.Name, reflect.ValueOf(option.Of(&before.Options)).Elem(), reflect.ValueOf(option.Of(&after.Options)).Elem())
	}
	for name, index := range eventFields {
		compare(name, reflect.ValueOf(before).Elem().Field(index), reflect.ValueOf(after).Elem().Field(index))
	}
	if before.PasswordHash != after.PasswordHash {
		changes["password"] = FieldChange{before.PasswordHash != "", after.PasswordHash != ""}
	}
	return changes
}
