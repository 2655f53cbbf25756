package source_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/testenv"
	"github.com/shorthop/shorthop/internal/transfer/source"
)

// numbered returns format once for each number below n.
func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestAWorkbookThatExpandsSaysSoAtScale(t *testing.T) {
	testenv.SkipIfShort(t, "unpacks a huge workbook")
	const sheet = "xl/worksheets/sheet2.xml"
	long := strings.Repeat("x", 30_000)
	wide := slices.Repeat([]any{long}, 40)
	expect(t, workbook(t, wide, []any{"a.org"}), source.Options{}, "bad line 1\n/ a.org")
	if _, _, err := read(t, workbook(t, wide), source.Options{}); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "Line 1: The row is too large") {
		t.Errorf("as the only row: %v", err)
	}
	repeated := repacked(t, workbook(t, []any{"url"}, []any{"a.org", long}), sheet, "</sheetData>",
		strings.Repeat(`<row><c r="C1" t="s"><v>2</v></c></row>`, 40_000)+"</sheetData>")
	if _, _, err := read(t, repeated, source.Options{}); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "unpacks to more") {
		t.Errorf("with 1.2 GB of one string: %v", err)
	}
}

func TestNoFileExpandsInMemoryAtScale(t *testing.T) {
	testenv.SkipIfShort(t, "reads many large files")
	const (
		allowed    = 64 << 20
		sheet      = "xl/worksheets/sheet2.xml"
		longCell   = `<c t="s"><v>3</v></c>`
		ownHeader  = "code\turl\torigin\thas_password\trules\ttags\n"
		lastRow    = "\n/ b.org"
		lastObject = "\n" + `{"url":"b.org"}`
	)
	repeat := strings.Repeat
	book := repacked(t, workbook(t, []any{"url"}, []any{"a.org"}, []any{"b.org"}),
		"xl/sharedStrings.xml", "</sst>", "<si><t>"+repeat("x", 900<<10)+"</t></si></sst>")

	for name, c := range map[string]struct{ content, want string }{
		"cells that share a string": {repacked(t, book, sheet, `</row><row r="3"`, repeat(longCell, 3000)+`</row><row r="3"`), "bad line 2" + lastRow},
		"long rows on another sheet": {
			repacked(t, book, "xl/worksheets/sheet1.xml", "<sheetData", "<sheetData>"+repeat("<row>"+longCell+"</row>", 100)+"</sheetData><sheetData"), "/ a.org" + lastRow,
		},
		"cells in the last column": {repacked(t, book, sheet, "</sheetData>", repeat(`<row><c r="XFD1"><v>1</v></c></row>`, 2000)+"</sheetData>"), "/ a.org" + lastRow},
		"countless styles":         {repacked(t, book, "xl/styles.xml", "</cellXfs>", repeat("<xf/>", 1<<20)+"</cellXfs>"), "/ a.org" + lastRow},
		"one sheet listed often":   {repacked(t, book, "xl/workbook.xml", "</sheets>", repeat(`<sheet name="A" r:id="rId1"/>`, 20_000)+"</sheets>"), "/ a.org" + lastRow},

		"a long key over many": {`{"url":"a.org"}` + "\n" + `{"url":"b.org","` + repeat("k", 100<<10) + `":{` + numbered(`"%d":0,`, 20_000) + `"":0}}`, "/ a.org" + lastRow},
		"countless keys":       {`{"url":"a.org"}` + "\n{" + numbered(`"%d":0,`, 90_000) + `"url":"c.org"}` + lastObject, "/ a.org\nbad line 2" + lastRow},
		"a wide envelope":      {"{\n" + numbered(`"%d":0,`, 90_000) + `"data":[]}`, "refused"},
		"deep JSON":            {`{"url":"a.org"}` + "\n" + repeat(`{"a":`, 100_000) + lastObject, "/ a.org\nbad line 2" + lastRow},

		"countless cells":        {"url,title\na.org" + repeat(",", 1<<20-10), "refused"},
		"countless rules":        {ownHeader + "a\ta.org\talias\tno\t[" + repeat("{},", 300_000) + "{}]\n\tb.org", "bad line 2" + lastRow},
		"countless tags":         {ownHeader + "a\ta.org\talias\tno\t\t" + repeat("a|", 500_000) + "\n\tb.org", "bad line 2" + lastRow},
		"countless codes":        {"url,custom links\na.org," + repeat("a b ", 250_000) + "\nb.org", "bad line 2" + lastRow},
		"a long date":            {"url,created\na.org," + repeat("Mon ", 20_000) + "\nb.org", "bad line 2" + lastRow},
		"a long count":           {"url,clicks\na.org," + repeat("\ufdfa", 300_000) + "\nb.org", "bad line 2" + lastRow},
		"the widest spreadsheet": {"url" + repeat(",", 16383) + "\nb.org" + repeat(",", 16383), "/ b.org"},

		"long SQL values": {"INSERT INTO url (keyword,url,title) VALUES ('a','a.org','" + repeat("x", 2<<20) + "'),\n('','b.org','');", "bad line 1" + lastRow},
		"a long SQL column for many statements": {
			"CREATE TABLE url (keyword text, url text, " + repeat("X", 900<<10) + " text);" + repeat("INSERT INTO url;", 1000) + "INSERT INTO url VALUES ('','b.org','');", "/ b.org",
		},
	} {
		var rows []source.Row
		var err error
		allocated := testenv.Allocated(func() { rows, _, err = read(t, c.content, source.Options{}) })
		got := brief(rows)
		if fault.Is(err, fault.Invalid) {
			got = "refused"
		}
		if got != c.want || allocated > allowed {
			t.Errorf("%s: got %.100q (%v) with %d MB allocated; want %q", name, got, err, allocated>>20, c.want)
		}
	}
}
