package link

import (
	"context"
	"slices"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// RetagStep is the most links that one call of [Service.Retag] changes.
const RetagStep = 5000

// ErrNoTag answers a use of a tag that no link has.
var ErrNoTag = fault.New(fault.NotFound, "tag_not_found", "No link of the team has this tag. Upper and lower case differ.").In("tag")

// TagChange renames a tag on all of a team's links, or removes it from them.
type TagChange struct {
	Team   ref.Team
	Tag    string
	Name   *string // the new one, which other links may have already; nil removes the tag
	Cursor string  // the Next of the call before
}

// Normalize checks c, and returns it with its tags as links store them.
func (c TagChange) Normalize() (_ TagChange, err error) {
	if c.Tag, err = NormalizeTag(c.Tag); err != nil || c.Tag == "" {
		return c, ErrNoTag
	}
	if c.Name == nil {
		return c, nil
	}
	name, err := normalizeText("name", *c.Name, MaxTagBytes)
	c.Name = &name
	switch {
	case err != nil:
		return c, err
	case name == "":
		return c, fault.Field("name", "Give the tag's new name.")
	case name == c.Tag:
		return c, fault.Field("name", "The tag has this name already. Give another.")
	}
	return c, nil
}

// Retag makes a change to up to [RetagStep] links, the deleted ones last. After an error it can be called again,
// with the same cursor or with none. Fronts call it through package share, which knows what else names a tag.
func (s *Service) Retag(ctx context.Context, actor auth.Actor, c TagChange) (Progress, error) {
	if err := actor.MayWrite(c.Team); err != nil {
		return Progress{}, err
	}
	c, err := c.Normalize()
	if err != nil {
		return Progress{}, err
	}
	return s.walk(ctx, actor, Filter{Team: c.Team, Tags: []string{c.Tag}}, c.Cursor, RetagStep, func(l *Link) error {
		at := slices.Index(l.Tags, c.Tag)
		if l.Tags = slices.Clone(l.Tags); c.Name == nil || slices.Contains(l.Tags, *c.Name) {
			l.Tags = slices.Delete(l.Tags, at, at+1)
		} else {
			l.Tags[at] = *c.Name
		}
		return nil
	})
}
