package web

import (
	"net/url"

	"github.com/shorthop/shorthop/internal/share"
)

const (
	sharesPath       = "/-/shares"
	defaultShareLife = "90" // among lives
)

type sharesData struct {
	Rows []shareRow
	New  *newShare // if the address names a link or a tag
}

// newShare is the form that shares a link or a tag.
type newShare struct {
	Link   *linkRow
	Tag    string
	Action string
	Values url.Values
	Lives  []choice
}

type shareRow struct {
	share.Share
	Name  string
	Path  string // of the same figures in the app, if they are there
	Maker string
}

func (a *App) sharesPage(r *request) error {
	team, err := a.team(r)
	if err != nil {
		return err
	}
	shares, err := a.Shares.List(r.Context(), r.actor, &team)
	if err != nil {
		return err
	}
	var data sharesData
	for _, s := range shares {
		row, err := a.shareRow(r, s)
		if err != nil {
			return err
		}
		data.Rows = append(data.Rows, row)
	}
	if r.secret == nil {
		if data.New, err = a.newShare(r); err != nil {
			return err
		}
	}
	return r.render("shares", data)
}

func (a *App) shareRow(r *request, s share.Share) (row shareRow, err error) {
	row = shareRow{Share: s, Name: "Tag " + s.Tag, Path: address(statsPath, "tag", s.Tag, "team", r.value("team"))}
	if s.Link != nil {
		row.Name = readableURL(a.Domains.ShortURL(*s.Link))
		row.Path = a.linkAddress(linkPath, *s.Link)
	}
	if s.Status == share.LinkGone {
		row.Path = ""
	}
	row.Maker, err = a.Auth.UserName(r.Context(), s.CreatedBy)
	return row, err
}

// newShare returns nil if the address names nothing to share.
func (a *App) newShare(r *request) (*newShare, error) {
	form := &newShare{Tag: r.value("tag"), Action: shareFormAt(r), Values: url.Values{"expires_at": {defaultShareLife}}, Lives: lives}
	if r.value("code") != "" {
		l, err := a.namedLink(r)
		form.Link = new(a.row(l))
		return form, err
	}
	if form.Tag == "" {
		return nil, nil
	}
	return form, nil
}

func shareFormAt(r *request) string {
	return address(sharesPath, "code", r.value("code"), "domain", r.value("domain"), "tag", r.value("tag"), "team", r.value("team"))
}

func shareListAt(r *request) string { return address(sharesPath, "team", r.value("team")) }

func (a *App) createShare(r *request) error {
	made, err := a.makeShare(r)
	if err != nil {
		r.reject("share", shareFormAt(r), err)
		return a.sharesPage(r)
	}
	r.reveal(shareListAt(r), secret{
		"The address of the shared page", "Anyone who has it can open the page. Copy it now: only its hash is kept, so it cannot be shown again.", made.URL,
	})
	return a.sharesPage(r)
}

func (a *App) makeShare(r *request) (share.Issued, error) {
	expiresAt, err := r.expiry()
	if err != nil {
		return share.Issued{}, err
	}
	draft := share.Draft{Code: r.value("code"), Domain: r.value("domain"), Tag: r.value("tag"), ExpiresAt: expiresAt}
	if r.value("team") != "" {
		team, err := a.team(r)
		if err != nil {
			return share.Issued{}, err
		}
		draft.Team = &team
	}
	return a.Shares.Create(r.Context(), r.actor, draft)
}

func (a *App) revokeShare(r *request) error {
	return r.removed(shareListAt(r), "The shared page is revoked.", a.Shares.Revoke(r.Context(), r.actor, r.value("id")))
}
