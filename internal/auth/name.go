package auth

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
)

// A name fits in one segment of a path, and can be an email address.
var namePattern = regexp.MustCompile(`^[\pL\pN]([\pL\pM\pN @._+'&-]{0,62}[\pL\pM\pN._+-])?$`)

// IsName reports whether a user or a team can have this name.
func IsName(name string) bool { return namePattern.MatchString(name) }

// CheckName returns an error that blames field, unless a user or a team can have this name.
func CheckName(field, name string) error {
	if !IsName(name) {
		return fault.Field(field, "A name has 1 to 64 letters, digits, inner spaces or any of @ . _ + - ' &, and starts with a letter or digit.")
	}
	return nil
}

// plainApostrophes undoes what the keyboards of phones and Macs make of a typed apostrophe.
var plainApostrophes = strings.NewReplacer("’", "'", "‘", "'")

// typedName returns the name that a person meant by what they typed.
func typedName(text string) string { return plainApostrophes.Replace(strings.TrimSpace(text)) }

// FoldName returns what all spellings of one name have in common.
func FoldName(name string) string { return norm.NFC.String(cases.Fold().String(norm.NFD.String(name))) }

// nameIndex maps names, whatever their case, to IDs for good. An entry is only a reservation: the name is taken
// once a user or a team is stored under the ID. So a create that was cut short blocks nothing, and
// of two racing creates, both get the same ID and only one can store its record.
type nameIndex[ID ~int64] struct {
	names   record.Table[ID]
	counter record.Counter
}

func newNameIndex[ID ~int64](store record.Store, noun string) nameIndex[ID] {
	return nameIndex[ID]{
		names:   record.NewTable[ID](store, record.Bucket{Name: noun + "-names"}),
		counter: record.NewCounter(store, noun+"-ids"),
	}
}

// lookup returns the ID of name, or [record.ErrNotFound].
func (x nameIndex[ID]) lookup(ctx context.Context, name string) (ID, error) {
	if !IsName(name) {
		return 0, record.ErrNotFound
	}
	row, err := x.names.Get(ctx, FoldName(name))
	return row.Value, err
}

// reserve returns the ID of name, which is a new one if it had none.
func (x nameIndex[ID]) reserve(ctx context.Context, name string) (ID, error) {
	if id, err := x.lookup(ctx, name); !errors.Is(err, record.ErrNotFound) {
		return id, err
	}
	next, err := x.counter.Add(ctx, 1)
	if err != nil {
		return 0, err
	}
	return x.claim(ctx, name, ID(next))
}

// claim maps name to id unless it has an ID already, and returns the one that it has now.
func (x nameIndex[ID]) claim(ctx context.Context, name string, id ID) (ID, error) {
	row, err := x.names.Claim(ctx, record.Row[ID]{Key: FoldName(name), Value: id})
	return row.Value, err
}
