package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/shorthop/shorthop/internal/testenv"
)

// followQuickStart runs the first two blocks of commands in the README, and does what their comments ask of the reader.
func followQuickStart(t *testing.T, clone string) {
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)\n```").FindAllStringSubmatch(readText(t, filepath.Join(clone, "README.md")), 2)
	if len(blocks) != 2 {
		t.Fatal("the README lacks the quick start's two blocks")
	}
	serve, test, _ := strings.Cut(blocks[0][1], "\n")
	lastLine := strings.LastIndex(blocks[1][1], "\n")
	shorten, stats := blocks[1][1][:lastLine], blocks[1][1][lastLine:]

	// The tests cannot run inside themselves, so go only plans them.
	wantText(t, test, runIn(t, clone, []string{"GOFLAGS=-n"}, "sh", "-ec", test), "e2e.test")
	// Compile ahead, since that may take longer than a start is given.
	runIn(t, clone, nil, "go", "list", "-export", "./cmd/shorthop")

	server := startAsUser(t, []string{"sh", "-ec", `cd "$0"; ` + serve, clone}, nil, "")
	defer func() { _ = syscall.Kill(-server.PID(), syscall.SIGKILL) }() // go run passes no signal on.

	short := runIn(t, clone, server.env(), "sh", "-ec", strings.Replace(shorten, "shk_…", server.key, 1))
	wantRedirect(t, strings.TrimSpace(short), regexp.MustCompile(`https://\S+`).FindString(shorten))
	testenv.Eventually(t, "the statistics to show the click", func() bool {
		return regexp.MustCompile(`\b1 click\b`).MatchString(runIn(t, clone, server.envWithKey(), "sh", "-ec", stats))
	})
}
