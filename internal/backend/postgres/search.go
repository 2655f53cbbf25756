package postgres

import (
	"context"
	"errors"
	"strings"

	"github.com/shorthop/shorthop/internal/backend/paging"
	"github.com/shorthop/shorthop/internal/backend/sqlindex"
)

// GIN yields all of a word's links at once and in no order, which suits a rare word. The
// links of a common one are found sooner by reading the newest. A sample tells which it is.
const (
	sampleSize      = 2000
	maxRareInSample = 4
	// maxRareLinks bounds the sort for a word that was common only before the sample.
	maxRareLinks = 100_000
)

var errNoRareWord = errors.New("no word is rare")

// rareWord returns a text search query for the rarest of the patterns. None counts as
// rare if so few links are left that reading them all is as quick.
func (s linkStore) rareWord(ctx context.Context, scope sqlindex.Scope, patterns []string, from paging.Place) (string, error) {
	var rarest string
	var sampled, found int
	err := s.db.readByIndex(ctx, statement{`
		WITH sample AS MATERIALIZED (SELECT words FROM links WHERE scope = $5 AND ` + olderThanPlace + `)
		SELECT pattern, (SELECT count(*) FROM sample), (SELECT count(*) FROM sample WHERE words LIKE pattern) AS found
		FROM unnest($6::text[]) AS pattern ORDER BY found, length(pattern) DESC LIMIT 1`,
		append(placeArgs(from, sampleSize), string(scope), patterns), into(&rarest, &sampled, &found),
	})
	if err != nil {
		return "", err
	}
	if sampled < sampleSize || found > maxRareInSample {
		return "", errNoRareWord
	}
	return "'" + strings.Trim(rarest, "% ") + "':*", nil
}

// byRareWord reads the links of the rarest word once, and returns a source of the newest that have
// all the words, up to so many rows.
func (s linkStore) byRareWord(ctx context.Context, scope sqlindex.Scope, words []string, from paging.Place, rows int) (source, error) {
	patterns := make([]string, len(words))
	for i, word := range words {
		patterns[i] = "% " + scope.Word(word) + "%" // a word has only letters, digits and marks
	}
	query, err := s.rareWord(ctx, scope, patterns, from)
	if err != nil {
		return source{}, err
	}
	var candidates int
	var times, domains []int64
	var codes [][]byte
	err = s.db.readByIndex(ctx, statement{`
		WITH candidates AS MATERIALIZED (
			SELECT created, domain, code, words LIKE ALL ($6) AS has_all FROM links WHERE ` + hasWord + `$5::text::tsquery LIMIT $7
		), newest AS (SELECT * FROM candidates WHERE has_all AND ` + olderThanPlace + `)
		SELECT (SELECT count(*) FROM candidates), array_agg(created), array_agg(domain), array_agg(code) FROM newest`,
		append(placeArgs(from, rows), query, patterns, maxRareLinks),
		into(&candidates, &times, &domains, &codes),
	})
	if err != nil {
		return source{}, err
	}
	if candidates == maxRareLinks {
		return source{}, errNoRareWord
	}
	return source{sql: linksAmong, args: []any{times, domains, codes}}, nil
}
