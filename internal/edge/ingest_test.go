package edge_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/edge"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
	"github.com/shorthop/shorthop/internal/stats"
	"github.com/shorthop/shorthop/internal/stats/statstest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// loadingSink counts batches at once. It can lose the answer to an append that it has made.
type loadingSink struct {
	store      stats.Store
	loseAnswer bool
	sources    []string // of every click
}

func (s *loadingSink) Append(ctx context.Context, record []byte) error {
	batch, err := click.ParseBatch(record)
	if err == nil {
		for _, c := range batch.All() {
			s.sources = append(s.sources, c.Source)
		}
		err = s.store.Load(ctx, []click.Batch{batch})
	}
	if s.loseAnswer {
		return errors.New("connection lost")
	}
	return err
}

type site struct {
	edge.Ingester
	t    *testing.T
	sink *loadingSink
	menu ref.Link
}

func newSite(t *testing.T) site {
	links := linktest.Service(t)
	menu := linktest.Create(t, links, link.Draft{Alias: "Menü", Options: link.Options{URL: "https://example.com/"}})
	sink := &loadingSink{store: statstest.Store(t)}
	return site{edge.Ingester{Links: links.Service, Domains: links.Domains, Records: links.Records, Backfill: click.NewBackfill(sink, links.Records, nil, nil)}, t, sink, menu.Key}
}

func (s site) ingest(log string, want stats.Counts) edge.Ingested {
	s.t.Helper()
	result, err := s.Ingest(s.t.Context(), strings.NewReader(log))
	check(s.t, err)
	totals, err := s.sink.store.Totals(s.t.Context(), []ref.Link{s.menu})
	check(s.t, err)
	if totals[0].Counts != want {
		s.t.Errorf("counts are %+v after %+v, want %+v", totals[0].Counts, result, want)
	}
	return result
}

func varnishLog(entries int) string {
	var log strings.Builder
	for id := range entries {
		fmt.Fprintf(&log, `{"time":"%s","id":"%d","client":"203.0.113.7","method":"GET","host":"sho.example","path":"/Men%%C3%%BC","status":"302","handling":"hit","agent":%q}`+"\n",
			time.Now().Truncate(24*time.Hour).Format("2006-01-02T15:04:05-0700"), id, statstest.Browser)
	}
	return log.String()
}

func TestOnlyCloudFrontsOwnRedirectsCount(t *testing.T) {
	lines := []string{"#Version: 1.0\n#Fields: date time c-ip cs-method cs-uri-stem sc-status cs(Referer) cs(User-Agent) x-edge-result-type x-host-header\n"}
	browser := strings.ReplaceAll(statstest.Browser, " ", "%20")
	for _, row := range []string{
		"GET /Men%25C3%25BC 302 https://news.example/a BROWSER Hit",
		"GET /MEN%25C3%259C/ 308 - BROWSER Hit",
		"GET /Men%25C3%25BC 302 - curl/8.0 Hit",
		"GET /Men%25C3%25BC 302 - BROWSER Miss",
		"GET /Men%25C3%25BC 302 - BROWSER RefreshHit",
		"GET /Men%25C3%25BC 301 - BROWSER Redirect",
		"HEAD /Men%25C3%25BC 302 - BROWSER Hit",
		"GET /Men%25C3%25BC 410 - BROWSER Hit",
		"GET /absent 302 - BROWSER Hit",
	} {
		row = time.Now().UTC().Format(time.DateTime) + " 203.0.113.7 " + strings.Replace(row, "BROWSER", browser, 1) + " sho.example\n"
		lines = append(lines, strings.ReplaceAll(row, " ", "\t"))
	}
	s, log := newSite(t), strings.Join(lines, "")
	if result := s.ingest(log, stats.Counts{Clicks: 2, Bots: 1}); result != (edge.Ingested{Visits: 3, Others: 6}) {
		t.Errorf("got %+v", result)
	}
	for _, lineEnd := range []string{"\r\n\r\n", "\r"} {
		resaved := "\ufeff" + strings.ReplaceAll(log, "\n", lineEnd)
		if result := s.ingest(resaved, stats.Counts{Clicks: 2, Bots: 1}); result != (edge.Ingested{Before: 9}) {
			t.Errorf("again with %q, got %+v", lineEnd, result)
		}
	}
}

func TestAGrowingLogCountsEachEntryOnce(t *testing.T) {
	s, log := newSite(t), varnishLog(click.MaxBatchClicks+100)
	lines := strings.SplitAfter(log, "\n")
	head := func(n int) string { return strings.Join(lines[:n], "") }

	s.ingest(head(1), stats.Counts{Clicks: 1})
	if result := s.ingest(head(10)+lines[10][:30], stats.Counts{Clicks: 10}); result.Unreadable != 1 || !strings.Contains(result.FirstError.Error(), "line 11") {
		t.Errorf("with half a line at the end, got %+v", result)
	}
	s.sink.loseAnswer = true
	if _, err := s.Ingest(t.Context(), strings.NewReader(head(50))); err == nil {
		t.Fatal("the failure was not reported")
	}
	s.sink.loseAnswer = false
	all := stats.Counts{Clicks: click.MaxBatchClicks + 100}
	s.ingest(log, all)
	s.ingest(head(20), all)
}

func TestAnEntryFromAWrongClockIsReportedAndNotCounted(t *testing.T) {
	line, today := varnishLog(1), time.Now().Truncate(24*time.Hour).Format("2006-01-02")
	log := line + strings.Replace(line, today, "1970-01-01", 1) + strings.Replace(line, today, "9999-01-01", 1)
	if result := newSite(t).ingest(log, stats.Counts{Clicks: 1}); result.Unreadable != 2 || !strings.Contains(result.FirstError.Error(), "clock") {
		t.Errorf("got %+v", result)
	}
}

func TestALogInAnotherFormatIsRefusedWithTheCause(t *testing.T) {
	for log, cause := range map[string]string{
		`203.0.113.7 - - [01/Jan/2030:00:00:00 +0000] "GET /a HTTP/1.1" 302 0`: "edge-log.format",
		"#Fields: date time cs-method cs-uri-stem\n":                           "x-host-header",
	} {
		if _, err := newSite(t).Ingest(t.Context(), strings.NewReader(log)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v", log, err)
		}
	}
}

func TestAScanThatTheEdgeAnsweredCountsAsOne(t *testing.T) {
	s := newSite(t)
	s.ingest(strings.Replace(varnishLog(3), "%BC", "%BC~qr", 1), stats.Counts{Clicks: 3})
	if sources := s.sink.sources; !slices.Equal(sources, []string{"qr", "", ""}) {
		t.Errorf("the sources are %q", sources)
	}
}

func TestAVisitFromABotNetworkThatTheEdgeAnsweredIsABots(t *testing.T) {
	s, path, classifier := newSite(t), filepath.Join(t.TempDir(), "networks.txt"), click.NewClassifier()
	check(t, os.WriteFile(path, []byte("192.0.2.0/24\n"), 0o600))
	networks, err := click.OpenBotNetworks([]string{path}, "", slog.New(slog.DiscardHandler))
	check(t, err)
	classifier.Networks = networks
	s.Backfill = click.NewBackfill(s.sink, s.Records, classifier, nil)
	s.ingest(strings.Replace(varnishLog(3), "203.0.113.7", "192.0.2.7", 1), stats.Counts{Clicks: 2, Bots: 1})
}
