package web

import (
	"cmp"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/front/reqbody"
)

// request is one request on its way to becoming a page.
type request struct {
	*http.Request
	w        http.ResponseWriter
	app      *App
	actor    auth.Actor
	team     *pageTeam     // nil if the page is about none
	allTeams bool          // the page lists the links of every team
	guest    bool          // on a shared page
	body     *reqbody.Body // of the form, once it is read

	status   int     // of the page to come; 0 for 200
	rejected *form   // the form that was sent, if it is to be shown again
	secret   *secret // shown once, on this page
	notice   notice  // for the top of this page
	draft    *draft  // for the sign-in form to carry
	shownAt  string  // where a GET finds the page that answers this POST
	started  bool    // the status has been sent
	location *time.Location
}

// secret is a key or a one-time link that was just made.
type secret struct{ Title, Advice, Text string }

// identify sets the actor, who is anonymous without a live session.
func (r *request) identify() error {
	r.actor = auth.Actor{Addr: r.peer()}
	session := r.cookie(r.app.sessionCookie())
	if session == "" {
		return nil
	}
	actor, err := r.app.Auth.Session(r.Context(), session, r.actor.Addr)
	switch {
	case err == nil:
		r.actor = actor
	case !fault.Is(err, fault.Unauthenticated):
		return err
	}
	return nil
}

func (r *request) peer() netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	return peer.Addr()
}

// pagePath returns the path of the page that answers r.
func (r *request) pagePath() string {
	path, _, _ := strings.Cut(cmp.Or(r.shownAt, r.URL.Path), "?")
	if path == "/" || path == "/-/" {
		return homePath
	}
	return path
}

// value returns a field of the form or a parameter of the query.
func (r *request) value(name string) string { return r.Form.Get(name) }

// values returns those values of a repeated field or parameter that are not blank.
func (r *request) values(name string) []string {
	return slices.DeleteFunc(slices.Clone(r.Form[name]), func(value string) bool { return strings.TrimSpace(value) == "" })
}

// params returns the [request.values] of each of the names that has any.
func (r *request) params(names ...string) url.Values {
	params := url.Values{}
	for _, name := range names {
		if values := r.values(name); len(values) > 0 {
			params[name] = values
		}
	}
	return params
}

// redirect sends the browser on to a page, which shows message as a success if there is one.
func (r *request) redirect(path, message string) error {
	if message != "" {
		r.leaveNotice(notice{success, message})
	}
	r.w.Header().Set("Location", r.app.base.Path+path)
	r.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// reject prepares to show the named form again, on the page at path, with what was typed and why it failed.
func (r *request) reject(name, path string, err error) {
	problem := r.app.explain(r, err)
	r.refuse(problem)
	r.rejected, r.shownAt = &form{name: name, values: r.Form, err: problem}, path
}

// reveal prepares to show a secret on the page at path. A redirect would have to store it.
func (r *request) reveal(path string, s secret) { r.secret, r.shownAt = &s, path }

func (r *request) refuse(problem *fault.Error) {
	r.status = problem.Kind.Status()
	if problem.Kind == fault.Unauthenticated {
		r.status = http.StatusForbidden // a 401 must come with a challenge for HTTP authentication
	}
	if problem.RetryAfter > 0 {
		r.w.Header().Set("Retry-After", strconv.Itoa(fault.RetrySeconds(problem.RetryAfter)))
	}
}

// zone returns the viewer's time zone. A form names the one in which it showed its times.
func (r *request) zone() *time.Location {
	if r.location != nil {
		return r.location
	}
	name := cmp.Or(r.PostForm.Get("zone"), r.cookie(zoneCookie))
	r.location = time.UTC
	if location, err := time.LoadLocation(name); err == nil && location != time.Local {
		r.location = location
	}
	return r.location
}

// next returns the page that the request asks to go on to, if it is one of ours.
func (r *request) next(otherwise string) string {
	next := r.value("next")
	path, _, _ := strings.Cut(next, "?")
	// Without dots, escapes or backslashes, a path cannot climb out to a short link.
	ours := strings.HasPrefix(path, "/-/") && strings.Trim(path, "abcdefghijklmnopqrstuvwxyz-/") == ""
	if !ours || strings.ContainsFunc(next, unicode.IsControl) {
		return otherwise
	}
	return next
}
