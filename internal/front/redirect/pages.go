package redirect

import (
	"bytes"
	"crypto/rand"
	_ "embed"
	"html/template"
	"net/http"
	"net/url"
	"slices"

	"github.com/valyala/fasthttp"

	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/front/server"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/resolve"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
)

// tokenMark stands where a form gets its token each time that it is sent. A card's text comes before it, and could hold it too.
const tokenMark = "FORM-TOKEN"

// page is what the one template shows.
type page struct {
	Status      int // shown above the title, if set
	Title, Text string

	Button   string // the page has a form if this is set
	Password bool
	Problem  string // with the password that was sent

	ShortURL, ReportURL string // set on a preview
	Targets             []string

	Card     *link.Card
	OfferURL string // of the form that makes an unknown code
}

var notices = []page{
	{Status: http.StatusBadRequest, Title: "The form did not arrive whole", Text: "Go back and send it again."},
	{Status: http.StatusNotFound, Title: "There is no such link", Text: "Check the address for a typing mistake. Capital letters can matter."},
	{Status: http.StatusMethodNotAllowed, Title: "This is a short link", Text: "Open it with GET. The API is under /api."},
	{Status: http.StatusGone, Title: "This link has ended", Text: "It has expired, been used up or been removed. Ask whoever shared it for a new one."},
	{Status: http.StatusRequestEntityTooLarge, Title: "That is too long", Text: "A password has at most 1,024 bytes. Go back and try again."},
	{Status: http.StatusTooManyRequests, Title: "Too many tries", Text: "Your network has asked for many links that do not exist. Wait a minute, then try again."},
	{Status: http.StatusServiceUnavailable, Title: "This link cannot be opened just now", Text: "The fault is ours, not the link's. Try again in a moment."},
}

var passwordProblems = map[int]string{
	http.StatusOK:              "",
	http.StatusForbidden:       "That is not the password. Try again.",
	http.StatusTooManyRequests: "Too many wrong passwords. Wait a minute, then try again.",
}

// pages load nothing but a logo, which every node serves, so they need no node with the web app.
// All but the preview are rendered once, since a refusal has to be cheap.
type pages struct {
	template     *template.Template
	brands       *brands
	notices      map[int][]byte
	passwords    map[int][]byte
	confirmation []byte
	abuse        []byte
	spending     []byte // the confirmation of a link with a click limit
}

func newPages(domains *domain.Registry) *pages {
	inline := template.FuncMap{
		"style":     func() template.CSS { return template.CSS(style) }, //nolint:gosec // our own file
		"tokenMark": func() string { return tokenMark },
	}
	p := &pages{
		template:  template.Must(template.New("page").Funcs(inline).Parse(layout)),
		brands:    newBrands(domains),
		notices:   map[int][]byte{},
		passwords: map[int][]byte{},
	}
	for _, notice := range notices {
		p.notices[notice.Status] = p.render(notice)
	}
	for status, problem := range passwordProblems {
		p.passwords[status] = p.render(page{
			Title: "This link needs a password", Text: "Whoever shared the link can give it to you.",
			Button: "Open the link", Password: true, Problem: problem,
		})
	}
	p.abuse = p.render(page{
		Status: http.StatusGone, Title: "This link was stopped for abuse",
		Text: "Where it leads may be harmful. If a message sent you here, take care with anything else that it asks of you.",
	})
	p.confirmation = p.render(page{Title: "Open this link?", Text: "Press the button to go on.", Button: "Open the link"})
	p.spending = p.render(page{
		Title: "Open this link?", Text: "It works only a limited number of times, and opening it uses one of them.",
		Button: "Open the link",
	})
	return p
}

func (p *pages) render(content page) []byte { return execute(p.template, content) }

func execute(t *template.Template, content any) []byte {
	var html bytes.Buffer
	if err := t.Execute(&html, content); err != nil {
		panic(err) // only a mistake in the template can do this
	}
	return html.Bytes()
}

func (p *pages) notice(ctx *fasthttp.RequestCtx, status int) { p.send(ctx, status, p.notices[status]) }

func (p *pages) stopped(ctx *fasthttp.RequestCtx) { p.send(ctx, http.StatusGone, p.abuse) }

func (p *pages) password(ctx *fasthttp.RequestCtx, status int) {
	p.sendForm(ctx, status, p.passwords[status])
}

func (p *pages) confirm(ctx *fasthttp.RequestCtx, limited bool) {
	html := p.confirmation
	if limited {
		html = p.spending
	}
	p.sendForm(ctx, http.StatusOK, html)
}

func (p *pages) sendForm(ctx *fasthttp.RequestCtx, status int, html []byte) {
	at := bytes.LastIndex(html, unsafeBytes(tokenMark))
	p.send(ctx, status, slices.Concat(html[:at], unsafeBytes(rand.Text()), html[at+len(tokenMark):]))
}

func (p *pages) preview(ctx *fasthttp.RequestCtx, e *resolve.Entry, domains *domain.Registry) {
	shortURL := domains.ShortURL(e.Key)
	content := page{
		Title: "Where this link goes", Text: "It leads to this address:", Targets: []string{e.Target},
		ShortURL: shortURL, ReportURL: domains.Base().String() + "/-/report?link=" + url.QueryEscape(shortURL),
	}
	switch l := e.Full; {
	case l == nil:
	case l.Protected():
		content.Text, content.Targets = "It has a password or a limit on clicks, so its address is not shown.", nil
	case len(l.Rules) > 0:
		content.Text = "It leads to one of these addresses, depending on the visitor:"
		content.Targets = slices.Compact(slices.Sorted(slices.Values(l.Destinations())))
	default:
		content.Targets = l.Destinations()
	}
	p.send(ctx, http.StatusOK, p.render(content))
}

// send answers with a page, in the brand of the domain that was asked.
func (p *pages) send(ctx *fasthttp.RequestCtx, status int, html []byte) {
	html, policy := p.brands.apply(html, ctx.Request.Header.Host())
	ctx.SetStatusCode(status)
	ctx.SetContentType("text/html; charset=utf-8")
	setHeader(ctx, fasthttp.HeaderCacheControl, server.NoStore)
	setHeader(ctx, fasthttp.HeaderContentSecurityPolicy, policy)
	setHeader(ctx, fasthttp.HeaderReferrerPolicy, "no-referrer")
	setHeader(ctx, fasthttp.HeaderXContentTypeOptions, "nosniff")
	ctx.Response.SetBodyRaw(html)
}
