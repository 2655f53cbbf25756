package backup_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/backend/postgres"
	"github.com/shorthop/shorthop/internal/backend/sqlite/sqlitetest"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/code"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/clicklimit"
	"github.com/shorthop/shorthop/internal/link/linktest"
	"github.com/shorthop/shorthop/internal/stats"
	"github.com/shorthop/shorthop/internal/stats/statstest"
	"github.com/shorthop/shorthop/internal/testenv"
	"github.com/shorthop/shorthop/internal/transfer/backup"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type linkStore interface {
	Links() link.Store
	Records() record.Store
}

func storesOn(t *testing.T, store linkStore) backup.Stores {
	return backup.Stores{Links: store.Links(), Records: store.Records(), Stats: statstest.Store(t), Transient: []record.Bucket{click.SaltBucket}}
}

func empty(t *testing.T) backup.Stores { return storesOn(t, sqlitetest.Store(t)) }

func serve(t *testing.T, s backup.Stores) (*linktest.Fixture, *auth.Service) {
	codes, err := code.NewGenerator(t.Context(), s.Records)
	check(t, err)
	domains := domain.NewRegistry(domain.BaseURL{Scheme: "https", Host: "sho.example"}, s.Records)
	return linktest.New(link.Config{Store: s.Links, Records: s.Records, Codes: codes, Domains: domains}),
		auth.NewService(s.Records, limit.NewBuckets(), slog.New(slog.DiscardHandler))
}

// used returns stores with more than a page of links, and the admin's key.
func used(t *testing.T) (backup.Stores, string) {
	ctx, s := t.Context(), empty(t)
	links, users := serve(t, s)
	key, err := users.Bootstrap(ctx, "")
	check(t, err)
	_, err = links.CreateBatch(ctx, linktest.Member, slices.Repeat([]link.Draft{linktest.To("example.com")}, link.MaxBatch))
	check(t, err)
	menu := linktest.Create(t, links, link.Draft{Options: link.Options{URL: "example.com/menu", MaxClicks: 200}, Alias: "Menu", IdempotencyKey: "k"})
	// It is far from its last click, which would store a receipt that expires during a slow test.
	_, err = links.SpendAttempt(ctx, &menu, clicklimit.NoAttempt)
	check(t, err)
	for i := range 25 { // more than a page of revisions
		_, err = links.Edit(ctx, linktest.Admin, menu.Key, link.Patch{Options: link.Options{Title: fmt.Sprint(i)}})
		check(t, err)
	}
	check(t, links.Purge(ctx, linktest.Create(t, links, linktest.To("example.com/gone"))))
	statstest.Load(t, s.Stats, click.Click{At: time.Now(), Link: menu.Key, Team: menu.Team, Country: "NZ", Visitor: 7})
	check(t, s.Records.Put(ctx, record.Record{Bucket: click.SaltBucket, Key: "today", Version: 1, Value: []byte("salt")}, 0))
	return s, key
}

func archiveOf(t *testing.T, s backup.Stores) []byte {
	t.Helper()
	var archive bytes.Buffer
	_, err := backup.Write(t.Context(), &archive, s)
	check(t, err)
	return archive.Bytes()
}

func restore(t *testing.T, archive []byte, to backup.Stores) (backup.Recovery, error) {
	_, recovery, err := backup.Restore(t.Context(), bytes.NewReader(archive), to)
	return recovery, err
}

