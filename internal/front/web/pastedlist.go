package web

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/transfer/list"
	"github.com/shorthop/shorthop/internal/transfer/source"
)

const pastePath = "/-/new/list"

var delimiters = []choice{{"", "As the content shows"}, {"comma", "Comma"}, {"semicolon", "Semicolon"}, {"tab", "Tab"}, {"pipe", "Pipe"}, {"none", "None: a URL on each line"}}

type pasteData struct {
	FormID                     string // tells a form that is sent twice from two forms
	Team                       string
	Teams, Domains, Delimiters []choice
	Made                       *madeList
}

// madeList is what became of a pasted list.
type madeList struct {
	Results  []list.Result
	Failed   int
	Warnings []string
}

// ShortURLs has a line for each result, so that it can be pasted beside the list in a spreadsheet.
func (m *madeList) ShortURLs() string {
	lines := make([]string, len(m.Results))
	for i, result := range m.Results {
		lines[i] = result.ShortURL
	}
	return strings.Join(lines, "\n")
}

// CSV returns the results as a data: URL, since the server does not keep them.
func (m *madeList) CSV() template.URL {
	rows := [][]string{list.Header()}
	for _, result := range m.Results {
		rows = append(rows, result.Cells())
	}
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(rows) // writes to a buffer do not fail
	return dataURL("text/csv;charset=utf-8", text.Bytes())
}

func (a *App) pastePage(r *request) error {
	if r.rejected != nil {
		r.Form.Set("team", r.PostForm.Get("team")) // a restored draft may name another than its page's address
	}
	if _, err := a.writableTeam(r); err != nil {
		return err
	}
	return a.showPaste(r, nil)
}

func (a *App) showPaste(r *request, made *madeList) error {
	data := pasteData{
		FormID: rand.Text(), Made: made, Delimiters: delimiters,
		Domains: a.activeDomains(r),
	}
	if r.rejected != nil {
		data.FormID = r.rejected.Value("form_id") // links may have been made, though the store's answer was lost
	}
	data.Team, data.Teams = a.teamOfForm(r)
	return r.render("paste", data)
}

func (a *App) shortenList(r *request) error {
	made, err := a.makeList(r)
	switch {
	case err != nil:
		r.reject("list", pastePath, err)
	case made.Failed > 0:
		r.notice = notice{warning, fmt.Sprintf("Could not shorten %s of %s. The reasons are below.", formatNumber(made.Failed), plural(len(made.Results), "URL"))}
	default:
		r.notice = notice{success, fmt.Sprintf("Shortened %s.", plural(len(made.Results), "URL"))}
	}
	r.shownAt = address(pastePath, "team", r.value("team"))
	return a.showPaste(r, made)
}

func (a *App) makeList(r *request) (*madeList, error) {
	team, err := a.writableTeam(r)
	if err != nil {
		return nil, err
	}
	// The byte-order mark says that the text is UTF-8.
	rows, warnings, err := list.Read([]byte("\ufeff"+r.value("list")), source.Options{Delimiter: r.value("delimiter")}, link.MaxBatch)
	if err != nil {
		return nil, fault.From(err).In("list")
	}
	// The whole form is in the keys, so going back and changing it makes other links.
	sent, tags := sha256.Sum256([]byte(r.PostForm.Encode())), splitList(r.value("tags"))
	var drafts []link.Draft
	for i, row := range rows {
		draft := link.Draft{Options: row.Options, Team: &team, Alias: row.Alias, Domain: cmp.Or(row.Domain, r.value("domain")), Reuse: r.value("reuse") != ""}
		if draft.Tags = slices.Concat(row.Tags, tags); r.value("form_id") != "" {
			draft.IdempotencyKey = fmt.Sprintf("web:%x#%d", sent, i)
		}
		if row.Err == nil {
			drafts = append(drafts, draft)
		}
	}
	var created []link.Result
	if len(drafts) > 0 {
		if created, err = a.Links.CreateBatch(r.Context(), r.actor, drafts); err != nil {
			return nil, err
		}
	}

	made := &madeList{Warnings: warnings}
	for _, row := range rows {
		result, outcome := list.Result{Line: row.Line, URL: row.URL}, link.Result{Err: row.Err}
		if row.Err == nil {
			outcome, created = created[0], created[1:]
		}
		if outcome.Err == nil {
			result.ShortURL = a.Domains.ShortURL(outcome.Link.Key)
		} else {
			result.Problem = a.explain(r, outcome.Err).Detail
			made.Failed++
		}
		made.Results = append(made.Results, result)
	}
	return made, nil
}
