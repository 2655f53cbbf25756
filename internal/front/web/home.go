package web

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/qr"
	"github.com/shorthop/shorthop/internal/link"
)

const recentLinks = 5

var errOwnAlias = fault.New(fault.Conflict, "alias_taken", "Your team had this alias, and deleted it. Take it back, or choose another.").In("alias")

type homeData struct {
	Link   linkForm
	Team   string
	Teams  []choice
	FormID string // tells a form that is sent twice from two forms
	Made   *madeLink
	Offer  *linkRow // the team's deleted link whose alias was asked for
	Recent []linkRow
}

type madeLink struct {
	linkRow
	Reused     bool
	NotApplied []string // what was typed, and the reused link lacks
	QR         qrCode
}

func (a *App) homePage(r *request) error {
	if r.actor.Anonymous() || r.rejected != nil {
		return a.showHome(r, homeData{})
	}
	named := r.value("team") != ""
	team, err := a.team(r)
	if err != nil {
		return err
	}
	writable := r.actor.MayWrite(team) == nil
	switch {
	case writable && (named || r.team.param == ""):
		return a.showHome(r, homeData{})
	case named || r.actor.MayChange() != nil:
		return r.redirect(address(linksPath, "team", r.team.param), "")
	case !writable:
		others, err := a.ownTeams(r, r.actor.MayWrite)
		if err != nil {
			return err
		}
		r.Form.Set("team", others[0].Value)
	}
	// With the team in its address, Back finds the same form even if the default team has changed.
	return r.redirect(homePath+"?"+r.Form.Encode(), "")
}

// showHome fills in the rest of data, which says what became of the form.
func (a *App) showHome(r *request, data homeData) error {
	if r.actor.Anonymous() && !a.Links.TakesAnonymous() {
		return auth.ErrNoCredentials
	}
	query := r.URL.Query() // the bookmarklet and the page for an unknown code fill these in
	data.FormID, data.Link = rand.Text(), linkForm{
		Values:   url.Values{"url": query["url"], "title": {link.CutTitle(query.Get("title"))}, "alias": query["alias"], "domain": query["domain"]},
		Site:     a.base.Host,
		Places:   a.Places,
		New:      true,
		Statuses: redirectStatuses,
		Domains:  a.activeDomains(r),
	}
	if r.rejected != nil {
		data.FormID = r.rejected.Value("form_id") // the link may have been made, though the store's answer was lost
	}
	// The rest is trimming. Without it the page still shows the new link, or what was typed.
	if !r.actor.Anonymous() {
		if r.rejected != nil {
			r.Form.Set("team", r.PostForm.Get("team")) // a restored draft may name another than its page's address
		}
		if team, err := a.team(r); err == nil {
			recent, _ := a.Links.List(r.Context(), r.actor, link.Query{Team: &team, Limit: recentLinks})
			data.Recent = a.countedRows(r, recent.Links...)
		}
		data.Team, data.Teams = a.teamOfForm(r)
		if r.shownAt != "" {
			r.shownAt = address(homePath, "team", r.value("team"))
		}
	}
	return r.render("home", data)
}

// teamOfForm returns the team that the form is for, and its choices. That team is among them even if the
// actor can no longer write in it: a list without it would show another, and the link would go there unasked.
func (a *App) teamOfForm(r *request) (name string, choices []choice) {
	if name = r.value("team"); r.team != nil {
		name = r.team.name
	}
	choices, _ = a.usableTeams(r, r.actor.MayWrite)
	if !slices.ContainsFunc(choices, func(c choice) bool { return c.Value == name }) {
		choices = slices.Insert(choices, 0, choice{name, cmp.Or(name, "Your default team")})
	}
	return name, choices
}

func (a *App) createLink(r *request) error {
	if r.actor.Anonymous() && r.value(userField) != "" {
		return auth.ErrNoCredentials // even where strangers can make links: this one would belong to nobody
	}
	var data homeData
	draft, err := a.readNewLink(r)
	if err == nil {
		data.Made, err = a.makeLink(r, draft)
	}
	if err != nil {
		r.reject("link", homePath, err)
	}
	if fault.Is(err, fault.Conflict) && !r.actor.Anonymous() {
		if l, ok := a.Links.Revivable(r.Context(), r.actor, draft); ok {
			data.Offer = new(a.row(l))
			r.rejected.err = errOwnAlias
		}
	}
	r.shownAt = homePath
	return a.showHome(r, data)
}

func (a *App) readNewLink(r *request) (link.Draft, error) {
	options, err := readOptions(r.PostForm, r.zone())
	if err != nil {
		return link.Draft{}, err
	}
	draft := link.Draft{
		Options:     options,
		Domain:      r.value("domain"),
		Alias:       r.value("alias"),
		Unguessable: r.value("unguessable") != "",
		Password:    r.value("password"),
		Reuse:       r.value("reuse") != "",
	}
	if r.value("team") != "" {
		team, err := a.team(r)
		if fault.Is(err, fault.Forbidden) {
			return link.Draft{}, fault.From(err).In("team") // which unfolds the choice of another
		} else if err != nil {
			return link.Draft{}, err
		}
		draft.Team = &team
	}
	if r.value("form_id") != "" {
		// The whole form is in the key, so going back and changing it makes another link.
		draft.IdempotencyKey = fmt.Sprintf("web:%x", sha256.Sum256([]byte(r.PostForm.Encode())))
	}
	return draft, nil
}

func (a *App) makeLink(r *request, draft link.Draft) (_ *madeLink, err error) {
	var result link.Result
	if alias := r.value("take_back"); alias != "" {
		draft.Alias = alias
		result.Link, err = a.Links.TakeBack(r.Context(), r.actor, draft)
	} else {
		result, err = a.Links.Create(r.Context(), r.actor, draft)
	}
	if err != nil {
		return nil, err
	}
	row := a.row(result.Link)
	code, err := a.drawQR(r, row, qr.Plain())
	return &madeLink{row, result.Reused, notApplied(result, draft.Options), code}, err
}

// notApplied names the options that a form asked for in vain, because reuse found a link.
func notApplied(result link.Result, asked link.Options) (names []string) {
	l := result.Link
	lacksTag := slices.ContainsFunc(asked.Tags, func(tag string) bool { return !slices.Contains(l.Tags, strings.TrimSpace(tag)) })
	differs := func(typed, stored string) bool {
		return !slices.Contains([]string{"", stored}, strings.TrimSpace(typed))
	}
	for name, lacks := range map[string]bool{"title": differs(asked.Title, l.Title), "tags": lacksTag, "external ID": differs(asked.ExternalID, l.ExternalID)} {
		if result.Reused && lacks {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