// everything returns all that the stores hold, less what a restore changes or leaves out.
func everything(t *testing.T, s backup.Stores) map[string]string {
	t.Helper()
	ctx, all := t.Context(), map[string]string{}
	for page, err := range link.Pages("", func(cursor string) (link.Page, error) { return s.Links.Scan(ctx, cursor, 500) }) {
		check(t, err)
		for _, l := range page.Links {
			all["link "+l.Key.String()] = fmt.Sprintf("%+v", l)
			check(t, link.EachRevision(ctx, s.Links.History(), &l, func(r link.KeptRevision) error {
				all[fmt.Sprint("revision ", r.Key, r.Version)] = fmt.Sprintf("%+v", r)
				return nil
			}))
		}
	}
	check(t, link.EachLogRow(ctx, s.Links.History(), func(row link.LogRow) error {
		all[fmt.Sprint("events ", row.Position)] = fmt.Sprint(row.Changes)
		return nil
	}))
	for page, more := (record.Page{}), true; more; more = page.Next != "" {
		var err error
		page, err = s.Records.Scan(ctx, page.Next, 500)
		check(t, err)
		for _, r := range page.Records {
			all[r.Bucket.Name+" "+r.Key] = fmt.Sprint(r.Bucket, r.Version, string(r.Value), r.ExpiresAt.UnixMilli())
		}
	}
	for page, more := (stats.RollupPage{}), true; more; more = page.Next != "" {
		var err error
		page, err = s.Stats.Scan(ctx, page.Next, 500)
		check(t, err)
		for _, r := range page.Rollups {
			all[fmt.Sprint("rollup ", r.Link, r.Team, r.Day)] = string(r.Encode())
		}
	}
	clicks, err := s.Stats.ScanClicks(ctx, "")
	check(t, err)
	for _, batch := range clicks.Batches {
		for _, c := range batch.All() {
			all[fmt.Sprintf("click %+v", *c)] += "+"
		}
	}
	for _, name := range []string{"counters codes", "counters epoch", click.SaltBucket.Name + " today"} {
		delete(all, name)
	}
	return all
}

func same(t *testing.T, got backup.Stores, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, everything(t, got)); diff != "" {
		t.Errorf("stores (-want +got):\n%s", diff)
	}
}

func TestARestoredInstanceIsTheSameButForItsSalts(t *testing.T) {
	from, key := used(t)
	to := empty(t)
	_, err := restore(t, archiveOf(t, from), to)
	check(t, err)
	same(t, to, everything(t, from))

	_, users := serve(t, to)
	_, err = users.Authenticate(t.Context(), key, netip.Addr{})
	check(t, err)
	links, _ := serve(t, to)
	if page, err := links.Events(t.Context(), linktest.Admin, ref.Link{Code: "Menu"}, "", 100); err != nil || len(page.Events) != 26 {
		t.Errorf("the history has %d events: %v", len(page.Events), err)
	}
	totals, err := to.Stats.Totals(t.Context(), []ref.Link{{Code: "Menu"}})
	if err != nil || totals[0].Clicks != 1 {
		t.Errorf("totals = %v, %v", totals, err)
	}
	if page, err := to.Stats.ScanClicks(t.Context(), ""); err != nil || len(page.Batches) != 1 {
		t.Errorf("single clicks = %v, %v", page, err)
	}
	if _, err := to.Records.Get(t.Context(), click.SaltBucket, "today"); !errors.Is(err, record.ErrNotFound) {
		t.Errorf("reading the salt: %v", err)
	}
}

func TestABackupGoesThroughEveryBackendAndBack(t *testing.T) {
	pg, err := postgres.NewStore(testenv.Postgres(t))
	check(t, err)
	defer pg.Close()
	check(t, pg.Migrate(t.Context()))

	from, _ := used(t)
	want := everything(t, from)
	for _, to := range []backup.Stores{storesOn(t, pg), emptyDynamoDB(t), empty(t)} {
		_, err := restore(t, archiveOf(t, from), to)
		check(t, err)
		same(t, to, want)
		from = to
	}
}

func TestCodesIssuedAfterTheBackupAreNotIssuedAgain(t *testing.T) {
	from, _ := used(t)
	archive, to := archiveOf(t, from), empty(t)
	_, err := restore(t, archive, to)
	check(t, err)

	issued := map[string]bool{}
	for _, s := range []backup.Stores{from, to} {
		links, _ := serve(t, s)
		for range 25_000 {
			next, err := links.Codes.Next(t.Context())
			if err != nil || issued[next] {
				t.Fatalf("code %q again, or %v", next, err)
			}
			issued[next] = true
		}
	}
}

// racing makes a user, a domain and an alias after each page of records that a backup reads.
type racing struct {
	record.Store
	race func()
}

