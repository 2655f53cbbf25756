package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/fault"
	"github.com/shorthop/shorthop/internal/ref"
	"github.com/shorthop/shorthop/internal/transfer/source"
)

// The limits of one import.
const (
	MaxImportBytes = 1 << 30
	MaxImportRows  = 5_000_000

	spoolPattern = "shorthop-import-*"
	maxImports   = 2 // at once on a node, which bounds their memory and disk
)

var (
	// ErrTooLarge answers a file of more than [MaxImportBytes].
	ErrTooLarge = fault.New(fault.TooLarge, "file_too_large", "A file can have at most %d MB. Split it, and import the parts.", MaxImportBytes>>20)

	errTooManyRows = fault.New(fault.TooLarge, "file_too_large", "A file can have at most %d links. Split it, and import the parts.", MaxImportRows)
	errBusy        = fault.New(fault.Unavailable, "overloaded", "Other imports are running. Try again when they are done.").After(30 * time.Second)
)

// ImportOptions are the choices of one import. All are optional.
type ImportOptions struct {
	DryRun       bool
	Team         string            // by name; the actor's own, or in our own export each link's
	Domain       string            // for rows whose domain is not registered; the default domain if empty
	MapDomain    map[string]string // from a host in the file to a registered one
	ForwardQuery bool              // for rows that do not say

	FileName  string // its extension tells a .txt list of URLs from a .csv without a header
	DateOrder string // "dmy" or "mdy", for a file whose dates do not show it
	Delimiter string // "comma", "semicolon", "tab", "pipe" or "none", for a file that does not show it

	Progress func(Progress) // called every thousand rows, on the caller's goroutine
}

// Import adds the links of a file in any format that package source knows. It reads all of
// upload before it reports progress. A bad row is reported while the others go in, no link
// is overwritten, and the same file a second time adds nothing.
//
// After an error about the file or the options nothing was written. After any other,
// the report says how far it got, and importing the file again finishes the work.
func (s *Service) Import(ctx context.Context, actor auth.Actor, upload io.Reader, options ImportOptions) (Report, error) {
	if err := actor.MayAdminister(); err != nil {
		return Report{}, err
	}
	select {
	case s.imports <- struct{}{}:
		defer func() { <-s.imports }()
	default:
		return Report{}, errBusy
	}
	if options.Progress == nil {
		options.Progress = func(Progress) {}
	}
	job := &importJob{Service: s, actor: actor, options: options, report: Report{DryRun: options.DryRun}}
	if err := job.readOptions(ctx); err != nil {
		return Report{}, err
	}

	s.removeAbandonedSpools()
	spool, err := os.CreateTemp(s.TempDir, spoolPattern)
	if err != nil {
		return Report{}, fmt.Errorf("spooling an upload: %w", err)
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	file, err := source.Open(spool, source.Options{Name: options.FileName, DateOrder: options.DateOrder, Delimiter: options.Delimiter})
	if err != nil {
		return Report{}, err
	}
	if err := receive(spool, upload); err != nil {
		return Report{}, err
	}
	if err := job.check(ctx, file); err != nil {
		return Report{}, err
	}
	err = job.write(ctx, file)
	return job.report, err
}

// removeAbandonedSpools clears what a killed process left. What it cannot, the next import may.
func (s *Service) removeAbandonedSpools() {
	names, _ := filepath.Glob(filepath.Join(cmp.Or(s.TempDir, os.TempDir()), spoolPattern))
	for _, name := range names {
		if info, err := os.Stat(name); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.Remove(name)
		}
	}
}

func receive(spool io.Writer, upload io.Reader) error {
	size, err := io.Copy(spool, io.LimitReader(upload, MaxImportBytes+1))
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fault.New(fault.Invalid, "incomplete_body", "The upload was cut off, so nothing was imported. Send the file again.")
	case err != nil:
		return fmt.Errorf("spooling an upload: %w", err)
	case size > MaxImportBytes:
		return ErrTooLarge
	}
	return nil
}

// importJob is the state of one import.
type importJob struct {
	*Service
	actor   auth.Actor
	options ImportOptions
	report  Report

	places
	ledger
	ownFormat bool // the file is our own export, which brings its domains and teams along
	total     int
	underWay  []*batch
	aliases   []ref.Link // stored, and still without their other spellings
}
