package web

import (
	"errors"
	"net/http"

	"github.com/shorthop/shorthop/internal/audit"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
)

func (a *App) serve(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, httpRequest *http.Request) {
		r := &request{Request: httpRequest, w: w, app: a}
		defer r.closeForm()
		err := a.admit(r, route.audience)
		if err == nil {
			r.Request = r.WithContext(audit.By(r.Context(), r.actor.User))
			err = route.handle(r)
		}
		if err != nil {
			a.fail(r, err)
		}
	}
}

func (a *App) admit(r *request, audience audience) error {
	switch audience {
	case static:
		return nil
	case guests:
		r.admitGuest()
		return r.readForm()
	}
	if a.origins.Check(r.Request) != nil {
		return errCrossSite
	}
	if err := r.identify(); err != nil {
		return err
	}
	if err := audience.allows(r.actor); err != nil {
		return err
	}
	return r.readForm()
}

// fail answers with an error that no form has a place for.
func (a *App) fail(r *request, err error) {
	if errors.Is(err, auth.ErrNoCredentials) {
		if err = a.askToSignIn(r); err == nil {
			return
		}
	}
	problem := a.explain(r, err)
	r.refuse(problem)
	data := struct{ Heading, Detail string }{heading(problem.Kind), problem.Detail}
	if err := r.render("error", data); err != nil {
		http.Error(r.w, a.explain(r, err).Detail, http.StatusInternalServerError)
	}
}

// explain returns what can be shown of err, and logs what cannot.
func (a *App) explain(r *request, err error) *fault.Error {
	return fault.Explain(r.Context(), a.log.With("route", r.Pattern), err)
}

func heading(kind fault.Kind) string {
	switch kind {
	case fault.NotFound:
		return "Not found"
	case fault.Gone:
		return "No longer here"
	case fault.Forbidden:
		return "Not allowed"
	case fault.RateLimited, fault.Unavailable:
		return "One moment"
	}
	return "That did not work"
}
