package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/shorthop/shorthop/internal/app"
	"github.com/shorthop/shorthop/internal/foundation/atomicfile"
	"github.com/shorthop/shorthop/internal/transfer/backup"
)

type backupCommand struct {
	File string `arg:"" help:"The archive to write, or - for standard output."`
	storeFlags
}

// archiveJSON describes an archive to a program.
type archiveJSON struct {
	TakenAt time.Time `json:"taken_at"`
	Links   int64     `json:"links"`
	Records int64     `json:"records"`
	Rollups int64     `json:"rollups"`
	Clicks  int64     `json:"clicks"`
	Events  int64     `json:"link_events"`
}

func describeArchive(c backup.Contents) (archiveJSON, string) {
	return archiveJSON{c.TakenAt, c.Links, c.Records, c.Rollups, c.Clicks, c.Events},
		fmt.Sprintf("%s, %d of their events, %s, %s of statistics and %s",
			plural(c.Links, "link"), c.Events, plural(c.Records, "other record"), plural(c.Rollups, "day"), plural(c.Clicks, "single click"))
}

func (c *backupCommand) Run(ctx context.Context, std *stdio, stores app.Maintenance) error {
	if c.File == "-" {
		if isTerminal(std.out) {
			return usagef("an archive is not text: name a file, or send standard output to one")
		}
		_, err := stores.Backup(ctx, std.out, os.TempDir())
		return err
	}
	var contents backup.Contents
	err := atomicfile.Write(c.File, func(w io.Writer) (err error) {
		contents, err = stores.Backup(ctx, w, filepath.Dir(c.File))
		return err
	})
	if err != nil {
		return err
	}
	value, text := describeArchive(contents)
	return std.result(value, "Wrote %s to %s.", text, c.File)
}
