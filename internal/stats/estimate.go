package stats

import (
	"cmp"
	"math"
	"slices"

	"github.com/shorthop/shorthop/internal/click"
)

// scaled returns the breakdowns of a part of the whole clicks that b counts, as if that part were like the rest.
func (b *Breakdowns) scaled(part, whole int64) (scaled Breakdowns) {
	for d := range click.Dimensions {
		*scaled.Of(d) = b.Of(d).scaled(part, whole)
	}
	return scaled
}

// scaled shares out part clicks in proportion to the names' shares of whole, by the largest remainder
// method, so that they add up exactly. Those of whole that have no name here get their share too.
func (t *Tally) scaled(part, whole int64) (scaled Tally) {
	type portion struct {
		Count
		remainder float64
	}
	// The clicks without a name are last, under a name that is dropped below.
	const nameless = "\x00"
	counts := append(t.Top(len(t.counts)), Count{nameless, whole - t.sum()})
	portions, left := make([]portion, len(counts)), part
	for i, c := range counts {
		clicks, remainder := math.Modf(float64(c.Clicks) * float64(part) / float64(whole))
		portions[i] = portion{Count{c.Name, int64(clicks)}, remainder}
		left -= int64(clicks)
	}
	slices.SortStableFunc(portions, func(a, b portion) int { return cmp.Compare(b.remainder, a.remainder) })
	for i, s := range portions {
		if int64(i) < left {
			s.Clicks++
		}
		if s.Clicks > 0 && s.Name != nameless {
			scaled.Add(s.Name, s.Clicks)
		}
	}
	return scaled
}
