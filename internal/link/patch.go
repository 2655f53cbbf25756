package link

import (
	"reflect"
	"slices"

	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// Patch changes a link. It sets each option that is set in its Options, clears those
// named in Clear, and keeps the rest.
type Patch struct {
	Options
	Clear []string // the names of options

	Team     *ref.Team // moves the link; nil keeps it where it is
	Password *string   // nil keeps it, and "" removes it

	// These apply to the tags that the link has when the change is stored. A tag that is in both stays.
	AddTags, RemoveTags []string

	// AnyRelease says that the patch may come from a program that knows only version 1.0's rules.
	AnyRelease bool

	ifVersion int64 // the only version that it applies to; 0 for any
}

// Take makes p give an option the value that it has in d, even if that is the default.
func (p *Patch) Take(o Option, d *Options) {
	if o.IsSet(d) {
		o.value(&p.Options).Set(o.value(d))
	} else {
		p.Clear = append(p.Clear, o.Name)
	}
}

func (p *Patch) changes(o Option) bool {
	return o.IsSet(&p.Options) || slices.Contains(p.Clear, o.Name)
}

func (p *Patch) changesNamed(name string) bool {
	return slices.ContainsFunc(AllOptions, func(o Option) bool { return o.Name == name && p.changes(o) })
}

// patchOptions screens only the options that get a new value, so that a link whose target was blocked later can still be edited.
func (s *Service) patchOptions(d Options, patch *Patch) (_ Options, err error) {
	if patch.AnyRelease {
		if err := checkNoneDropped(d.Rules, patch.Rules); err != nil {
			return d, err
		}
	}
	var changed []Option
	for _, o := range AllOptions {
		if patch.changes(o) && !reflect.DeepEqual(o.Of(&d), o.Of(&patch.Options)) {
			o.value(&d).Set(o.value(&patch.Options))
			changed = append(changed, o)
		}
	}
	if d.Tags, err = patch.applyTags(d.Tags); err != nil {
		return d, err
	}
	if d, err = d.normalize(); err != nil {
		return d, err
	}
	err = s.finishTargets(&d, changed)
	return d, err
}

// applyTags returns tags without p's RemoveTags, and with its AddTags.
func (p *Patch) applyTags(tags []string) ([]string, error) {
	tags, err := normalizeTags(tags)
	if err != nil {
		return nil, err
	}
	added, err := normalizeTags(p.AddTags)
	if err != nil {
		return nil, err
	}
	for _, typed := range p.RemoveTags {
		if tag, err := NormalizeTag(typed); err == nil && !slices.Contains(added, tag) { // no link has one that is not valid
			tags = slices.DeleteFunc(tags, func(other string) bool { return other == tag })
		}
	}
	return append(tags, added...), nil
}
