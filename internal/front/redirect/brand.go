package redirect

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"slices"

	"github.com/maypok86/otter/v2"

	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/rgb"
)

// mainTag is the part of the layout that a brand replaces. Users' text is escaped, so it cannot hold this.
const mainTag = "<main>"

//go:embed brand.html
var brandLayout string

// The backgrounds of text in page.css.
var lightCard, darkCard = rgb.White, rgb.Color{R: 0x17, G: 0x18, B: 0x1e}

// brands puts a domain's brand on any page that has been rendered from the layout.
// So a page is still rendered once, however many domains there are, and a new one needs no code for this.
type brands struct {
	domains     *domain.Registry
	template    *template.Template
	plainPolicy string
	rendered    *otter.Cache[domain.Brand, branding]
}

// A branding is a brand, rendered.
type branding struct {
	html   []byte // in place of mainTag
	policy string // the Content-Security-Policy of a page that has it
}

func newBrands(domains *domain.Registry) *brands {
	return &brands{
		domains:     domains,
		template:    template.Must(template.New("brand").Parse(brandLayout)),
		plainPolicy: contentPolicy("style-src " + hashSource(style)),
		rendered:    otter.Must(&otter.Options[domain.Brand, branding]{MaximumSize: domain.Max}),
	}
}

// apply returns a page as the domain that serves host shows it, and its Content-Security-Policy.
func (b *brands) apply(page, host []byte) (html []byte, policy string) {
	brand := b.domains.Serving(host).Brand
	if brand == (domain.Brand{}) {
		return page, b.plainPolicy
	}
	before, after, found := bytes.Cut(page, unsafeBytes(mainTag))
	if !found {
		return page, b.plainPolicy
	}
	branded, ok := b.rendered.GetIfPresent(brand)
	if !ok {
		branded = b.render(brand)
		b.rendered.Set(brand, branded)
	}
	return slices.Concat(before, branded.html, after), branded.policy
}

func (b *brands) render(brand domain.Brand) branding {
	colors := brandStyle(brand.Color)
	content := struct {
		Name, Logo string
		Style      template.CSS
	}{brand.Name, b.domains.LogoAddress(brand), template.CSS(colors)} //nolint:gosec // made of parsed colours
	return branding{
		html:   execute(b.template, content),
		policy: contentPolicy("img-src 'self'; style-src " + hashSource(style) + " " + hashSource(colors)),
	}
}

// brandStyle uses the colour as it is for surfaces. Text gets a shade of it that can be read in each theme.
func brandStyle(color string) string {
	c, err := rgb.Parse("color", color)
	if err != nil {
		return "" // the brand has no colour
	}
	return fmt.Sprintf(":root{--fill:%[1]v;--on-fill:%[2]v;--accent:%[3]v}@media(prefers-color-scheme:dark){:root{--accent:%[4]v}}"+
		"main{border-top:.4rem solid %[1]v}.go{box-shadow:inset 0 0 0 1px var(--accent)}",
		c, rgb.TextOn(c), c.ReadableOn(lightCard), c.ReadableOn(darkCard))
}

// contentPolicy has no form-action: browsers apply it to the 303 that follows the form, and to the target's own redirects.
func contentPolicy(allowed string) string {
	return "default-src 'none'; " + allowed + "; base-uri 'none'; frame-ancestors 'none'"
}

// hashSource returns what allows an inline style in a policy.
func hashSource(css string) string {
	digest := sha256.Sum256([]byte(css))
	return "'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"
}
