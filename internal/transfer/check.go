package transfer

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/transfer/source"
)

// claim is a row's wish for a code, in 16 bytes, since one is kept for every row.
type claim struct {
	key  uint64 // where it lands
	link uint32 // what it does
	host uint32 // where it comes from
}

// codeIndex knows which codes a file asks for, and which more than once.
type codeIndex struct {
	seed     maphash.Seed
	keys     [256][]uint64     // every claim.key, by its last byte and in order
	repeated map[uint64]holder // by claim.key
}

// holder is the row that got a repeated code. Its line is 0 until one has.
type holder struct {
	line uint32
	link uint32

	offered bool // a row with this code has been sent, so no later one may update its link
}

// landing is where a row lands: on its code, or without one on a code that follows from its fingerprint.
type landing struct {
	ref.Link
	fingerprint string
}

func (j *importJob) claimOf(row *source.Row) claim {
	type behaviour struct {
		url                         string
		deleted, blocked, protected bool
	}
	p := landing{Link: ref.Link{Domain: j.place(row.Host).domain, Code: row.Code}}
	if row.Code == "" {
		p.fingerprint = row.URL + "\n" + fingerprint(row)
	}
	return claim{
		key:  maphash.Comparable(j.seed, p),
		link: uint32(maphash.Comparable(j.seed, behaviour{row.URL, row.Deleted, row.Blocked, row.Protected})),
		host: uint32(maphash.String(j.seed, row.Host)),
	}
}

// fingerprint tells apart rows that have one target and no code. It leaves out what
// changes between two exports of a list, such as the counts and the order.
func fingerprint(row *source.Row) string {
	return strings.Join(append([]string{row.Title, row.ExternalID}, row.Tags...), "\n")
}

// check reads the whole file and writes nothing. It finds what is wrong with the file as a
// whole, such as different links from two domains that would land on one code.
func (j *importJob) check(ctx context.Context, file *source.File) error {
	j.codeIndex = codeIndex{seed: maphash.MakeSeed(), repeated: map[uint64]holder{}}
	var shards [256][]claim // one list would be held twice whenever it grew
	var text int64
	err := file.Read(func(row source.Row) error {
		if j.total++; j.total > MaxImportRows {
			return errTooManyRows
		}
		if text += int64(row.Size.Bytes); text > maxTextBytes {
			return errTooMuchText
		}
		if j.total%link.MaxBatch == 0 {
			j.tellProgress()
		}
		if row.Err == nil {
			j.ownFormat = file.Format() == source.Shorthop
			if p := j.place(row.Host); p.err == nil {
				c := j.claimOf(&row)
				shards[byte(c.key)] = append(shards[byte(c.key)], c)
			}
			j.place(row.Host).rows++
		}
		return j.checkpoint(ctx)
	})
	if err != nil {
		return err
	}
	summary := file.Summary()
	j.report.Format, j.report.Warnings, j.report.IgnoredColumns = string(summary.Format), summary.Warnings, summary.IgnoredColumns

	var clashes []uint64
	for i := range shards {
		clashes = append(clashes, j.noteRepeats(shards[i])...)
		j.keys[i] = make([]uint64, len(shards[i]))
		for n, c := range shards[i] {
			j.keys[i][n] = c.key
		}
		shards[i] = nil // makes room for the repeats
	}
	if len(clashes) > 0 {
		return j.explainClash(file, clashes[0], len(clashes))
	}
	return nil
}

// hasCode returns a function that reports whether the file has a code on the domain where the rows of host go.
// That function only reads what the check left, so any goroutine can call it.
func (j *importJob) hasCode(host string) func(code string) bool {
	domain := j.place(host).domain
	return func(code string) bool {
		key := maphash.Comparable(j.seed, landing{Link: ref.Link{Domain: domain, Code: code}})
		_, found := slices.BinarySearch(j.keys[byte(key)], key)
		return found
	}
}

// noteRepeats sorts claims, enters the codes that are claimed more than once, and returns those whose claims clash.
func (x *codeIndex) noteRepeats(claims []claim) (clashes []uint64) {
	slices.SortFunc(claims, func(a, b claim) int { return cmp.Compare(a.key, b.key) })
	for len(claims) > 0 {
		n := slices.IndexFunc(claims, func(c claim) bool { return c.key != claims[0].key })
		if n < 0 {
			n = len(claims)
		}
		if n > 1 {
			x.repeated[claims[0].key] = holder{}
		}
		if clash(claims[:n]) {
			clashes = append(clashes, claims[0].key)
		}
		claims = claims[n:]
	}
	return clashes
}

// clash reports whether claims for one code have different links from different hosts.
// Within one host that is only a slip in the file, and costs the later row.
func clash(claims []claim) bool {
	return slices.ContainsFunc(claims, func(c claim) bool { return c.link != claims[0].link }) &&
		slices.ContainsFunc(claims, func(c claim) bool { return c.host != claims[0].host })
}

// explainClash reads the file again to name two rows that claim key.
func (j *importJob) explainClash(file *source.File, key uint64, clashes int) error {
	var first *source.Row
	return file.Read(func(row source.Row) error {
		switch {
		case row.Err != nil || j.place(row.Host).err != nil || j.claimOf(&row).key != key:
		case first == nil:
			first = &row
		case row.Host != first.Host:
			return fault.New(fault.Conflict, "codes_collide",
				"Nothing was imported, because different links would land on one code: %.600s (line %d) and %.600s (line %d), of %d such codes in all. "+
					"Add their domains to this server, or send them to different ones.",
				first.Host+"/"+first.Code, first.Line, row.Host+"/"+row.Code, row.Line, clashes).In("map_domain")
		}
		return nil
	})
}
