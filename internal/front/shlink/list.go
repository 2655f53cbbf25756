package shlink

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/shlink"
)

const (
	defaultLinksAPage = 10
	linksAtOnce       = 100 // held whole while a page is filled; one can be 200 KB
	lookupsAtOnce     = 4
	shownLinkBytes    = 12 << 10 // with the longest target, title and tags
)

var errKeyName = fault.Field("apiKeyName", "Shorthop does not record which key made a link. Leave apiKeyName out.")

var linkOrders = map[string]insight.SortField{
	"dateCreated": insight.ByCreation, "shortCode": insight.ByCode, "longUrl": insight.ByTarget, "title": insight.ByTitle,
	"visits": insight.ByVisits, "nonBotVisits": insight.ByClicks,
}

func (h *Handler) listLinks(ctx context.Context, c *call) (any, error) {
	query, queryErr := h.linkQuery(c)
	field, descending, orderErr := orderBy(c, "dateCreated-DESC", linkOrders)
	window, windowErr := c.window(defaultLinksAPage, link.MaxPageSize)
	if err := cmp.Or(queryErr, orderErr, windowErr); err != nil {
		return nil, err
	}
	page, err := h.Insight.Numbered(ctx, c.actor, query, insight.Sort{By: field, Descending: descending}, window)
	if err != nil {
		return nil, err
	}
	if err := h.makeRoom(ctx, c, len(page.Keys), shownLinkBytes); err != nil {
		return nil, err
	}
	ctx = guard.Background(ctx) // its many reads must not hold up visits
	var items []shlink.ShortURL
	for keys := range slices.Chunk(page.Keys, linksAtOnce) {
		shown, err := h.showListed(ctx, c, keys)
		if err != nil {
			return nil, err
		}
		items = append(items, shown...)
	}
	return object{"shortUrls": pageOf(items, window, page.Total, page.Partial)}, nil
}

// showListed leaves out the links that were deleted or moved away since they were listed.
func (h *Handler) showListed(ctx context.Context, c *call, keys []ref.Link) ([]shlink.ShortURL, error) {
	links, err := job.Map(ctx, lookupsAtOnce, keys, func(ctx context.Context, key ref.Link) (link.Link, error) {
		l, err := h.Links.Get(ctx, c.actor, key)
		if isHidden(err) {
			return link.Link{}, nil
		}
		return l, err
	})
	if err != nil {
		return nil, err
	}
	return h.show(ctx, slices.DeleteFunc(links, func(l link.Link) bool { return l.Version == 0 }))
}

func (h *Handler) linkQuery(c *call) (link.Query, error) {
	if c.query.Get("apiKeyName") != "" {
		return link.Query{}, errKeyName
	}
	from, to, periodErr := c.period()
	wanted, wantedErr := c.tagFilter("tags", "tagsMode")
	unwanted, unwantedErr := c.tagFilter("excludeTags", "excludeTagsMode")
	noUsedUp, noExpired, now := c.flag("excludeMaxVisitsReached"), c.flag("excludePastValidUntil"), h.Links.Now()
	q := link.Query{Search: c.query.Get("searchTerm"), Domain: h.hostOf(c.query.Get("domain"))}
	q.Where = func(l *link.Link) bool {
		expired := !l.ExpiresAt.IsZero() && !now.Before(l.ExpiresAt)
		return (len(wanted.tags) == 0 || wanted.matches(l)) && (len(unwanted.tags) == 0 || !unwanted.matches(l)) &&
			(!noUsedUp || !l.UsedUp) && (!noExpired || !expired)
	}
	if wanted.all || len(wanted.tags) == 1 {
		q.Tags = wanted.tags // so that the store can use its index
	}
	if from.Unix() > 0 {
		q.CreatedFrom = from.Format(time.RFC3339)
	}
	if !to.IsZero() {
		q.CreatedTo = to.Format(time.RFC3339)
	}
	return q, cmp.Or(periodErr, wantedErr, unwantedErr)
}

// tagFilter picks the links that have all of some tags, or any of them.
type tagFilter struct {
	tags []string
	all  bool
}

func (c *call) tagFilter(name, modeName string) (tagFilter, error) {
	mode := cmp.Or(c.query.Get(modeName), "any")
	if mode != "any" && mode != "all" {
		return tagFilter{}, fault.Field(modeName, "Give %s as any or all.", modeName)
	}
	tags, err := link.NormalizeTagFilter(c.list(name))
	if err != nil {
		return tagFilter{}, fault.From(err).In(name)
	}
	return tagFilter{tags, mode == "all"}, nil
}

func (f tagFilter) matches(l *link.Link) bool {
	if f.all {
		return !slices.ContainsFunc(f.tags, func(tag string) bool { return !slices.Contains(l.Tags, tag) })
	}
	return slices.ContainsFunc(f.tags, func(tag string) bool { return slices.Contains(l.Tags, tag) })
}
