package dynamodb

import (
	"context"

	"github.com/shorthop/shorthop/internal/link"
)

// PutAsVersion1 replaces a link's item with one that names no author and no entry.
func (s *Store) PutAsVersion1(ctx context.Context, l link.Link) error {
	return s.table.put(ctx, linkItem(&l), "attribute_exists(pk)", nil)
}
