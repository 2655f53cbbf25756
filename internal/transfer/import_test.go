package transfer_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/clicklimit"
	"github.com/shorthop/shorthop/internal/transfer"
)

func sample(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func rows(n int) string {
	var file strings.Builder
	file.WriteString("url,code\n")
	for i := range n {
		fmt.Fprintf(&file, "https://example.com/%d,c%d\n", i+1, i+1)
	}
	return file.String()
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// tally is added, existing and failed.
func tally(r transfer.Report) [3]int { return [3]int{r.Added, r.Existing, r.Failed} }

func TestTheSamplesGiveTheExpectedLinks(t *testing.T) {
	in, reports := newInstance(t), map[string]transfer.Report{}
	for _, line := range strings.Split(strings.TrimRight(sample(t, "expected.tsv"), "\n"), "\n")[1:] {
		cells := strings.Split(line, "\t")
		file, code, target, clicks := cells[0], cells[1], cells[2], cells[3]
		if _, done := reports[file]; !done {
			planned := in.load(sample(t, file), transfer.ImportOptions{DryRun: true})
			reports[file] = in.load(sample(t, file), transfer.ImportOptions{})
			planned.DryRun = false
			equal(t, file+": the dry run", planned, reports[file])
			equal(t, file+": a second run", tally(in.load(sample(t, file), transfer.ImportOptions{})), [3]int{0, planned.Added, planned.Failed})
		}
		l, err := in.links.Store.Get(t.Context(), ref.Link{Code: code})
		if err != nil || l.Status(time.Now()) != link.Active || l.PasswordHash != "" {
			l.URL = ""
		}
		equal(t, code+": redirects to", l.URL, target)
		if clicks != "" {
			equal(t, code+": clicks", fmt.Sprint(l.ImportedClicks), clicks)
		}
	}
	equal(t, "Shlink's tags", in.link("", "admin").Tags, []string{"work", "tools"})
	equal(t, "Shlink's date", in.link("", "admin").CreatedAt, time.Date(2025, 3, 2, 1, 15, 0, 0, time.UTC))
	equal(t, "Bitly's clicks", in.link("", "3kTq9Zx").ImportedClicks+in.link("", "Autumn").ImportedClicks, 12050)
	equal(t, "Dub's guarded tag", in.link("", "🌱").Tags, []string{"+1 club"})
	equal(t, "Kutt's expiry", in.link("", "Xy3kPq").ExpiresAt.Year(), 2099)
	equal(t, "the locked link", reports["kutt.json"].Notices[0].Code, "payroll")
	equal(t, "YOURLS's title", in.link("", "1").Title, "It's one; (really)")
	equal(t, "rows without a header", reports["headerless.csv"].Added, 3)
	equal(t, "the sheet's title", in.link("", "promo").Title, "Frühling")
	equal(t, "the sheet's bad line", reports["spreadsheet.csv"].Problems[0].Line, 6)
}

func TestASemicolonSeparatesATargetFromItsCode(t *testing.T) {
	in := newInstance(t)
	in.load("https://example.com/a;promo\n", transfer.ImportOptions{})
	equal(t, "target", in.link("", "promo").URL, "https://example.com/a")
}

func TestOneBadRowDoesNotStopTheImport(t *testing.T) {
	in := newInstance(t)
	report := in.load(strings.Replace(rows(100), "https://example.com/40,", "javascript:alert(1),", 1), transfer.ImportOptions{})
	equal(t, "tally", tally(report), [3]int{99, 0, 1})
	equal(t, "links", len(in.all()), 99)
	if p := report.Problems[0]; p.Line != 41 || p.Code != "c40" || !strings.Contains(p.Reason, "javascript") {
		t.Errorf("problem = %+v", p)
	}
}

func TestAnImportIsNotRateLimited(t *testing.T) {
	in := newInstance(t, func(c *link.Config) {
		c.Limiter, c.CreateRate = limit.NewBuckets(), limit.Rate{Count: 5, Per: time.Hour}
	})
	var steps []transfer.Progress
	report := in.load(rows(1500), transfer.ImportOptions{Progress: func(p transfer.Progress) { steps = append(steps, p) }})
	equal(t, "tally", tally(report), [3]int{1500, 0, 0})
	equal(t, "progress", steps, []transfer.Progress{
		{Stage: transfer.Checking, Rows: 1000}, {Stage: transfer.Importing, Rows: 1000, Total: 1500}, {Stage: transfer.Importing, Rows: 1500, Total: 1500},
	})
}

func TestTheListOfProblemsIsBounded(t *testing.T) {
	report := newInstance(t).load("url\n"+strings.Repeat("not a url\n", 1200), transfer.ImportOptions{})
	equal(t, "failed and listed", [2]int{report.Failed, len(report.Problems)}, [2]int{1200, transfer.MaxRemarks})
}

func TestAnImportNeverOverwrites(t *testing.T) {
	in := newInstance(t)
	in.load("url,code\nhttps://example.com/mine,a", transfer.ImportOptions{})
	const file = "url,code\nhttps://example.com/theirs,a\nnot a url,b\nexample.com/1,b\nexample.com/2,b\nexample.com/1,b\nexample.com/3,\nexample.com/3,"
	for _, dryRun := range []bool{true, false} {
		report := in.load(file, transfer.ImportOptions{DryRun: dryRun})
		equal(t, "tally", tally(report), [3]int{2, 2, 3})
		equal(t, "the repeated code", report.Problems[2], transfer.Remark{Line: 5, Code: "b", Reason: "Line 4 has this code for a different link."})
	}
	equal(t, "targets", []string{in.link("", "a").URL, in.link("", "b").URL}, []string{"https://example.com/mine", "https://example.com/1"})
}

func TestOfTwoRowsWithOneCodeTheEarlierWinsAcrossBatches(t *testing.T) {
	in := newInstance(t)
	report := in.load(rows(link.MaxBatch)+"example.org,c1000", transfer.ImportOptions{})
	equal(t, "tally", tally(report), [3]int{1000, 0, 1})
	equal(t, "target", in.link("", "c1000").URL, "https://example.com/1000")
}

// flaky loses its connection on one insert.
type flaky struct {
	link.Store
	inserts *atomic.Int32
}

func (f flaky) Insert(ctx context.Context, links []link.Link) ([]bool, error) {
	if f.inserts.Add(1) == 2 {
		return nil, fault.Down(io.ErrClosedPipe)
	}
	return f.Store.Insert(ctx, links)
}

func TestAnInterruptedImportIsFinishedByTheNext(t *testing.T) {
	in := newInstance(t, func(c *link.Config) { c.Store = flaky{c.Store, new(atomic.Int32)} })
	partial, err := in.Import(t.Context(), in.admin, strings.NewReader(rows(1100)), transfer.ImportOptions{})
	equal(t, "the store was down", fault.Is(err, fault.Unavailable), true)
	equal(t, "reported as added", partial.Added, len(in.all()))
	equal(t, "second run", tally(in.load(rows(1100), transfer.ImportOptions{})), [3]int{1100 - partial.Added, partial.Added, 0})
}

func TestImportedAliasesMatchInAnyCaseEvenIfTheCallerHangsUp(t *testing.T) {
	in := newInstance(t)
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	_, err := in.Import(ctx, in.admin, strings.NewReader(rows(4500)), transfer.ImportOptions{Progress: func(p transfer.Progress) {
		if p.Stage == transfer.Importing {
			hangUp()
		}
	}})
	equal(t, "called off", errors.Is(err, context.Canceled), true)
	stored := in.all()
	equal(t, "some are stored", len(stored) > 0, true)
	for _, l := range stored {
		key, err := link.NewAliases(in.links.Records).Lookup(t.Context(), ref.Link{Code: strings.ToUpper(l.Key.Code)})
		in.check(err)
		equal(t, "the alias", key, l.Key)
	}
}

func TestRowsWithoutACodeAreAddedOnceInAnyOrder(t *testing.T) {
	in := newInstance(t)
	equal(t, "first", tally(in.load("url,title\na.org,Flyer\na.org,Poster", transfer.ImportOptions{})), [3]int{2, 0, 0})
	equal(t, "second", tally(in.load("url,title\nb.org,\na.org,Poster\na.org,Flyer", transfer.ImportOptions{})), [3]int{1, 2, 0})
}

func TestLinksOfTwoDomainsNeverShareACode(t *testing.T) {
	const file = "short url,url\na.example/ok,example.com/0\na.example/x,example.com/1\nb.example/x,example.com/2\nc.example/y,example.com/3"
	in := newInstance(t)
	_, err := in.Import(t.Context(), in.admin, strings.NewReader(file), transfer.ImportOptions{})
	if !fault.Is(err, fault.Conflict) || !strings.Contains(err.Error(), "a.example/x (line 3) and b.example/x (line 4)") {
		t.Fatalf("error = %v", err)
	}
	equal(t, "links written", len(in.all()), 0)

	for _, host := range []string{"a.example", "new.example", "rest.example"} {
		in.addDomain(host)
	}
	report := in.load(file, transfer.ImportOptions{Domain: "rest.example", MapDomain: map[string]string{"https://B.example/": "new.example"}})
	equal(t, "targets", []string{in.link("a.example", "x").URL, in.link("new.example", "x").URL, in.link("rest.example", "y").URL},
		[]string{"https://example.com/1", "https://example.com/2", "https://example.com/3"})
	if len(report.Warnings) != 1 || !strings.Contains(report.Warnings[0], "c.example is not one of") {
		t.Errorf("warnings = %q", report.Warnings)
	}
}

func TestOptionsFillInWhatARowLeavesOpen(t *testing.T) {
	in := newInstance(t)
	sales := in.addUser("sam", auth.Member, "sales")
	in.load("url,code,forward query\na.org,open,\na.org,off,no", transfer.ImportOptions{Team: "sales", ForwardQuery: true})
	equal(t, "team", in.link("", "open").Team, sales.Team)
	equal(t, "forwarding", []bool{in.link("", "open").ForwardQuery, in.link("", "off").ForwardQuery}, []bool{true, false})
}

func TestAVisitLimitCountsTheVisitsAlreadyMade(t *testing.T) {
	in := newInstance(t)
	in.load("url,code,visits,max visits\na.org,last,4,5\na.org,spent,5,5", transfer.ImportOptions{})
	last := in.link("", "last")
	for _, want := range []bool{true, false} {
		got, err := in.Links.SpendAttempt(t.Context(), &last, clicklimit.NoAttempt)
		in.check(err)
		equal(t, "a visit is allowed", got == clicklimit.Admitted, want)
	}
	equal(t, "used up", in.link("", "spent").UsedUp, true)
}

func TestALongTitleDoesNotCostTheLink(t *testing.T) {
	in := newInstance(t)
	report := in.load("url,code,title\na.org,a,"+strings.Repeat("語", 200), transfer.ImportOptions{})
	equal(t, "title", in.link("", "a").Title, strings.Repeat("語", 170))
	equal(t, "warnings", len(report.Warnings), 1)
}

func TestARefusedImportLeavesNothingBehind(t *testing.T) {
	in := newInstance(t)
	member := in.addUser("sam", auth.Member, "")
	for name, c := range map[string]struct {
		actor   auth.Actor
		upload  io.Reader
		options transfer.ImportOptions
		want    fault.Kind
	}{
		"by a member":       {member, strings.NewReader(rows(1)), transfer.ImportOptions{}, fault.Forbidden},
		"to no such team":   {in.admin, strings.NewReader(rows(1)), transfer.ImportOptions{Team: "nobody"}, fault.NotFound},
		"to no such domain": {in.admin, strings.NewReader(rows(1)), transfer.ImportOptions{MapDomain: map[string]string{"a.example": "b.example"}}, fault.Invalid},
		"cut off":           {in.admin, io.MultiReader(strings.NewReader(rows(9)), iotest.ErrReader(io.ErrUnexpectedEOF)), transfer.ImportOptions{}, fault.Invalid},
		"stalled":           {in.admin, io.MultiReader(strings.NewReader(rows(9)), iotest.ErrReader(os.ErrDeadlineExceeded)), transfer.ImportOptions{}, fault.Invalid},
		"damaged far down":  {in.admin, strings.NewReader(rows(1500) + "a.org,\"x\nb.org,y\n"), transfer.ImportOptions{}, fault.Invalid},
	} {
		if _, err := in.Import(t.Context(), c.actor, c.upload, c.options); !fault.Is(err, c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
	spooled, err := os.ReadDir(in.TempDir)
	in.check(err)
	equal(t, "links and spooled files", len(in.all())+len(spooled), 0)
}

func TestOnlyTwoImportsRunAtOnce(t *testing.T) {
	in := newInstance(t)
	var errs []error
	var nest func(transfer.Progress)
	nest = func(transfer.Progress) {
		_, err := in.Import(t.Context(), in.admin, strings.NewReader(rows(1)), transfer.ImportOptions{Progress: nest})
		errs = append(errs, err)
	}
	nest(transfer.Progress{})
	if len(errs) != 3 || !fault.Is(errs[0], fault.Unavailable) || errors.Join(slices.Delete(errs, 0, 1)...) != nil {
		t.Errorf("innermost first: %v", errs)
	}
}
