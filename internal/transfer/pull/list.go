package pull

import (
	"context"
	"errors"
	"hash/maphash"

	"github.com/shorthop/shorthop/internal/foundation/job"
)

// pageSizes has a size for each pass over Shlink's list. Its pages are numbered, so a link is missed if an earlier
// one is deleted meanwhile, or if two with one code swap places at a page's end. A pass with other page ends finds it.
var pageSizes = []int{1000, 997, 991}

// listing is the state of reading Shlink's links.
type listing struct {
	*run
	seed      maphash.Seed
	seen      map[uint64]bool
	crawlable int
	failures  failureStreak
}

// readLinks fills the spool.
func (r *run) readLinks(ctx context.Context) error {
	l := &listing{run: r, seed: maphash.MakeSeed(), seen: map[uint64]bool{}}
	var whole bool
	var err error
	for i := 0; i < len(pageSizes) && !whole && err == nil; i++ {
		whole, err = l.readPass(ctx, pageSizes[i])
	}
	r.report.Links = len(l.seen)
	if !whole && err == nil {
		r.warn("Shlink's list of links kept changing while it was read, so some may be missing. Run the import again.")
	}
	if l.crawlable > 0 {
		r.warn("Shorthop has no setting for crawlable links, of which Shlink has %d.", l.crawlable)
	}
	return err
}

// readPass reads the list once, and reports whether it surely saw every link that existed throughout.
func (l *listing) readPass(ctx context.Context, size int) (whole bool, _ error) {
	var total int
	shrank := false
	for number, pages := 1, 1; number <= pages; number++ {
		page, err := l.from.shortURLs(ctx, number, size)
		if err != nil {
			return false, err
		}
		shrank = shrank || page.Pagination.TotalItems < total
		pages, total = page.Pagination.PagesCount, page.Pagination.TotalItems
		if err := l.add(ctx, page.Data); err != nil || len(page.Data) == 0 {
			return total == 0, err
		}
		l.tellProgress("reading links", min(len(l.seen), total), total)
	}
	return !shrank && len(l.seen) >= total, nil
}

func (l *listing) add(ctx context.Context, page []listed) error {
	var fresh []*listed
	for i := range page {
		theirs := &page[i]
		if theirs.VisitsSummary == nil {
			return errors.New("this Shlink is older than 3.5: upgrade it, or import its list of links as a file")
		}
		if key := maphash.Comparable(l.seed, [2]string{textOf(theirs.Domain), theirs.ShortCode}); !l.seen[key] {
			l.seen[key], fresh = true, append(fresh, theirs)
			if theirs.Crawlable {
				l.crawlable++
			}
		}
	}
	links, err := job.Map(ctx, requestsAtOnce, fresh, l.withRules)
	if err != nil {
		return err
	}
	for _, link := range links {
		if link == nil {
			l.report.Failed++
			continue
		}
		if _, known := l.hosts[link.Row.Domain]; !known {
			l.hosts[link.Row.Domain] = ""
		}
		if err := l.links.add(link); err != nil {
			return err
		}
	}
	return nil
}

// withRules returns nil for a link whose rules cannot be read, since it would send visitors to the wrong place.
func (l *listing) withRules(ctx context.Context, theirs *listed) (*shortURL, error) {
	link := newShortURL(theirs, l.defaultHost)
	rules := deviceRules(theirs.DeviceLongURLs)
	if has := theirs.HasRedirectRules; has == nil && theirs.DeviceLongURLs == nil || has != nil && *has {
		var err error
		rules, err = l.from.rules(ctx, link)
		if fatal := l.failures.note(ctx, err); fatal != nil {
			return nil, fatal
		} else if err != nil {
			l.problem(link, "It is left out, since its rules could not be read: %v.", err)
			return nil, nil
		}
	}
	l.setRules(link, rules)
	return link, nil
}
