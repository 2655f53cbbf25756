package source

import "github.com/shorthop/shorthop/internal/link"

// Update returns what the row's file has columns for. An empty cell in one of them means that the link has no such thing.
func (r *Row) Update() *link.ImportUpdate {
	has := func(fields ...field) bool {
		for _, f := range fields {
			if r.layout.columns[f] > 0 {
				return true
			}
		}
		// In JSON Lines an export leaves out the options that a link does not have.
		return r.layout.isJSON && r.layout.format == Shorthop && r.layout.columns[updatedAt] > 0
	}
	update := &link.ImportUpdate{Clicks: has(clicks), Password: has(protected), Deleted: has(status, switchedOff, switchedOn, deletedAt)}
	for _, o := range link.AllOptions {
		if has(field(o.Name)) || o.IsSet(&r.Options) {
			update.Options = append(update.Options, o)
		}
	}
	return update
}
