package transfer

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/transfer/source"
)

// The limits of one import.
const (
	MaxImportBytes = 1 << 30
	MaxImportRows  = 5_000_000

	// maxTextBytes bounds the text of all links, with a row counted once for each of its codes.
	// A byte of another encoding can be three of UTF-8.
	maxTextBytes = 3 * MaxImportBytes
)

// The limits of all imports on a node.
const (
	maxImports      = 2       // that read their files at once, which bounds their memory
	maxScratchBytes = 3 << 30 // of uploads and unpacked workbooks on disk
)

var (
	// ErrTooLarge answers a file of more than [MaxImportBytes].
	ErrTooLarge = fault.New(fault.TooLarge, "file_too_large", "A file can have at most %d MB. Split it, and import the parts.", MaxImportBytes>>20)

	errTooManyRows = fault.New(fault.TooLarge, "file_too_large", "A file can have at most %d links. Split it, and import the parts.", MaxImportRows)
	errTooMuchText = fault.New(fault.TooLarge, "file_too_large", "The links of a file can have at most %d MB of text. Split it, and import the parts.", maxTextBytes>>20)
	errBusy        = fault.New(fault.Unavailable, "overloaded", "Other imports are running. Try again when they are done.").After(30 * time.Second)
)

// ImportOptions are the choices of one import. All are optional.
type ImportOptions struct {
	DryRun       bool
	Update       bool              // links that an import made, and nobody has edited since, catch up with their rows
	Team         string            // by name; the actor's own, or in our own export each link's
	Domain       string            // for rows whose domain is not registered; the default domain if empty
	MapDomain    map[string]string // from a host in the file to a registered one
	ForwardQuery bool              // for rows that do not say

	FileName  string // its extension tells a .txt list of URLs from a .csv without a header
	DateOrder string // "dmy" or "mdy", for a file whose dates do not show it
	Delimiter string // "comma", "semicolon", "tab", "pipe" or "none", for a file that does not show it

	Progress func(Progress) // called every thousand rows or ten seconds, on the caller's goroutine
}

// Import adds the links of a file in any format that package source knows. It reads all of
// upload before it reports progress. A bad row is reported while the others go in, only an update
// overwrites a link, and the same file a second time adds nothing.
//
// After an error about the file or the options nothing was written. After any other,
// the report says how far it got, and importing the file again finishes the work.
func (s *Service) Import(ctx context.Context, actor auth.Actor, upload io.Reader, options ImportOptions) (Report, error) {
	if err := actor.MayAdminister(); err != nil {
		return Report{}, err
	}
	if len(s.slots) == maxImports {
		return Report{}, errBusy // before the upload, which would then have to wait
	}
	if options.Progress == nil {
		options.Progress = func(Progress) {}
	}
	job := &importJob{Service: s, actor: actor, options: options, report: Report{DryRun: options.DryRun}, stage: Checking}
	if err := job.readOptions(ctx); err != nil {
		return Report{}, err
	}
	if err := options.source().Check(); err != nil {
		return Report{}, err
	}
	received, err := s.receive(ctx, upload)
	if err != nil {
		return Report{}, err
	}
	defer received.Close()

	err = job.run(ctx, received.Content())
	if err != nil {
		err = cmp.Or(ctx.Err(), err) // a parser takes a read that was called off for a damaged file
	}
	if job.stage == Checking {
		return Report{}, err
	}
	return job.report, err
}

func (o ImportOptions) source() source.Options {
	return source.Options{Name: o.FileName, DateOrder: o.DateOrder, Delimiter: o.Delimiter}
}

// run imports an upload that has all arrived. Only now does it take a slot, so a slow upload holds none.
func (j *importJob) run(ctx context.Context, content *io.SectionReader) error {
	j.heartbeat = time.NewTicker(heartbeatInterval)
	defer j.heartbeat.Stop()
	if err := j.withHeartbeat(func() error { return j.takeSlot(ctx) }); err != nil {
		return err
	}
	defer func() { <-j.slots }()

	checked := checkpointReader{content, func() error { return j.checkpoint(ctx) }}
	file, err := source.Open(io.NewSectionReader(checked, 0, content.Size()), j.scratch, j.options.source())
	if err != nil {
		return err
	}
	defer file.Close()
	if err := j.check(ctx, file); err != nil {
		return err
	}
	j.stage = Importing
	return j.write(ctx, file)
}

func (s *Service) takeSlot(ctx context.Context) error {
	select {
	case s.slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// importJob is the state of one import.
type importJob struct {
	*Service
	actor   auth.Actor
	options ImportOptions
	report  Report

	stage     Stage
	heartbeat *time.Ticker

	places
	codeIndex
	ownFormat bool // the file is our own export, which brings its domains and teams along
	total     int
	underWay  []*batch
	aliases   []ref.Link // stored, and still without their other spellings
}
