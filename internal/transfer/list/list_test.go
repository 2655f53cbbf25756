package list

import (
	"errors"
	"slices"
	"testing"

	"github.com/shorthop/shorthop/internal/transfer/source"
)

func TestUnknownColumnsAndThoseOfALinksPastAreNamedAsIgnored(t *testing.T) {
	const text = "url,alias,Cost centre,Clicks,Created,Empty\nexample.com/a,one,B7,many,01/02/2024,\n"
	rows, warnings, err := Read([]byte(text), source.Options{}, 10)
	if err != nil || len(rows) != 1 || rows[0].Err != nil || rows[0].Alias != "one" {
		t.Fatalf("got %+v, %v", rows, err)
	}
	if want := []string{"These columns have values and were ignored: Cost centre, Clicks, Created."}; !slices.Equal(warnings, want) {
		t.Errorf("got %q", warnings)
	}
}

func TestARowWithOnlyTheHashOfItsPasswordMakesNoOpenLink(t *testing.T) {
	const export = "url,origin,forward_query,forward_path,password_hash\nexample.com/a,alias,false,false,$argon2id$x\n"
	if rows, _, err := Read([]byte(export), source.Options{}, 10); err != nil || !errors.Is(rows[0].Err, errClosed) {
		t.Errorf("got %+v, %v", rows, err)
	}
}