func (r racing) Scan(ctx context.Context, cursor string, _ int) (record.Page, error) {
	defer r.race()
	return r.Store.Scan(ctx, cursor, 10)
}

type racingLinks struct {
	link.Store
	race func()
}

func (r racingLinks) Scan(ctx context.Context, cursor string, limit int) (link.Page, error) {
	r.race()
	return r.Store.Scan(ctx, cursor, limit)
}

func TestWhatIsMadeDuringABackupComesWithAllThatItNeeds(t *testing.T) {
	ctx := t.Context()
	from, _ := used(t)
	links, users := serve(t, from)
	made := 0
	race := func() {
		if made++; made > 30 {
			return
		}
		name := fmt.Sprint("n", 99-made) // behind a scan that goes in key order
		_, _, err := users.CreateUser(ctx, auth.System, auth.UserDraft{Name: name})
		check(t, err)
		_, err = links.Admin.Add(ctx, auth.System, name+".example", domain.Patch{})
		check(t, err)
		linktest.Create(t, links, link.Draft{Options: link.Options{URL: "example.com"}, Alias: name, Domain: name + ".example"})
	}
	from.Links, from.Records = racingLinks{from.Links, race}, racing{from.Records, race}
	to := empty(t)
	_, err := restore(t, archiveOf(t, from), to)
	check(t, err)

	links, users = serve(t, to)
	check(t, links.Domains.Refresh(ctx))
	page, err := to.Links.List(ctx, link.Filter{Team: linktest.Member.Team}, "", 1)
	check(t, err)
	newest := page.Links[0].Key
	if _, err := link.NewAliases(to.Records).Lookup(ctx, newest); err != nil || newest.Domain == ref.DefaultDomain || links.Domains.Host(newest.Domain) == "" {
		t.Errorf("the newest link, %s, lacks its domain or its pointer: %v", newest, err)
	}
	restored, err := users.Users(ctx, auth.System)
	check(t, err)
	next, _, err := users.CreateUser(ctx, auth.System, auth.UserDraft{Name: "next"})
	check(t, err)
	for _, user := range restored {
		if _, err := users.User(ctx, auth.System, user.Name); err != nil || user.ID >= next.ID {
			t.Errorf("user %d, %s, with %d next: %v", user.ID, user.Name, next.ID, err)
		}
	}
}

func TestADamagedArchiveIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	from, _ := used(t)
	archive, to := archiveOf(t, from), empty(t)
	flipped := func(at int) []byte {
		damaged := slices.Clone(archive)
		damaged[at] ^= 4
		return damaged
	}
	for name, c := range map[string]struct {
		archive []byte
		want    error
	}{
		"empty":           {nil, backup.ErrNotArchive},
		"a CSV file":      {[]byte("url,code\nexample.com,a\n"), backup.ErrNotArchive},
		"a later version": {bytes.Replace(archive, []byte("backup 1"), []byte("backup 2"), 1), backup.ErrNewer},
		"cut in half":     {archive[:len(archive)/2], backup.ErrDamaged},
		"a byte short":    {archive[:len(archive)-1], backup.ErrDamaged},
		"a byte long":     {append(slices.Clone(archive), 0), backup.ErrDamaged},
		"a flipped bit":   {flipped(len(archive) / 2), backup.ErrDamaged},
		"one at its end":  {flipped(len(archive) - 1), backup.ErrDamaged},
	} {
		if _, err := restore(t, c.archive, to); !errors.Is(err, c.want) {
			t.Errorf("%s: %v, want %v", name, err, c.want)
		}
	}
	same(t, to, map[string]string{})
}

func TestAStoreThatHoldsAnythingIsRefused(t *testing.T) {
	from, _ := used(t)
	archive := archiveOf(t, from)
	for name, fill := range map[string]func(backup.Stores){
		"a first start": func(s backup.Stores) { serve(t, s) },
		"a link": func(s backup.Stores) {
			_, err := s.Links.Insert(t.Context(), []link.Link{{Key: ref.Link{Code: "a"}, Version: 1}})
			check(t, err)
		},
		"a click": func(s backup.Stores) {
			statstest.Load(t, s.Stats, click.Click{At: time.Now(), Link: ref.Link{Code: "a"}})
		},
	} {
		to := empty(t)
		fill(to)
		before := everything(t, to)
		if _, err := restore(t, archive, to); !errors.Is(err, backup.ErrNotEmpty) {
			t.Errorf("after %s: %v", name, err)
		}
		same(t, to, before)
	}
}

