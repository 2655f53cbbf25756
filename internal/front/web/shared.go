package web

import (
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/share"
)

// admitGuest prepares a request for a shared page. It looks up no session, so a member sees what a guest would.
func (r *request) admitGuest() {
	r.guest, r.actor.Addr = true, r.peer()
	r.w.Header().Set("Referrer-Policy", "no-referrer") // the address is the credential
	r.w.Header().Set("X-Robots-Tag", "noindex, nofollow, noarchive")
}

// openShare takes the subject from the token alone. No parameter can name another.
func (a *App) openShare(r *request) (share.View, subject, error) {
	token := r.PathValue("token")
	view, err := a.Shares.Open(r.Context(), token, r.actor.Addr)
	name := []string{"tag", view.Tag}
	if view.Link != nil {
		name = []string{"link", view.Link.Key.Code}
	}
	return view, subject{
		name: name,
		at:   r.statsAddress(share.Path+token, share.Path+token+"/csv"),
		read: func(q insight.Question) (insight.Report, error) { return view.Report(r.Context(), q) },
	}, err
}

func (a *App) sharedSubject(r *request) (subject, error) {
	_, of, err := a.openShare(r)
	return of, err
}

type sharedData struct {
	Name      string // the short URL, or the tag
	Title     string
	IsTag     bool
	Dashboard dashboard
}

func (a *App) sharedPage(r *request) error {
	view, of, err := a.openShare(r)
	if err != nil {
		return err
	}
	data := sharedData{Name: view.Tag, IsTag: view.Link == nil}
	if view.Link != nil {
		data.Name, data.Title = readableURL(a.Domains.ShortURL(view.Link.Key)), view.Link.Title
	}
	if data.Dashboard, err = a.dashboard(r, of); err != nil {
		return err
	}
	return r.render("shared", data)
}
