package cli

import "iter"

// pageSize is how many items a command asks for at a time.
const pageSize = 100

type limitFlag struct {
	Limit uint `short:"n" default:"50" help:"The most to list; 0 for all."`
}

// take collects up to limit items, or all if that is 0, and says so when it leaves some out.
func take[T any](std *stdio, limit uint, all iter.Seq2[T, error]) ([]T, error) {
	var items []T
	for item, err := range all {
		if err != nil {
			return nil, err
		}
		if limit > 0 && uint(len(items)) == limit {
			noteFirst(std, limit, nil)
			break
		}
		items = append(items, item)
	}
	return items, nil
}

// noteFirst says that a list was cut short. total is nil if it is not known.
func noteFirst(std *stdio, limit uint, total *int) {
	if total == nil {
		std.notef("These are the first %d. Add --limit=0 for all.", limit)
		return
	}
	std.notef("These are the first %d of %d. Add --limit=0 for all.", limit, *total)
}
