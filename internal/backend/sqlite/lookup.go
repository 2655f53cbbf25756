package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

const selectLink = `SELECT id, body FROM links WHERE domain = ? AND code = ?`

func (s linkStore) Get(ctx context.Context, key ref.Link) (link.Link, error) {
	var body []byte
	err := s.db.queryRow(uninterruptible(ctx), selectLink, []any{int64(key.Domain), key.Code}, new(int64), &body)
	if errors.Is(err, sql.ErrNoRows) {
		return link.Link{}, link.ErrNotFound
	}
	if err != nil {
		return link.Link{}, fmt.Errorf("reading a link: %w", err)
	}
	return link.Decode(key, body)
}

// GetMany makes one query for each domain among the keys.
func (s linkStore) GetMany(ctx context.Context, keys []ref.Link) ([]link.Lookup, error) {
	results := make([]link.Lookup, len(keys))
	places := map[ref.Domain][]int{}
	for i, key := range keys {
		results[i].Err, places[key.Domain] = link.ErrNotFound, append(places[key.Domain], i)
	}
	for domain, places := range places {
		codes := make([]string, len(places))
		for i, place := range places {
			codes[i] = keys[place].Code
		}
		list, _ := json.Marshal(codes) // strings cannot fail
		var i int
		var body sql.RawBytes
		err := s.db.query(uninterruptible(ctx), `SELECT wanted.key, body FROM json_each(?) AS wanted CROSS JOIN links ON domain = ? AND code = wanted.value`,
			[]any{string(list), int64(domain)}, func(rows *sql.Rows) error {
				if err := rows.Scan(&i, &body); err != nil {
					return err
				}
				result := &results[places[i]]
				result.Link, result.Err = link.Decode(keys[places[i]], body)
				return nil
			})
		if err != nil {
			return nil, fmt.Errorf("reading links: %w", err)
		}
	}
	return results, nil
}
