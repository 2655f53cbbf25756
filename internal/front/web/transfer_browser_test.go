package web_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shorthop/shorthop/internal/front/web/browsertest"
)

func TestTheImportPageSaysHowToMendWhatStoppedIt(t *testing.T) {
	t.Parallel()
	s, b := newSite(t, siteOptions{}), browsertest.Start(t)
	b.Open(s.url + "/-/password?token=" + s.passwordToken(admin))
	b.Enter(password)
	b.Open(s.url + "/-/settings/transfer")
	b.ExpectRefusal(s.url + importPath)
	const press = "[data-upload] button"

	file := filepath.Join(t.TempDir(), "links.csv")
	check(t, os.WriteFile(file, []byte("url,code,Cost centre,<b>\nhttps://example.com/,menu,B7,x\n"), 0o600))
	b.Upload("#file", file)
	b.Click("[name=dry_run]")
	b.Click(press)
	b.AwaitText("#ignored-columns", "would be ignored: Cost centre, <b>.")
	inspectPage(t, b, "import-ignored")

	check(t, os.WriteFile(file, []byte("url,code,expires\nhttps://example.com/,menu,01/02/2099\n"), 0o600))
	check(t, os.Chtimes(file, time.Time{}, time.Now().Add(time.Minute))) // however coarse the disk's clock is
	b.Click("[name=dry_run]")
	b.Click(press)
	b.AwaitText("#outcome", "Choose it again.")
	if files := b.Eval(`String(document.querySelector("#file").files.length)`); files != "0" {
		t.Errorf("%s files are still chosen", files)
	}

	b.Upload("#file", file)
	b.Click(press)
	b.AwaitText("#outcome", "Use Order in dates, under More options.")
	if text := b.Eval(`document.querySelector("#outcome").textContent`); strings.Contains(text, "--") {
		t.Errorf("the page names a flag: %s", text)
	}
	b.Await(`document.querySelector(document.querySelector("#outcome a").hash).checkVisibility()`)
	inspectPage(t, b, "import-date-order")

	b.Eval(`document.querySelector("[name=date_order]").value = "dmy"`)
	b.Click(press)
	b.AwaitText("#outcome", "1 added")
	if got := s.stored("menu").ExpiresAt.Month(); got != time.February {
		t.Errorf("the link expires in %s", got)
	}
}

func TestTheImportPageUpdatesWhenAsked(t *testing.T) {
	t.Parallel()
	s, b := newSite(t, siteOptions{}), browsertest.Start(t)
	b.Open(s.url + "/-/password?token=" + s.passwordToken(admin))
	b.Enter(password)
	b.Open(s.url + "/-/settings/transfer")
	send := func(target, want string) {
		file := filepath.Join(t.TempDir(), "links.csv")
		check(t, os.WriteFile(file, []byte("url,code\n"+target+",menu\n"), 0o600))
		b.Upload("#file", file)
		b.Click("[data-upload] button")
		b.AwaitText("#outcome", want)
	}
	send("https://example.com/old", "1 added")
	send("https://example.com/new", "1 failed")
	b.Click("[name=update]")
	send("https://example.com/new", "1 already there (1 updated)")
	inspectPage(t, b, "import-updated")
	if got := s.stored("menu").URL; got != "https://example.com/new" {
		t.Errorf("the link leads to %s", got)
	}
}
