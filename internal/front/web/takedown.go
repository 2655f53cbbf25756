package web

import (
	"context"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/link"
)

func (a *App) takeDown(r *request) error {
	before, err := a.Links.Lookup(r.Context(), parseKey(r.value("link")))
	if err != nil {
		return err
	}
	if _, err := a.Abuse.TakeDown(r.Context(), r.actor, before.Key, r.value("reason")); err != nil {
		return err
	}
	if before.Block == link.TakenDown {
		return r.warn(r.next(reportsPath), "The link was already taken down.")
	}
	return r.redirect(r.next(reportsPath), "The link is taken down.")
}

func (a *App) reinstate(r *request) error {
	before, err := a.Links.Lookup(r.Context(), parseKey(r.value("link")))
	if err != nil {
		return err
	}
	next := r.next(blocksPath)
	if before.Block != link.TakenDown {
		return r.warn(next, "The link was not taken down, so nothing was changed.")
	}
	l, err := a.Abuse.Reinstate(r.Context(), r.actor, before.Key)
	if err != nil {
		return err
	}
	switch a.Links.Status(&l) {
	case link.Blocked:
		return r.warn(next, "The takedown is lifted, but the link's target is on a blocklist.")
	case link.Deleted:
		return r.warn(next, "The takedown is lifted, but the link is deleted.")
	case link.Expired, link.UsedUp:
		return r.warn(next, "The takedown is lifted, but the link has expired or is used up.")
	default:
		return r.redirect(next, "The link is reinstated.")
	}
}

func (a *App) changeUserLinks(r *request) error {
	user, err := a.Auth.User(r.Context(), r.actor, r.value("user"))
	if err != nil {
		return err
	}
	change, done := a.Abuse.ReinstateAll, "Reinstated "
	switch r.value("do") {
	case "reinstate":
	case "take-down":
		done = "Took down "
		change = func(ctx context.Context, actor auth.Actor, user auth.User) (int, error) {
			return a.Abuse.TakeDownAll(ctx, actor, user, r.value("reason"))
		}
	default:
		return fault.Field("do", "Choose whether to take down or reinstate the links.")
	}
	changed, err := change(r.Context(), r.actor, user)
	message := done + plural(changed, "link") + "."
	switch {
	case err != nil && changed > 0:
		return r.warn(userAddress(r, ""), message+" Press the button again for the rest, which failed: "+a.explain(r, err).Detail)
	case err != nil:
		return err
	case changed == 0:
		return r.warn(userAddress(r, ""), "No link needed changing.")
	}
	return r.redirect(userAddress(r, ""), message)
}
