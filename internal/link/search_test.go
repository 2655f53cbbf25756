package link_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/link/linktest"
)

// codes returns those of a query's links, newest first.
func codes(t *testing.T, s *linktest.Fixture, q link.Query) string {
	t.Helper()
	var found []string
	for _, l := range listed(t, s, q) {
		found = append(found, l.Key.Code)
	}
	return strings.Join(found, " ")
}

// wantFinds makes a link for each alias, and checks that each search finds only the one that it names.
func wantFinds(t *testing.T, s *linktest.Fixture, links map[string]link.Options, searches map[string]string) {
	t.Helper()
	create(t, s, to(target))
	for alias, options := range links {
		draft := link.Draft{Alias: alias, Options: options}
		if draft.URL == "" {
			draft.URL = target
		}
		create(t, s, draft)
	}
	for search, want := range searches {
		if got := codes(t, s, link.Query{Search: search}); got != want {
			t.Errorf("%.80q finds %q, want %q", search, got, want)
		}
	}
}

func TestSearchLooksInsideWords(t *testing.T) {
	wantFinds(t, linktest.Service(t), map[string]link.Options{
		"chinese": {Title: "國立故宮博物館導覽"},
		"thai":    {Title: "พิพิธภัณฑสถานแห่งชาติ"},
		"korean":  {Title: "국립중앙박물관"},
		"item":    {URL: "https://example.com/SKU77120"},
		"winter":  {URL: "https://wintermarket.example/"},
		"plant":   {Title: "New 🌱"},
	}, map[string]string{
		"博物館": "chinese", "แห่งชาติ": "thai", "박물": "korean", "바": "", "77120": "item", "market": "winter", "HINES": "chinese", "🌱": "plant",
	})
}

func TestSearchSeesThroughEscapesAndAccents(t *testing.T) {
	const priceList, latin1 = "https://example.com/Shared%20Files/Price%20List.pdf", "https://example.com/men%FA%20del%20d%C3%ADa?off=5%"
	wantFinds(t, linktest.Service(t), map[string]link.Options{
		"prices":  {URL: priceList},
		"broken":  {URL: latin1},
		"dessert": {Title: "Crème"},
		"plain":   {Title: "Brulee, 0%fat"},
		"books":   {URL: "https://bücher.example/"},
	}, map[string]string{
		"Price%20List": "prices", "price list": "prices", "Price%2": "prices", priceList: "prices", latin1: "broken", "del dia": "broken",
		"creme": "dessert", "CRE\u0300ME": "dessert", "brûlée": "plain", "fat": "plain", "ucher": "books", "xn--bcher-kva": "books",
	})
}

func TestSearchCoversEveryFieldAndTheDomain(t *testing.T) {
	s := linktest.Service(t)
	must[domain.Domain](t)(s.Admin.Add(t.Context(), admin, "go.example", domain.Patch{}))
	elsewhere := aliased("elsewhere")
	elsewhere.Domain = "go.example"
	create(t, s, elsewhere)
	var long strings.Builder
	long.WriteString(target)
	for i := range 400 {
		long.WriteString("/" + string([]rune{'a' + rune(i/20), 'a' + rune(i%20)}))
	}
	wantFinds(t, s, map[string]link.Options{
		"tagged":   {Tags: []string{"print", "Spring campaign"}},
		"external": {ExternalID: "crm-40417"},
		"ruled":    {Rules: []link.Rule{{URL: "https://example.com/appstore", Systems: []string{"ios"}}}},
		"long":     {URL: long.String() + "/finale"},
	}, map[string]string{
		"campaign": "tagged", "crm-40417": "external", "appstore": "ruled", "finale": "long", long.String(): "long",
		"go.example": "elsewhere", "https://go.example/": "elsewhere", "printspring": "",
	})
}

func TestThePrefilterPassesEveryPartOfALink(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := strings.Fields("a F 7 % %20 %C3%A9 %E9 %e5%8d%9a - é e\u0301 ß İ ﬁ ™ 博 한 \u1112\u1161 が ｶﾞ น้ำ ป\u0e48\u0e39 हि ς 🌱 𠮷")
	text := func() (parts []string) {
		for range 1 + random.IntN(20) {
			parts = append(parts, pieces[random.IntN(len(pieces))])
		}
		return parts
	}
	var matches int
	for range 3000 {
		title, path := text(), text()
		l := link.Link{Nonce: random.Uint64(), Options: link.Options{Title: strings.Join(title, ""), URL: target + strings.Join(path, "")}}
		part := [][]string{title, path}[random.IntN(2)]
		part = part[random.IntN(len(part)):]
		filter := link.Filter{Words: link.SearchWords(strings.Join(part[:1+random.IntN(len(part))], ""))}
		if !filter.Matches(&l) {
			continue
		}
		matches++
		if prefilter := link.NewPrefilter(filter.Words); !prefilter.MayMatch("", l.Encode()) {
			t.Fatalf("%q is ruled out for the title %q and the target %q", filter.Words, l.Title, l.URL)
		}
	}
	absent := link.NewPrefilter([]string{"absent"})
	if l := (link.Link{Options: link.Options{URL: target}}); matches < 2000 || absent.MayMatch("", l.Encode()) {
		t.Errorf("only %d searches matched, or an absent word passed", matches)
	}
}

