package cli_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/click"
)

func TestStatsOfADayOutsideUTCAddUpAndSayWhatTheyLack(t *testing.T) {
	term := newTerminal(t)
	link := parsed[client.Link](term.run("shorten example.com --alias a --tag spring --json"))
	evening := time.Date(2025, 3, 22, 1, 0, 0, 0, time.UTC) // 18:00 on the 21st in Los Angeles
	for visitor := range uint64(5) {
		term.Visit(t, link, click.Click{At: evening, Country: "DE", Visitor: visitor << 60})
	}
	term.Visit(t, link, click.Click{At: evening.Add(15 * time.Hour), Country: "US", Visitor: 7 << 60})

	const day = " --from 2025-03-22 --to 2025-03-22 --tz America/Los_Angeles"
	for _, scope := range []string{"a", "--tag spring", "--domain sho.example", ""} {
		drawn := term.run("stats --compare " + scope + day)
		drawn.says("1 click, 1 daily visitor", "US 1 100%", "Down 80.0% on 5 clicks from 2025-03-21 to 2025-03-21.")
		if strings.Contains(drawn.out, "DE ") || strings.Contains(drawn.out, "Estimated") || strings.Contains(drawn.out, "CITIES") {
			t.Errorf("got %s", drawn.out)
		}
	}
	term.run("stats a --from 2025-03-22 --to 2025-03-22 --country DE --source link").says("5 clicks", `Only country "DE" and source "link".`)
	term.run("stats a --country FR" + day).says("No click matches")

	term.DropSingleClicks(t)
	term.run("stats a"+day).says("1 click,", "Estimated:")
	term.run("stats a --compare --country US"+day).says("Incomplete:", "no complete figures of a period before")
}

func TestStatsOfAllTimeAreByTheMonthAndABreakdownOpensInFull(t *testing.T) {
	term := newTerminal(t)
	term.run("import", writeTemp(t, "links.csv", "code,url,clicks\nold,https://example.com/,40\n"))
	link := parsed[client.Link](term.run("show old --json"))
	for i := range 7 {
		term.Visit(t, link, click.Click{At: time.Date(2021, 2, 10, 0, 0, 0, 0, time.UTC), Referrer: fmt.Sprint("r", i)})
	}
	term.run("stats old --all-time").says("7 clicks", "from 2021-02-01", "MONTH", "2021-02 7 0", "Also 40 imported clicks", "2 more with --top=0")
	term.run("stats --all-time --top=0").says("r6 1 14%", "Also 40 imported clicks")
	term.exits(2, "stats --all-time --from 2021-01-01")
}

func TestEachDimensionIsAFlagWithHelp(t *testing.T) {
	term := newTerminal(t)
	link := parsed[client.Link](term.run("shorten example.com --alias a --json"))
	for d := range click.Dimensions {
		var c click.Click
		*c.Values()[d] = "x, y"
		term.Visit(t, link, c)
		term.run("stats a --"+d.Name(), "x, y").says("1 click,")
		if got := parsed[client.LatestClick](term.run("clicks a --json --latest 9 --"+d.Name(), "x, y")); got.Time.IsZero() {
			t.Errorf("by %s, got %+v", d.Name(), got)
		}
	}
	term.run("stats --help").says("--country=NAME A country's code")
}

func TestClicksListsTheFeedAndGoesOnFromACursor(t *testing.T) {
	term := newTerminal(t)
	term.run("clicks").says("No clicks found")
	link := parsed[client.Link](term.run("shorten example.com --alias a --external-id ann --json"))
	term.Visit(t, link, click.Click{Country: "DE", Source: click.SourceQR}, click.Click{Agent: click.Agent{Bot: true}})
	listed := term.run("clicks", link.ShortURL)
	listed.says("sho.example/a ann person DE qr", "sho.example/a ann bot")
	term.run("clicks --csv").says(",a,admin,false,DE,,,,,,ann,qr,")

	term.Visit(t, link, click.Click{Country: "FR"})
	_, cursor, _ := strings.Cut(listed.err, "add ")
	if got := parsed[client.Click](term.run("clicks a --json " + cursor)); got.Country != "FR" || got.ExternalID != "ann" {
		t.Errorf("got %+v", got)
	}
	for _, mistake := range []string{"--latest 5", "a --latest 5 --csv", "a --country DE", "--csv --json"} {
		term.exits(2, "clicks "+mistake)
	}
}

func TestQRTracksOnRequest(t *testing.T) {
	term := newTerminal(t)
	link := parsed[client.Link](term.run("shorten example.com --alias a --json"))
	want, err := term.Admin.QRCode(t.Context(), link.Ref(), client.QROptions{Track: true})
	if err != nil || term.run("qr a --track").out != string(want) || term.run("qr a").out == string(want) {
		t.Errorf("--track does not decide the image: %v", err)
	}
}
