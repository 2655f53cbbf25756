package link

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// trailing is what sticks to the end of a link in a sentence.
const trailing = `/.,;:!?)]}>'"*…”’»。，、！？）」 `

// Spellings returns the codes that a visited path can mean, from the most literal: as it
// is, without a final slash, without any punctuation after it, and without anything invisible among that.
// The last can also be an alias in another case, and can end in a [QRMark].
func Spellings(path string) []string {
	return slices.Compact([]string{path, strings.TrimSuffix(path, "/"), strings.TrimRight(path, trailing), strings.TrimRightFunc(path, isTrailing)})
}

// isTrailing reports whether r is trailing, or comes along unseen when a link is copied, as a zero-width space does.
func isTrailing(r rune) bool {
	return strings.ContainsRune(trailing, r) || unicode.In(r, unicode.Cf, unicode.Zs, unicode.Variation_Selector)
}

// Reached returns the link that a visit to key would reach, read from the store itself, and
// whether that visit is a scan of its tracked QR code. It checks no permission.
func (s *Service) Reached(ctx context.Context, key ref.Link) (l Link, scanned bool, err error) {
	for _, path := range slices.Compact([]string{key.Code, strings.TrimSuffix(key.Code, "+")}) {
		if l, scanned, err := s.lookupSpelling(ctx, key.Domain, path); !errors.Is(err, ErrNotFound) {
			return l, scanned, err
		}
	}
	for code := range Prefixes(key.Code) {
		l, scanned, err := s.lookupSpelling(ctx, key.Domain, code)
		// The link of the first segment may have taken paths at the time of the visit.
		if err == nil && (l.TakesPath() && !l.Deleted() || !strings.Contains(code, "/")) || err != nil && !errors.Is(err, ErrNotFound) {
			return l, scanned, err
		}
	}
	return Link{}, false, ErrNotFound
}

// lookupSpelling tries the [Spellings] of path, then the last without a [QRMark], and then that as an alias in any case.
// Package redirect takes the same steps through the caches, and the two must agree.
func (s *Service) lookupSpelling(ctx context.Context, domain ref.Domain, path string) (l Link, scanned bool, err error) {
	key := ref.Link{Domain: domain}
	for _, key.Code = range Spellings(path) {
		if l, err := s.Lookup(ctx, key); !errors.Is(err, ErrNotFound) {
			return l, false, err
		}
	}
	if key.Code, scanned = CutQRMark(key.Code); scanned {
		if l, err := s.Lookup(ctx, key); !errors.Is(err, ErrNotFound) {
			return l, true, err
		}
	}
	alias, err := s.aliases.Lookup(ctx, key)
	if err != nil {
		return Link{}, false, err
	}
	for code := range OtherPrefixes(key.Code, alias.Code) {
		switch above, err := s.Lookup(ctx, ref.Link{Domain: domain, Code: code}); {
		case errors.Is(err, ErrNotFound):
		case err != nil:
			return Link{}, false, err
		case above.Origin != Alias:
			return Link{}, false, ErrNotFound
		}
	}
	l, err = s.Lookup(ctx, alias)
	if err == nil && l.Origin != Alias {
		return Link{}, false, ErrNotFound
	}
	return l, scanned, err
}
