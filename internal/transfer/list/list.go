// Package list reads lists of URLs to shorten, and lays out what became of them as CSV.
//
// A list can be any file that an import reads. But its rows are new links: they bring no dates and no counts.
package list

import (
	"bytes"
	"io"
	"path"
	"strconv"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/sheet"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/transfer/scratch"
	"github.com/shorthop/shorthop/internal/transfer/source"
)

// MaxBytes bounds the text of a list's rows, also once a workbook is unpacked.
const MaxBytes = 64 << 20

var (
	errEmpty  = fault.New(fault.Invalid, "unreadable_file", "The list has no URL. Put one on each line.")
	errClosed = fault.New(fault.Invalid, "unreadable_row", "The row is deleted, blocked or has a password, and a new link would be open. Import it instead.")

	// ErrTooLarge refuses a list that is over [MaxBytes].
	ErrTooLarge = fault.New(fault.TooLarge, "file_too_large", "The list is over %d MB. Split it, or import it.", MaxBytes>>20)
)

// Row asks for one link.
type Row struct {
	link.Options
	Line          int
	Alias, Domain string
	Err           error // why the row cannot be read
}

// Read returns all rows of a list, and warnings about what it assumed or ignored. It refuses one with more than limit rows.
func Read(content []byte, options source.Options, limit int) (rows []Row, warnings []string, _ error) {
	if len(bytes.Trim(content, "\ufeff \t\r\n")) == 0 {
		return nil, nil, errEmpty
	}
	if path.Ext(options.Name) == "" {
		options.Name = "list.txt" // so that a comma is taken for a delimiter only under a header, since a URL can hold one
	}
	options.NewLinks = true
	file, err := source.Open(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), scratch.NewDir("", 4*MaxBytes), options)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	size := 0
	err = file.Read(func(row source.Row) error {
		switch size += row.Size.Bytes; {
		case size > MaxBytes:
			return ErrTooLarge
		case len(rows) == limit:
			return fault.New(fault.TooLarge, "file_too_large", "The list has more than %d URLs. Split it, or import it.", limit)
		case row.Err == nil && (row.Deleted || row.Blocked || row.Protected || row.PasswordHash != ""):
			row.Err = errClosed
		}
		rows = append(rows, Row{Options: row.Options, Line: row.Line, Alias: row.Code, Domain: row.Host, Err: row.Err})
		return nil
	})
	if err == nil && len(rows) == 0 {
		err = errEmpty
	}
	summary := file.Summary()
	if len(summary.IgnoredColumns) > 0 {
		summary.Warnings = append(summary.Warnings, source.IgnoredWarning(summary.IgnoredColumns))
	}
	return rows, summary.Warnings, err
}

// Result is what became of a row. It has either a short URL or a problem.
type Result struct {
	Line                   int
	URL, ShortURL, Problem string
}

// Header names the cells of [Result.Cells].
func Header() []string { return []string{"line", "url", "short_url", "error"} }

// Cells returns r as a row that is safe to open in a spreadsheet.
func (r Result) Cells() []string {
	return []string{strconv.Itoa(r.Line), sheet.Escape(r.URL), r.ShortURL, sheet.Escape(r.Problem)}
}
