package pull

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/shlink"
)

const (
	visitsPerPage = 2000
	maxRereads    = 5 // of a window whose number of visits keeps changing
)

// A cursor is how far a link's visits have been read. Shlink's visits have no IDs, many share a second, and each new
// one moves all others down its list. So they are read in windows of time that are over, whose lists stay as they are.
// Each window starts where the one before ended, and a visit belongs to the one that holds its second.
type cursor struct {
	link uint32 // tells Shlink's link from another with the same code
	from int64  // every visit before this Unix second has been taken

	// Within a window, these are its end and how many of its visits have been read, counted from the one that was stored first.
	until int64
	read  int
}

const cursorLayout = "shlink %x %d %d %d"

func (c cursor) String() string {
	if c.from == 0 && c.read == 0 {
		return ""
	}
	return fmt.Sprintf(cursorLayout, c.link, c.from, c.until, c.read)
}

// cursorOf returns where to go on reading l's visits, or false if Shorthop's link with that code is another link.
// A link that already has some of l's visits counts as the same, even if either side has changed its target.
func cursorOf(l *shortURL, state client.VisitState) (c cursor, ok bool) {
	host := l.Row.Domain
	if l.OnDefault {
		host = "" // which can be renamed
	}
	id := crc32.ChecksumIEEE(fmt.Append(nil, host, l.Row.CreatedAt.Unix()))
	if state.Cursor == "" {
		return cursor{link: id}, state.SameLink
	}
	_, err := fmt.Sscanf(state.Cursor, cursorLayout, &c.link, &c.from, &c.until, &c.read)
	return c, err == nil && c.link == id
}

// readWindow reads the rest of the window that at is in, and moves at to its end.
// It calls send with the visits between two cursors, and leaves at where it is if there were none.
func (s *source) readWindow(ctx context.Context, l *shortURL, at *cursor, until int64, send func(from, to cursor, visits []client.ImportedVisit) error) error {
	var visits []client.ImportedVisit
	advance := func(to cursor) error {
		err := send(*at, to, visits)
		*at, visits = to, nil
		return err
	}
	err := s.eachVisit(ctx, l, at.from, until, at.read, func(place int, v *shlink.Visit) error {
		// The list includes its last second. To ask for the second before would miss that one's fractions, on a database that keeps them.
		if second := v.Date.Unix(); second < at.from || second >= until {
			return nil
		}
		var err error
		if len(visits) == client.MaxPartVisits {
			err = advance(cursor{link: at.link, from: at.from, until: until, read: place})
		}
		visits = append(visits, importedVisit(v))
		return err
	})
	if err != nil || len(visits) == 0 && at.read == 0 {
		return err
	}
	return advance(cursor{link: at.link, from: until})
}

// eachVisit calls use for a window's visits, oldest first, after skipping place of them. Shlink lists the newest first,
// so places are counted from the end of its list, where they stay the same even if a visit is added.
func (s *source) eachVisit(ctx context.Context, l *shortURL, from, until int64, place int, use func(place int, v *shlink.Visit) error) error {
	for number, rereads := 1, 0; rereads <= maxRereads; {
		page, err := s.visits(ctx, l, from, until, number, visitsPerPage)
		if err != nil {
			return err
		}
		total, skipped := page.Pagination.TotalItems, (number-1)*visitsPerPage
		indexOf := func(place int) int { return total - 1 - place - skipped }
		if page.Data == nil || len(page.Data) != max(min(total-skipped, visitsPerPage), 0) {
			rereads++ // Shlink counts and lists in two steps
			continue
		}
		if i := indexOf(place); i < 0 || i >= len(page.Data) {
			rereads++ // the first page tells how many there are
		}
		for ; 0 <= indexOf(place) && indexOf(place) < len(page.Data); place++ {
			if err := use(place, &page.Data[indexOf(place)]); err != nil {
				return err
			}
		}
		if place >= total {
			return nil
		}
		number = (total-1-place)/visitsPerPage + 1
	}
	return errors.New("its pages of visits do not add up")
}

func importedVisit(v *shlink.Visit) client.ImportedVisit {
	// Shorthop reads no more of these, and the limits keep a request within its size.
	const maxText, maxPlace = 512, 80
	cut := func(text string, limit int) string { return text[:min(len(text), limit)] }
	visit := client.ImportedVisit{Time: v.Date, Bot: v.PotentialBot, UserAgent: cut(v.UserAgent, maxText), Referrer: cut(v.Referer, maxText)}
	if place := v.VisitLocation; place != nil {
		visit.Country, visit.Region, visit.City = cut(place.CountryCode, 3), cut(place.RegionName, maxPlace), cut(place.CityName, maxPlace)
	}
	return visit
}
