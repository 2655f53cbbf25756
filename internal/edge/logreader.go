package edge

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/textfile"
)

const (
	firstYear     = 2000
	maxClockError = 24 * time.Hour
)

// logReader reads the entries of a log, and counts the lines that are none.
type logReader struct {
	lines *bufio.Scanner
	parse func(line string) (entry, error)
	line  int

	first      string // the text of the first entry
	unreadable int
	firstError error
}

func newLogReader(r io.Reader) *logReader {
	return &logReader{lines: textfile.Lines(r), parse: parseJSON}
}

// take returns the next n entries, or fewer at the end of the log.
func (r *logReader) take(n int) ([]entry, error) {
	var entries []entry
	for len(entries) < n && r.lines.Scan() {
		r.line++
		line := strings.Trim(r.lines.Text(), " ")
		if names, ok := strings.CutPrefix(line, "#Fields:"); ok {
			columns, err := parseCloudFrontColumns(names)
			if err != nil {
				return nil, err
			}
			r.parse = columns.parse
		}
		if strings.TrimSpace(line) == "" || line[0] == '#' {
			continue
		}
		e, err := r.parse(line)
		if err != nil {
			r.noteUnreadable(err)
			continue
		}
		// An entry with an impossible time is kept, uncounted. Progress is saved as a number of entries,
		// which must be the same in a later run, when a time in the future may have become valid.
		if e.at.Year() < firstYear || time.Until(e.at) > maxClockError {
			r.noteUnreadable(fmt.Errorf("its time, %s, cannot be right; check the edge's clock", e.at.Format(time.RFC3339)))
			e.redirected = false
		}
		if entries = append(entries, e); r.first == "" {
			r.first = line
		}
	}
	if err := r.lines.Err(); err != nil {
		return nil, fmt.Errorf("after line %d: %w", r.line, err)
	}
	return entries, nil
}

func (r *logReader) noteUnreadable(err error) {
	if r.unreadable++; r.firstError == nil {
		r.firstError = fmt.Errorf("line %d: %w", r.line, err)
	}
}
