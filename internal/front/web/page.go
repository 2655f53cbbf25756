package web

import (
	"bytes"
	"cmp"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
)

// pages holds, for each file in templates/pages, the layout with that page in it. Each has its
// own copy of the layout, so it is made when first shown: many nodes never show one.
type pages map[string]func() (*template.Template, error)

func parsePages(funcs template.FuncMap) (pages, error) {
	frame, err := template.New("layout.html").Funcs(funcs).ParseFS(files, "templates/*.html")
	if err != nil {
		return nil, err
	}
	names, _ := fs.Glob(files, "templates/pages/*.html") // only a malformed pattern fails
	parsed := pages{}
	for _, name := range names {
		parsed[strings.TrimSuffix(path.Base(name), ".html")] = sync.OnceValues(func() (*template.Template, error) {
			return template.Must(frame.Clone()).ParseFS(files, name)
		})
	}
	return parsed, nil
}

func (a *App) templateFuncs() template.FuncMap {
	return template.FuncMap{
		"root":    func() string { return a.base.Path },
		"baseURL": a.base.String,
		"to":      func(path string, pairs ...string) string { return a.base.Path + address(path, pairs...) },
		"asset": func(name string) (string, error) {
			path, err := a.assets.address(name)
			return a.base.Path + path, err
		},

		"number":     formatNumber,
		"plural":     plural,
		"capitalize": capitalize,
		"bare":       bareURL,
		"initial":    initial,
		"spans":      spans,
		"paragraphs": paragraphs,
		"readable":   readableURL,
		"join":       strings.Join,

		"minPassword": func() int { return auth.MinPasswordLength },
		"adminName":   func() string { return auth.AdminName },

		"kind":         func(kind string, f field) field { f.Kind = kind; return f },
		"hint":         func(hint string, f field) field { f.Hint = hint; return f },
		"placeholder":  func(text string, f field) field { f.Placeholder = text; return f },
		"autocomplete": func(token string, f field) field { f.Autocomplete = token; return f },
		"choices":      func(choices []choice, f field) field { f.Choices = choices; return f },
		"valued":       func(value string, f field) field { f.Value = value; return f },
		"required":     func(f field) field { f.Required = true; return f },
		"focused":      field.focused,
	}
}

// page is what every template gets. Data is the page's own.
type page struct {
	r        *request
	Data     any
	UserName string
	Switcher *switcher
	Notice   notice
	Reports  int // that wait for an admin
}

// render answers with a page, or writes nothing and returns an error.
func (r *request) render(name string, data any) error {
	p := &page{r: r, Data: data}
	if !r.guest {
		p.Notice = r.takeNotice()
	}
	if !r.actor.Anonymous() {
		// The page that reports an outage must not fail for want of a name.
		p.UserName, _ = r.app.Auth.UserName(r.Context(), r.actor.User)
		p.Switcher = r.app.switcher(r)
		p.Reports = r.app.Abuse.WaitingReports(r.Context(), r.actor)
	}
	body, err := r.app.execute(name, p)
	if err != nil {
		return err
	}
	// The page that says what a form has changed is never refused.
	if r.Method != http.MethodPost || r.status >= http.StatusBadRequest {
		if err := r.app.Bodies.Hold(r.Context(), r.actor, body.Len()); err != nil {
			return err
		}
	}
	r.startPage()
	_, _ = body.WriteTo(r.w)
	return nil
}

// execute runs a page's template. Templates only compute, so running more than a few
// at once would finish none sooner, and would keep every unfinished page in memory.
func (a *App) execute(name string, p *page) (*bytes.Buffer, error) {
	whole, err := a.pages[name]()
	if err != nil {
		return nil, err
	}
	a.rendering <- struct{}{}
	defer func() { <-a.rendering }()
	body := new(bytes.Buffer)
	return body, whole.Execute(body, p)
}

// startPage sends the status and the headers, unless they have gone already.
func (r *request) startPage() {
	if !r.started {
		r.started = true
		r.w.Header().Set("Content-Type", "text/html; charset=utf-8")
		r.w.WriteHeader(cmp.Or(r.status, http.StatusOK))
	}
}

func (p *page) Guest() bool    { return p.r.guest }
func (p *page) AllTeams() bool { return p.r.allTeams }
func (p *page) SignedIn() bool { return !p.r.actor.Anonymous() }
func (p *page) IsAdmin() bool  { return p.r.actor.MayOversee() == nil }

// CanWrite is about the page's team, or about any team if the page has none.
func (p *page) CanWrite() bool {
	if p.r.team != nil {
		return p.r.actor.MayWrite(p.r.team.id) == nil
	}
	return p.r.actor.MayChange() == nil
}

func (p *page) Theme() string   { return p.r.cookie(themeCookie) }
func (p *page) Zone() string    { return p.r.zone().String() }
func (p *page) Draft() *draft   { return p.r.draft }
func (p *page) Secret() *secret { return p.r.secret }

// Address returns where a reload should go in place of sending a form again, if anywhere.
func (p *page) Address() string {
	if p.r.draft != nil {
		return "" // only sending the form again brings the draft back
	}
	return p.r.shownAt
}

// Param returns a parameter of the request.
func (p *page) Param(name string) string { return p.r.value(name) }

// Date returns t's day in the viewer's zone.
func (p *page) Date(t time.Time) string { return t.In(p.r.zone()).Format(dateLayout) }

// Time returns t to the minute in the viewer's zone.
func (p *page) Time(t time.Time) string { return t.In(p.r.zone()).Format(timeLayout) }

// ZonedTime returns t to the minute in the viewer's zone, which it names.
func (p *page) ZonedTime(t time.Time) string { return zonedTime(t, p.r.zone()) }

// Form returns the named form as it was sent, if it was just rejected, and otherwise with its first values.
func (p *page) Form(name string, first ...url.Values) *form {
	f := p.r.rejected
	if f == nil || f.name != name {
		f = &form{name: name}
		if len(first) > 0 {
			f.values = first[0]
		}
	}
	f.page = p
	return f
}
