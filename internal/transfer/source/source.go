// Package source reads the files in which people bring their links: the exports of other
// shorteners, SQL dumps, web servers' redirects, spreadsheets, plain lists, and Shorthop's own exports.
//
// Each syntax (delimited text, workbook, JSON, SQL, a server's rules) only cuts a file into named cells.
// What a name and a cell mean is decided once, for all of them.
package source

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/transfer/scratch"
)

const headBytes = 64 << 10 // how much of a file is looked at to recognise it

// Options decide what a file can leave open. The zero value decides nothing, and a file
// that needs one is refused with a message that names it.
type Options struct {
	Name      string // what the file was called, which hints at its format
	DateOrder string // "dmy" or "mdy"
	Delimiter string // "comma", "semicolon", "tab", "pipe", or "none" for a URL a line

	// NewLinks says that the rows ask for new links. The columns about a link's past, such as its clicks, are then ignored.
	NewLinks bool
}

// Row is one link as a file gives it. Nothing has checked it against the rules for links yet.
type Row struct {
	Line int
	Size Size
	Err  error // why the row cannot be read; the other fields may then be missing

	Host string // empty if the file names none
	Code string // empty if the file names none
	link.Options
	CreatedAt   time.Time
	Clicks      int64 // by people, or by all if the file does not tell bots apart
	Bots        int64
	SpentClicks int64 // of MaxClicks
	Deleted     bool  // or switched off by its owner
	DeletedAt   time.Time
	Blocked     bool // by an admin
	Protected   bool // it had a password

	KnowsForwardQuery bool // the file says so, one way or the other

	// Only Shorthop's own exports have all of these.
	Team            string
	CreatedBy       string
	UpdatedAt       time.Time
	Origin          link.Origin
	PasswordHash    string
	ExpiresWhenIdle bool

	layout *layout
}

// File is a file of links, which can be read any number of times.
type File struct {
	content *io.SectionReader
	scratch *scratch.Dir
	options Options
	dates   dates
	book    *workbook // once the file has been opened as one
	notes
}

// entry is a row that is cut into cells but not yet understood.
type entry struct {
	line   int
	layout *layout
	cells  []string
	size   Size
	err    error
}

// Check returns an error about the first option that is wrong.
func (o Options) Check() error {
	if _, known := dateOrders[o.DateOrder]; !known {
		return fault.Field("date_order", "The date order is dmy (day first) or mdy (month first), not %q.", o.DateOrder)
	}
	if _, known := delimiters[o.Delimiter]; !known && o.Delimiter != "" {
		return fault.Field("delimiter", "The delimiter is comma, semicolon, tab, pipe or none, not %q.", o.Delimiter)
	}
	return nil
}

// Open prepares to read content. What has to be unpacked goes to dir, until Close.
func Open(content *io.SectionReader, dir *scratch.Dir, options Options) (*File, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	f := &File{content: content, scratch: dir, options: options}
	f.dates = dates{order: dateOrders[options.DateOrder], decide: f.findDateOrder}
	return f, nil
}

// Close removes what reading the file has unpacked.
func (f *File) Close() {
	if f.book != nil {
		f.book.Close()
	}
}

// Format returns the format of the row that was read last.
func (f *File) Format() Format { return f.format }

// Read calls use for each link in the file, in order. A row that cannot be read comes
// with its Err. The error of Read is that of use, or one about the whole file.
func (f *File) Read(use func(Row) error) error {
	var last *layout
	return f.entries(func(e entry) error {
		if e.err != nil {
			return use(Row{Line: e.line, Err: e.err})
		}
		if e.layout != last {
			if last = e.layout; f.options.NewLinks {
				last.ignore(pastFields)
			}
			f.noteLayout(last)
		}
		f.noteIgnored(e.layout, 0, e.cells)
		rows, err := f.parse(e)
		for i := 0; i < len(rows) && err == nil; i++ {
			err = use(rows[i])
		}
		return err
	})
}

var (
	jsonStart = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*[{\]])`)
	jsonBelow = regexp.MustCompile(`^\s*((\x60{3}|//|#).*\n\s*)+(\{\s*"|\[\s*\{)`) // a comment or a Markdown fence
	sqlStart  = regexp.MustCompile(`(?im)^\s*(/\*!\d|(CREATE TABLE|(INSERT|REPLACE)( IGNORE)? INTO)\s[^,;(]+(\(|\sVALUES))`)
)

// entries reads the file in the syntax that its start shows.
func (f *File) entries(use func(entry) error) error {
	use = limitRows(use)
	magic := make([]byte, 4)
	if _, err := f.content.ReadAt(magic, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	switch {
	case string(magic) == "PK\x03\x04":
		return f.readWorkbook(use)
	case string(magic) == "\xd0\xcf\x11\xe0":
		return unreadable("This is an .xls workbook, or one with a password. Save it as .xlsx or CSV, without a password.")
	case string(magic[:2]) == "\x1f\x8b":
		return unreadable("The file is compressed with gzip. Unpack it first.")
	}
	text, head, err := openText(f.content)
	switch {
	case err != nil:
		return err
	case jsonStart.Match(head):
		f.format = cmp.Or(f.format, JSON)
		return f.readJSON(text, head, use)
	case jsonBelow.Match(head):
		return unreadable("The file is JSON below a comment or a code fence, which JSON cannot have. Remove those lines.")
	case sqlStart.Match(head):
		f.format = YOURLS
		return readSQL(text, use)
	case bytes.IndexByte(head, 0) >= 0:
		return unreadable("The file is not text, or is UTF-16 without a byte-order mark. Save it as CSV in UTF-8.")
	}
	if format := findServer(head, f.options.Name); format != "" && f.options.Delimiter == "" {
		return f.readRules(format, text, use)
	}
	return f.readDelimited(text, head, use)
}

// unreadable returns an error about a whole file.
func unreadable(format string, args ...any) error {
	return fault.New(fault.Invalid, "unreadable_file", format, args...)
}

// needsOption returns an error about a file that can be read only with the option that it blames.
// Each front has its own name for the option, and adds that.
func needsOption(option, format string, args ...any) error {
	return fault.From(unreadable(format, args...)).In(option)
}

// badRow returns an error about one row.
func badRow(format string, args ...any) error {
	return fault.New(fault.Invalid, "unreadable_row", format, args...)
}
