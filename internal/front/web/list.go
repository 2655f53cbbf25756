package web

import (
	"net/url"
	"slices"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/link"
)

const linksPerPage = 25

var (
	// foldedParams are the list's filters that are out of sight until they are used.
	foldedParams = []string{"status", "external_id", "created_from", "created_to"}
	// narrowingParams pick some of the links of a list, and listParams are all that its address holds.
	narrowingParams = slices.Concat([]string{"q", "tag", "domain", "cursor"}, foldedParams)
	listParams      = slices.Concat(narrowingParams, []string{"team", "deleted", "sort"})

	orderChoices  = []choice{{"", "Newest first"}, {string(insight.MostClicked), "Most clicked"}}
	statusChoices = []choice{
		{"", "Any status"}, {string(link.Active), "Active"}, {string(link.Scheduled), "Scheduled"},
		{string(link.Expired), "Expired"}, {string(link.UsedUp), "Used up"}, {string(link.Blocked), "Taken down or blocked"},
	}
)

type linksData struct {
	Rows    []linkRow
	Total   *int   // on all pages; nil if there are too many to count
	Partial bool   // only the newest links were searched in full, or sorted
	Problem string // why the filters cannot be used

	Filters  url.Values
	MoreTags []string // those after the first, and an empty one to fill in
	Filtered bool
	Unfolded bool // a filter that is folded away is in use
	Deleted  bool

	Domains, Statuses, Orders []choice
	Destinations              []choice

	Here  string
	Pager pager
}

// Summary says how many links there are.
func (d linksData) Summary() string {
	switch shown := len(d.Rows); {
	case d.Total != nil && *d.Total > shown:
		return formatNumber(shown) + " of " + plural(*d.Total, "link")
	case d.Pager.Next != "":
		return plural(shown, "link") + ", and more"
	default:
		return plural(shown, "link")
	}
}

func (a *App) linksPage(r *request) error {
	query, order := r.listQuery(), insight.Order(r.value("sort"))
	var own []ref.Team // whose list it is
	if r.allTeams = query.AllTeams; !r.allTeams {
		team, err := a.team(r)
		if err != nil {
			return err
		}
		query.Team, own = &team, []ref.Team{team}
	}
	found, err := a.Insight.List(r.Context(), r.actor, query, order)
	problem, err := r.filterProblem(err)
	if err != nil {
		return err
	}
	if query.Cursor != "" && len(found.Links) == 0 && found.Next == "" && problem == "" && r.rejected == nil {
		return r.redirect(r.pageBefore(), "") // the last page has lost its links
	}
	data := linksData{
		Rows: a.countedRows(r, found.Links...), Total: found.Total, Partial: found.Partial, Problem: problem,
		Filters:  r.params(listParams...),
		MoreTags: append(slices.Clone(query.Tags[min(len(query.Tags), 1):]), ""),
		Filtered: len(r.params(narrowingParams...)) > 0,
		Unfolded: len(r.params(foldedParams...)) > 0 || len(query.Tags) > 1,
		Deleted:  query.Deleted, Pager: pager{ByClicks: order == insight.MostClicked},
		Domains:  a.domainFilter(r),
		Statuses: statusChoices, Orders: orderChoices,
		Here: r.thisPage(),
	}
	for i := range data.Rows {
		if row := &data.Rows[i]; !slices.Contains(own, row.Team) {
			if row.Owner, err = a.ownerName(r, row.Team); err != nil {
				return err
			}
		}
	}
	if data.Destinations, err = a.destinations(r, own...); err != nil {
		return err
	}
	if query.Cursor != "" {
		data.Pager.First = r.listAt("")
	}
	if found.Next != "" {
		data.Pager.Next = r.nextPage(found.Next)
	}
	return r.render("links", data)
}

// listQuery returns what the address of the list asks for, but for the team.
func (r *request) listQuery() link.Query {
	return link.Query{
		AllTeams: r.value("team") == ref.AllTeamsName, URLInAnyTeam: true,
		Search: r.value("q"), Tags: r.values("tag"), Domain: r.value("domain"), ExternalID: r.value("external_id"),
		Status: link.Status(r.value("status")), Deleted: r.listsDeleted(),
		CreatedFrom: r.value("created_from"), CreatedTo: r.value("created_to"), Zone: r.zone(),
		Cursor: r.value("cursor"), Limit: linksPerPage, Count: true,
	}
}

func (r *request) listsDeleted() bool {
	return r.value("deleted") != "" || link.Status(r.value("status")) == link.Deleted
}

// filterProblem takes over an error that blames a filter. The page then stays, so that the filter can be put right.
func (r *request) filterProblem(err error) (string, error) {
	if !fault.Is(err, fault.Invalid) {
		return "", err
	}
	problem := fault.From(err)
	r.refuse(problem)
	return problem.Detail, nil
}

// listAt returns the address of a page of the same list.
func (r *request) listAt(cursor string) string {
	params := r.params(listParams...)
	if params.Del("cursor"); cursor != "" {
		params.Set("cursor", cursor)
	}
	return (&url.URL{Path: linksPath, RawQuery: params.Encode()}).String()
}
