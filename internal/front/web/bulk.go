package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

// maxNamedFailures keeps a notice within the size of the cookie that carries it.
const maxNamedFailures = 3

// bulkAction is what can be done to the links that are ticked in the list.
type bulkAction struct {
	done     string // such as "Tagged"
	needless string // why a link was as asked already
	isDone   error  // which the service answers for such a link, if any
	apply    func([]ref.Link) ([]link.Outcome, error)
}

func (a *App) bulkAction(r *request) (bulkAction, error) {
	ctx := r.Context()
	switch r.value("do") {
	case "tag":
		return a.tagAction(r, "Tagged", "already tagged.", link.Patch{AddTags: splitList(r.value("tags"))})
	case "untag":
		return a.tagAction(r, "Untagged", "no such tag.", link.Patch{RemoveTags: splitList(r.value("tags"))})
	case "move":
		to, err := a.destination(r)
		return bulkAction{done: "Moved", needless: "already in that team.", apply: func(keys []ref.Link) ([]link.Outcome, error) {
			return a.Links.MoveBatch(ctx, r.actor, keys, to.ID)
		}}, err
	case "delete":
		return bulkAction{done: "Deleted", needless: "already deleted.", isDone: link.ErrDeleted, apply: func(keys []ref.Link) ([]link.Outcome, error) {
			return a.Links.DeleteBatch(ctx, r.actor, keys)
		}}, nil
	case "restore": // as the pages of 1.0 send it, which may reach this node during an upgrade
		return bulkAction{done: "Undeleted", needless: "not deleted.", apply: func(keys []ref.Link) ([]link.Outcome, error) {
			return a.Links.UndeleteBatch(ctx, r.actor, keys)
		}}, nil
	}
	return bulkAction{}, fault.Field("do", "Choose whether to tag, move, delete or undelete the links.")
}

func (a *App) tagAction(r *request, done, needless string, patch link.Patch) (bulkAction, error) {
	if len(patch.AddTags)+len(patch.RemoveTags) == 0 {
		return bulkAction{}, fault.Field("tags", "Type a tag first.")
	}
	return bulkAction{done: done, needless: needless, apply: func(keys []ref.Link) ([]link.Outcome, error) {
		patches := make([]link.LinkPatch, len(keys))
		for i, key := range keys {
			patches[i] = link.LinkPatch{Key: key, Patch: patch}
		}
		return a.Links.EditBatch(r.Context(), r.actor, patches)
	}}, nil
}

// changeLinks tags, moves, deletes or undeletes the chosen links. One that fails does not stop the rest.
func (a *App) changeLinks(r *request) error {
	err := a.applyToChosen(r)
	if !fault.Is(err, fault.Invalid) {
		return err
	}
	// The list comes back as it was, with its ticks, and with the error in its bar.
	list, malformed := url.ParseRequestURI(r.next(linksPath))
	if malformed != nil {
		return err
	}
	r.reject("bulk", list.RequestURI(), err)
	r.Form = list.Query()
	return a.linksPage(r)
}

func (a *App) applyToChosen(r *request) error {
	action, err := a.bulkAction(r)
	if err != nil {
		return err
	}
	chosen := r.PostForm["link"]
	if len(chosen) == 0 || len(chosen) > linksPerPage {
		return fault.Field("link", "Tick 1 to %d links first.", linksPerPage)
	}
	keys := make([]ref.Link, len(chosen))
	for i, text := range chosen {
		keys[i] = parseKey(text)
	}
	outcomes, err := action.apply(keys)
	if err != nil {
		return err
	}

	var changed, needless int
	var refused, unconfirmed failures
	for i, o := range outcomes {
		switch {
		case o.Changed:
			changed++
		case errors.Is(o.Err, action.isDone), o.Err == nil:
			needless++
		case fault.From(o.Err).Kind.Status() >= http.StatusInternalServerError:
			unconfirmed.add(keys[i], o.Err) // the write may have landed though its answer was lost
		default:
			refused.add(keys[i], o.Err)
		}
	}
	if len(refused.codes) == len(keys) {
		return refused.first
	}
	var sentences []string
	say := func(links int, format, detail string) {
		if links > 0 {
			sentences = append(sentences, fmt.Sprintf(format, plural(links, "link"), detail))
		}
	}
	say(changed, "%[2]s %[1]s.", action.done)
	say(needless, "Left %s unchanged: %s", action.needless)
	say(len(refused.codes), "Left %s unchanged: %s", a.explainFailures(r, refused))
	say(len(unconfirmed.codes), "Could not confirm the change to %s: %s", a.explainFailures(r, unconfirmed))
	if changed < len(keys) {
		return r.warn(r.next(linksPath), strings.Join(sentences, " "))
	}
	return r.redirect(r.next(linksPath), sentences[0])
}

// failures are the links that failed in one way.
type failures struct {
	codes []string
	first error
}

func (f *failures) add(key ref.Link, err error) {
	if f.codes = append(f.codes, "/"+key.Code); f.first == nil {
		f.first = err
	}
}

// explainFailures returns the first reason, and names some of the links.
func (a *App) explainFailures(r *request, f failures) string {
	if f.first == nil {
		return ""
	}
	names := fmt.Sprintf("%.100s", strings.Join(f.codes[:min(len(f.codes), maxNamedFailures)], ", "))
	if more := len(f.codes) - maxNamedFailures; more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	return fmt.Sprintf("%s (%s)", a.explain(r, f.first).Detail, names)
}
