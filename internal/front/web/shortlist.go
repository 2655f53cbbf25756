package web

import (
	"slices"
	"strings"
)

const maxShownRows = 100

// shortlist is the start of a list that a search narrows down.
type shortlist[T any] struct {
	Rows   []T
	Hidden int
}

func narrow[T any](all []T, search string, text func(T) string) shortlist[T] {
	search = strings.ToLower(strings.TrimSpace(search))
	all = slices.DeleteFunc(all, func(row T) bool { return !strings.Contains(strings.ToLower(text(row)), search) })
	shown := min(len(all), maxShownRows)
	return shortlist[T]{all[:shown], len(all) - shown}
}
