package cli

import (
	"context"

	"github.com/shorthop/shorthop/internal/app"
)

type resetAdminCommand struct {
	storeFlags
}

func (c *resetAdminCommand) Run(ctx context.Context, std *stdio, stores app.Maintenance) error {
	key, err := stores.ResetAdmin(ctx)
	if err != nil {
		return err
	}
	return std.reveal(map[string]string{"key": key}, key, "This key replaces the admin's others. The server's next start prints a link to set a new password.")
}
