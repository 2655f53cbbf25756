package cli

import (
	"log/slog"

	"github.com/shorthop/shorthop/internal/app"
	"github.com/shorthop/shorthop/internal/telemetry"
)

// directCommands are the commands that open the stores themselves.
type directCommands struct {
	Serve         serveCommand         `cmd:"" group:"Server" help:"Run the server."`
	Backup        backupCommand        `cmd:"" group:"Server" settings:"Storage" help:"Write everything to one archive, also while serving."`
	Restore       restoreCommand       `cmd:"" group:"Server" settings:"Storage" help:"Fill empty stores of any kind from an archive."`
	Recover       recoverCommand       `cmd:"" group:"Server" settings:"Storage" help:"Make a store safe after its database was restored without Shorthop."`
	ResetAdmin    resetAdminCommand    `cmd:"" group:"Server" settings:"Storage" help:"Replace the admin's keys and clear their password."`
	IngestEdgeLog ingestEdgeLogCommand `cmd:"" group:"Server" settings:"Serving,Storage,Clicks" help:"Count the clicks that a CDN answered, from its log."`
}

// storeFlags are serve's settings, by which the other direct commands find the same stores.
type storeFlags struct {
	app.Settings
}

func (*storeFlags) Help() string {
	return `It opens the stores itself, so give it the server's settings. It accepts all that "shorthop serve --help" lists.`
}

// ProvideMaintenance is found by kong, for a Run method that asks for its result.
func (f *storeFlags) ProvideMaintenance(std *stdio) (app.Maintenance, error) {
	err := f.ReadSecrets()
	return app.Maintenance{Settings: f.Settings, Log: telemetry.NewLogger(std.err, max(f.LogLevel, slog.LevelWarn))}, err
}
