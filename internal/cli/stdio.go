package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"
)

// stdio is a command's standard streams. Text printed through its methods cannot steer a terminal.
type stdio struct {
	in   io.Reader
	out  io.Writer // results
	err  io.Writer // remarks, progress and errors
	json bool      // --json was given
}

// printf writes one line of the result.
func (s *stdio) printf(format string, args ...any) error {
	_, err := fmt.Fprintln(s.out, inert(fmt.Sprintf(format, args...)))
	return err
}

// printLines writes several lines of the result.
func (s *stdio) printLines(lines ...string) error {
	for _, line := range lines {
		if err := s.printf("%s", line); err != nil {
			return err
		}
	}
	return nil
}

// notef writes one line that is for people and is not part of the result.
func (s *stdio) notef(format string, args ...any) {
	_, _ = fmt.Fprintln(s.err, inert(fmt.Sprintf(format, args...)))
}

// printJSON writes value as one line of JSON.
func (s *stdio) printJSON(value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return s.printf("%s", strings.TrimSuffix(text.String(), "\n"))
}

// result writes value if --json was given, and otherwise one line for people.
func (s *stdio) result(value any, format string, args ...any) error {
	if s.json {
		return s.printJSON(value)
	}
	return s.printf(format, args...)
}

// reveal writes a result that holds a secret. Without --json the secret stands alone, after a note for people.
func (s *stdio) reveal(value any, secret, noteFormat string, args ...any) error {
	if !s.json {
		s.notef(noteFormat, args...)
	}
	return s.result(value, "%s", secret)
}

// deleted is what --json prints for something that is gone.
type deleted struct {
	Deleted string `json:"deleted"`
}

// removed writes the result of a request to remove something, or returns its error.
func (s *stdio) removed(verb, name string, err error) error {
	if err != nil {
		return err
	}
	return s.result(deleted{name}, "%s %s.", verb, name)
}

// table writes rows in aligned columns.
func (s *stdio) table(rows [][]string) error {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			_, _ = io.WriteString(columns, inert(cell)+"\t")
		}
		_, _ = io.WriteString(columns, "\n")
	}
	_ = columns.Flush() // writes to a strings.Builder do not fail
	for line := range strings.Lines(text.String()) {
		if err := s.printf("%s", strings.TrimRight(line, " \n")); err != nil {
			return err
		}
	}
	return nil
}

// fields writes the rows of a label and a value, leaving out those whose value is empty.
func (s *stdio) fields(rows [][]string) error {
	return s.table(slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" }))
}

// printList writes items as a JSON array or as a table with one row for each.
func printList[T any](s *stdio, items []T, whenEmpty string, header []string, row func(T) []string) error {
	if s.json {
		return s.printJSON(append([]T{}, items...))
	}
	if len(items) == 0 {
		s.notef("%s", whenEmpty)
		return nil
	}
	rows := [][]string{header}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return s.table(rows)
}

// inert spells out the characters that would move a terminal's cursor, change its
// state or reorder its text. The spelling is JSON's, so that JSON keeps its meaning.
func inert(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
