package cli_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/testenv"
)

func TestAListIsShortenedIntoACSV(t *testing.T) {
	term := newTerminal(t)
	file := writeTemp(t, "links.csv", "\ufeffURL;Alias;Tags;Password\r\nexample.com/a;one;own;\r\n\r\n=1+1;two;;\r\nexample.com/c;three;;sesame\r\n")
	got := term.exits(1, "shorten --tag all --forward-query --title Common", file)
	got.says("line,url,short_url,error 2,example.com/a,https://sho.example/one, 4,'=1+1,,", "5,example.com/c,,\"The row is deleted, blocked or has a password", "2 of 3 rows failed")
	if l := parsed[client.Link](term.run("show one --json")); !slices.Equal(l.Tags, []string{"own", "all"}) || !l.ForwardQuery || l.Title != "Common" {
		t.Errorf("got %+v", l)
	}

	term.stdin = "https://example.com/a\nhttps://example.com/a\n"
	if first, again := term.run("shorten --idempotency-key k"), term.run("shorten - --idempotency-key k"); first.out != again.out {
		t.Errorf("it printed %q, and then %q", first.out, again.out)
	}
	term.exits(2, "shorten - --alias a").says("--alias goes with one URL")
	term.exits(2, "shorten - --password -").says("both the list and the password")
	term.stdin = "https://example.com/a,b\n"
	term.exits(1, "shorten").says("--delimiter")
	term.run("shorten absent.csv").says("no file absent.csv")
	term.stdin = ""
	term.exits(2, "shorten").says("give a URL")
}

func TestAListGoesAsFarAsTheRateAllows(t *testing.T) {
	term := newTerminal(t)
	t.Setenv("SHORTHOP_API_KEY", term.UserKey(t, client.NewUser{Name: "hourly", Role: client.RoleMember, CreateRate: "7/h"}))
	term.stdin = strings.Repeat("https://example.com/a\n", 10)
	got := term.exits(1, "shorten")
	if got.says("stopped at line 8", "Too many new links"); strings.Count(got.out, "https://sho.example/") != 7 {
		t.Errorf("it printed:\n%s", got.out)
	}
}

func TestAListWaitsForARateThatCannotHoldIt(t *testing.T) {
	testenv.SkipIfShort(t, "it waits a second for the rate")
	term := newTerminal(t)
	t.Setenv("SHORTHOP_API_KEY", term.UserKey(t, client.NewUser{Name: "steady", Role: client.RoleMember, CreateRate: "7/s"}))
	term.stdin = strings.Repeat("https://example.com/a\n", 10)
	if got := term.run("shorten"); strings.Count(got.out, "https://sho.example/") != 10 {
		t.Errorf("it printed:\n%s", got.out)
	}
}

func TestLinksArePutAndEditedTogether(t *testing.T) {
	term := newTerminal(t)
	for _, code := range []string{"one", "two", "two"} {
		term.run("put", code, "example.com", "--tag=a,b").says("https://sho.example/" + code)
	}
	term.exits(1, "edit one absent two --add-tag c --remove-tag a").says("Changed https://sho.example/two.", "absent: There is no link")
	term.run("show one").says("Tags b, c")
}

func TestATagIsRenamedAndRemoved(t *testing.T) {
	term := newTerminal(t)
	term.run("shorten example.com --tag a,b")
	term.run("share add --tag a")
	term.run("tag rename a b").says("Renamed a to b on 1 link.", "Revoked 1 share")
	term.run("tag remove b").says("Removed b from 1 link.")
	term.exits(1, "tag remove b").says("No link of the team has this tag")
}
