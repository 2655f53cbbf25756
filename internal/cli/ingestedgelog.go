package cli

import (
	"compress/gzip"
	"context"
	"fmt"
	"strings"

	"github.com/shorthop/shorthop/internal/app"
)

type ingestEdgeLogCommand struct {
	File string `arg:"" help:"A log of Varnish, Cloudflare, Fastly or CloudFront, perhaps ending in .gz, or - for standard input."`
	storeFlags
}

func (c *ingestEdgeLogCommand) Run(ctx context.Context, std *stdio, stores app.Maintenance) error {
	log, err := std.open(c.File)
	if err != nil {
		return err
	}
	defer log.Close()
	if strings.HasSuffix(c.File, ".gz") {
		if log, err = gzip.NewReader(log); err != nil {
			return fmt.Errorf("%s: %w", c.File, err)
		}
	}
	result, err := stores.IngestEdgeLog(ctx, log)
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	counts := map[string]int{"visits": result.Visits, "read_before": result.Before, "others": result.Others, "unreadable": result.Unreadable}
	err = std.result(counts, "Visits counted: %d. Entries read before: %d. Misses and other requests: %d.", result.Visits, result.Before, result.Others)
	if result.Unreadable > 0 {
		return fmt.Errorf("%s: unreadable lines: %d; the first is %w", c.File, result.Unreadable, result.FirstError)
	}
	return err
}
