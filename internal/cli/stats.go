package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/click"
)

const barWidth = 30

type statsCommand struct {
	Link string `arg:"" optional:"" help:"A code, or a whole short URL. Without one, all of the team's links."`

	Domain string `placeholder:"HOST" help:"The code's domain, if it is not the default one. Without a code, only this domain's links."`
	tagFilter
	Team     string `help:"This team's links, in place of your default team's."`
	From     string `placeholder:"DATE" xor:"start" help:"The first day, an RFC 3339 time, or start. By default, 30 days before the end."`
	To       string `placeholder:"DATE" help:"The last day, or an RFC 3339 time. By default, today."`
	AllTime  bool   `xor:"start" help:"From the first visit on, by the month unless --interval is given."`
	Interval string `enum:",day,hour,month" default:"" placeholder:"day|hour|month" help:"The length of each bar. By default, a day."`
	TZ       string `name:"tz" placeholder:"ZONE" help:"A time zone such as Asia/Kolkata. By default, UTC."`
	Compare  bool   `help:"Give the change against the period before."`
	Top      uint   `default:"5" help:"The most rows to draw of each breakdown; 0 for all."`
	CSV      bool   `name:"csv" help:"Print CSV."`

	Filter client.Dimensions `embed:"" group:"Filters, by a name as its breakdown gives it"`
}

func (c *statsCommand) Validate() error {
	if c.Link != "" && (len(c.Tags) > 0 || c.Team != "") {
		return usagef("--tag and --team pick several links, so leave out the code")
	}
	return nil
}

func (c *statsCommand) period() client.Period {
	period := client.Period{From: c.From, To: c.To, Interval: c.Interval, TimeZone: c.TZ, Filter: c.Filter, Compare: c.Compare}
	if c.AllTime {
		period.From, period.Interval = client.AllTime, cmp.Or(c.Interval, "month")
	}
	return period
}

func (c *statsCommand) Run(ctx context.Context, std *stdio, api *client.Client) (err error) {
	var (
		period = c.period()
		link   = linkRef(c.Link, c.Domain)
		scope  = client.Scope{Team: c.Team, Tags: client.AllTags(c.Tags...), Domain: c.Domain}
		stats  client.Stats
	)
	switch {
	case c.CSV && std.json:
		return errCSVOrJSON
	case c.CSV && c.Link != "":
		return api.LinkStatsCSV(ctx, std.data(), link, period)
	case c.CSV:
		return api.TeamStatsCSV(ctx, std.data(), scope, period)
	case c.Link != "":
		stats, err = api.LinkStats(ctx, link, period)
	default:
		stats, err = api.TeamStats(ctx, scope, period)
	}
	if err != nil {
		return err
	}
	if std.json {
		return std.printJSON(stats)
	}
	return c.draw(std, stats)
}

func (c *statsCommand) draw(std *stdio, stats client.Stats) error {
	if err := std.printLines(c.summary(stats)...); err != nil {
		return err
	}
	topLinks := make([]client.Count, len(stats.TopLinks))
	for i, top := range stats.TopLinks {
		topLinks[i] = client.Count{Name: top.ShortURL, Clicks: top.Clicks}
	}
	tables := [][][]string{seriesRows(stats), c.breakdownRows("LINKS", topLinks, stats.Clicks)}
	for d := range click.Dimensions {
		tables = append(tables, c.breakdownRows(strings.ToUpper(d.Plural()), fieldNamed[[]client.Count](stats, d.Plural()), stats.Clicks))
	}
	for _, rows := range tables {
		if len(rows) == 0 {
			continue
		}
		if err := cmp.Or(std.printf(""), std.table(rows)); err != nil {
			return err
		}
	}
	switch {
	case stats.Clicks > 0:
		return nil
	case c.Filter != client.Dimensions{}:
		return std.printLines("", "No click matches. A filter takes a name exactly as its breakdown gives it.")
	case stats.Bots > 0:
		return std.printLines("", "Only bots so far. curl and other scripts count as bots; open the link in a browser to see a click.")
	}
	return std.printf("No visits in this period. A new one takes a few seconds to show.")
}

// seriesRows draws a bar for each interval from the first one that had a visit.
func seriesRows(stats client.Stats) [][]string {
	first := slices.IndexFunc(stats.Series, func(p client.Point) bool { return p.Clicks+p.Bots > 0 })
	if first < 0 {
		return nil
	}
	layout := map[string]string{"hour": minuteLayout, "day": time.DateOnly, "month": "2006-01"}[stats.Interval]
	most := slices.MaxFunc(stats.Series, func(a, b client.Point) int { return cmp.Compare(a.Clicks, b.Clicks) }).Clicks
	rows := [][]string{{strings.ToUpper(stats.Interval), "CLICKS", "BOTS", ""}}
	for _, p := range stats.Series[first:] {
		rows = append(rows, []string{p.Start.Format(layout), fmt.Sprintf("%6d", p.Clicks), fmt.Sprintf("%4d", p.Bots), bar(p.Clicks, most)})
	}
	return rows
}

func (c *statsCommand) breakdownRows(title string, counts []client.Count, total int64) [][]string {
	if len(counts) == 0 {
		return nil
	}
	total = max(total, 1)
	shown := counts
	if c.Top > 0 && uint(len(counts)) > c.Top {
		shown = counts[:c.Top]
	}
	rows := [][]string{{fmt.Sprintf("%-24s", title)}}
	for _, count := range shown {
		share := fmt.Sprintf("%3.0f%%", 100*float64(count.Clicks)/float64(total))
		rows = append(rows, []string{clip(count.Name, 60), fmt.Sprintf("%6d", count.Clicks), share, bar(count.Clicks, total)})
	}
	if hidden := len(counts) - len(shown); hidden > 0 {
		rows = append(rows, []string{fmt.Sprintf("%d more with --top=0", hidden)})
	}
	return rows
}

// bar draws value in eighths of a character. Anything above zero shows.
func bar(value, full int64) string {
	if value <= 0 {
		return ""
	}
	parts := []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}
	eighths := int(max(1, value*barWidth*8/full))
	return strings.Repeat("█", eighths/8) + parts[eighths%8]
}
