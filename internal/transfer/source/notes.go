package source

import (
	"fmt"
	"slices"
	"strings"
)

// MaxIgnoredColumns is how many columns a [Summary] names.
const MaxIgnoredColumns = 100

const (
	maxWarnings = 20
	maxExamples = 20 // in one warning
)

// Summary is what reading a file showed about the file as a whole.
type Summary struct {
	Format         Format
	Warnings       []string
	IgnoredColumns []string // those that had values and were not used, in the order in which they were met
}

// IgnoredWarning returns the sentence that names the IgnoredColumns of a [Summary].
func IgnoredWarning(columns []string) string {
	return "These columns have values and were ignored: " + strings.Join(columns, ", ") + "."
}

// notes gathers a [Summary]. Noting a thing again changes nothing, so a file can be read many times.
type notes struct {
	format   Format
	warnings []warning
	ignored  []string
}

// warning is a sentence, or the start of one that ends with a list of what it is about.
type warning struct {
	text     string
	examples []string
	more     bool // than the examples
}

// Summary returns what is known so far. It is complete after the first Read.
func (n *notes) Summary() Summary {
	s := Summary{Format: n.format, IgnoredColumns: slices.Clone(n.ignored)}
	for _, w := range n.warnings {
		switch list := strings.Join(w.examples, ", "); {
		case w.more:
			w.text += ": " + list + ", and more."
		case list != "":
			w.text += ": " + list + "."
		}
		s.Warnings = append(s.Warnings, w.text)
	}
	return s
}

// warn returns the warning with this text, or nil if the text is empty or there is no room for it.
func (n *notes) warn(text string) *warning {
	if at := slices.IndexFunc(n.warnings, func(w warning) bool { return w.text == text }); at >= 0 {
		return &n.warnings[at]
	}
	if text == "" || len(n.warnings) == maxWarnings {
		return nil
	}
	n.warnings = append(n.warnings, warning{text: text})
	return &n.warnings[len(n.warnings)-1]
}

// warnOf adds example to the list that follows text.
func (n *notes) warnOf(text, example string) {
	w := n.warn(text)
	if w == nil || w.more {
		return
	}
	if example = fmt.Sprintf("%.64s", example); !slices.Contains(w.examples, example) {
		if w.more = len(w.examples) == maxExamples; !w.more {
			w.examples = append(w.examples, example)
		}
	}
}

// noteLayout notes what follows from the columns alone.
func (n *notes) noteLayout(l *layout) {
	n.format = l.format
	n.warn(products[l.format].omissions(l))
	n.warn(products[l.format].caveat)
}

// noteIgnored notes the columns in which cells have a value that no field takes. first is the index of the first cell.
func (n *notes) noteIgnored(l *layout, first int, cells []string) {
	for i, cell := range cells {
		if i += first; isEmpty(cell) || l.accounted[i] {
			continue
		}
		l.accounted[i] = true
		switch name := l.columnName(i); {
		case slices.Contains(n.ignored, name):
		case len(n.ignored) < MaxIgnoredColumns:
			n.ignored = append(n.ignored, name)
		default:
			n.warn(fmt.Sprintf("More columns were ignored than the %d that are named.", MaxIgnoredColumns))
		}
	}
}

func isEmpty(cell string) bool {
	cell = strings.TrimSpace(cell)
	return cell == "" || cell == "[]" || cell == "{}"
}
