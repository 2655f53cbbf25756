package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shorthop/shorthop/internal/backend/sqlindex"
	"github.com/shorthop/shorthop/internal/link"
)

// FTS5 streams the links of a whole term, newest first. But for a prefix it collects all
// of them before it returns one, and for an AND it walks the lists until they meet, if
// ever. These bound what a search may ask of it.
const (
	maxPrefixEntries = 20_000 // a prefix with fewer links is cheap to collect
	maxPrefixTerms   = 16     // a prefix of so few terms is spelled out instead
	maxJoinedLinks   = 5000   // an AND is cheap if one side has fewer links
	commonWordLinks  = 10_000 // a word with more is costly to look up
	maxSearchWords   = 4      // shorter words are left to the filter
)

// afterPrefix, appended to a prefix, sorts after all that starts with it: it is no character.
const afterPrefix = string(utf8.MaxRune)

// commonWordStrategy is how a search picks, among several common words, the one whose links it reads.
type commonWordStrategy bool

const (
	guessSparsest commonWordStrategy = false // by their oldest links, which is cheap and can mislead
	weighAll      commonWordStrategy = true  // by the links that come next
)

// matchExpression returns an FTS5 query that finds every link matching f with an ID below
// the given one, and perhaps others. It returns "" if no link can match.
func (s linkStore) matchExpression(ctx context.Context, f link.Filter, below int64, strategy commonWordStrategy) (string, error) {
	scope := sqlindex.ScopeOf(f.Team, f.Deleted)
	var clauses []string
	for _, term := range sqlindex.Required(f) {
		clauses = append(clauses, quote(term))
	}
	if f.URL != "" {
		return clauses[0], nil // few links share a target, and every create with reuse asks this
	}
	words := slices.SortedFunc(slices.Values(f.Words), func(a, b string) int { return len(b) - len(a) })
	words = words[:min(len(words), maxSearchWords)]
	if strategy == guessSparsest && len(words) > 1 {
		var err error
		if words, err = s.worthLookingUp(ctx, scope, words); err != nil {
			return "", err
		}
	}
	for _, word := range words {
		match, found, err := s.matchPrefix(ctx, scope.Word(word))
		if err != nil || !found {
			return "", err
		}
		if match != "" {
			clauses = append(clauses, match)
		}
	}
	switch len(clauses) {
	case 0:
		return quote(scope.All()), nil
	case 1:
		return clauses[0], nil
	}
	return s.joinClauses(ctx, clauses, below)
}

// worthLookingUp returns the words with all but one common word left out. To find the end of
// a word's list, FTS5 passes over all of it: for ten million links that takes 20 ms, several times a search.
func (s linkStore) worthLookingUp(ctx context.Context, scope sqlindex.Scope, words []string) ([]string, error) {
	var worth, sparsest []string
	var furthest int64
	for _, word := range words {
		var reach int64
		err := s.db.queryRow(ctx, `SELECT doc FROM search_entries WHERE term >= ? AND term <= ? LIMIT 1 OFFSET ?`,
			[]any{scope.Word(word), scope.Word(word) + afterPrefix, commonWordLinks}, &reach)
		switch {
		case errors.Is(err, sql.ErrNoRows):
			worth = append(worth, word)
		case err != nil:
			return nil, err
		case sparsest == nil, reach > furthest && len(word) > 2: // a letter or two start many terms, whose reach says nothing
			sparsest, furthest = []string{word}, reach
		}
	}
	return append(worth, sparsest...), nil
}

// joinClauses returns all the clauses if one of them is rare, and otherwise the sparsest alone.
func (s linkStore) joinClauses(ctx context.Context, clauses []string, below int64) (string, error) {
	sparsest, furthest := "", below
	for _, clause := range clauses {
		var reach int64
		err := s.db.queryRow(ctx, `SELECT rowid FROM search WHERE search MATCH ? AND rowid < ? ORDER BY rowid DESC LIMIT 1 OFFSET ?`,
			[]any{clause, below, maxJoinedLinks}, &reach)
		if errors.Is(err, sql.ErrNoRows) {
			return strings.Join(clauses, " AND "), nil
		}
		if err != nil {
			return "", err
		}
		if reach < furthest {
			sparsest, furthest = clause, reach
		}
	}
	return sparsest, nil
}

// matchPrefix returns a cheap query for the terms that start with prefix. There is none
// for a prefix of many terms and many links, such as one letter; but then reading the
// newest links soon finds some.
func (s linkStore) matchPrefix(ctx context.Context, prefix string) (match string, found bool, err error) {
	var terms []string
	for from := prefix; len(terms) <= maxPrefixTerms; {
		var term string
		err := s.db.queryRow(ctx, `SELECT term FROM search_entries WHERE term >= ? AND term <= ? LIMIT 1`,
			[]any{from, prefix + afterPrefix}, &term)
		if errors.Is(err, sql.ErrNoRows) {
			return "(" + strings.Join(terms, " OR ") + ")", len(terms) > 0, nil
		}
		if err != nil {
			return "", false, err
		}
		terms, from = append(terms, quote(term)), term+"\x01"
	}

	var entries int
	err = s.db.queryRow(ctx, `SELECT count(*) FROM (SELECT 1 FROM search_entries WHERE term >= ? AND term <= ? LIMIT ?)`,
		[]any{prefix, prefix + afterPrefix, maxPrefixEntries}, &entries)
	if err != nil || entries == maxPrefixEntries {
		return "", true, err
	}
	return quote(prefix) + "*", true, nil
}

func quote(term string) string { return `"` + strings.ReplaceAll(term, `"`, `""`) + `"` }