// The index of a released SQLite store holds exactly these.
func TestTheWordsOfVersion1StayAsTheyWere(t *testing.T) {
	l := link.Link{Options: link.Options{URL: "https://www.xn--bcher-kva.example/a%20b%", Title: "Größe ﬁ™", Tags: []string{"tag"}}}
	if got, want := l.WordsV1(), []string{"grösse", "fi", "xn", "bcher", "kva", "example", "a", "20b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	l.URL = "https://xn--bcher-kva.example/a%20b"
	if got, want := l.WordsV1()[2:], []string{"bücher", "example", "xn", "bcher", "kva", "a", "b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFiltersCombineAndAreCounted(t *testing.T) {
	now := time.Date(2030, 1, 30, 23, 0, 0, 0, time.UTC)
	s := linktest.Service(t, clockAt(&now))
	for _, draft := range []link.Draft{
		{Alias: "ended", Options: link.Options{Tags: []string{"a", "b"}, ExpiresAt: now.Add(time.Hour)}},
		{Alias: "both", Options: link.Options{Tags: []string{"b", "a"}, ExternalID: "7"}},
		{Alias: "later", Options: link.Options{Tags: []string{"a", "Éa"}, ExternalID: "77", StartsAt: now.AddDate(1, 0, 0)}},
		{Alias: "gone", Options: link.Options{Tags: []string{"a", "old"}}},
	} {
		draft.URL = target
		if l := create(t, s, draft); draft.Alias == "gone" {
			check(t, s.Delete(t.Context(), member, l.Key))
		}
		now = now.AddDate(0, 0, 1)
	}
	for _, c := range []struct {
		query link.Query
		want  string
	}{
		{link.Query{Tags: []string{" a", "b", ""}}, "both ended"},
		{link.Query{Tags: []string{"b"}, Status: link.Active}, "both"},
		{link.Query{Status: link.Expired}, "ended"},
		{link.Query{Status: link.Scheduled}, "later"},
		{link.Query{Status: link.Deleted}, "gone"},
		{link.Query{ExternalID: "7"}, "both"},
		{link.Query{CreatedFrom: "2030-01-31"}, "later both"},
		{link.Query{CreatedTo: "2030-01-31"}, "both ended"},
		{link.Query{CreatedTo: "2030-01-31T23:00:00Z"}, "ended"},
		{link.Query{CreatedFrom: "2030-01-31", CreatedTo: "2030-01-31", Zone: time.FixedZone("", 2*3600)}, "ended"},
	} {
		if got := codes(t, s, c.query); got != c.want {
			t.Errorf("%+v finds %q, want %q", c.query, got, c.want)
		}
		c.query.Limit, c.query.Count = 1, true
		if total := must[link.Page](t)(s.List(t.Context(), member, c.query)).Total; total == nil || *total != len(strings.Fields(c.want)) {
			t.Errorf("%+v has another total than that of %q", c.query, c.want)
		}
	}
	for code, query := range map[string]link.Query{
		"invalid_status":       {Status: "dead"},
		"invalid_tag":          {Tags: []string{"a", strings.Repeat("x", link.MaxTagBytes+1)}},
		"invalid_created_to":   {CreatedTo: "yesterday"},
		"invalid_created_from": {CreatedFrom: "2030-02-01", CreatedTo: "2030-01-31"},
	} {
		_, err := s.List(t.Context(), member, query)
		wantCode(t, err, code)
	}

	want := link.TagList{Tags: []link.TagCount{{Name: "a", Links: 3}, {Name: "b", Links: 2}, {Name: "Éa", Links: 1}}}
	if diff := cmp.Diff(want, must[link.TagList](t)(s.Tags(t.Context(), viewer, nil))); diff != "" {
		t.Errorf("the tags (-want +got):\n%s", diff)
	}
}
