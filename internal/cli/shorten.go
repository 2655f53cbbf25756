package cli

import (
	"context"
	"strings"

	"github.com/shorthop/shorthop/client"
)

// newLinkFlags are what shorten and put both say about a link.
type newLinkFlags struct {
	Domain   string `placeholder:"HOST" help:"A registered domain to use in place of the default one."`
	Team     string `help:"The team to own the link, in place of your default team."`
	Password string `help:"A password that visitors must enter, or - to read it from standard input."`
	optionFlags
}

func (c *newLinkFlags) newLink(std *stdio, url string) (client.NewLink, error) {
	password, err := std.password(c.Password)
	asked := client.NewLink{URL: url, Domain: c.Domain, Team: c.Team, Password: password}
	c.fill(&asked)
	return asked, err
}

type shortenCommand struct {
	URL *string `arg:"" optional:"" help:"The target. Without one, or with -, standard input is a list of them."`

	listFlags
	Alias       string `short:"a" help:"The code to use, in place of a generated one."`
	Unguessable bool   `help:"Make a code of 22 random characters."`
	Reuse       bool   `help:"Print the team's plain, live link to this target, if there is one."`
	newLinkFlags
	IdempotencyKey string `placeholder:"KEY" help:"Running the same command again within 24 hours prints the same link."`
}

func (c *shortenCommand) Run(ctx context.Context, std *stdio, api *client.Client) error {
	file, err := c.listFile(std)
	if err != nil {
		return err
	}
	asked, err := c.newLink(std, "")
	if err != nil {
		return err
	}
	asked.Alias, asked.Unguessable, asked.Reuse, asked.IdempotencyKey = c.Alias, c.Unguessable, c.Reuse, c.IdempotencyKey
	if file != "" {
		return c.shortenList(ctx, std, api, file, asked)
	}
	asked.URL = *c.URL
	link, err := api.CreateLink(ctx, asked)
	if err != nil {
		return err
	}
	if hasListExtension(asked.URL) && !strings.Contains(asked.URL, "/") {
		std.notef("warning: There is no file %s here, so the link leads to %s.", asked.URL, link.URL)
	}
	return std.result(link, "%s", link.ShortURL)
}

type putCommand struct {
	Link string `arg:"" help:"A code, or a whole short URL."`
	URL  string `arg:"" help:"The target."`
	newLinkFlags
}

func (putCommand) Help() string {
	return "An option that is not given goes back to its default. An alias that your team deleted is taken back."
}

func (c *putCommand) Run(ctx context.Context, std *stdio, api *client.Client) error {
	asked, err := c.newLink(std, c.URL)
	if err != nil {
		return err
	}
	link, err := api.PutLink(ctx, linkRef(c.Link, c.Domain), asked)
	if err != nil {
		return err
	}
	return std.result(link, "%s", link.ShortURL)
}
