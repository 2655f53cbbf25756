package paging

import (
	"sync/atomic"

	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

const (
	// extraRows is how many rows a pager may read in vain apart from a scan.
	extraRows = 2000
	// rowBytes is how much of a stored link counts as one row of a scan, so that large links make it no longer.
	rowBytes = 2048
)

// Pager fills a page, or a survey, from rows that come in order.
// It bounds its work by a budget of rows. A page spends one for each row that does not match, and a survey one for every row.
type Pager struct {
	limit     int
	filter    *link.Filter // nil keeps every link
	prefilter link.Prefilter

	budget    *atomic.Int64 // how many more rows may be read in vain; the pagers of one call share it
	ownBudget int           // how many this pager may read in vain even if the shared budget is used up
	spent     int

	page     link.Page
	surveyor *surveyor // if set, it gets the links in place of page
	kept     []keptRow // one for each of the page's links
	bytes    int       // of the page's links, as stored
	last     Place
	scanned  *Place // if set, matches after this row may have been passed over
}

type keptRow struct {
	at    Place
	bytes int
}

// NewPager returns a pager that keeps every link, up to limit.
func NewPager(limit int) *Pager {
	return &Pager{limit: max(limit, 1), budget: new(atomic.Int64), ownBudget: extraRows}
}

// newScanner returns a pager for up to limit of the links that match a filter.
func newScanner(limit int, filter *link.Filter, budget *atomic.Int64, ownBudget int) *Pager {
	return &Pager{limit: max(limit, 1), filter: filter, prefilter: link.NewPrefilter(filter.Words), budget: budget, ownBudget: ownBudget}
}

// Limit returns the most links that the page can have.
func (p *Pager) Limit() int { return p.limit }

// Narrows reports whether the pager is likely to pass over rows.
func (p *Pager) Narrows() bool { return p.filter != nil && p.filter.Narrows() }

// Renew lets a pager that has spent its rows take some more. It returns the cursor to go on from.
func (p *Pager) Renew() (cursor string) {
	if p.ownBudget == 0 {
		p.ownBudget = extraRows
	}
	cursor, p.page.Next, p.spent = p.page.Next, "", 0
	return cursor
}

// RowsLeft returns how many more rows are sure to fill the page.
func (p *Pager) RowsLeft() int { return p.limit - len(p.page.Links) + p.rowsToSpend() + 1 }

func (p *Pager) rowsToSpend() int { return max(int(p.budget.Load()), p.ownBudget-p.spent, 0) }

func (p *Pager) hasRoom() bool {
	return len(p.page.Links) < p.limit && p.bytes < link.PageBytes(p.limit)
}

// Offer considers the next row, unless the page is full. It keeps no reference to body.
func (p *Pager) Offer(at Place, key ref.Link, body []byte) (full bool) {
	if !p.hasRoom() || p.rowsToSpend() == 0 {
		p.page.Next = p.last.Cursor()
		return true
	}
	p.last = at
	matches := p.prefilter.MayMatch(key.Code, body) && p.page.Add(key, body, p.filter)
	switch {
	case matches && p.surveyor == nil:
		p.kept, p.bytes = append(p.kept, keptRow{at, len(body)}), p.bytes+len(body)
		return false
	case matches:
		p.surveyor.add(&p.page.Links[0])
		p.page.Links = p.page.Links[:0]
	}
	rows := 1 + len(body)/rowBytes
	p.spent += rows
	p.budget.Add(int64(-rows))
	return false
}

// Page returns the page. It is the last one unless Offer found it full.
func (p *Pager) Page() link.Page { return p.page }
