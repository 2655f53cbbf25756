package client

import (
	"iter"
	"net/http"
)

// PageQuery asks for one page of a list.
type PageQuery struct {
	Limit  int    // the size of a page; 0 for the server's default
	Cursor string // a page's NextCursor
}

func (q PageQuery) request(path string) request {
	return request{method: http.MethodGet, path: v1 + path, query: query{"limit": intParam(q.Limit), "cursor": q.Cursor}}
}

// paged yields the items of one page after another, and ends after the first error.
func paged[T any](start string, fetch func(cursor string) (items []T, next string, err error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for cursor := start; ; {
			items, next, err := fetch(cursor)
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if cursor = next; cursor == "" {
				return
			}
		}
	}
}
