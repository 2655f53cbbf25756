package tabular

import (
	"slices"

	"github.com/shorthop/shorthop/internal/foundation/codec"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/stats"
)

// In the feed, a link's clicks share batches with those of other links, so erasing hides them and does not rewrite the batches.
// The link's row in Totals gets a flag, and a second row, an [erasure], says up to where its clicks are hidden. Later clicks are
// shown, since they belong to a new link with that code. Version 1.0 writes only the flag, which then hides all of the link's clicks.

const erasureFormat codec.Format = 1

// erasure is the second row that an erased link has in Totals.
type erasure struct {
	UpTo position `cbor:"1,keyasint,omitempty"` // where the feed ended when the link was erased
}

func erasureKey(link ref.Link) []byte { return append([]byte{erasedPrefix}, linkKey(link)...) }

// markErased zeroes a link's totals, and hides the clicks that it has in the feed so far.
func markErased(w Writer, link ref.Link) error {
	st, err := readState(w)
	if err != nil {
		return err
	}
	return w.Put(Totals, []Row{
		{erasureKey(link), erasureFormat.Encode(erasure{st.Head})},
		{linkKey(link), totalsRow{erased: true}.encode()},
	})
}

// withoutErased drops the hidden ones of some clicks, each of which is at its position in the feed.
func withoutErased(r Reader, clicks []stats.FeedClick, positions []position) ([]stats.FeedClick, error) {
	var links []ref.Link
	seen := map[ref.Link]bool{}
	for _, e := range clicks {
		if !seen[e.Link] {
			seen[e.Link], links = true, append(links, e.Link)
		}
	}
	hidden, err := hiddenUpTo(r, links)
	if err != nil {
		return nil, err
	}
	shown := clicks[:0]
	for i, e := range clicks {
		if positions[i] > hidden[e.Link] {
			shown = append(shown, e)
		}
	}
	return slices.Clip(shown), nil
}

// hiddenUpTo returns the last hidden position of each of the links that has been erased.
func hiddenUpTo(r Reader, links []ref.Link) (map[ref.Link]position, error) {
	totals, err := readTotals(r, links)
	if err != nil {
		return nil, err
	}
	var erased []ref.Link
	for i, link := range links {
		if totals[i].erased {
			erased = append(erased, link)
		}
	}
	if len(erased) == 0 {
		return nil, nil
	}
	values, err := r.Get(Totals, keysOf(erased, erasureKey))
	if err != nil {
		return nil, err
	}
	hidden := make(map[ref.Link]position, len(erased))
	for i, value := range values {
		if value == nil { // erased by version 1.0
			hidden[erased[i]] = endOfTime
			continue
		}
		var e erasure
		if err := erasureFormat.Decode(value, &e); err != nil {
			return nil, err
		}
		hidden[erased[i]] = e.UpTo
	}
	return hidden, nil
}