// failing stores what it is given, and then says that it could not.
type failing struct{ link.Store }

var errLost = errors.New("connection lost")

func (f failing) Restore(ctx context.Context, links []link.Link) ([]bool, error) {
	if _, err := f.Store.Restore(ctx, links); err != nil || len(links) == link.MaxBatch {
		return nil, err
	}
	return nil, errLost
}

func TestAnInterruptedRestoreCannotServeAndCanBeFinished(t *testing.T) {
	from, _ := used(t)
	archive, to := archiveOf(t, from), empty(t)
	broken := to
	broken.Links = failing{to.Links}
	if _, err := restore(t, archive, broken); !errors.Is(err, errLost) {
		t.Fatal(err)
	}

	_, otherArchive := restore(t, archiveOf(t, from), to)
	_, backingUp := backup.Write(t.Context(), new(bytes.Buffer), to)
	_, recovering := backup.Recover(t.Context(), to.Records, time.Now())
	for _, err := range []error{backup.CheckFinished(t.Context(), to.Records), otherArchive, backingUp, recovering} {
		if !errors.Is(err, backup.ErrUnfinished) {
			t.Errorf("error = %v", err)
		}
	}

	_, err := restore(t, archive, to)
	check(t, err)
	check(t, backup.CheckFinished(t.Context(), to.Records))
	same(t, to, everything(t, from))
}

// throttling stores half of its first page, and then says that it is overloaded.
type throttling struct {
	link.Store
	throttled bool
}

func (s *throttling) Restore(ctx context.Context, links []link.Link) ([]bool, error) {
	if s.throttled {
		return s.Store.Restore(ctx, links)
	}
	s.throttled = true
	_, err := s.Store.Restore(ctx, links[:len(links)/2])
	return nil, errors.Join(fault.Down(errLost), err)
}

func TestARestoreWaitsOutAThrottledStore(t *testing.T) {
	from, _ := used(t)
	to := empty(t)
	to.Links = &throttling{Store: to.Links}
	_, err := restore(t, archiveOf(t, from), to)
	check(t, err)
	same(t, to, everything(t, from))
}

func TestRecoverSkipsIDsByAgeAndStartsANewEpoch(t *testing.T) {
	ctx, s, start := t.Context(), empty(t), time.Now()
	if _, err := backup.Recover(ctx, s.Records, start); !errors.Is(err, backup.ErrNothingStored) {
		t.Errorf("recovering an empty store: %v", err)
	}
	serve(t, s)
	if _, err := backup.Recover(ctx, s.Records, start.Add(time.Hour)); !fault.Is(err, fault.Invalid) {
		t.Errorf("recovering from the future: %v", err)
	}

	first, err := backup.Recover(ctx, s.Records, start.Add(-time.Hour))
	check(t, err)
	leased, err := code.Counter(s.Records).Value(ctx)
	check(t, err)
	const least = 100_000_000 + 3600*10_000
	if most := least + int64(time.Since(start).Seconds()+2)*10_000; leased < least || leased > most || first.SkippedIDs != leased {
		t.Errorf("the counter is at %d after skipping %d", leased, first.SkippedIDs)
	}

	second, err := backup.Recover(ctx, s.Records, start.AddDate(-30, 0, 0))
	check(t, err)
	if epoch, _ := record.Epoch(s.Records).Value(ctx); epoch != second.Epoch || epoch <= first.Epoch || first.Epoch < start.Unix() {
		t.Errorf("epochs %d and %d, stored %d", first.Epoch, second.Epoch, epoch)
	}
	links, _ := serve(t, s)
	linktest.Create(t, links, linktest.To("example.com")) // codes are left
}
