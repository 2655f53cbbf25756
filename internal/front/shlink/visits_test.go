package shlink

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/shlink"
)

func visitsAt(s site, path string) shlink.Page[shlink.Visit] {
	s.t.Helper()
	return ask[map[string]shlink.Page[shlink.Visit]](s, "GET "+path, http.StatusOK)["visits"]
}

func TestAVisitSaysWhatIsKeptOfIt(t *testing.T) {
	s := newSite(t)
	at := time.Now().UTC().Truncate(time.Hour).Add(-48 * time.Hour)
	s.Visit(t, s.create(client.NewLink{URL: "https://example.com/", Alias: "x"}),
		click.Click{At: at, Agent: click.Agent{Bot: true}},
		click.Click{
			At: at.Add(1500 * time.Millisecond), Agent: click.Agent{System: "iOS", Device: "Tablet", Browser: "Safari"},
			Country: "US", City: "Portland, Oregon, US", Referrer: "news.example",
		})
	person := shlink.Visit{
		Date: at.Add(time.Second), UserAgent: "Mozilla/5.0 (iPad) Safari/0", Referer: "https://news.example/", VisitedURL: "https://sho.example/x",
		VisitLocation: &shlink.Location{CountryCode: "US", CountryName: "United States", RegionName: "Oregon", CityName: "Portland"},
	}
	bot := shlink.Visit{Date: at, PotentialBot: true, VisitedURL: person.VisitedURL, VisitLocation: &shlink.Location{IsEmpty: true}}
	second := person.Date.Format(time.RFC3339)
	for query, want := range map[string][]shlink.Visit{
		"":                                   {person, bot},
		"itemsPerPage=1&page=2":              {bot},
		"excludeBots=true":                   {person},
		"startDate=" + second:                {person},
		"endDate=" + second:                  {person, bot},
		"endDate=" + at.Format(time.RFC3339): {bot},

		"startDate=0001-01-02&endDate=9999-01-01": {person, bot},
		"startDate=9999-01-01":                    {},
	} {
		same(t, query, visitsAt(s, "short-urls/x/visits?"+query).Data, want)
	}
}

func TestOldAndUndatedVisitsAreCountedButNotListed(t *testing.T) {
	s := newSite(t)
	long := click.Click{At: time.Now().UTC().AddDate(0, -2, 0)}
	s.Visit(t, s.create(client.NewLink{URL: "https://example.com/", Alias: "x"}), long, long)
	s.DropSingleClicks(t)
	x, err := s.Links.Lookup(t.Context(), ref.Link{Code: "x"})
	s.check(err)
	_, err = s.Links.Import(t.Context(), auth.System, x.Team, []link.Imported{{Key: ref.Link{Code: "y"}, Options: x.Options, Clicks: 1, Bots: 5}}, false)
	s.check(err)
	same(t, "the most visited", listed(s, "orderBy=visits-DESC").Data[0].ShortCode, "y")
	same(t, "the team's list", visitsAt(s, "visits/non-orphan").Data, []shlink.Visit{})
	same(t, "the list", visitsAt(s, "short-urls/x/visits").Pagination, shlink.Pagination{CurrentPage: 1, PagesCount: 1, ItemsPerPage: maxVisitsAPage})
	same(t, "the link", ask[shlink.ShortURL](s, "GET short-urls/x", http.StatusOK).VisitsSummary.Total, 2)
	totals := ask[map[string]map[string]shlink.VisitsSummary](s, "GET visits", http.StatusOK)
	same(t, "the totals", fmt.Sprint(totals), "map[visits:map[nonOrphanVisits:{8 3 5} orphanVisits:{0 0 0}]]")
}

func TestTotalsThatLackTheUndatedVisitsAreRefused(t *testing.T) {
	var ofALargeTeam insight.Report
	ofALargeTeam.Clicks = 5
	if answer, err := totalsOf(ofALargeTeam); !errors.Is(err, errNoTotals) {
		t.Errorf("got %v, %v", answer, err)
	}
}
