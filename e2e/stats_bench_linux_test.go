package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/backend/sqlite"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/stats"
	"github.com/shorthop/shorthop/internal/testenv/daemon"
)

const (
	benchLinks, benchDays, benchClicks = 100_000, 30, 10_000_000
	benchTeam                          = ref.Team(1) // the admin's
)

// BenchmarkReports asks a node on SQLite for statistics, and reports the most memory that it has had so far.
func BenchmarkReports(b *testing.B) {
	ok := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	dir, today := b.TempDir(), stats.DayOf(time.Now())
	store, err := sqlite.OpenClickStore(b.Context(), dir)
	ok(err)
	random := rand.New(rand.NewPCG(1, 2))
	for day := today - benchDays; day < today; day++ {
		for load := range slices.Chunk(dayOfClicks(random, day), 10) {
			ok(store.Load(b.Context(), load))
		}
	}
	_, err = store.Scan(b.Context(), "", 1) // This compacts the last loads, as a node would have within minutes.
	ok(err)
	ok(store.Close())

	addr, err := daemon.FreeAddr()
	ok(err)
	node, err := daemon.StartShorthop(b.Context(), daemon.ShorthopSpec{
		Command: []string{binary.Path(b)}, Listen: addr, Env: []string{"SHORTHOP_ADMIN_KEY=" + adminKey},
		Flags: []string{"--data-dir=" + dir, "--create-rate=0", "--click-retention=768h"},
	})
	ok(err)
	defer node.Close()
	defer node.Kill()
	api, err := client.New("http://"+addr.String(), adminKey)
	ok(err)
	for first := 0; first < benchLinks; first += 1000 {
		links := make([]client.NewLink, 1000)
		for i := range links {
			links[i] = client.NewLink{URL: "https://example.com/", Alias: fmt.Sprint("link", first+i)}
		}
		_, err := api.CreateLinks(b.Context(), links)
		ok(err)
	}

	// The week is over, so both of its ends fall within a UTC day that has clicks on either side.
	week := fmt.Sprintf("?tz=Asia/Kolkata&from=%v&to=%v", today-9, today-3)
	month := fmt.Sprintf("?from=%v&to=%v", today-benchDays, today-1)
	for _, c := range []struct {
		name, path string
		status     int
	}{
		{"a busy link's week", "/links/link0/stats" + week, http.StatusOK},
		{"a quiet link's week", "/links/link5000/stats" + week, http.StatusOK},
		{"the team's week", "/stats" + week, http.StatusOK},
		{"a busy link's filtered month", "/links/link0/stats" + month + "&country=US", http.StatusOK},
		{"the team's filtered week", "/stats" + week + "&country=US", http.StatusOK},
		{"the team's filtered month is refused", "/stats" + month + "&country=US", http.StatusBadRequest},
		{"a busy link's latest clicks", "/links/link0/clicks", http.StatusOK},
		{"the team's all time", "/stats?from=start&interval=month", http.StatusOK},
	} {
		b.Run(c.name, func(b *testing.B) {
			var answer client.Stats
			for b.Loop() {
				request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, "http://"+addr.String()+"/api/v1"+c.path, http.NoBody)
				ok(err)
				request.Header.Set("Authorization", "Bearer "+adminKey)
				response, err := httpClient.Do(request)
				ok(err)
				_ = json.NewDecoder(response.Body).Decode(&answer) // Not every answer is statistics.
				response.Body.Close()
				if response.StatusCode != c.status || answer.Estimated || !answer.FilteredSince.IsZero() {
					b.Fatalf("got %s, estimated: %v, filtered since %v", response.Status, answer.Estimated, answer.FilteredSince)
				}
			}
			process, err := procfs.NewProc(node.PID())
			ok(err)
			status, err := process.NewStatus()
			ok(err)
			b.ReportMetric(float64(answer.Clicks), "clicks")
			b.ReportMetric(float64(status.VmHWM)/1e6, "peak-MB")
		})
	}
}

// dayOfClicks gives link0 a tenth of the clicks, and the others the rest by Zipf's law. Each has a visitor of its own.
func dayOfClicks(random *rand.Rand, day stats.Day) (batches []click.Batch) {
	const clicks = benchClicks/benchDays + 1
	links, sites := rand.NewZipf(random, 1.01, 10, benchLinks-2), rand.NewZipf(random, 1.2, 1, 500)
	countries := rand.NewZipf(random, 1.5, 1, 100)
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	var batch click.Builder
	for i := range clicks {
		c := click.Click{
			At: day.Start().Add(time.Duration(i) * (24 * time.Hour / clicks)), Link: ref.Link{Code: "link0"}, Team: benchTeam,
			Visitor: random.Uint64(), Country: "US", Referrer: fmt.Sprintf("site%d.example", sites.Uint64()),
			Agent: click.Agent{Device: pick("Mobile", "Desktop"), Browser: pick("Chrome", "Safari", "Firefox", "Edge"), System: pick("iOS", "Android", "Windows", "macOS")},
		}
		if i%10 != 0 {
			c.Link.Code = fmt.Sprint("link", 1+links.Uint64())
		}
		if nth := countries.Uint64(); nth > 0 {
			c.Country = string([]byte{'A' + byte(nth/10), 'A' + byte(nth%10)})
		}
		if batch.Add(&c); batch.Full() || i == clicks-1 {
			batches = append(batches, batch.Close(click.NewBatchID(time.Now())))
		}
	}
	return batches
}
