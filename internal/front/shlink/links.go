package shlink

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/shlink"
	"github.com/shorthop/shorthop/internal/stats"
)

// errNoVisits keeps a limit of 0, which closes a link in Shlink, from being stored as no limit.
var errNoVisits = fault.Field("maxVisits", "Give maxVisits as 1 or more, or as null for no limit.")

// editBody is the options that Shlink has names for, as a create or an edit sends them.
type editBody struct {
	LongURL      *string          `json:"longUrl"`
	Tags         *[]string        `json:"tags"`
	ForwardQuery *bool            `json:"forwardQuery"`
	Title        nullable[string] `json:"title"`
	ValidSince   nullable[string] `json:"validSince"`
	ValidUntil   nullable[string] `json:"validUntil"`
	MaxVisits    nullable[*int64] `json:"maxVisits"`
}

// applyTo returns options with the values that were sent.
func (e *editBody) applyTo(options link.Options) (link.Options, error) {
	options.URL = *cmp.Or(e.LongURL, &options.URL)
	options.Tags = *cmp.Or(e.Tags, &options.Tags)
	options.ForwardQuery = *cmp.Or(e.ForwardQuery, &options.ForwardQuery)
	options.Title = link.CutTitle(e.Title.or(options.Title))
	limit := e.MaxVisits.or(orNull(options.MaxClicks))
	if limit != nil && *limit == 0 {
		return options, errNoVisits
	}
	options.MaxClicks = *cmp.Or(limit, new(int64))
	err := cmp.Or(setTime(&options.StartsAt, "validSince", e.ValidSince), setTime(&options.ExpiresAt, "validUntil", e.ValidUntil))
	return options, err
}

// setTime leaves a time alone if the client sent back what it was shown.
func setTime(stored *time.Time, field string, text nullable[string]) error {
	at, err := parseTime(field, text.value)
	if text.sent && !at.Equal(toSeconds(*stored)) {
		*stored = at
	}
	return err
}

// patchBetween changes only the options that differ. Clients send all that they know with every edit.
func patchBetween(current, wanted link.Options) (patch link.Patch) {
	for _, o := range link.AllOptions {
		if !reflect.DeepEqual(o.Of(&current), o.Of(&wanted)) {
			patch.Take(o, &wanted)
		}
	}
	return patch
}

func (h *Handler) getLink(ctx context.Context, c *call) (any, error) {
	l, err := h.find(ctx, c)
	if err != nil {
		return nil, err
	}
	shown, err := h.show(ctx, []link.Link{l})
	if err != nil {
		return nil, err
	}
	return shown[0], nil
}

func (h *Handler) editLink(ctx context.Context, c *call) (any, error) {
	var sent editBody
	if err := c.decode(&sent); err != nil {
		return nil, err
	}
	l, err := h.edit(ctx, c, sent.applyTo)
	if err != nil {
		return nil, err
	}
	return h.showWritten(ctx, l), nil
}

func (h *Handler) deleteLink(ctx context.Context, c *call) (any, error) {
	return nil, h.withKey(c, func(key ref.Link) error { return h.Links.Delete(ctx, c.actor, key) })
}

func (h *Handler) getRules(ctx context.Context, c *call) (any, error) {
	l, err := h.find(ctx, c)
	return shlink.RulesOf(&l.Options), err
}

func (h *Handler) setRules(ctx context.Context, c *call) (any, error) {
	var sent shlink.Rules
	if err := c.decode(&sent); err != nil {
		return nil, err
	}
	l, err := h.edit(ctx, c, func(options link.Options) (_ link.Options, err error) {
		options.Rules, err = shlink.ReplaceRules(options.Rules, sent.RedirectRules)
		return options, err
	})
	return shlink.RulesOf(&l.Options), err
}

func (h *Handler) find(ctx context.Context, c *call) (l link.Link, _ error) {
	err := h.withKey(c, func(key ref.Link) (err error) {
		l, err = h.Links.Get(ctx, c.actor, key)
		return err
	})
	return l, err
}

func (h *Handler) edit(ctx context.Context, c *call, change func(link.Options) (link.Options, error)) (l link.Link, _ error) {
	err := h.withKey(c, func(key ref.Link) (err error) {
		l, err = h.Links.EditWith(ctx, c.actor, key, func(current link.Options) (link.Patch, error) {
			wanted, err := change(current)
			return patchBetween(current, wanted), err
		})
		return err
	})
	return l, err
}

// withKey calls use for the link that a request names. The protocol answers 404 alike for a link that is absent, deleted or another team's.
func (h *Handler) withKey(c *call, use func(ref.Link) error) error {
	key, err := h.Domains.Key(h.hostOf(c.query.Get("domain")), c.name)
	if err != nil {
		return link.ErrNotFound
	}
	if err = use(key); isHidden(err) {
		return link.ErrNotFound
	}
	return err
}

func isHidden(err error) bool {
	return errors.Is(err, link.ErrNotFound) || errors.Is(err, link.ErrDeleted) || err != nil && fault.From(err).Code == "other_team"
}

func (h *Handler) show(ctx context.Context, links []link.Link) ([]shlink.ShortURL, error) {
	counts, err := h.Insight.Totals(ctx, links)
	shown := make([]shlink.ShortURL, len(counts))
	for i := range counts {
		shown[i] = h.describe(&links[i], counts[i])
	}
	return shown, err
}

// showWritten counts no visits while the click store is down, since an error would tell the client that its write had failed.
func (h *Handler) showWritten(ctx context.Context, l link.Link) shlink.ShortURL {
	if counts, ok := h.Insight.Counts(ctx, []link.Link{l}); ok {
		return h.describe(&l, counts[0])
	}
	return h.describe(&l, stats.Counts{})
}

func (h *Handler) describe(l *link.Link, counts stats.Counts) shlink.ShortURL {
	shown := shlink.ShortURL{
		ShortCode: l.Key.Code, ShortURL: h.Domains.ShortURL(l.Key), LongURL: l.URL, DateCreated: toSeconds(l.CreatedAt),
		VisitsSummary: summaryOf(counts), Tags: append([]string{}, l.Tags...), Title: orNull(l.Title),
		Meta:         shlink.Meta{ValidSince: orNull(toSeconds(l.StartsAt)), ValidUntil: orNull(toSeconds(l.ExpiresAt)), MaxVisits: orNull(l.MaxClicks)},
		Crawlable:    true, // robots.txt bars no link
		ForwardQuery: l.ForwardQuery, HasRedirectRules: len(l.Rules) > 0,
	}
	if l.Key.Domain != ref.DefaultDomain {
		shown.Domain = new(h.Domains.Host(l.Key.Domain))
	}
	return shown
}

func summaryOf(counts stats.Counts) shlink.VisitsSummary {
	return shlink.VisitsSummary{Total: counts.Visits(), NonBots: counts.Clicks, Bots: counts.Bots}
}
