package link

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const (
	maxAliasRunes = 64

	// MaxCodeBytes is the length of the longest code of any origin.
	MaxCodeBytes = 256
)

var (
	aliasBucket = record.Bucket{Name: "aliases"}

	errAliasTaken  = fault.New(fault.Conflict, "alias_taken", "This alias is taken, or once was, perhaps in another case. Choose another.").In("alias")
	errAliasSyntax = fault.Field("alias", "An alias has 1 to %d letters or digits of any script, \"-\" and \"_\", and \".\" anywhere but at its ends. "+
		"\"/\" can divide it into up to %d such parts.", maxAliasRunes, maxAliasParts)
	errCodeSyntax = fault.Field("code", "No browser could ask for this code. A code has 1 to %d bytes of text, does not start with \"/\", and has no part that is only dots.", MaxCodeBytes)
)

// Aliases finds an alias by any of its spellings. Each alias claims its case-folded form with
// a pointer, which never changes once it leads to an alias.
type Aliases struct{ pointers record.Table[string] }

// NewAliases returns the pointers in records, which may be a replica.
func NewAliases(records record.Store) Aliases {
	return Aliases{record.NewTable[string](records, aliasBucket)}
}

// Lookup returns the exact key of the alias that key spells in some case, or [ErrNotFound].
// If the create that claimed the alias failed, there is no such link, or one whose Origin is not [Alias],
// and another spelling can still take the pointer.
func (a Aliases) Lookup(ctx context.Context, key ref.Link) (ref.Link, error) {
	if !Storable(key.Code) {
		return ref.Link{}, ErrNotFound
	}
	row, err := a.pointers.Get(ctx, Folded(key).String())
	return ref.Link{Domain: key.Domain, Code: row.Value}, record.IfAbsent(err, ErrNotFound)
}

// Folded returns the form that all spellings of key share.
func Folded(key ref.Link) ref.Link { return ref.Link{Domain: key.Domain, Code: fold(key.Code)} }

// Storable reports whether any link could have this code. A store must not be asked for another.
func Storable(code string) bool {
	return code != "" && len(code) <= MaxCodeBytes && utf8.ValidString(code) && !strings.ContainsFunc(code, unicode.IsControl)
}

// ValidAlias reports whether text has the form of an alias.
func ValidAlias(text string) bool {
	_, err := parseAlias(text)
	return err == nil
}

// parseAlias returns the code for an alias that a user typed.
func parseAlias(text string) (string, error) {
	alias := norm.NFC.String(strings.TrimSpace(text))
	if utf8.RuneCountInString(alias) > maxAliasRunes || strings.Count(alias, "/") >= maxAliasParts {
		return "", errAliasSyntax
	}
	for part := range strings.SplitSeq(alias, "/") {
		first, _ := utf8.DecodeRuneInString(part)
		if part == "" || first == '.' || unicode.IsMark(first) || strings.HasSuffix(part, ".") ||
			strings.ContainsFunc(part, func(r rune) bool { return !isAliasRune(r) }) {
			return "", errAliasSyntax
		}
	}
	return alias, nil
}

func isAliasRune(r rune) bool {
	invisible := unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
	return strings.ContainsRune("-_.", r) || isWordRune(r) && !invisible
}

// checkImportedCode accepts whatever a path can carry from a browser to the server.
func checkImportedCode(code string) error {
	segments := strings.Split(code, "/")
	if !Storable(code) || segments[0] == "" || slices.Contains(segments, ".") || slices.Contains(segments, "..") {
		return errCodeSyntax
	}
	return nil
}

// fold returns the form that all spellings of text share, whatever their case or composition. It keeps accents.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return strings.ToLower(text) // the same result at a tenth of the cost
	}
	return norm.NFC.String(cases.Fold().String(norm.NFD.String(text)))
}
