package link

import (
	"cmp"
	"strings"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/weburl"
)

const maxCardTextBytes = 1024

// Card is what a chat or a social network shows for a link, in place of what it would find at the target.
type Card struct {
	Title       string `json:"title,omitempty" cbor:"1,keyasint,omitempty"`
	Description string `json:"description,omitempty" cbor:"2,keyasint,omitempty"`
	ImageURL    string `json:"image_url,omitempty" cbor:"3,keyasint,omitempty" option:"target"`
}

// Parts returns the texts of c.
func (c *Card) Parts() []Part {
	return []Part{{"title", &c.Title}, {"description", &c.Description}, {"image_url", &c.ImageURL}}
}

// normalize returns a copy of c, or nil if it is empty.
func (c *Card) normalize() (*Card, error) {
	if c == nil {
		return nil, nil
	}
	card := *c
	var err error
	if card.Title, err = normalizeText("title", c.Title, MaxTitleBytes); err != nil {
		return nil, errInPart("card", err)
	}
	if card.Description, err = normalizeText("description", c.Description, maxCardTextBytes); err != nil {
		return nil, errInPart("card", err)
	}
	card.ImageURL = strings.TrimSpace(c.ImageURL)
	return unlessEmpty(card), nil
}

// checkImage takes a card whose image is screened. A server can allow schemes in targets that no preview could load.
func (c *Card) checkImage() error {
	if c == nil || c.ImageURL == "" || strings.HasPrefix(c.ImageURL, "https:") || strings.HasPrefix(c.ImageURL, "http:") {
		return nil
	}
	return fault.Field("card", "The image needs an http or https address.").At("image_url")
}

// PublicCard returns the card without any part that would give away a protected target.
func (l *Link) PublicCard() Card {
	card := *l.Card
	if !l.Protected() {
		return card
	}
	for _, target := range l.routeTargets() {
		address := bareAddress(target)
		for _, part := range card.Parts() {
			if containsFold(*part.Text, address) || containsFold(*part.Text, weburl.Unescape(address)) {
				*part.Text = ""
			}
		}
	}
	return card
}

// bareAddress returns what the ways of writing a target have in common: its host and path, as far as a template's first mark.
func bareAddress(target string) string {
	base, query, fragment := splitURL(target)
	base, _, _ = strings.Cut(base, PathMark)
	_, address, _ := strings.Cut(base, ":")
	address = strings.TrimPrefix(strings.Trim(address, "/"), "www.")
	return cmp.Or(address, query+fragment, target) // a magnet: address has only a query
}

func containsFold(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}
