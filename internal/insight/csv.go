package insight

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/foundation/sheet"
)

// maxSubjectRunes keeps a file's name within the 255 bytes that file systems allow.
const maxSubjectRunes = 45

// CSVName returns a name for a report's file, such as tag-spring-2030-03-01-to-2030-03-31.csv.
// The subject is words such as "tag" and "spring", of which only letters and digits are kept.
func CSVName(r Report, subject ...string) string {
	words := strings.FieldsFunc(strings.Join(subject, " "), func(c rune) bool { return !unicode.In(c, unicode.L, unicode.M, unicode.N) })
	name := []rune(strings.Join(words, "-"))
	parts := []string{strings.TrimSuffix(string(name[:min(len(name), maxSubjectRunes)]), "-"), r.From.Format(time.DateOnly)}
	if last := r.To.Add(-time.Second).Format(time.DateOnly); last != parts[1] {
		parts = append(parts, "to", last)
	}
	if !r.Filter.Empty() {
		parts = append(parts, "filtered")
	}
	return strings.TrimPrefix(strings.Join(parts, "-"), "-") + ".csv"
}

// WriteCSV writes a report as one table, whose first column says what each row is about.
func (s *Service) WriteCSV(w io.Writer, r Report) error {
	out := csv.NewWriter(w)
	writeRow(out, "section", "name", "clicks", "bots", "daily_visitors")
	writeRow(out, "total", "", number(r.Clicks), number(r.Bots), number(r.DailyVisitors))
	writeQualifiers(out, &r)
	for _, point := range r.Series {
		writeRow(out, string(r.Interval), point.Start.Format(time.RFC3339), number(point.Clicks), number(point.Bots), "")
	}
	for d := range click.Dimensions {
		for _, c := range r.Breakdowns[d] {
			writeRow(out, d.Name(), c.Name, number(c.Clicks), "", "")
		}
	}
	for i := range r.TopLinks {
		top := &r.TopLinks[i]
		writeRow(out, "link", s.domains.ShortURL(top.Link.Key), number(top.Clicks), "", "")
	}
	out.Flush()
	return out.Error()
}

// writeQualifiers writes the rows that say how to read a report's figures, and those that stand beside its total.
func writeQualifiers(out *csv.Writer, r *Report) {
	if r.Estimated {
		writeRow(out, "estimated", "true", "", "", "")
	}
	for d := range click.Dimensions {
		if name := r.Filter[d]; name != "" {
			writeRow(out, "filter", d.Name()+"="+name, "", "", "")
		}
	}
	if !r.FilteredSince.IsZero() {
		writeRow(out, "filtered_since", r.FilteredSince.Format(time.RFC3339), "", "", "")
	}
	if r.UndatedClicks != nil && *r.UndatedClicks > 0 {
		writeRow(out, "undated", "", number(*r.UndatedClicks), "", "")
	}
	if before := r.Previous; before != nil {
		writeRow(out, "previous", before.From.Format(time.RFC3339)+"/"+before.To.Format(time.RFC3339), number(before.Clicks), number(before.Bots), "")
	}
}

// WriteFeedCSV writes single clicks, a row each. The named dimensions come last, so that a new one moves no column.
func (s *Service) WriteFeedCSV(w io.Writer, page FeedPage, teamName func(ref.Team) string) error {
	out := csv.NewWriter(w)
	row := []string{"id", "time", "domain", "code", "team", "bot"}
	externalID := len(row) + int(click.Positional)
	for d := range click.Dimensions {
		row = append(row, d.Name())
	}
	writeRow(out, slices.Insert(row, externalID, "external_id")...)
	for i := range page.Clicks {
		e := &page.Clicks[i]
		row = append(row[:0], e.ID, e.At.Format(time.RFC3339Nano), s.domains.Host(e.Link.Domain), e.Link.Code,
			teamName(e.Team), strconv.FormatBool(e.Bot))
		for _, value := range e.Values() {
			row = append(row, *value)
		}
		row = slices.Insert(row, externalID, page.ExternalIDs[e.Link])
		writeRow(out, row...)
	}
	out.Flush()
	return out.Error()
}

func writeRow(out *csv.Writer, cells ...string) {
	for i, cell := range cells {
		cells[i] = sheet.Escape(cell)
	}
	_ = out.Write(cells) // out.Error reports a failure
}

func number(n int64) string { return strconv.FormatInt(n, 10) }
