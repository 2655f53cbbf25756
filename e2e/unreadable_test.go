package e2e

import (
	"bytes"
	"database/sql"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/client"
)

func TestOneUnreadableLinkFailsOnlyWhatNeedsIt(t *testing.T) {
	t.Parallel()
	ctx, n := t.Context(), startNode(t, settings{withoutRace: true, flags: []string{"--create-rate=0"}})
	s := &site{t: t, nodes: []*node{n}}
	s.create(client.NewLink{URL: "https://example.com/", Alias: "broken"})
	// An export has begun by the time that it comes to the oldest link.
	for range 2 {
		_, err := n.api().CreateLinks(ctx, slices.Repeat([]client.NewLink{{URL: "https://example.com/"}}, client.MaxBatch))
		must(t, err)
	}
	n.stop()
	db, err := sql.Open("sqlite", filepath.Join(n.dataDir, "links.db"))
	must(t, err)
	_, err = db.ExecContext(ctx, `UPDATE links SET body = x'7f00' WHERE code = 'broken'`)
	must(t, err)
	must(t, db.Close())
	n.start()

	links := s.links()
	if len(links) != 2*client.MaxBatch {
		t.Errorf("the list has %d links", len(links))
	}
	wantRedirect(t, s.shortURL(links[0].Code), "https://example.com/")
	if got, err := visit(s.shortURL("broken")); err != nil || got.status != http.StatusServiceUnavailable {
		t.Errorf("a visit gets %+v, %v", got, err)
	}
	_, getErr := n.api().Link(ctx, client.Code("broken"))
	for what, err := range map[string]error{"reading it": getErr, "an export": n.api().Export(ctx, io.Discard, client.ExportOptions{})} {
		if statusOf(err) != http.StatusServiceUnavailable || !strings.Contains(err.Error(), `"broken"`) {
			t.Errorf("%s gives %v", what, err)
		}
	}
	out, err := exec.CommandContext(ctx, binary.Path(t), "backup", filepath.Join(t.TempDir(), "all.backup"), "--data-dir="+n.dataDir).CombinedOutput()
	if err == nil || !bytes.Contains(out, []byte("broken")) {
		t.Errorf("a backup gives %v: %s", err, out)
	}
	if !strings.Contains(n.logs(), "broken") {
		t.Error("the log does not name it")
	}
}
