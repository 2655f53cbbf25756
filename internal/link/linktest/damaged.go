package linktest

import (
	"context"

	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

// Damaged is a store whose Get cannot decode the link with one code.
type Damaged struct {
	link.Store
	Code string
}

// Get implements [link.Store].
func (s Damaged) Get(ctx context.Context, key ref.Link) (link.Link, error) {
	if key.Code == s.Code {
		return link.Decode(key, []byte("damaged"))
	}
	return s.Store.Get(ctx, key)
}
