package sqlite

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

var saltBucket = record.Bucket{Name: "salts"}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openTestStore(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := OpenStore(t.Context(), dir)
	noError(t, err)
	t.Cleanup(func() { noError(t, s.Close()) })
	return s
}

func testLink(n int) link.Link {
	now := time.Now().UTC().Truncate(time.Microsecond)
	return link.Link{
		Key: ref.Link{Code: fmt.Sprint("c", n)}, Version: 1, CreatedAt: now, UpdatedAt: now,
		Options: link.Options{URL: fmt.Sprint("https://example.com/p", n)},
	}
}

func TestAnyPathHoldsPrivateFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "a b#c%41&mode=ro ü")
	if runtime.GOOS != "windows" {
		dir += "?x=1"
	}
	s := openTestStore(t, dir)
	_, err := s.Links().Insert(t.Context(), []link.Link{testLink(1)})
	noError(t, err)

	for _, name := range []string{".", "links.db", "links.db-wal", "links.db-shm", "links.db-lock"} {
		info, err := os.Stat(filepath.Join(dir, name))
		noError(t, err)
		if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
}

func TestCommitsAreSynced(t *testing.T) {
	s := openTestStore(t, t.TempDir())
	var level int
	var journal string
	noError(t, s.db.write(t.Context(), func(tx *transaction) error {
		return tx.queryRow(`SELECT * FROM pragma_synchronous, pragma_journal_mode`, nil, &level, &journal)
	}))
	if level != 2 || journal != "wal" {
		t.Errorf("synchronous = %d and journal_mode = %s, want 2 (full) and wal", level, journal)
	}
}

func TestNewerSchemaIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := openTestStore(t, dir)
	noError(t, s.db.write(t.Context(), func(tx *transaction) error {
		_, err := tx.exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)`)
		return err
	}))
	noError(t, s.Close())

	_, err := OpenStore(t.Context(), dir)
	if err == nil || !strings.Contains(err.Error(), "newer Shorthop") || !strings.Contains(err.Error(), dir) {
		t.Fatalf("got %v, want a refusal that names the file and the reason", err)
	}
}

func TestForeignFileIsRefusedAndKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "links.db")
	content := bytes.Repeat([]byte("not a database\n"), 100)
	noError(t, os.WriteFile(path, content, 0o600))
	if _, err := OpenStore(t.Context(), filepath.Dir(path)); err == nil {
		t.Fatal("the file was accepted")
	}
	if after, _ := os.ReadFile(path); !bytes.Equal(after, content) {
		t.Error("the file was changed")
	}
}

func TestRacingFirstStartsShareAFile(t *testing.T) {
	const starts = 6
	dir := t.TempDir()
	var running sync.WaitGroup
	for range starts {
		running.Go(func() {
			s, err := OpenStore(t.Context(), dir)
			if err == nil {
				_, err = record.Epoch(s.Records()).Add(t.Context(), 1)
				err = errors.Join(err, s.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	if n, err := record.Epoch(openTestStore(t, dir).Records()).Value(t.Context()); n != starts {
		t.Errorf("count = %d, %v; want %d", n, err, starts)
	}
}

func TestCallsFailAfterClose(t *testing.T) {
	s := openTestStore(t, t.TempDir())
	noError(t, s.Close())
	if _, err := s.Links().Insert(t.Context(), []link.Link{testLink(1)}); !errors.Is(err, errClosed) {
		t.Errorf("Insert: %v", err)
	}
	if _, err := s.Links().Get(t.Context(), testLink(1).Key); err == nil || errors.Is(err, link.ErrNotFound) {
		t.Errorf("Get: %v", err)
	}
}

// writeTogether queues writes behind one that blocks, so that they form a group. It needs a synctest bubble.
func writeTogether(ctx context.Context, db *database, writes ...func(*transaction) error) []error {
	var running sync.WaitGroup
	release := make(chan struct{})
	running.Go(func() { _ = db.write(ctx, func(*transaction) error { <-release; return nil }) })
	errs := make([]error, len(writes))
	for i, write := range writes {
		synctest.Wait()
		running.Go(func() { errs[i] = db.write(ctx, write) })
	}
	synctest.Wait()
	close(release)
	running.Wait()
	return errs
}

func putKey(key string) func(*transaction) error {
	return func(tx *transaction) error {
		return replaceRecord(tx, record.Record{Bucket: saltBucket, Key: key, Version: 1})
	}
}

func TestWaitingWritesShareACommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openTestStore(t, t.TempDir())
		var runs int
		var seenOutside error
		errs := writeTogether(t.Context(), s.db,
			putKey("first"),
			func(*transaction) error { return record.ErrConflict },
			func(*transaction) error {
				runs++
				_, seenOutside = s.Records().Get(t.Context(), saltBucket, "first")
				return nil
			})
		if errs[0] != nil || !errors.Is(errs[1], record.ErrConflict) || errs[2] != nil {
			t.Errorf("errors = %v", errs)
		}
		if runs != 1 || !errors.Is(seenOutside, record.ErrNotFound) {
			t.Errorf("the last write ran %d times and read the first as %v; want once, before their commit", runs, seenOutside)
		}
	})
}

func TestFailedWriteSparesItsNeighbours(t *testing.T) {
	for name, fail := range map[string]func(*transaction) error{
		"by its own choice": func(*transaction) error { return errors.New("second thoughts") },
		"in a statement": func(tx *transaction) error {
			_, err := tx.exec(`INSERT OR ROLLBACK INTO link_change_bounds VALUES (NULL, NULL)`)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := openTestStore(t, t.TempDir())
				halfDone := func(tx *transaction) error { return errors.Join(putKey("failed")(tx), fail(tx)) }
				errs := writeTogether(t.Context(), s.db, putKey("before"), halfDone, putKey("after"))
				for i, key := range []string{"before", "failed", "after"} {
					_, err := s.Records().Get(t.Context(), saltBucket, key)
					if want := key != "failed"; (errs[i] == nil) != want || (err == nil) != want {
						t.Errorf("%s: write gave %v, and read %v", key, errs[i], err)
					}
				}
			})
		})
	}
}

func TestWaitingWriteCanGiveUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openTestStore(t, t.TempDir())
		release := make(chan struct{})
		defer close(release)
		go func() { _ = s.db.write(t.Context(), func(*transaction) error { <-release; return nil }) }()
		synctest.Wait()

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := s.db.write(ctx, putKey("late")); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestErasedDataLeavesTheDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, dir := t.Context(), t.TempDir()
		s := openTestStore(t, dir)
		secret := testLink(0)
		secret.URL, secret.Title = "https://example.com/0zqxjprivate?"+strings.Repeat("overflow-", 800), "9confidential"
		// Several commits, so that the index has merged and rewritten the secret's words.
		for n := range 100 {
			batch := []link.Link{testLink(1 + n)}
			if n == 10 {
				batch = append(batch, secret)
			}
			_, err := s.Links().Insert(ctx, batch)
			noError(t, err)
		}
		noError(t, s.Records().Put(ctx, record.Record{Bucket: saltBucket, Key: "a", Version: 1, Value: []byte("deleted-salt")}, 0))
		noError(t, s.Records().Put(ctx, record.Record{Bucket: saltBucket, Key: "b", Version: 1, Value: []byte("expired-salt"), ExpiresAt: time.Now()}, 0))
		wantOnDisk := func(want bool) {
			t.Helper()
			time.Sleep(scrubDelay)
			synctest.Wait()
			file, err := os.ReadFile(filepath.Join(dir, "links.db"))
			noError(t, err)
			log, err := os.ReadFile(filepath.Join(dir, "links.db-wal"))
			noError(t, err)
			for _, text := range []string{"zqxjprivate", "overflow", "confidential", "deleted-salt", "expired-salt"} {
				if got := bytes.Contains(append(file, log...), []byte(text)); got != want {
					t.Errorf("%q on disk: %t, want %t", text, got, want)
				}
			}
		}
		wantOnDisk(true)

		secret.Version, secret.DeletedAt = 2, time.Now()
		noError(t, s.Links().Update(ctx, secret, link.SystemAuthor))
		secret.Version, secret.Options, secret.Purged = 3, link.Options{}, true
		noError(t, s.Links().Update(ctx, secret, link.SystemAuthor))
		noError(t, link.NewService(link.Config{Store: s.Links(), Records: s.Records()}).Erase(ctx, secret))
		noError(t, s.Records().Delete(ctx, saltBucket, "a"))
		_, err := s.Records().Sweep(ctx, 10)
		noError(t, err)
		wantOnDisk(false)
	})
}

func TestTheLogStartsOverWhileWritesGoOn(t *testing.T) {
	const logBytes, valueBytes = 1 << 20, 32 << 10
	dir := t.TempDir()
	s, err := OpenStore(t.Context(), dir)
	noError(t, err)
	defer s.Close()
	s.db.writer.log.limit = logBytes / 4096
	for i := range 20 * logBytes / valueBytes {
		r := record.Record{Bucket: record.Bucket{Name: "large"}, Key: "one", Version: int64(i + 1), Value: bytes.Repeat([]byte{byte(i)}, valueBytes)}
		noError(t, s.Records().Put(t.Context(), r, int64(i)))
	}
	log, err := os.Stat(filepath.Join(dir, "links.db-wal"))
	noError(t, err)
	if log.Size() > 10*logBytes {
		t.Errorf("the log grew to %d MB", log.Size()>>20)
	}
}
