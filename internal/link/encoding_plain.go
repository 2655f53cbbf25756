package link

import (
	"math"

	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// CBOR's major types.
const (
	cborUint  = 0
	cborText  = 3
	cborArray = 4
	cborMap   = 5
)

// decodePlain reads a link that has only the commonest fields, several times as fast as reflection does.
// A scan decodes 100,000 of them. It reports false for any other bytes, and leaves those to the codec.
func (e *encoded) decodePlain(data []byte) bool {
	if len(data) == 0 || data[0] != byte(format) {
		return false
	}
	r := cborReader{rest: data[1:]}
	var last uint64
	for fields := r.head(cborMap); fields > 0 && !r.failed; fields-- {
		field := r.head(cborUint)
		if field <= last {
			return false
		}
		last = field
		switch field { // the numbers in the tags of encoded and Options
		case 1:
			e.URL = r.text()
		case 2:
			e.Changes = r.int()
		case 3:
			e.Nonce = r.head(cborUint)
		case 4:
			origin := r.head(cborUint)
			e.Origin, r.failed = Origin(origin), r.failed || origin > math.MaxUint8
		case 5:
			e.Team = ref.Team(r.int())
		case 6:
			e.CreatedBy = ref.User(r.int())
		case 7:
			e.CreatedAt = micros(r.int())
		case 8:
			e.UpdatedAfter = micros(r.int())
		case 9:
			e.Title = r.text()
		case 10:
			e.Tags = r.texts()
		case 11:
			e.ExternalID = r.text()
		case 20:
			e.ImportedClicks = r.int()
		default:
			return false
		}
	}
	return !r.failed && len(r.rest) == 0
}

// cborReader reads items of the types that its caller expects. After a failure its results mean nothing.
type cborReader struct {
	rest   []byte
	failed bool
}

// head returns the number that starts the next item: its value, or its length.
func (r *cborReader) head(major byte) (n uint64) {
	const inline, widest = 23, 27 // above inline, the low five bits say that 1, 2, 4 or 8 bytes follow
	if len(r.rest) == 0 || r.rest[0]>>5 != major || r.rest[0]&31 > widest {
		r.failed = true
		return 0
	}
	info := r.take(1)[0] & 31
	if info <= inline {
		return uint64(info)
	}
	for _, b := range r.take(1 << (info - inline - 1)) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (r *cborReader) take(n uint64) (taken []byte) {
	if n > uint64(len(r.rest)) {
		r.failed = true
		return nil
	}
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}

func (r *cborReader) int() int64 {
	n := r.head(cborUint)
	r.failed = r.failed || n > math.MaxInt64
	return int64(n)
}

func (r *cborReader) text() string { return string(r.take(r.head(cborText))) }

func (r *cborReader) texts() []string {
	n := r.head(cborArray)
	if n > MaxTags {
		r.failed = true
		return nil
	}
	texts := make([]string, n)
	for i := range texts {
		texts[i] = r.text()
	}
	return texts
}
