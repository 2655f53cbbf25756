package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/share"
)

const (
	tagsPath = "/-/tags"
	tagPath  = "/-/tag"
)

var errWouldMerge = fault.New(fault.Conflict, "name_taken", "Other links have this tag already. Merge the two, or give another name.").In("name")

func (a *App) tagsPage(r *request) error {
	team, err := a.team(r)
	if err != nil {
		return err
	}
	all, err := a.Links.Tags(r.Context(), r.actor, &team)
	if err != nil {
		return err
	}
	return r.render("tags", struct {
		shortlist[link.TagCount]
		Partial bool
	}{narrow(all.Tags, r.value("q"), func(t link.TagCount) string { return t.Name }), all.Partial})
}

type tagData struct {
	Tag    string
	Action string // the address of its forms
	Values url.Values
	Merge  string // the tag that it is about to be merged into
}

func (a *App) tagPage(r *request) error {
	if _, err := a.writableTeam(r); err != nil {
		return err
	}
	change, err := link.TagChange{Tag: r.value("tag")}.Normalize()
	if err != nil {
		return err
	}
	// The team is always named, so that the forms are about this one whatever changes meanwhile.
	data := tagData{Tag: change.Tag, Action: address(tagPath, "tag", change.Tag, "team", r.team.name), Values: url.Values{"name": {change.Tag}}}
	if r.rejected != nil && r.rejected.Failed() && errors.Is(r.rejected.err, errWouldMerge) {
		data.Merge = r.value("name")
	}
	return r.render("tag", data)
}

// changeTag renames, merges or removes a tag on a bounded number of links. If more are left, it leads to a page that goes on with them.
func (a *App) changeTag(r *request) error {
	team, err := a.writableTeam(r)
	if err != nil {
		return err
	}
	change := link.TagChange{Team: team, Tag: r.value("tag"), Name: when(r.value("do") != "remove", r.value("name")), Cursor: r.value("cursor")}
	if change, err = change.Normalize(); err == nil {
		err = a.checkMerge(r, change)
	}
	var done share.Retagged
	if err == nil {
		done, err = a.Shares.Retag(r.Context(), r.actor, change)
	}
	here, list := address(tagPath, "tag", change.Tag, "team", r.value("team")), address(tagsPath, "team", r.value("team"))
	switch message := describeRetag(change, done); {
	case fault.Is(err, fault.NotFound):
		return r.warn(list, fault.From(err).Detail)
	case err != nil && done.Changed+done.Revoked == 0:
		r.reject("tag", here, err)
		return a.tagPage(r)
	case err != nil:
		done.Next, message = cmp.Or(change.Cursor, link.FirstLinks), message+" Then it stopped: "+a.explain(r, err).Detail
		fallthrough
	case done.Next != "":
		return r.warn(here+"&"+url.Values{"do": {r.value("do")}, "name": {r.value("name")}, "cursor": {done.Next}}.Encode(), message+" There are more.")
	case done.Skipped > 0:
		return r.warn(list, fmt.Sprintf("%s Left %s unchanged: %s", message, plural(done.Skipped, "link"), a.explain(r, done.Reason).Detail))
	default:
		return r.redirect(list, message)
	}
}

// checkMerge refuses a rename that would be a merge, which cannot be undone, until the user has asked for one.
func (a *App) checkMerge(r *request, change link.TagChange) error {
	if change.Name == nil || change.Cursor != "" || r.value("do") == "merge" {
		return nil
	}
	for _, tag := range []string{change.Tag, *change.Name} {
		if used, err := a.Links.HasTag(r.Context(), r.actor, change.Team, tag); !used {
			return err
		}
	}
	return errWouldMerge
}

func describeRetag(change link.TagChange, done share.Retagged) string {
	message := fmt.Sprintf("Removed “%s” from %s.", change.Tag, plural(done.Changed, "link"))
	if change.Name != nil {
		message = fmt.Sprintf("Changed “%s” to “%s” on %s.", change.Tag, *change.Name, plural(done.Changed, "link"))
	}
	if done.Revoked > 0 {
		message += fmt.Sprintf(" Revoked %s of it.", plural(done.Revoked, "shared page"))
	}
	return message
}
