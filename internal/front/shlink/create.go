package shlink

import (
	"cmp"
	"context"
	"strings"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/shlink"
	"github.com/shorthop/shorthop/internal/stats"
)

// usualCodeLength is that of a generated code. A client that wants more gets an unguessable one, the only longer kind.
const usualCodeLength = 7

var errPrefixAlone = fault.Field("pathPrefix", "A generated code cannot have a prefix here. Give a customSlug too.")

// createBody is the body of a create.
type createBody struct {
	editBody
	CustomSlug      string `json:"customSlug"`
	PathPrefix      string `json:"pathPrefix"`
	Domain          string `json:"domain"`
	FindIfExists    bool   `json:"findIfExists"`
	ShortCodeLength int    `json:"shortCodeLength"`
}

func (h *Handler) createLink(ctx context.Context, c *call) (any, error) {
	var sent createBody
	if err := c.decode(&sent); err != nil {
		return nil, err
	}
	return h.create(ctx, c, &sent)
}

// shorten is a create for clients that can only open an address.
func (h *Handler) shorten(ctx context.Context, c *call) (any, error) {
	return h.create(ctx, c, &createBody{editBody: editBody{LongURL: new(c.query.Get("longUrl"))}})
}

func (h *Handler) create(ctx context.Context, c *call, sent *createBody) (any, error) {
	options, err := sent.applyTo(link.Options{ForwardQuery: true})
	if err != nil {
		return nil, err
	}
	slug := strings.TrimSpace(sent.CustomSlug)
	if sent.PathPrefix != "" && slug == "" {
		return nil, errPrefixAlone
	}
	c.slug = strings.Trim(strings.ReplaceAll(sent.PathPrefix+slug, " ", "-"), "/")
	draft := link.Draft{Options: options, Domain: h.hostOf(sent.Domain), Alias: c.slug, Unguessable: c.slug == "" && sent.ShortCodeLength > usualCodeLength}
	if sent.FindIfExists {
		if found, err := h.findLike(ctx, c, &draft); err != nil {
			return nil, err
		} else if len(found) > 0 {
			return c.inFormat(h.showWritten(ctx, found[0])), nil
		}
	}
	result, err := h.Links.Create(ctx, c.actor, draft)
	if err != nil {
		return nil, err
	}
	return c.inFormat(h.describe(&result.Link, stats.Counts{})), nil
}

// findLike returns the team's newest working link that has all that the draft names, if there is one.
// [link.Draft.Reuse] would not do: it passes over a link that forwards queries, as Shlink's do by default.
func (h *Handler) findLike(ctx context.Context, c *call, d *link.Draft) ([]link.Link, error) {
	target, err := h.Links.Screen(d.URL)
	if err != nil {
		return nil, err
	}
	fits := func(l *link.Link) bool {
		status := h.Links.Status(l)
		return (status == link.Active || status == link.Scheduled && !d.StartsAt.IsZero()) && l.PasswordHash == "" &&
			(d.Alias == "" || l.Key.Code == d.Alias) && (!d.Unguessable || l.Origin == link.Unguessable) && l.MaxClicks == d.MaxClicks &&
			(d.StartsAt.IsZero() || toSeconds(l.StartsAt).Equal(toSeconds(d.StartsAt))) &&
			(d.ExpiresAt.IsZero() || toSeconds(l.ExpiresAt).Equal(toSeconds(d.ExpiresAt)))
	}
	query := link.Query{URL: target, Domain: cmp.Or(d.Domain, h.Domains.Default().Host), Tags: d.Tags, Where: fits, Limit: 1}
	page, err := h.Links.List(ctx, c.actor, query)
	return page.Links, err
}

// inFormat returns only the short URL to a client that asks for text.
func (c *call) inFormat(l shlink.ShortURL) any {
	format := c.query.Get("format")
	if strings.EqualFold(format, "txt") || format == "" && strings.HasPrefix(c.header.Get("Accept"), "text/plain") {
		return plainText(l.ShortURL)
	}
	return l
}
