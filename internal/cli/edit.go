package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/shorthop/shorthop/client"
)

type editCommand struct {
	linkArguments
	editFlags
}

func (c *editCommand) Run(ctx context.Context, std *stdio, api *client.Client) (err error) {
	if c.Password != nil {
		if *c.Password, err = std.password(*c.Password); err != nil {
			return err
		}
	}
	patch, err := c.patch()
	if err != nil {
		return err
	}
	if len(c.Links) > 1 {
		return c.editAll(ctx, std, api, patch)
	}
	link, err := api.EditLink(ctx, linkRef(c.Links[0], c.Domain), patch)
	if err != nil {
		return err
	}
	return printLink(std, link)
}

// editAll goes on after a link that fails.
func (c *editCommand) editAll(ctx context.Context, std *stdio, api *client.Client, patch client.LinkPatch) error {
	var failures []error
	for typed := range slices.Chunk(c.Links, listBatch) {
		edits := make([]client.LinkEdit, len(typed))
		for i, text := range typed {
			ref := linkRef(text, c.Domain)
			edits[i] = client.LinkEdit{Code: ref.Code, Domain: ref.Domain, LinkPatch: patch}
		}
		results, err := api.EditLinks(ctx, edits)
		for i, result := range results {
			if result.Error != nil {
				failures = append(failures, linkError{typed[i], result.Error})
			} else if err == nil {
				err = std.result(result.Link, "Changed %s.", result.Link.ShortURL)
			}
		}
		if err != nil {
			return errors.Join(append(failures, err)...)
		}
	}
	return errors.Join(failures...)
}
