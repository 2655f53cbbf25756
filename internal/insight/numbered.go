package insight

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/guard"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/stats"
)

// Window is a part of a list, for clients that ask for pages by number.
type Window struct{ Offset, Limit int }

// Cut returns the part of a whole list that is in w.
func Cut[T any](list []T, w Window) []T {
	list = list[min(w.Offset, len(list)):]
	return list[:min(w.Limit, len(list))]
}

// SortField is what [Service.Numbered] sorts links by.
type SortField uint8

// The fields. Text is compared without case.
const (
	ByCreation SortField = iota
	ByCode
	ByTarget
	ByTitle
	ByClicks // of people
	ByVisits // of people and bots
)

// Sort is an order of links. Those that tie come newest first.
type Sort struct {
	By         SortField
	Descending bool
}

// sortedTextBytes is how much of a text is compared, since that much is held for every link.
const sortedTextBytes = 128

var sortTexts = map[SortField]func(*link.Link) string{
	ByCode:   func(l *link.Link) string { return sortText(l.Key.Code) },
	ByTarget: func(l *link.Link) string { return sortText(l.URL) },
	ByTitle:  func(l *link.Link) string { return sortText(l.Title) },
}

func sortText(text string) string {
	return strings.Clone(strings.ToLower(text[:min(len(text), sortedTextBytes)]))
}

// NumberedPage is a window on a list of links.
type NumberedPage struct {
	Keys    []ref.Link
	Total   int
	Partial bool // the list has only the newest links
}

// Numbered returns a window on a query's links in an order. No store can skip to a place in
// a list, so every call makes a survey of the links, which bounds both its time and its memory.
func (s *Service) Numbered(ctx context.Context, actor auth.Actor, q link.Query, order Sort, window Window) (NumberedPage, error) {
	ctx = guard.Background(ctx) // its many reads must not hold up visits
	release, err := s.slots.sortedLists.Take(ctx, 1)
	if err != nil {
		return NumberedPage{}, err
	}
	defer release()
	var batches [][]link.Brief
	q.SortText = sortTexts[order.By]
	survey, err := s.links.Survey(ctx, actor, q, func(batch []link.Brief) { batches = append(batches, batch) })
	if err != nil {
		return NumberedPage{}, err
	}
	rows := make([]sortRow, 0, survey.Links)
	for _, batch := range batches {
		if rows, err = s.appendRows(ctx, rows, batch, order.By); err != nil {
			return NumberedPage{}, err
		}
	}
	slices.SortFunc(rows, order.compare)
	page := NumberedPage{Total: len(rows), Partial: survey.Partial}
	for _, row := range Cut(rows, window) {
		page.Keys = append(page.Keys, row.Key)
	}
	return page, nil
}

// sortRow is a link, with the number that it is sorted by if that is not its text.
type sortRow struct {
	*link.Brief
	number int64
}

func (s *Service) appendRows(ctx context.Context, rows []sortRow, batch []link.Brief, by SortField) (_ []sortRow, err error) {
	var totals []stats.Totals
	if by == ByClicks || by == ByVisits {
		if totals, err = s.store.Totals(ctx, keysOf(batch)); err != nil {
			return nil, err
		}
	}
	for i := range batch {
		row := sortRow{Brief: &batch[i]}
		switch by {
		case ByCreation:
			row.number = row.CreatedMicros
		case ByClicks:
			row.number = totals[i].Clicks + row.ImportedClicks
		case ByVisits:
			row.number = totals[i].Visits() + row.ImportedClicks + row.ImportedBots
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (o Sort) compare(a, b sortRow) int {
	order := cmp.Or(cmp.Compare(a.number, b.number), strings.Compare(a.Text, b.Text))
	if o.Descending {
		order = -order
	}
	if order = cmp.Or(order, cmp.Compare(b.CreatedMicros, a.CreatedMicros)); order != 0 {
		return order
	}
	return b.Key.Compare(a.Key)
}
