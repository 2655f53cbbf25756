package redirect

import (
	"strings"

	"github.com/shorthop/shorthop/internal/foundation/weburl"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/resolve"
)

// A match is the link that a path names, and how.
type match struct {
	entry   *resolve.Entry // nil for none
	rest    string         // the path to forward, still escaped
	preview bool
	scanned bool // the code had the mark of a tracked QR code
}

// match tries each reading of a path, which is a code that it could mean, from the most literal. A "+" at its end asks for a preview.
func (s *search) match(rawPath string) match {
	path := weburl.Unescape(rawPath)
	if code, ok := strings.CutSuffix(path, "+"); ok {
		if e := s.exact(path); e != nil {
			return match{entry: e}
		}
		if m := s.loose(code); m.entry != nil {
			m.preview = true
			return m
		}
	} else if m := s.loose(path); m.entry != nil {
		return m
	}
	return s.below(rawPath)
}

// below finds the link with the longest code that takes the rest of the path, or else one that has ended and may have taken it.
func (s *search) below(rawPath string) (ended match) {
	for code, rest := range link.Prefixes(rawPath) {
		// A cached link that takes paths must keep working during an outage, also for a path that was never visited before.
		// So it wins even if a failed lookup could not rule out a longer code with a slash in it.
		s.unsure = false
		m := s.loose(weburl.Unescape(code))
		m.rest = rest
		switch e := m.entry; {
		case e == nil:
		case e.Full != nil && e.Full.TakesPath():
			return m
		case e.Target == "" || e.UsedUp():
			ended = m
		}
	}
	return ended
}

// loose finds a code as it is, then without a slash or punctuation after it, then without
// the mark of a tracked QR code, then as an alias in any case.
func (s *search) loose(path string) match {
	spellings := link.Spellings(path)
	for _, spelling := range spellings {
		if e := s.exact(spelling); e != nil {
			return match{entry: e}
		}
	}
	code, scanned := link.CutQRMark(spellings[len(spellings)-1])
	if scanned {
		// A cached link's QR code must keep working during an outage. So it wins even if a failed lookup
		// could not rule out an imported code that ends in the mark.
		s.unsure = false
		if e := s.exact(code); e != nil {
			return match{entry: e, scanned: true}
		}
	}
	if pointer := s.alias(code); pointer != nil {
		if e := s.exact(pointer.Key.Code); e != nil && e.IsAlias() && !s.belowExactCode(code, e.Key.Code) {
			return match{entry: e, scanned: scanned}
		}
	}
	return match{}
}

// belowExactCode reports whether a case-sensitive code keeps a visit from an alias in another case, or cannot be ruled out.
func (s *search) belowExactCode(visited, alias string) bool {
	for code := range link.OtherPrefixes(visited, alias) {
		if e := s.exact(code); s.unsure || e != nil && !e.IsAlias() {
			return true
		}
	}
	return false
}
