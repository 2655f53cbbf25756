package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/front/web/browsertest"
)

var passwordLinkPattern = regexp.MustCompile(`http\S+/-/password\?token=\w+`)

func TestFromFirstStartToDeleteInABrowser(t *testing.T) {
	t.Parallel()
	for name, basePath := range map[string]string{"at the root": "", "under a base path": "/s"} {
		t.Run(name, func(t *testing.T) {
			n := startNode(t, settings{withoutKey: true})
			if n.basePath = basePath; basePath != "" {
				n.flags = []string{"--base-url=" + n.url()}
				n.restart()
			}
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				fmt.Fprint(w, "arrived at ", r.URL)
			}))
			defer site.Close()

			j := journey{Browser: browsertest.Start(t), t: t, node: n, site: site.URL}
			j.setPassword()
			short := j.shorten()
			j.visitAndWatchTheChart(short)
			j.edit(short)
			j.importAndSearch()
			j.delete(short)
			j.useTheBookmarkletInTheDark()
			j.signOutAndIn()
		})
	}
}

// journey is one person's first use of a server. Its links lead to site.
type journey struct {
	*browsertest.Browser
	t    *testing.T
	node *node
	site string
}

const journeyPassword = "a long enough password"

func (j journey) setPassword() {
	j.Open(j.node.url() + "/")
	j.AwaitText("h1", "Sign in")
	j.Open(passwordLinkPattern.FindString(j.node.process.Stdout()))
	j.Enter(journeyPassword)
	j.AwaitText("h1", "Shorten a link")
}

func (j journey) shorten() (short string) {
	j.Enter(j.site + "/first?a=b+c#top")
	j.Await(`document.querySelector(".qr").naturalWidth > 0`)
	j.Await(`document.activeElement.matches("[data-copy]")`)
	j.Click("[data-copy]")
	j.AwaitText("#announcer", "Copied")
	return j.Eval(`document.getElementById("short-url").href`)
}

func (j journey) visitAndWatchTheChart(short string) {
	j.Open(short)
	j.AwaitText("body", "arrived at /first?a=b+c")
	j.Open(j.node.url() + "/-/links")
	j.Follow("a.name")
	j.AwaitText("#clicks", "1")

	// A click that comes while the page is open shows up by itself.
	j.visitElsewhere(short, http.StatusFound)
	j.AwaitText("#bots", "1")
	j.Eval(`document.querySelector(".chart").dispatchEvent(new PointerEvent("pointermove", {bubbles: true, clientX: innerWidth}))`)
	j.AwaitText(".tip", "Bots: 1")
}

func (j journey) edit(short string) {
	j.Follow(`a[href*="/edit"]`)
	j.Fill("[name=url]", j.site+"/second?a=b+c#top")
	j.Click("#utm summary")
	j.Fill("[name=utm_source]", "a & b")
	j.Eval(`document.querySelector("[name=expires_at]").value = "2100-01-01T05:30"`)
	j.Click("#rules summary")
	j.Click("[data-add-rule]")
	j.Fill("[data-rules] [name=rule_url]", j.site+"/tv")
	j.TabTo("[data-add-condition]")
	j.Type("Dev\rTV\r")
	j.Follow("button.primary")
	j.AwaitText("main", "The link is saved.")
	j.AwaitText(".facts", "1 Jan 2100, 05:30")
	j.AwaitText(".facts", "1 rule")

	j.Open(short)
	j.AwaitText("body", "arrived at /second?a=b+c&utm_source=a%20%26%20b")

	j.Open(j.node.url() + "/-/settings/keys")
	j.Click(".adder > summary")
	j.Fill("[name=name]", "check")
	j.Enter("")
	stored, err := j.node.apiWith(j.Eval(`document.getElementById("secret").textContent`)).Link(j.t.Context(), client.Code(path.Base(short)))
	must(j.t, err)
	if want := time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC); !stored.ExpiresAt.Equal(want) {
		j.t.Errorf("05:30 in %s was stored as %v", browsertest.Zone, stored.ExpiresAt)
	}
}

func (j journey) importAndSearch() {
	file := filepath.Join(j.t.TempDir(), "links.csv")
	must(j.t, os.WriteFile(file, []byte("url,code\n"+j.site+"/lunch,menu\n"), 0o600))
	j.Open(j.node.url() + "/-/settings/transfer")
	j.Upload("#file", file)
	j.Click("[data-upload] button")
	j.AwaitText("#outcome", "1 added")

	j.Follow("#outcome a")
	j.AwaitText("[data-summary]", "2 links")
	j.Fill("[type=search]", "seco")
	j.Await(`location.search === "?q=seco" && document.querySelectorAll("a.name").length === 1`)
}

func (j journey) delete(short string) {
	j.Click("[data-choose-all]")
	j.Follow("[value=delete]")
	j.AwaitText("main", "Deleted 1 link.")
	j.AwaitText("main", "No links match")
	j.visitElsewhere(short, http.StatusGone)
}

func (j journey) useTheBookmarkletInTheDark() {
	j.Open(j.node.url() + "/-/settings/tools")
	j.Click("[data-toggle-theme]")
	bookmarklet := j.Eval(`decodeURIComponent(document.querySelector("[data-drag-only]").href.slice("javascript:".length))`)

	page := j.site + "/article?a=1&b=2"
	j.Open(page)
	j.Open(j.Eval(`new Promise((open) => ` + bookmarklet + `)`)) // the address of the tab that it would open
	if got := j.Eval(`document.querySelector("[name=url]").value`); got != page {
		j.t.Errorf("the bookmarklet filled in %q", got)
	}
	j.Await(`getComputedStyle(document.documentElement).colorScheme === "dark"`)
}

func (j journey) signOutAndIn() {
	j.Follow(`[aria-label="Sign out"]`)
	j.Open(j.node.url() + "/-/stats")
	j.Fill("[name=name]", "admin")
	j.Fill("[name=password]", journeyPassword)
	j.Enter("")
	j.AwaitText("h1", "Statistics")
}

// visitElsewhere visits a link as a script, which counts as a bot.
func (j journey) visitElsewhere(short string, want int) {
	j.t.Helper()
	request, err := http.NewRequestWithContext(j.t.Context(), http.MethodGet, short, nil)
	must(j.t, err)
	response, err := http.DefaultTransport.RoundTrip(request)
	must(j.t, err)
	defer response.Body.Close()
	if response.StatusCode != want {
		j.t.Errorf("%s answers %d, want %d", short, response.StatusCode, want)
	}
}
