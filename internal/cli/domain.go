package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/shorthop/shorthop/client"
)

type domainCommand struct {
	List   domainList   `cmd:"" default:"1" help:"List domains."`
	Show   domainShow   `cmd:"" help:"Show all that is set on a domain."`
	Add    domainAdd    `cmd:"" aliases:"create" help:"Add a domain, or bring back a retired one."`
	Edit   domainEdit   `cmd:"" help:"Change a domain's teams, targets, brand or app files."`
	Retire domainRetire `cmd:"" help:"Stop new links on a domain. Its old ones keep working."`
	Remove domainRemove `cmd:"" aliases:"delete" help:"Remove a domain that never had a link."`
}

type domainList struct{}

func (domainList) Run(ctx context.Context, std *stdio, api *client.Client) error {
	domains, err := api.Domains(ctx)
	if err != nil {
		return err
	}
	return printList(std, domains, "No domains.", []string{"HOST", "NOTES", "ROOT", "NOT FOUND", "TEAMS"}, func(d client.Domain) []string {
		return []string{d.Host, domainNotes(d), d.RootURL, d.NotFoundURL, domainTeams(d)}
	})
}

func domainNotes(d client.Domain) string {
	return when(d.Default, "default") + when(d.Retired, "retired")
}

func domainTeams(d client.Domain) string {
	if d.Teams == nil {
		return "all"
	}
	return strings.Join(*d.Teams, ", ")
}

type domainHost struct {
	Host string `arg:"" help:"A host such as go.example.com."`
}

type domainShow struct{ domainHost }

func (c *domainShow) Run(ctx context.Context, std *stdio, api *client.Client) error {
	d, err := api.Domain(ctx, c.Host)
	if err != nil {
		return err
	}
	if std.json {
		return std.printJSON(d)
	}
	rows := [][]string{
		{"Host", d.Host},
		{"Notes", domainNotes(d)},
		{"Teams", domainTeams(d)},
		{"Root URL", d.RootURL},
		{"Not-found URL", d.NotFoundURL},
		{"Expired URL", d.ExpiredURL},
		{"Brand name", d.Brand.Name},
		{"Brand colour", d.Brand.Color},
		{"Brand logo", d.Brand.Logo},
		{"iOS apps", clip(string(d.AppleAppSiteAssociation), 80)},
		{"Android apps", clip(string(d.AssetLinks), 80)},
	}
	return std.fields(rows)
}

// brandFlags are the same for a new domain and for an edit.
type brandFlags struct {
	BrandName  *string `placeholder:"TEXT" help:"The name on the pages that its visitors see."`
	BrandColor *string `placeholder:"HEX" help:"The colour of those pages, such as 0b5fff."`
	BrandLogo  string  `placeholder:"FILE" help:"A PNG or JPEG for those pages and for QR codes."`

	AppleAppSiteAssociation string `placeholder:"FILE" help:"The JSON that lets an iOS app open its links."`
	Assetlinks              string `placeholder:"FILE" help:"The JSON that lets an Android app open its links."`
}

// read returns the content of the files that the flags name, each nil if it was not given.
func (f *brandFlags) read() (logo *string, apple, google *client.JSON, err error) {
	logo, logoErr := readLogo(f.BrandLogo)
	apple, appleErr := readAppFile(f.AppleAppSiteAssociation)
	google, googleErr := readAppFile(f.Assetlinks)
	return logo, apple, google, errors.Join(logoErr, appleErr, googleErr)
}

type domainAdd struct {
	domainHost

	RootURL     string   `placeholder:"URL" help:"Where its bare root leads."`
	NotFoundURL string   `placeholder:"URL" help:"Where its unknown codes lead."`
	ExpiredURL  string   `placeholder:"URL" help:"Where its expired and used-up links lead, unless they say."`
	Teams       []string `name:"team" placeholder:"TEAM" help:"Keep it for this team. Repeat it, or separate teams with commas."`
	brandFlags
}

func (c *domainAdd) Run(ctx context.Context, std *stdio, api *client.Client) error {
	logo, apple, google, err := c.read()
	if err != nil {
		return err
	}
	domain, err := api.CreateDomain(ctx, client.NewDomain{
		Host: c.Host, RootURL: c.RootURL, NotFoundURL: c.NotFoundURL, ExpiredURL: c.ExpiredURL, Teams: given(c.Teams),
		Brand:                   client.NewBrand{Name: orZero(c.BrandName), Color: orZero(c.BrandColor), Logo: orZero(logo)},
		AppleAppSiteAssociation: orZero(apple), AssetLinks: orZero(google),
	})
	if err != nil {
		return err
	}
	return std.result(domain, "Added %s. Point its DNS at this server.", domain.Host)
}

type domainEdit struct {
	domainHost

	RootURL     *string  `placeholder:"URL" help:"Where its bare root leads."`
	NotFoundURL *string  `placeholder:"URL" help:"Where its unknown codes lead."`
	ExpiredURL  *string  `placeholder:"URL" help:"Where its expired and used-up links lead, unless they say."`
	Teams       []string `name:"team" placeholder:"TEAM" help:"Replaces the teams that it is kept for. Repeat it, or separate teams with commas."`
	brandFlags

	Clear []string `placeholder:"FIELD" enum:"root-url,not-found-url,expired-url,teams,brand-name,brand-color,brand-logo,apple-app-site-association,assetlinks" help:"Fields to empty: root-url, not-found-url, expired-url, teams, brand-name, brand-color, brand-logo, apple-app-site-association or assetlinks."`
}

func (c *domainEdit) Run(ctx context.Context, std *stdio, api *client.Client) error {
	logo, apple, google, err := c.read()
	if err != nil {
		return err
	}
	fields := &changes{clear: c.Clear}
	patch := client.DomainPatch{
		RootURL:     change(fields, "root-url", c.RootURL),
		NotFoundURL: change(fields, "not-found-url", c.NotFoundURL),
		Teams:       change(fields, "teams", given(c.Teams)),
		ExpiredURL:  change(fields, "expired-url", c.ExpiredURL),

		AppleAppSiteAssociation: change(fields, "apple-app-site-association", apple),
		AssetLinks:              change(fields, "assetlinks", google),
	}
	brand := client.BrandPatch{
		Name:  change(fields, "brand-name", c.BrandName),
		Color: change(fields, "brand-color", c.BrandColor),
		Logo:  change(fields, "brand-logo", logo),
	}
	if brand != (client.BrandPatch{}) {
		patch.Brand = client.Set(brand)
	}
	if err := fields.check(); err != nil {
		return err
	}
	domain, err := api.EditDomain(ctx, c.Host, patch)
	if err != nil {
		return err
	}
	return std.result(domain, "Changed %s.", domain.Host)
}

type domainRetire struct{ domainHost }

func (c *domainRetire) Run(ctx context.Context, std *stdio, api *client.Client) error {
	if err := api.RetireDomain(ctx, c.Host); err != nil {
		return err
	}
	return std.result(map[string]string{"retired": c.Host}, "Retired %s. Its links keep working.", c.Host)
}

type domainRemove struct{ domainHost }

func (c *domainRemove) Run(ctx context.Context, std *stdio, api *client.Client) error {
	return std.removed("Removed", c.Host, api.RemoveDomain(ctx, c.Host))
}

func orZero[T any](value *T) T { return *cmp.Or(value, new(T)) }
