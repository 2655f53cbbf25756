package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/testenv"
)

func TestCreatesAreRefusedOnceTheDataDirectoryIsGone(t *testing.T) {
	t.Parallel()
	n := startNode(t, settings{dataDir: filepath.Join(t.TempDir(), "data")})
	cached := (&site{t: t, nodes: []*node{n}}).create(client.NewLink{URL: target})
	wantRedirect(t, cached.ShortURL, target)
	must(t, os.RemoveAll(n.dataDir))

	if _, err := n.api().CreateLink(t.Context(), client.NewLink{URL: target}); statusOf(err) != http.StatusServiceUnavailable {
		t.Errorf("a create = %v, want 503", err)
	}
	testenv.Eventually(t, "the cause in the log", func() bool { return strings.Contains(n.logs(), "was removed, moved or replaced") })
	wantRedirect(t, cached.ShortURL, target)
	if strings.Contains(n.logs(), adminKey) {
		t.Error("the key is in the log")
	}
}

// smallDisk is a file system that can be filled.
type smallDisk struct {
	t   *testing.T
	dir string
}

const smallDiskBytes = 32 << 20

func mountSmallDisk(t *testing.T) smallDisk {
	dir := t.TempDir()
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprint("size=", smallDiskBytes)); err != nil {
		t.Skipf("mounting a small file system takes root: %v", err)
	}
	t.Cleanup(func() { must(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	return smallDisk{t, dir}
}

func (d smallDisk) dataDir() string { return filepath.Join(d.dir, "data") }

func (d smallDisk) fill() {
	if err := os.WriteFile(filepath.Join(d.dir, "ballast"), make([]byte, smallDiskBytes), 0o600); !errors.Is(err, unix.ENOSPC) {
		d.t.Fatalf("filling the disk: %v, want ENOSPC", err)
	}
}

func (d smallDisk) free() { must(d.t, os.Remove(filepath.Join(d.dir, "ballast"))) }

// readOnlyView returns the same disk, mounted again without the right to write.
func (d smallDisk) readOnlyView() smallDisk {
	view := d.t.TempDir()
	must(d.t, unix.Mount(d.dir, view, "", unix.MS_BIND, ""))
	d.t.Cleanup(func() { must(d.t, unix.Unmount(view, unix.MNT_DETACH)) })
	must(d.t, unix.Mount("", view, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, ""))
	return smallDisk{d.t, view}
}

// The ways in which a server leaves its files. Unless it was stopped, its last writes are only in the write-ahead logs.
var serverEnds = map[string]func(*node){
	"running": func(*node) {},
	"stopped": (*node).stop,
	"killed":  (*node).kill,
	"killed, without the indexes of its logs": func(n *node) {
		n.kill()
		for _, store := range []string{"links", "stream", "clicks"} {
			must(n.t, os.Remove(filepath.Join(n.dataDir, store+".db-shm")))
		}
	},
}

func TestABackupFromADiskThatTakesNoWritesIsWhole(t *testing.T) {
	t.Parallel()
	for trouble, cause := range map[string]func(smallDisk) smallDisk{
		"full":      func(d smallDisk) smallDisk { d.fill(); return d },
		"read-only": smallDisk.readOnlyView,
	} {
		for state, end := range serverEnds {
			t.Run(trouble+", "+state, func(t *testing.T) {
				t.Parallel()
				disk := mountSmallDisk(t)
				n := startNode(t, settings{dataDir: disk.dataDir()})
				s := &site{t: t, nodes: []*node{n}}
				link := s.create(client.NewLink{URL: target})
				wantRedirect(t, link.ShortURL, target)
				s.wantClicks(map[string]int64{link.Code: 1})
				end(n)

				otherDisk, restored := t.TempDir(), t.TempDir()
				archive := filepath.Join(otherDisk, "rescue.backup")
				shorthop(t, nil, "backup", archive, "--data-dir="+cause(disk).dataDir())
				if left, _ := os.ReadDir(otherDisk); len(left) != 1 {
					t.Errorf("the backup left %v", left)
				}

				shorthop(t, nil, "restore", archive, "--data-dir="+restored)
				s = &site{t: t, nodes: []*node{startNode(t, settings{dataDir: restored})}}
				s.wantClicks(map[string]int64{link.Code: 1})
				wantRedirect(t, s.shortURL(link.Code), target)
			})
		}
	}
}

func TestABackupFromANearlyFullDiskIsWhole(t *testing.T) {
	t.Parallel()
	disk := mountSmallDisk(t)
	n := startNode(t, settings{dataDir: disk.dataDir(), flags: []string{"--create-rate=0"}})
	s, clicks := &site{t: t, nodes: []*node{n}}, map[string]int64{}
	var links []client.Link
	for range 100 {
		links = append(links, s.create(client.NewLink{URL: target}))
	}
	for _, link := range links { // Clicks in many shards, which the backup has to write into the rollups.
		wantRedirect(t, link.ShortURL, target)
		clicks[link.Code] = 1
	}
	n.stop()
	disk.fill()
	ballast, err := os.Stat(filepath.Join(disk.dir, "ballast"))
	must(t, err)
	must(t, os.Truncate(filepath.Join(disk.dir, "ballast"), ballast.Size()-300<<10))

	archive, restored := filepath.Join(t.TempDir(), "rescue.backup"), t.TempDir()
	shorthop(t, nil, "backup", archive, "--data-dir="+disk.dataDir())
	shorthop(t, nil, "restore", archive, "--data-dir="+restored)
	(&site{t: t, nodes: []*node{startNode(t, settings{dataDir: restored})}}).wantClicks(clicks)
}

func TestAStartOnAFullDiskRedirectsOrSaysWhy(t *testing.T) {
	t.Parallel()
	for _, state := range []string{"stopped", "killed"} {
		t.Run(state, func(t *testing.T) {
			disk := mountSmallDisk(t)
			n := startNode(t, settings{dataDir: disk.dataDir()})
			link := (&site{t: t, nodes: []*node{n}}).create(client.NewLink{URL: target})
			serverEnds[state](n)
			disk.fill()

			if err := n.tryStart(); err != nil {
				if t.Log(err); !strings.Contains(err.Error(), "the disk is full; free some space") {
					t.Error("the start does not say that the disk is full")
				}
				disk.free()
				n.start()
			}
			wantRedirect(t, link.ShortURL, target)
		})
	}
}
