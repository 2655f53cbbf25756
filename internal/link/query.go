package link

import (
	"cmp"
	"slices"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/datespan"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// maxSearchBytes has room for the longest target.
const maxSearchBytes = 8192

// Query asks for a page of links. All of it is optional.
type Query struct {
	Team     *ref.Team // the actor's default if nil
	AllTeams bool      // for admins, in place of Team; it covers the links made without a key too

	Search     string   // parts of the code, title, targets, tags and external ID; or a short URL; or one of the domains
	Tags       []string // a link must have them all
	Domain     string   // a host; all domains if empty
	ExternalID string
	URL        string // a target in its stored form, from [Service.Screen]
	Status     Status
	Deleted    bool // the links that can still be undeleted, in place of the others; the same as the status Deleted

	CreatedFrom, CreatedTo string         // a date, which is included, or an RFC 3339 time
	Zone                   *time.Location // of those dates; UTC if nil

	Where    func(*Link) bool   // a further test, which no index helps with
	SortText func(*Link) string // for a survey; see [Filter.SortText]

	Cursor string
	Limit  int
	Count  bool // set [Page.Total] if that is cheap

	URLInAnyTeam bool // look for a short URL as if Team were nil
}

// filterFor checks a query and the actor's right to it. The filter has no teams yet if the query is for all.
func (s *Service) filterFor(actor auth.Actor, q Query) (Filter, error) {
	f := Filter{Team: actor.TeamOrDefault(q.Team), Deleted: q.Deleted || q.Status == Deleted, URL: q.URL, SortText: q.SortText}
	err := actor.MayRead(f.Team)
	if q.AllTeams {
		err = actor.MayOversee()
	}
	if err != nil {
		return f, err
	}
	if f.Tags, err = NormalizeTagFilter(q.Tags); err != nil {
		return f, err
	}
	if f.ExternalID, err = normalizeText("external_id", q.ExternalID, MaxExternalIDBytes); err != nil {
		return f, err
	}
	if f.CreatedFrom, f.CreatedTo, err = q.created(); err != nil {
		return f, err
	}
	if f.Where, err = s.where(q); err != nil {
		return f, err
	}
	if q.Domain != "" {
		domain, err := s.domains.Find(q.Domain)
		if err != nil {
			return f, err
		}
		f.Domain = &domain.ID
	}
	err = s.addSearch(&f, q.Search)
	return f, err
}

func (q Query) created() (from, to time.Time, err error) {
	zone := cmp.Or(q.Zone, time.UTC)
	if from, err = datespan.Start("created_from", q.CreatedFrom, zone); err != nil {
		return from, to, err
	}
	if to, err = datespan.End("created_to", q.CreatedTo, zone); err == nil && !to.IsZero() && !from.Before(to) {
		err = fault.Field("created_from", "The dates end before they start. Give a first date that is not after the last.")
	}
	return from, to, err
}

// where returns the test for a query's status and its Where, or nil if it has neither.
func (s *Service) where(q Query) (func(*Link) bool, error) {
	switch {
	case q.Status == "":
		return q.Where, nil
	case !slices.Contains([]Status{Active, Scheduled, Expired, UsedUp, Blocked, Deleted}, q.Status):
		return nil, fault.Field("status", "The status is active, scheduled, expired, used_up, blocked or deleted.")
	}
	return func(l *Link) bool { return s.Status(l) == q.Status && (q.Where == nil || q.Where(l)) }, nil
}

// addSearch narrows a filter by a search. A short URL stands for its code, and one without a code for its domain.
func (s *Service) addSearch(f *Filter, text string) error {
	search, err := normalizeText("q", text, maxSearchBytes)
	if err != nil {
		return err
	}
	key, ours := s.domains.ParseShortURL(search)
	switch {
	case ours && key.Code != "":
		search, _ = CutQRMark(key.Code)
	case ours && (f.Domain == nil || *f.Domain == key.Domain):
		f.Domain, search = &key.Domain, ""
	}
	f.Words = SearchWords(search)
	return nil
}
